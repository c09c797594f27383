"""Events about attempts to improve a function. The ranking learns from them."""

from typing import Literal

import msgspec

from .event import Event

Mode = Literal["speed", "defensive"]
SCHEDULES = "improvement-schedules"


def attempts_stream(repository: str) -> str:
    return f"improving/{repository}"


class ImprovementAttempted(Event, frozen=True):
    """The outcome of one attempt, in `attempts_stream(repository)`."""

    repository: str
    path: str
    symbol: str
    """Its qualified name."""
    mode: Mode
    run: str
    rejection: str | None = None
    """None if the result was kept. Otherwise a fixed word for the reason, such as `slower`, and never free text."""

    @property
    def is_kept(self) -> bool:
        return self.rejection is None


def improvements_stream(checkout: str) -> str:
    """The runs of `improve` in one checkout. One goes on at a time, so each event belongs to the latest start."""
    return f"improvements/{checkout}"


class Candidate(msgspec.Struct, frozen=True):
    """A function, in the commit that its run starts from."""

    path: str
    symbol: str
    line: int
    first_line: int
    end_line: int
    fingerprint: str
    """Of its text."""
    is_tested: bool = True
    """Whether the existing tests run it."""


class ImprovementStarted(Event, frozen=True):
    run: str
    mode: Mode
    base: str


class ImprovementResumed(Event, frozen=True):
    """The time since the last event is no part of the run's budget."""


class CandidatesChosen(Event, frozen=True):
    candidates: list[Candidate]
    passed_over: list[tuple[Candidate, str]]
    """Each with a fixed word for the reason."""
    walls: tuple[str, ...]
    """What this system let the sandbox deny: `network` and `files`."""
    command_seconds: float
    """The limit for each command that runs a rewrite."""
    proof_seconds: float
    """About how long it takes to prove one result."""


class RewriteTried(Event, frozen=True):
    candidate: int
    tokens: int
    rejection: str | None
    detail: bytes | None = None
    """The hash of the prose that says more of the rejection."""
    score: float = 0.0
    """The speedup that it seemed to have. It chooses among rewrites, and proves nothing."""


class CandidateJudged(Event, frozen=True):
    candidate: int
    rejection: str | None
    detail: bytes | None = None
    swarm_run: str | None = None
    branch: str | None = None
    commit: str | None = None
    before: tuple[float, ...] = ()
    after: tuple[float, ...] = ()
    """The benchmark's results in the proof, pair by pair."""
    test_path: str | None = None


class ImprovementEnded(Event, frozen=True):
    error: bytes | None = None
    """The hash of the prose that says why it stopped early."""


class ImprovementScheduled(Event, frozen=True):
    """In SCHEDULES. What to run is in a private file of the store, since its commands may hold secrets."""

    checkout: str
    mode: Mode
    schedule: str | None
    """None ends it."""


class ImprovementRequested(Event, frozen=True):
    """The coordinator asks this of itself at a tick of a schedule."""

    checkout: str
    mode: Mode


class ImprovementLaunched(Event, frozen=True):
    """In SCHEDULES."""

    checkout: str
    mode: Mode
