"""Each fleet's roster, schedule and last run, and how each of its members fared."""

import os
from pathlib import Path
from typing import Self

import msgspec

from ..errors import WakelineError
from ..events.event import Recorded
from ..events.fleet import (
    STREAM,
    FleetAdvanced,
    FleetDefined,
    FleetRunEnded,
    FleetRunStarted,
    FleetUnscheduled,
    Roster,
    Visited,
)
from ..events.log import Log
from ..kernels.cron import next_tick
from ..workspace.store import Store
from .folding import Fold


class Standing(msgspec.Struct):
    """One member's. Times are in nanoseconds."""

    last: Visited
    success: Visited | None = None
    indexed_at: int | None = None
    error: bytes | None = None
    """The last, which is kept after a success."""
    failed_at: int | None = None


class Run(msgspec.Struct):
    request: int
    started: int
    resumes: bool
    """Whether the run before it was cut short."""
    done: int = 0
    ended: int | None = None
    error: bytes | None = None
    parsed_by: dict[str, int] = {}


class Fleet(msgspec.Struct):
    defined: FleetDefined
    schedule: str | None
    run: Run | None = None
    standings: dict[str, Standing] = {}
    """By the key of each member that has been visited."""

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.defined.file))

    @property
    def lock(self) -> str:
        return run_lock(self.defined.fleet)

    def roster(self, log: Log) -> Roster:
        return read_roster(log, self.defined.roster, self.file)

    def next_run(self) -> int | None:
        """When a run is due, given that none is going on. However many ticks were missed, it is the first of them."""
        if not (self.schedule and self.run):
            return None
        # A run that was cut short is taken up at once, but only once, in case it is what kills its host.
        if self.run.ended is None and not self.run.resumes:
            return self.run.started
        return next_tick(self.schedule, self.run.ended or self.run.started)

    def visit(self, member: int, visited: Visited | None, time: int) -> None:
        """None repeats the last result."""
        key = self.defined.members[member]
        standing = self.standings.setdefault(key, Standing(visited)) if visited else self.standings[key]
        standing.last = visited or standing.last
        if standing.last.error:
            standing.error, standing.failed_at = standing.last.error, time
        else:
            standing.success, standing.indexed_at = standing.last, time


class Fleets(Fold):
    by_id: dict[str, Fleet] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, store: Store, log: Log) -> Self:
        return cls.load(store, log, STREAM)

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case FleetDefined():
                old = self.by_id.get(event.fleet) or Fleet(event, None)
                kept = {key: old.standings[key] for key in event.members if key in old.standings}
                self.by_id[event.fleet] = Fleet(event, event.schedule, old.run, kept)
            case FleetUnscheduled():
                self.by_id[event.fleet].schedule = None
            case FleetRunStarted():
                fleet = self.by_id[event.fleet]
                fleet.run = Run(recorded.cause or 0, recorded.time, bool(fleet.run and fleet.run.ended is None))
            case FleetAdvanced() if run := (fleet := self.by_id[event.fleet]).run:
                for member in [*event.visited, *event.repeated]:
                    fleet.visit(member, event.visited.get(member), recorded.time)
                    run.done += 1
            case FleetRunEnded() if run := self.by_id[event.fleet].run:
                run.ended, run.error, run.parsed_by = recorded.time, event.error, event.parsed_by


def run_lock(fleet: str) -> str:
    """Held for as long as a run goes on. So a run that has not ended, and whose lock is free, was cut short."""
    return f"fleet-{fleet}"


def read_roster(log: Log, hash: bytes, file: Path) -> Roster:
    if (data := log.blobs.get(hash)) is None:
        raise WakelineError(f"the list of repositories of {file} was erased from the store")
    return msgspec.msgpack.decode(data, type=Roster)
