"""One run of a fleet: each repository is fetched, surveyed, parsed and given its views, several at a time.

The threads here only wait, for git and for worker processes. Their number bounds what is in memory.
"""

import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...errors import WakelineError, reason_of
from ...events.event import Event
from ...events.fleet import STREAM, FleetAdvanced, FleetRunEnded, Member, Visited
from ...events.log import Log
from ...events.prose import get_prose, put_prose
from ...projections.fleets import Fleet
from ...workspace.mirrors import Mirror, is_bare
from ...workspace.pool import Pool
from ...workspace.remotes import Login, Remote
from ...workspace.store import Store
from .spreading import Spreader
from .visiting import ACTOR, Visit
from .visitors import Visitors

FETCHES_MAX = 8
"""So many repositories may be in flight beyond those that keep the cores busy."""
REPORT_SECONDS = 1.0
ERROR_CHARACTERS_MAX = 1000


class FleetRun:
    def __init__(self, store: Store, log: Log, fleet: Fleet, request: int, stop: threading.Event) -> None:
        """The caller holds the fleet's lock, and has logged the start."""
        self._store = store
        self._log = log
        self._fleet = fleet
        self._request = request
        self._stop = stop
        self._results: queue.SimpleQueue[tuple[int, Visited | str]] = queue.SimpleQueue()
        self._logins = cache(self._read_logins)

    def run(self) -> None:
        """A run that is stopped logs no end, just like one that is killed."""
        name = self._fleet.defined.fleet
        try:
            ended = FleetRunEnded(name, parsed_by=self._visit_all())
        except Exception as error:
            ended = FleetRunEnded(name, put_prose(self._log.blobs, reason_of(error), ERROR_CHARACTERS_MAX))
        if not self._stop.is_set():
            self._append(ended)

    def _visit_all(self) -> dict[str, int]:
        """Returns how many files each Ray node parsed."""
        roster = self._fleet.roster(self._log)
        # The branches of one repository go in turn, so that each starts from the facts and the graph of the last.
        sources: dict[bytes, list[tuple[int, Member]]] = {}
        for number, member in enumerate(roster.members):
            sources.setdefault(member.location, []).append((number, member))
        cores, over = Pool().size, threading.Event()
        # Even on one core there are two, so that a checkout which hangs holds up no other.
        visitors, spreader = Visitors(max(cores, 2), roster.seconds), Spreader(self._log.blobs, cores, over)
        threads = ThreadPoolExecutor(spreader.width + FETCHES_MAX, "fleet")

        def visit_each(members: list[tuple[int, Member]]) -> None:
            for number, member in members:
                try:
                    self._results.put((number, self._visit(member, roster.seconds, visitors, spreader, over)))
                except Exception as error:
                    self._results.put((number, reason_of(error)))

        try:
            for members in sources.values():
                threads.submit(visit_each, members)
            self._report(len(roster.members))
        finally:
            over.set()
            threads.shutdown(wait=False, cancel_futures=True)
            visitors.close()
            spreader.close()
            threads.shutdown()
        return dict(spreader.parsed_by)

    def _visit(
        self, member: Member, seconds: float, visitors: Visitors, spreader: Spreader, over: threading.Event
    ) -> Visited:
        def index(root: Path) -> Visited:
            job = Visit(self._store.root, root, self._request)
            while not isinstance(found := visitors.visit(job), Visited):
                job = job._replace(parsed=spreader.parse(found, seconds))
            return found

        path = Path(member.source)
        if path.is_absolute() and not member.branch and not is_bare(path):
            return index(path)
        mirror = Mirror(self._store, Remote(member.source, self._login(member)), member.branch, seconds, over)
        # Two fleets may list one repository, and its files must hold still while they are indexed.
        with self._store.lock(mirror.lock):
            mirror.update()
            return index(mirror.root.resolve())

    def _login(self, member: Member) -> Login | None:
        return self._logins().get((member.source, member.branch)) if member.has_login else None

    def _read_logins(self) -> dict[tuple[str, str | None], Login | None]:
        from ...workspace.fleet_file import read_fleet

        try:
            return {(each.location, each.branch): login for each, login in read_fleet(self._fleet.file).logins.items()}
        except WakelineError as error:
            raise WakelineError(f"its credentials are only in the fleet's file: {error}") from error

    def _report(self, left: int) -> None:
        """Results are logged together, about once a second."""
        while left and not self._stop.is_set():
            results: dict[int, Visited] = {}
            until = time.monotonic() + REPORT_SECONDS
            with suppress(queue.Empty):
                while len(results) < left:
                    number, result = self._results.get(timeout=max(until - time.monotonic(), 0))
                    results[number] = self._failure(number, result) if isinstance(result, str) else result
            if results:
                news = {number: result for number, result in results.items() if result != self._last(number)}
                self._append(FleetAdvanced(self._fleet.defined.fleet, news, sorted(results.keys() - news.keys())))
                left -= len(results)

    def _failure(self, number: int, reason: str) -> Visited:
        last = self._last(number)
        if last and last.error and get_prose(self._log.blobs, last.error) == reason:
            return last
        return Visited(error=put_prose(self._log.blobs, reason, ERROR_CHARACTERS_MAX))

    def _last(self, number: int) -> Visited | None:
        standing = self._fleet.standings.get(self._fleet.defined.members[number])
        return standing and standing.last

    def _append(self, event: Event) -> None:
        self._log.append([(STREAM, event)], actor=ACTOR, cause=self._request)
