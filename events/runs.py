"""Events about swarm runs.

A run's id is the `correlation` of its events, and its task acts as the agent `RUN/TASK`. The coordinator's
decisions, and what the workers were seen to do, are in the run's own stream. A field of bytes names a prose blob.
"""

import msgspec

from .claims import Keys, Stake
from .event import Event

RUNS = "runs"
RUN_PREFIX = "run-"

FINISHED, CANCELLED, INTERRUPTED = "finished", "cancelled", "interrupted"


def run_stream(run: str) -> str:
    return f"run/{run}"


def task_agent(run: str, task: str) -> str:
    """Also the name of the task's branch."""
    return f"{run}/{task}"


def result_branch(run: str) -> str:
    return f"{run}-result"


class PlannedTask(msgspec.Struct, frozen=True):
    id: str
    goal: bytes
    worker: str
    """command, agent (the built-in one), or a preset's name."""
    verify: bytes
    retries: int
    depends_on: tuple[str, ...] = ()
    stake: Stake = Stake()
    follows: tuple[str, ...] = ()
    """The tasks that must be over before it starts: those that it depends on, and earlier ones that it overlaps."""
    wave: int = 0


class TaskRequest(msgspec.Struct, frozen=True):
    task: PlannedTask
    """Without its stake and its place in the order, which the coordinator works out."""
    core: Keys
    depth: int


class CheckResult(msgspec.Struct, frozen=True):
    name: str
    passed: bool
    detail: bytes | None = None
    """Why it failed, or a remark on its pass."""


class RunRequested(Event, frozen=True):
    run: str
    repository: str
    checkout: str
    """Where it was asked for."""
    base: str
    base_checkout: str
    """One whose graph is that of the commit `base`."""
    tasks: tuple[TaskRequest, ...]


class AssignmentRequested(Event, frozen=True):
    run: str
    task: str
    is_last_try: bool = False
    """If another agent's claim still stands in the way, the task is blocked."""


class AttemptReported(Event, frozen=True):
    """A request for a verdict. The checks stop at the first that fails."""

    run: str
    task: str
    attempt: int
    checks: tuple[CheckResult, ...]
    merge: str | None = None
    """The verified commit that joins the work to the result so far."""


class CancelRequested(Event, frozen=True):
    run: str


class EndRequested(Event, frozen=True):
    """No worker of the run is left."""

    run: str


class RunOpened(Event, frozen=True):
    """In the stream `runs`, once for each."""

    run: str
    repository: str


class RunPlanned(Event, frozen=True):
    """The manifest, and the first event of a run's stream. Its tasks are in the plan's order."""

    run: str
    repository: str
    checkout: str
    base: str
    started_by: str
    tasks: tuple[PlannedTask, ...]


class TaskAssigned(Event, frozen=True):
    task: str
    attempt: int
    claim: int
    start: str
    """The commit that it starts from."""


class TaskDeferred(Event, frozen=True):
    """Another agent's claim stands in its way."""

    task: str
    owner: str
    reason: bytes


class WorkStarted(Event, frozen=True):
    task: str
    attempt: int
    checkout: str
    """Its worktree, in whose `edits` stream its changes are."""
    packet: bytes
    """What the worker was told."""


class WorkSubmitted(Event, frozen=True):
    task: str
    attempt: int
    commit: str
    """All that the worker changed, on the task's branch. It is the start itself if that is nothing."""


class AttemptFailed(Event, frozen=True):
    task: str
    attempt: int
    check: str
    detail: bytes | None


class TaskPassed(Event, frozen=True):
    task: str
    attempt: int
    commit: str
    merge: str
    """The result branch is now at this commit."""
    remarks: tuple[bytes, ...] = ()


class TaskFailed(Event, frozen=True):
    """It has no attempt left."""

    task: str


class TaskBlocked(Event, frozen=True):
    task: str
    reason: bytes


class CancelOrdered(Event, frozen=True):
    by: str


class RunEnded(Event, frozen=True):
    how: str
    """finished, cancelled, or interrupted. Only an interrupted run can go on."""
