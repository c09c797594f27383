"""The state of swarm runs. A run's stream is short, so it is folded whenever it is needed, and has no storage."""

from collections.abc import Iterator
from typing import Self

import msgspec

from ...errors import NotFound
from ...events import runs as events
from ...events.event import Recorded
from ...events.log import Log
from ...events.runs import INTERRUPTED, RUNS, AttemptFailed, PlannedTask, RunOpened, RunPlanned, run_stream
from ...kernels.swarm import schedule
from ..folding import Fold

WAITING, RUNNING, PASSED, FAILED, BLOCKED = "waiting", "running", "passed", "failed", "blocked"

# The checks that the coordinator knows by name.
VERIFY, KILLED, CONFLICT, MERGE = "verify", "killed", "conflict", "merge"


class TaskState(msgspec.Struct):
    planned: PlannedTask
    status: str = WAITING
    attempt: int = 0
    claim: int = 0
    start: str = ""
    started_at: int = 0
    """The position at which the current attempt's work began."""
    commit: str | None = None
    """What the current attempt has submitted."""
    failed_work: tuple[str, str] | None = None
    """The start and the commit of the last attempt that failed."""
    merge: str | None = None
    merged_at: int = 0
    failures: list[AttemptFailed] = []
    deferral: events.TaskDeferred | None = None
    block: bytes | None = None
    remarks: tuple[bytes, ...] = ()
    checkouts: list[str] = []
    began: int = 0
    ended: int = 0

    @property
    def is_over(self) -> bool:
        return self.status not in (WAITING, RUNNING)


class Run(Fold):
    id: str = ""
    repository: str = ""
    checkout: str = ""
    base: str = ""
    tip: str = ""
    """The result so far."""
    tasks: dict[str, TaskState] = msgspec.field(default_factory=dict)
    cancelled_by: str | None = None
    ending: str | None = None
    began: int = 0

    @classmethod
    def named(cls, log: Log, run: str) -> Self:
        if not run.isprintable() or len(run) > 64 or not log.stream_version(run_stream(run)):
            raise NotFound(f"no run {run!r}; `wakeline swarm status` lists them")
        return cls(run_stream(run)).catch_up(log)

    @property
    def is_over(self) -> bool:
        return self.ending not in (None, INTERRUPTED)

    @property
    def merged(self) -> list[TaskState]:
        """In the order of their merges."""
        return sorted((task for task in self.tasks.values() if task.merge), key=lambda task: task.merged_at)

    def ready(self) -> list[str]:
        return schedule.ready(
            {id: task.planned.follows for id, task in self.tasks.items()},
            {id for id, task in self.tasks.items() if task.status == WAITING},
            {id for id, task in self.tasks.items() if task.is_over},
        )

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case RunPlanned():
                self.id, self.repository, self.checkout = event.run, event.repository, event.checkout
                self.base = self.tip = event.base
                self.tasks, self.began = {task.id: TaskState(task) for task in event.tasks}, recorded.time
            case events.TaskAssigned():
                task, self.ending = self.tasks[event.task], None
                task.commit = task.commit if task.attempt == event.attempt else None
                task.status, task.attempt, task.start = RUNNING, event.attempt, event.start
                task.claim, task.deferral, task.began = event.claim, None, task.began or recorded.time
            case events.TaskDeferred():
                self.tasks[event.task].deferral = event
            case events.WorkStarted():
                task = self.tasks[event.task]
                task.commit, task.started_at = None, recorded.position
                task.checkouts.append(event.checkout)
            case events.WorkSubmitted():
                self.tasks[event.task].commit = event.commit
            case AttemptFailed():
                task = self.tasks[event.task]
                task.status, task.ended = WAITING, recorded.time
                task.failures.append(event)
                task.failed_work = (task.start, task.commit) if task.commit else None
            case events.TaskPassed():
                task, self.tip = self.tasks[event.task], event.merge
                task.status, task.merge, task.remarks = PASSED, event.merge, event.remarks
                task.merged_at, task.ended = recorded.position, recorded.time
            case events.TaskFailed():
                self.tasks[event.task].status = FAILED
            case events.TaskBlocked():
                task = self.tasks[event.task]
                task.status, task.block, task.deferral = BLOCKED, event.reason, None
            case events.CancelOrdered():
                self.cancelled_by = event.by
            case events.RunEnded():
                self.ending = event.how


def run_ids(log: Log, repository: str | None = None) -> Iterator[str]:
    """Oldest first."""
    opened = (each.event for each in log.read_stream(RUNS))
    return (each.run for each in opened if isinstance(each, RunOpened) and repository in (None, each.repository))


def unfinished(log: Log, repository: str) -> list[Run]:
    """Those that are running, or can be resumed. Oldest first."""
    lasts = ((run, log.last(run_stream(run))) for run in run_ids(log, repository))
    return [Run.named(log, run) for run, last in lasts if last and last.fields.get("how") in (None, INTERRUPTED)]
