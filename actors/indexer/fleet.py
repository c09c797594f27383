"""The indexer's part for fleets. A request only starts a run, which goes on in a thread of its own.

So an agent's request to the same indexer never waits behind a fleet.
"""

import os
import threading
import time
from collections.abc import Generator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...errors import WakelineError
from ...events.event import Event, Recorded
from ...events.fleet import STREAM, FleetDefined, FleetRequested, FleetRunStarted, fleet_id
from ...events.log import Log
from ...projections.fleets import Fleet, Fleets, read_roster, run_lock
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress
from .fleet_run import FleetRun

_MINUTE_NS = 60 * 10**9


class FleetIndexer(Actor):
    name = "indexer"

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._fleets = Fleets.of(store, log)
        self._may_start = False
        self._runs: list[threading.Thread] = []
        self._stop = threading.Event()

    def due(self, now_ns: int) -> Mapping[str, Event]:
        # A request that was made just before `down` is never answered, so its key must not stand for ever.
        return {
            f"fleet/{name}/{fleet.run and fleet.run.request}/{now_ns // _MINUTE_NS}": FleetRequested(fleet.defined.file)
            for name, fleet in self._fleets.catch_up(self.log).by_id.items()
            if _is_due(fleet, now_ns) and not self.store.is_locked(fleet.lock)
        }

    @contextmanager
    def guard(self, request: Recorded) -> Generator[None]:
        """Takes the fleet's lock if it is free, and hands it to the run once the start is in the log."""
        name = fleet_id(_file(request))
        with ExitStack() as held:
            with self.store.lock("fleets"):
                self._may_start = not self.store.is_locked(run_lock(name))
                if self._may_start:
                    held.enter_context(self.store.lock(run_lock(name)))
            yield
            fleet = self._fleets.catch_up(self.log).by_id.get(name)
            run = fleet.run if fleet else None
            if self._may_start and run and run.request == request.position and not run.ended:
                self._start(name, request.position, held)

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        asked, file = _asked(request), _file(request)
        name = fleet_id(file)
        fleet = self._fleets.catch_up(self.log).by_id.get(name)
        if not self._may_start or not (asked.roster or (fleet and _is_due(fleet, time.time_ns()))):
            return Outcome()
        events: list[Event] = [FleetRunStarted(name)]
        if asked.roster and not (fleet and (fleet.defined.roster, fleet.schedule) == (asked.roster, asked.schedule)):
            keys = [member.key for member in read_roster(self.log, asked.roster, file).members]
            events.insert(0, FleetDefined(name, asked.file, asked.roster, keys, asked.schedule))
        return Outcome([(STREAM, event) for event in events])

    def close(self) -> None:
        self._stop.set()
        while self._runs:
            self._runs.pop().join()
        self._stop.clear()

    def _start(self, name: str, request: int, held: ExitStack) -> None:
        # The run has a fold to itself, since the actor's moves on in this thread.
        run = FleetRun(self.store, self.log, Fleets.of(self.store, self.log).by_id[name], request, self._stop)
        lock = held.pop_all()

        def to_the_end() -> None:
            # If the log cannot be written, the run counts as cut short, and the next request reports why.
            with lock, suppress(WakelineError):
                run.run()

        self._runs = [*filter(threading.Thread.is_alive, self._runs), threading.Thread(target=to_the_end, daemon=True)]
        self._runs[-1].start()


def _is_due(fleet: Fleet, now_ns: int) -> bool:
    return (tick := fleet.next_run()) is not None and tick <= now_ns


def _file(request: Recorded) -> Path:
    return Path(os.fsdecode(_asked(request).file))


def _asked(request: Recorded) -> FleetRequested:
    if not isinstance(request.event, FleetRequested):
        raise WakelineError(f"the indexer cannot handle {request.type}")
    return request.event
