"""Turns stored facts into records: in this process for a few files, and in a pool's workers for many."""

import gc
import os
from array import array
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ...errors import WakelineError
from ...events.indexing import Changes, IndexedFile
from ...events.log import Log
from ...kernels import facts
from ...kernels.facts import Facts, Site
from ...kernels.languages import language_of
from ...kernels.links import Links
from ...kernels.resolution.linker import Linked, Linker, symbols_of
from ...kernels.resolution.project import shared_keys
from ...kernels.resolution.units import Unit
from .graph import ROUTES_KEY, Graph, name_key, offer_key, target_key, unresolved_key
from .offers import Offers
from .segment import DamagedView, Record, Segment, compressed

FACT_BYTES_MAX = 36_000_000
"""Loaded, they take six to twelve times this. Past it, a process forgets them all and loads what it needs again."""
MEMO_BYTES_MAX = 100_000_000
SYNTAX_ERROR = "has a syntax error, so its facts may be partial"


class Plan(msgspec.Struct):
    """A graph and the changes to it: all that a worker needs to see the repository as it is now."""

    log_folder: bytes
    segments: list[bytes]
    changes: Changes
    offers: Offers


class Units:
    """Decoded facts. They depend on nothing but path and content, so they outlive any change."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._loaded_bytes = 0
        self._loaded: dict[tuple[str, bytes | None], tuple[Unit, bytes]] = {}
        self._offered: dict[tuple[str, bytes | None], tuple[Unit, bytes]] = {}
        self._data: dict[str, tuple[bytes | None, Any]] = {}

    def unit(self, path: str, file: IndexedFile) -> Unit:
        return self._with_sites(path, file)[0]

    def sites(self, path: str, file: IndexedFile) -> list[Site]:
        return facts.decode_sites(self._with_sites(path, file)[1])

    def data(self, path: str, file: IndexedFile) -> Any:
        """A C file includes hundreds of headers, and of most it needs only what they include in turn."""
        if known := self._loaded.get((path, file.facts)) or self._offered.get((path, file.facts)):
            return known[0].facts.data
        if path not in self._data or self._data[path][0] != file.facts:
            self._data[path] = file.facts, facts.decode_data(self._stored(path, file))
        return self._data[path][1]

    def offer(self, path: str, file: IndexedFile, found: Facts) -> None:
        """Facts that are not in the log, such as those of a proposed edit."""
        self._offered[path, file.facts] = Unit(path, found), facts.encode(found.sites)

    def forget_if_full(self) -> bool:
        if self._loaded_bytes <= FACT_BYTES_MAX:
            return False
        self._loaded, self._loaded_bytes = {}, 0
        return True

    def _with_sites(self, path: str, file: IndexedFile) -> tuple[Unit, bytes]:
        key = (path, file.facts)
        if known := self._loaded.get(key) or self._offered.get(key):
            return known
        data = self._stored(path, file)
        found, sites = facts.decode_apart(data)
        self._loaded[key] = Unit(path, found), sites
        self._loaded_bytes += len(data)
        return self._loaded[key]

    def _stored(self, path: str, file: IndexedFile) -> bytes:
        data = self._log.blobs.get(file.facts) if file.facts else None
        if data is None:
            raise DamagedView(f"the facts of {path} have left the log")
        return data


class Linking:
    """The `Sources` of the resolver, over a graph with changes on top."""

    def __init__(self, units: Units, graph: Graph, changes: Changes, offers: Offers) -> None:
        self._units = units
        self._graph = graph
        self._changes = changes
        self._offers = offers
        kept = {path: entry.file for path, entry in graph.entries.items() if len(entry.offsets) > 1}
        self.paths = {path: file for path, file in (kept | changes).items() if file and file.facts}
        self._linker = Linker(self)
        self._providers: dict[str, list[str]] = {}

    def unit(self, path: str) -> Unit:
        return self._units.unit(path, self.paths[path])

    def sites(self, path: str) -> list[Site]:
        return self._units.sites(path, self.paths[path])

    def data(self, path: str) -> Any:
        return self._units.data(path, self.paths[path])

    def providers(self, key: str) -> Sequence[str]:
        if key not in self._providers:
            kept = [path for path in self._graph.providers(key) if path not in self._changes]
            self._providers[key] = sorted(kept + self._offers.providers(key))
        return self._providers[key]

    def record(self, path: str) -> Record:
        if self._units.forget_if_full() or self._linker.size_bytes > MEMO_BYTES_MAX:
            self._linker, self._providers = Linker(self), {}
            gc.collect()
        try:
            return self._record(path, self._linker.link(path), SYNTAX_ERROR if self.unit(path).facts.broken else "")
        except (WakelineError, DamagedView):
            raise
        except Exception as error:
            if os.environ.get("WAKELINE_DEBUG"):
                raise
            return self.unresolved_record(path, repr(error))

    def unresolved_record(self, path: str, reason: str) -> Record:
        """One file that the resolver cannot finish keeps its symbols, and costs no other file its edges."""
        linked = Linked(symbols_of(self.unit(path))[0], Links([], [], []), set())
        return self._record(path, linked, f"has no edges, since resolving it failed: {reason}")

    def _record(self, path: str, linked: Linked, problem: str) -> Record:
        language = language_of(path)
        offered = sorted(shared_keys(path, self.unit(path).facts.provides, language)) if language else []
        keys = linked.reads.union(
            map(name_key, {symbol.name for symbol in linked.symbols[1:]}),
            map(target_key, linked.links.targets),
            map(unresolved_key, {edge.name for edge in linked.links.edges if edge.target < 0}),
            map(offer_key, offered),
            [ROUTES_KEY] if linked.links.routes else [],
        )
        parts = (compressed(linked.symbols), compressed(linked.links), compressed(offered))
        return Record(self.paths[path], parts, array("I", keys).tobytes(), len(linked.symbols) - 1, problem)


def record_in_worker(job: tuple[Path, str]) -> Record | WakelineError | DamagedView:
    """A fault of the store is handed back, for it is no fault of this one file."""
    plan_file, path = job
    try:
        return _linking_in_worker(plan_file).record(path)
    except DamagedView as error:
        return error
    except WakelineError as error:
        # A subclass with arguments of its own could not be unpickled.
        return WakelineError(str(error))


@lru_cache(1)
def _linking_in_worker(plan_file: Path) -> Linking:
    # Nearly all that is allocated here stays in use, so the collector's passes would find nothing.
    gc.disable()
    plan = msgspec.msgpack.decode(plan_file.read_bytes(), type=Plan)
    log = Log.open(Path(os.fsdecode(plan.log_folder)), readonly=True)
    graph = Graph([Segment(Path(os.fsdecode(path))) for path in plan.segments])
    return Linking(Units(log), graph, plan.changes, plan.offers)
