"""The runs of `improve` in a checkout, and the schedules of all checkouts."""

from typing import Self

import msgspec

from ..events import improving as events
from ..events.event import Recorded
from ..events.improving import Candidate, CandidateJudged, CandidatesChosen, Mode, RewriteTried
from ..events.log import Log
from ..kernels.cron import next_tick
from .folding import Fold

MINUTE_NS = 60 * 10**9
LATE_MINUTES_MAX = 30
"""A run that was meant for the night must not start when the machine wakes in the morning."""


class Improvement(msgspec.Struct):
    id: str
    mode: Mode
    base: str
    began: int
    last_heard: int
    seconds: float = 0.0
    """For how long it has been running."""
    chosen: CandidatesChosen | None = None
    rewrites: list[RewriteTried] = []
    judged: dict[int, CandidateJudged] = {}
    is_over: bool = False
    error: bytes | None = None

    @property
    def candidates(self) -> list[Candidate]:
        return self.chosen.candidates if self.chosen else []

    @property
    def tokens(self) -> int:
        return sum(each.tokens for each in self.rewrites)

    def rewrites_of(self, candidate: int) -> list[RewriteTried]:
        return [each for each in self.rewrites if each.candidate == candidate]


class Improvements(Fold):
    runs: list[Improvement] = msgspec.field(default_factory=list)
    """Oldest first."""

    @classmethod
    def of(cls, log: Log, checkout: str) -> Self:
        return cls(events.improvements_stream(checkout)).catch_up(log)

    def apply(self, recorded: Recorded) -> None:
        event = recorded.event
        if isinstance(event, events.ImprovementStarted):
            self.runs.append(Improvement(event.run, event.mode, event.base, recorded.time, recorded.time))
        run = self.runs[-1]
        # Another run ends one that it replaces, perhaps days later.
        if not isinstance(event, events.ImprovementResumed | events.ImprovementEnded):
            run.seconds += (recorded.time - run.last_heard) / 1e9
        run.last_heard = recorded.time
        match event:
            case CandidatesChosen():
                run.chosen = event
            case RewriteTried():
                run.rewrites.append(event)
            case CandidateJudged():
                run.judged[event.candidate] = event
            case events.ImprovementEnded():
                run.is_over, run.error = True, event.error

    def tried(self, mode: Mode) -> set[tuple[str, str]]:
        """The path and the fingerprint of each function that a model has had its chance at."""
        return {
            (run.candidates[number].path, run.candidates[number].fingerprint)
            for run in self.runs
            for number in run.judged
            if run.mode == mode and run.rewrites_of(number)
        }


class Schedule(msgspec.Struct):
    checkout: str
    mode: Mode
    cron: str
    since: int
    """When it was set, or last started a run."""

    def next_run(self, now_ns: int) -> int | None:
        return next_tick(self.cron, max(self.since, (now_ns // MINUTE_NS - LATE_MINUTES_MAX) * MINUTE_NS))

    def is_due(self, now_ns: int) -> bool:
        return (tick := self.next_run(now_ns)) is not None and tick <= now_ns


class Schedules(Fold):
    by_name: dict[str, Schedule] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, log: Log) -> Self:
        return cls(events.SCHEDULES).catch_up(log)

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case events.ImprovementScheduled(checkout, mode, str(cron)):
                self.by_name[schedule_name(checkout, mode)] = Schedule(checkout, mode, cron, recorded.time)
            case events.ImprovementScheduled():
                self.by_name.pop(schedule_name(event.checkout, event.mode), None)
            case events.ImprovementLaunched() if found := self.by_name.get(schedule_name(event.checkout, event.mode)):
                found.since = recorded.time


def schedule_name(checkout: str, mode: Mode) -> str:
    return f"{checkout}-{mode}"


def improving_lock(checkout: str) -> str:
    """Held for as long as a run goes on."""
    return f"improve-{checkout}"
