"""Folds a checkout's events into its graph, and keeps the result on disk.

A checkout's *head* names its segments and the event that they reflect, and replacing it commits both.
Segments lie in one folder, so worktrees share them.
"""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...events.indexing import Changes, CheckoutIndexed, IndexedFile, checkout_stream
from ...events.log import Log
from ...kernels.languages import all_languages
from ...kernels.progress import Progress
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store, write_atomically
from ..checkouts import Checkout, Checkouts
from .graph import Graph
from .segment import DamagedView, Record, Segment, build

if TYPE_CHECKING:
    from .update import Updater

VERSION = 1
"""Raise it when the layout changes, or when the shared resolver gives other edges."""
OVERLAYS_MAX = 6
SIBLINGS_COMPARED = 4
OVERLAID_SHARE_MAX = 0.5
PAST = "past-"
"""How the names of heads start that hold a graph of the past, and not that of a checkout."""


class Head(msgspec.Struct, frozen=True):
    made_by: str
    stream_version: int
    position: int
    leaf_hash: bytes | None
    """Tells the log that it was folded from apart from a restored or replaced one."""
    segments: tuple[str, ...]


class GraphView:
    def __init__(self, store: Store, log: Log, checkout: Checkout, folder: Path | None = None) -> None:
        """`folder` is for a graph that is kept apart from the live one."""
        self._store = store
        self._log = log
        self._checkout = checkout
        self._stream = checkout_stream(checkout.id)
        self._folder = folder or store.views_folder / "graph"
        self._made_by = " ".join([str(VERSION), *(language.recipe for language in all_languages().values())])
        self._head: Head | None = None
        self._graph = Graph()
        self._updater: Updater | None = None

    def stored(self) -> tuple[Head | None, Graph]:
        """The graph as it is on disk, however far behind the log."""
        while (head := self._read_head(self._checkout.id)) != self._head:
            try:
                self._head, self._graph = head, self._open(head)
            except DamagedView:
                # Another process may just have replaced the head, and removed its segments.
                if self._read_head(self._checkout.id) == head:
                    return None, Graph()
        return self._head, self._graph

    def nearest_stored(self) -> Graph:
        """For one who cannot wait for a build: this checkout's graph, else the latest of its repository, else none."""
        head, graph = self.stored()
        return graph if head else next(self._sibling_graphs(None), graph)

    def logged_files(self) -> tuple[int, dict[str, IndexedFile]]:
        """The stream's version, and the files that it lists by then. This resolves nothing."""
        head, graph = self.stored()
        version, files = head.stream_version if head else 0, graph.files
        for recorded in self._log.read_stream(self._stream, version):
            files, version = dict(files) if files is graph.files else files, recorded.version
            event = recorded.event
            data = self._log.blobs.get(event.changes) if isinstance(event, CheckoutIndexed) and event.changes else None
            for path, file in msgspec.msgpack.decode(data, type=Changes).items() if data else ():
                if file:
                    files[path] = file
                else:
                    files.pop(path, None)
        return version, files

    def current(self, progress: Progress, busy_cores: Callable[[], int] = lambda: 0) -> Graph:
        """`busy_cores` tells how many to leave to other work, which would otherwise end late and alone."""
        head, graph = self.stored()
        if (head.stream_version if head else 0) == self._log.stream_version(self._stream):
            return graph
        with self._store.lock(f"graph-{self._checkout.id}"):
            try:
                return self._catch_up(progress, None, busy_cores)
            except DamagedView:
                return self._start_again(progress, siblings=())

    def rebuild(self, progress: Progress, from_siblings: Collection[str] = ()) -> Graph:
        """From the log alone, or from the graphs of other checkouts that have just been rebuilt so."""
        with self._store.lock(f"graph-{self._checkout.id}"):
            return self._start_again(progress, from_siblings)

    def _start_again(self, progress: Progress, siblings: Collection[str]) -> Graph:
        # Graphs of the past share its segments, and so whatever was wrong with those.
        for file in [self._head_file(self._checkout.id), *self._folder.glob(f"{PAST}*.head")]:
            file.unlink(missing_ok=True)
        if self._folder.is_dir():
            with self._store.lock("graph-segments"):
                self._sweep()
        return self._catch_up(progress, siblings)

    def _catch_up(
        self, progress: Progress, siblings: Collection[str] | None, busy_cores: Callable[[], int] = lambda: 0
    ) -> Graph:
        """`siblings` are the checkouts whose graphs it may start from; None allows all."""
        from .update import Updater

        version, files = self.logged_files()
        head, graph = self.stored()
        if not version or (head and head.stream_version == version):
            return graph
        if head is None:
            graph = self._nearest_sibling(files, siblings)
        self._updater = self._updater or Updater(self._log, self._store.log_folder)
        records, is_whole = self._updater.records(graph, files, progress, busy_cores)
        kept = [] if is_whole else graph.segments
        position = next(self._log.read_stream(self._stream, version - 1)).position
        return self._publish(Head(self._made_by, version, position, self._log.leaf_hash(position), ()), kept, records)

    def _nearest_sibling(self, files: dict[str, IndexedFile], allowed: Collection[str] | None) -> Graph:
        """A new worktree starts from the graph of another, and so resolves only what differs."""
        graphs = [Graph(), *self._sibling_graphs(allowed)]
        return max(graphs, key=lambda graph: len(graph.files.items() & files.items()))

    def _sibling_graphs(self, allowed: Collection[str] | None) -> Iterator[Graph]:
        siblings = [each.id for each in Checkouts.fold(self._log).of_repository(self._checkout.repository)]
        heads = (self._read_head(sibling) for sibling in siblings if allowed is None or sibling in allowed)
        for head in sorted(filter(None, heads), key=lambda head: -head.position)[:SIBLINGS_COMPARED]:
            with suppress(DamagedView):
                yield self._open(head)

    def _publish(self, head: Head, kept: list[Segment], records: dict[str, Record]) -> Graph:
        kept, records = compacted(kept, records)
        data = build(records) if records else None
        added = [f"{os.urandom(8).hex()}.segment"] if data else []
        head = msgspec.structs.replace(head, segments=(*(segment.path.name for segment in kept), *added))
        with self._store.lock("graph-segments"):
            if not all(segment.path.exists() for segment in kept):
                raise DamagedView("a sibling's segment was removed meanwhile")
            if data:
                write_atomically(self._folder / added[0], data, durable=False)
            write_checked(self._head_file(self._checkout.id), head)
            self._sweep()
            self._head, self._graph = head, Graph([*kept, *(Segment(self._folder / name) for name in added)])
        return self._graph

    def _sweep(self) -> None:
        """Remove what no head names. A process that has mapped a segment can go on reading it."""
        names = os.listdir(self._folder)
        heads = (read_checked(self._folder / name, Head) for name in names if name.endswith(".head"))
        used = {segment for head in heads if head for segment in head.segments}
        for name in names:
            if name not in used and not name.endswith(".head"):
                (self._folder / name).unlink(missing_ok=True)

    def _open(self, head: Head | None) -> Graph:
        known = {segment.path.name: segment for segment in self._graph.segments}
        return Graph([known.get(name) or Segment(self._folder / name) for name in head.segments] if head else [])

    def _head_file(self, checkout: str) -> Path:
        return self._folder / f"{checkout}.head"

    def _read_head(self, checkout: str) -> Head | None:
        head = read_checked(self._head_file(checkout), Head)
        is_valid = head and head.made_by == self._made_by and head.leaf_hash == self._log.leaf_hash(head.position)
        return head if is_valid else None


def compacted(kept: list[Segment], records: dict[str, Record]) -> tuple[list[Segment], dict[str, Record]]:
    """Merge the new records with overlays of about their size, and with the base once they hide much of it."""
    kept = list(kept)
    overlaid = len(records.keys() | {path for segment in kept[1:] for path in segment.entries})
    is_whole = bool(records and kept) and overlaid > OVERLAID_SHARE_MAX * len(kept[0].entries)
    while records and kept:
        is_due = len(kept) > OVERLAYS_MAX or len(kept[-1].entries) <= 2 * len(records)
        if not is_whole and (len(kept) == 1 or not is_due):
            break
        records = dict(kept.pop().records()) | records
    return kept, records if kept else {path: record for path, record in records.items() if record.file}
