"""Runs a plan's tasks side by side. It decides nothing: it asks the coordinator, and does what the log says."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from copy import deepcopy

from ...actors.coordinator import lifecycle
from ...actors.coordinator.runs import CLAIM_SECONDS
from ...actors.hosts.client import Client
from ...events.agents import WORKING, ActivityReported
from ...events.runs import AssignmentRequested, EndRequested, TaskAssigned, task_agent
from ...projections.swarm.claims import Claims, clashes, owned
from ...projections.swarm.runs import RUNNING, Run, TaskState, run_ids
from ...workspace.strays import end_marked
from ...workspace.worktrees import Repository
from ..session import Session
from .attempt import Attempt
from .bench import Swarm
from .ending import is_live
from .joining import Joiner
from .live import Display
from .planning import rules_of
from .plans import BUILT_IN, Plan
from .sessions import RunFolder, forget_views

POLL_SECONDS = 0.1
HEARTBEAT_SECONDS = CLAIM_SECONDS / 10


class Runner:
    def __init__(self, session: Session, run: Run, plan: Plan, jobs: int, keep: bool) -> None:
        """The session acts as the run, and its caller holds the run's lock."""
        self.session = session
        self.run = run
        self.jobs = jobs
        self.keep = keep
        self.swarm = Swarm(
            run.id,
            plan,
            {task.id: plan.filled(task) for task in plan.tasks},
            session.store,
            Repository(session.tree.root, session.store),
            RunFolder(session.store, run.id),
            rules_of(session, run.base),
            threading.Event(),
            {},
        )
        self.joiner = Joiner(self.swarm, session.log)
        self._active: dict[str, Future[None]] = {}
        self._claims = Claims.current(session.store, session.log)
        self._patient_until: dict[str, float] = {}
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def drive(self) -> None:
        """Until every task is over, or the run is cancelled or interrupted."""
        self.swarm.folder.make_private()
        end_marked(self.swarm.folder.mark)
        with self._workers() as pool, Display(self.run, self.swarm.stages) as display:
            while True:
                self._reap()
                display.refresh()
                is_done = not self._active and all(each.is_over for each in self.run.tasks.values())
                if is_done or self.run.cancelled_by:
                    return
                self._assign(pool)
                self._keep_claims()
                if self._active:
                    wait(self._active.values(), POLL_SECONDS, FIRST_COMPLETED)
                else:
                    time.sleep(POLL_SECONDS)

    @contextmanager
    def _workers(self) -> Iterator[ThreadPoolExecutor]:
        """However the run ends, its workers end first, and then the log says so."""
        with ExitStack() as stack:
            stack.callback(self.session.client.request, "coordinator", EndRequested(self.run.id))
            pool = stack.enter_context(ThreadPoolExecutor(self.jobs))
            stack.callback(self._stop)
            yield pool

    def _stop(self) -> None:
        self.swarm.stop.set()
        while wait(self._active.values(), POLL_SECONDS).not_done:
            if any(self.swarm.tasks[id].kind == BUILT_IN for id in self._active):
                from ..inference import Model

                Model(self.session).cancel(self.run.id)

    def _reap(self) -> None:
        # The log is read after the threads, so that it holds the verdict of each one that has ended.
        ended = [id for id, future in self._active.items() if future.done()]
        self.run.catch_up(self.session.log)
        for id in ended:
            self._active.pop(id).result()
            self.swarm.stages.pop(id, None)

    def _assign(self, pool: ThreadPoolExecutor) -> None:
        interrupted = [id for id, task in self.run.tasks.items() if task.status == RUNNING]
        for id in interrupted + self.run.ready():
            task = self.run.tasks[id]
            if len(self._active) < self.jobs and id not in self._active and (asked := self._request(task)):
                results = self.session.client.request("coordinator", asked)
                self.run.catch_up(self.session.log)
                if any(isinstance(each.event, TaskAssigned) for each in results):
                    self._patient_until.pop(id, None)
                    attempt = Attempt(self.swarm, self.session.log, self.joiner, deepcopy(task))
                    self._active[id] = pool.submit(self._attempt, attempt)

    def _request(self, task: TaskState) -> AssignmentRequested | None:
        """None while asking again would only be refused again."""
        id, log = task.planned.id, self.session.log
        if task.is_over:
            return None
        if task.deferral is None:
            return AssignmentRequested(self.run.id, id)
        rivals = self._claims.catch_up(log).against(task_agent(self.run.id, id), time.time_ns(), self.run.repository)
        owners = [clash.owner.partition("/")[0] for clash in clashes(owned(task.planned.stake), rivals)]
        if not owners:
            return AssignmentRequested(self.run.id, id)
        # Another run's task is sure to end, and no task holds a claim while it waits for one.
        if set(owners) <= set(run_ids(log)) and all(is_live(self.session, owner) for owner in owners):
            self._patient_until.pop(id, None)
            return None
        deadline = self._patient_until.setdefault(id, time.monotonic() + self.swarm.plan.wait)
        return AssignmentRequested(self.run.id, id, True) if time.monotonic() >= deadline else None

    def _attempt(self, attempt: Attempt) -> None:
        attempt.run()
        if not (self.keep or self.swarm.stop.is_set()):
            self.swarm.repository.remove_worktree(attempt.bench.worktree.root)
            if attempt.checkout:
                forget_views(self.swarm.store, attempt.checkout)

    def _keep_claims(self) -> None:
        """A plain command gives no sign of life of its own."""
        if time.monotonic() < self._next_heartbeat:
            return
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
        for id in self._active:
            agent = task_agent(self.run.id, id)
            if self.run.tasks[id].status == RUNNING and self._is_due(agent):
                with Client(self.swarm.store, self.session.log, agent) as client:
                    client.request("coordinator", ActivityReported(WORKING, None))

    def _is_due(self, agent: str) -> bool:
        claims, report = self._claims.catch_up(self.session.log), ActivityReported(WORKING, None)
        return bool(lifecycle.outcome_of(self.session.log, claims, agent, report, time.time_ns()).events)
