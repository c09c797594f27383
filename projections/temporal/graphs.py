"""The graph of any set of files. It starts from the nearest graph at hand, and resolves only what differs."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from ...events.log import Log
from ...kernels.progress import Progress
from ...workspace.store import Store
from ..checkouts import Checkout
from ..graph.graph import Graph
from ..graph.segment import DamagedView, Record, Segment, build
from ..graph.update import Updater
from ..graph.view import PAST, GraphView, Head, compacted
from .commits import Files

KEPT_GRAPHS = 8
"""For each repository, those that were last asked for."""


class PastView(GraphView):
    """Its head is named after the files, so points with equal files share a graph, and none can go stale."""

    def __init__(self, store: Store, log: Log, repository: str, files: Files) -> None:
        content = sha256(msgspec.msgpack.encode(sorted(files.items()))).hexdigest()[:32]
        super().__init__(store, log, Checkout(f"{PAST}{repository}-{content}", repository, Path()))
        self._files = files

    def current(self, progress: Progress, busy_cores: Callable[[], int] = lambda: 0) -> Graph:
        head, graph = self.stored()
        if head:
            with suppress(OSError):
                self._head_file(self._checkout.id).touch()
            return graph
        try:
            return self._built_on(self._nearest_sibling(self._files, None), progress)
        except DamagedView:
            return self.rebuild(progress)

    def rebuild(self, progress: Progress, from_siblings: Collection[str] = ()) -> Graph:
        return self._built_on(Graph(), progress)

    def kept_graphs(self) -> Iterator[Graph]:
        """Those of every point in this repository's past that has one."""
        for name in self._past_heads():
            with suppress(DamagedView):
                yield self._open(self._read_head(name))

    def _built_on(self, graph: Graph, progress: Progress) -> Graph:
        if not self._files:
            return Graph()
        records, is_whole = Updater(self._log, self._store.log_folder).records(graph, self._files, progress)
        kept = [] if is_whole else graph.segments
        if not self._log.writable:
            return Graph([*kept, Segment(Path("unsaved"), build(records))] if records else kept)
        for name in self._past_heads()[KEPT_GRAPHS - 1 :]:
            self._head_file(name).unlink(missing_ok=True)
        return self._publish(Head(self._made_by, 0, 0, None, ()), kept, records)

    def _sibling_graphs(self, allowed: Collection[str] | None) -> Iterator[Graph]:
        yield from super()._sibling_graphs(allowed)
        yield from self.kept_graphs()

    def _past_heads(self) -> list[str]:
        """The latest first."""
        times: dict[str, int] = {}
        for file in self._folder.glob(f"{PAST}{self._checkout.repository}-*.head"):
            with suppress(FileNotFoundError):
                times[file.stem] = file.stat().st_mtime_ns
        return sorted(times, key=lambda name: -times[name])


class MovingGraph:
    """A graph that follows one set of files after another. Its segments lie in `folder`, where workers find them."""

    def __init__(self, store: Store, log: Log, folder: Path, graph: Graph) -> None:
        self.graph = graph
        self._updater = Updater(log, store.log_folder)
        self._folder = folder

    def move_to(self, files: Files, progress: Progress) -> list[str]:
        """Gives the paths whose symbols or edges are no longer the same, those that are gone among them."""
        before = self.graph
        if before.files == files:
            return []
        try:
            records, is_whole = self._updater.records(before, files, progress)
        except DamagedView:
            records, is_whole = self._updater.records(Graph(), files, progress)
        touched = records.keys() | (before.files.keys() - files.keys())
        self.graph = self._with([] if is_whole else before.segments, records)
        return sorted(path for path in touched if _differs(before, self.graph, path))

    def _with(self, kept: list[Segment], records: dict[str, Record]) -> Graph:
        kept, records = compacted(kept, records)
        if records:
            file = self._folder / f"{os.urandom(8).hex()}.segment"
            file.write_bytes(build(records))
            kept.append(Segment(file))
        # Whoever still holds an earlier graph has it mapped, and can go on reading it.
        for file in set(self._folder.iterdir()) - {segment.path for segment in kept}:
            file.unlink()
        return Graph(kept)


def wrong_paths(store: Store, log: Log, repository: str, folder: Path, progress: Progress) -> list[str]:
    """Where a kept graph of the past differs from one that is resolved anew, in `folder`."""
    fresh, paths = MovingGraph(store, log, folder, Graph()), set()
    for kept in PastView(store, log, repository, {}).kept_graphs():
        fresh.move_to(dict(kept.files), progress)
        try:
            paths |= {
                path
                for path in kept.paths
                if _differs(kept, fresh.graph, path) or kept.symbols(path) != fresh.graph.symbols(path)
            }
        except DamagedView as damage:
            paths.add(f"damaged: {damage}")
    return sorted(paths)


def _differs(old: Graph, new: Graph, path: str) -> bool:
    return old.files.get(path) != new.files.get(path) or old.links(path) != new.links(path)
