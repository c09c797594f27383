"""The coordinator's part in a swarm run: the manifest, each assignment, and each verdict."""

import time

from ...errors import WakelineError
from ...events import runs as events
from ...events.agents import ENDED, WORKING, ActivityReported
from ...events.claims import CLAIMS, ClaimGranted, ClaimRefused, ClaimRequested, ClaimsReleased
from ...events.event import Event, Recorded
from ...events.log import Log
from ...events.prose import put_prose
from ...events.runs import INTERRUPTED, RUNS, run_stream, task_agent
from ...kernels.swarm.schedule import dependants
from ...projections.checkouts import Checkouts
from ...projections.graph.view import GraphView
from ...projections.swarm.claims import Claims, explain, is_within
from ...projections.swarm.manifest import manifest_of
from ...projections.swarm.runs import CONFLICT, KILLED, MERGE, RUNNING, VERIFY, Run, TaskState
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress
from . import lifecycle
from .decisions import Decision
from .post import Entries

CLAIM_SECONDS = 300
SPARE_ATTEMPTS = 3
"""For a worker that was killed from outside, or whose work no longer merges. Neither is the task's own fault."""


class RunCoordinator(Actor):
    name = "coordinator"

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._claims = Claims.current(store, log)
        self._run = Run("")

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        asked = request.event
        if isinstance(asked, events.RunRequested):
            return self._planned(asked, request.actor, progress)
        id = request.fields["run"]
        run = self._run = self._run.catch_up(self.log) if self._run.id == id else Run.named(self.log, id)
        ruling = Ruling(self.log, run, self._claims.catch_up(self.log), request)
        if run.is_over:
            return Outcome()
        match asked:
            case events.AssignmentRequested():
                entries = ruling.assignment(asked)
            case events.AttemptReported():
                entries = ruling.verdict(asked)
            case events.CancelRequested():
                entries = ruling.in_run(events.CancelOrdered(request.actor))
            case events.EndRequested():
                entries = ruling.ending()
            case _:
                raise WakelineError(f"the coordinator cannot handle {request.type}")
        return Outcome(entries, {run.stream: run.version, CLAIMS: self._claims.version})

    def _planned(self, asked: events.RunRequested, agent: str, progress: Progress) -> Outcome:
        checkout = Checkouts.fold(self.log).by_id(asked.base_checkout)
        tasks = manifest_of(GraphView(self.store, self.log, checkout).current(progress), asked.tasks)
        planned = events.RunPlanned(asked.run, asked.repository, asked.checkout, asked.base, agent, tasks)
        stream = run_stream(asked.run)
        return Outcome([(RUNS, events.RunOpened(asked.run, asked.repository)), (stream, planned)], {stream: 0})


class Ruling:
    """One decision, on a run and the claims as they stand."""

    def __init__(self, log: Log, run: Run, claims: Claims, request: Recorded) -> None:
        self.log = log
        self.run = run
        self.claims = claims
        self.position = request.position
        self.now = max(request.time, time.time_ns())

    def in_run(self, *decided: Event) -> Entries:
        return [(self.run.stream, event) for event in decided]

    def assignment(self, asked: events.AssignmentRequested) -> Entries:
        """An attempt that was running when its run died is assigned again under its own number."""
        run, task = self.run, self.run.tasks[asked.task]
        if run.cancelled_by:
            return []
        if task.status != RUNNING and asked.task not in run.ready():
            raise WakelineError(f"the task {asked.task} is {task.status}, and not ready to start")
        agent = task_agent(run.id, asked.task)
        claim = ClaimRequested(run.repository, run.checkout, task.planned.stake, CLAIM_SECONDS, task.planned.goal)
        entries = Decision(self.log, self.claims, agent, self.position, self.now).claim(claim)
        if isinstance(refusal := entries[0][1], ClaimRefused):
            clash = refusal.clashes[0]
            reason = put_prose(self.log.blobs, explain(clash, self.claims.granted[clash.claim], self.log, self.now))
            if asked.is_last_try:
                return self.in_run(events.TaskBlocked(asked.task, reason)) + self._blocking(asked.task)
            return self.in_run(events.TaskDeferred(asked.task, clash.owner, reason))
        attempt, start = (task.attempt, task.start) if task.status == RUNNING else (task.attempt + 1, self._start(task))
        assigned = events.TaskAssigned(asked.task, attempt, self.position, start)
        return [*self._presence(agent, WORKING), *entries, *self.in_run(assigned)]

    def verdict(self, report: events.AttemptReported) -> Entries:
        task = self.run.tasks[report.task]
        if (task.status, task.attempt) != (RUNNING, report.attempt):
            raise WakelineError(f"attempt {report.attempt} of {report.task} is not running, so it gets no verdict")
        if failure := next((check for check in report.checks if not check.passed), None):
            entries = self.in_run(events.AttemptFailed(report.task, report.attempt, failure.name, failure.detail))
            if not _may_retry(task, failure.name):
                entries += self.in_run(events.TaskFailed(report.task)) + self._blocking(report.task)
        elif task.commit and report.merge and VERIFY in (check.name for check in report.checks):
            remarks = tuple(check.detail for check in report.checks if check.detail)
            entries = self.in_run(events.TaskPassed(report.task, report.attempt, task.commit, report.merge, remarks))
        else:
            raise WakelineError(f"{report.task} cannot pass without a commit, a verify command that ran, and a merge")
        return entries + self._dismissal([report.task])

    def ending(self) -> Entries:
        run = self.run
        left = [id for id, task in run.tasks.items() if not task.is_over]
        entries = self._dismissal([id for id in left if run.tasks[id].status == RUNNING])
        if left and run.cancelled_by:
            reason = put_prose(self.log.blobs, f"the run was cancelled by {run.cancelled_by}")
            entries += self.in_run(*(events.TaskBlocked(id, reason) for id in left))
        how = events.FINISHED if not left else events.CANCELLED if run.cancelled_by else INTERRUPTED
        return entries + self.in_run(events.RunEnded(how))

    def _start(self, task: TaskState) -> str:
        """The least passed work that holds all that the task follows, or that it has already collided with."""
        if any(failure.check in (CONFLICT, MERGE) for failure in task.failures):
            return self.run.tip
        earlier = [each for each in self.run.merged if each.planned.id in task.planned.follows]
        if not earlier:
            return self.run.base
        *others, last = earlier
        holds_others = all(each.planned.id in last.planned.follows for each in others)
        return (last.commit if holds_others else last.merge) or self.run.tip

    def _blocking(self, lost: str) -> Entries:
        tasks = self.run.tasks
        needy = dependants({id: task.planned.depends_on for id, task in tasks.items()}, lost)
        return self.in_run(
            *(
                events.TaskBlocked(id, put_prose(self.log.blobs, f"it depends on {through}, which did not pass"))
                for id, through in needy.items()
                if not tasks[id].is_over
            )
        )

    def _dismissal(self, tasks: list[str]) -> Entries:
        """The agents of these tasks end, and so do their claims."""
        agents = [task_agent(self.run.id, task) for task in tasks]
        in_use = {task.claim for id, task in self.run.tasks.items() if task.status == RUNNING and id not in tasks}

        def is_theirs(claim: ClaimGranted) -> bool:
            # When a host's session ends, the claims of `RUN/TASK` pass to `RUN`, as a subagent's do to its parent.
            is_passed_on = claim.agent == self.run.id and claim.claim not in in_use
            return is_passed_on or any(is_within(claim.agent, agent) for agent in agents)

        held = tuple(claim.claim for claim in self.claims.live(self.now) if is_theirs(claim))
        entries = [entry for agent in agents for entry in self._presence(agent, ENDED)]
        return entries + ([(CLAIMS, ClaimsReleased(held, "released"))] if held else [])

    def _presence(self, agent: str, state: str) -> Entries:
        return lifecycle.presence(self.log, agent, ActivityReported(state, None), self.now).events


def _may_retry(task: TaskState, check: str) -> bool:
    checks = [*(failure.check for failure in task.failures), check]
    excused = min(sum(each in (KILLED, CONFLICT) for each in checks), SPARE_ATTEMPTS)
    return len(checks) - excused <= task.planned.retries
