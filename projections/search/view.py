"""Keeps the shards of a checkout in step with its graph.

A shard holds files by their content, so the checkouts of a repository share theirs. A checkout's *head* only keeps
those that it uses from being swept away. Whatever no shard holds is built from the log's facts and sources.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ...events.indexing import IndexedFile
from ...events.log import Log
from ...kernels.progress import Progress
from ...kernels.search import BUILT_IN_MODEL
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..checkouts import Checkout
from ..graph.graph import Graph
from .manifest import MANIFEST_FILE, VERSION, DamagedShard, Manifest

if TYPE_CHECKING:
    from .shard import Shard

SMALL_CHANGE_FILES = 50
AHEAD_FILES_MIN = 150
SMALL_SHARD_DOCUMENTS = 20_000
SMALL_SHARDS_MAX = 4
LIVE_SHARE_MIN = 0.5


class Head(msgspec.Struct):
    version: int
    model_name: str
    graph_segments: list[str]
    shards: list[str]


class Use(NamedTuple):
    """The files that a checkout takes from one shard."""

    name: str
    manifest: Manifest
    paths: list[str]

    @property
    def size(self) -> int:
        return sum(self.manifest.files[path].count for path in self.paths)


class SearchView:
    def __init__(self, store: Store, log: Log, checkout: Checkout, folder: Path | None = None) -> None:
        """`folder` is for a view that is kept apart from the live one."""
        self._store = store
        self._log = log
        self._lock_name = f"search-{checkout.repository}"
        self._folder = folder or store.views_folder / "search" / checkout.repository
        self._head_file = self._folder / f"{checkout.id}.head"
        self._opened: dict[str, Shard] = {}
        self.damage: list[str] = []
        """What the last `current` found damaged, and built again."""

    @property
    def model_name(self) -> str:
        """The setting that it was last built with."""
        head = read_checked(self._head_file, Head)
        return head.model_name if head else ""

    @contextmanager
    def building_ahead(self, files: Mapping[str, IndexedFile], model_name: str) -> Iterator[Callable[[], int]]:
        """Build a repository's first shards while the caller resolves its graph. It tells the cores that it holds."""
        if len(files) < AHEAD_FILES_MIN or model_name or self._names() or not self._log.writable:
            yield lambda: 0
            return
        from concurrent.futures import ThreadPoolExecutor

        from ...workspace.pool import Pool
        from .batches import build_in_pool, worker_pool

        with self._store.lock(self._lock_name), worker_pool(Pool().size // 2 or 1) as pool:
            pool.warm()
            # A build that fails here is tried again, and reported, by whatever needs the shards.
            with ThreadPoolExecutor(1) as thread:
                built = thread.submit(build_in_pool, pool, self._folder, self._store.log_folder, files, lambda *_: None)
                try:
                    yield lambda: 0 if built.done() else pool.size
                except BaseException:
                    pool.interrupt()
                    raise

    def keep_up(self, graph: Graph, model_name: str, progress: Progress) -> None:
        """As `current`, but a small change is left to the next search, as loading the libraries costs more than it."""
        head = read_checked(self._head_file, Head)
        if not self._log.writable:
            return
        if head and (head.version, head.model_name) == (VERSION, model_name):
            if head.graph_segments == _segments(graph):
                return
            if len(_missing(graph, self._uses(graph, head.shards, None))) <= SMALL_CHANGE_FILES:
                return
        elif head is None and self._borrow(graph, model_name):
            return
        with self._store.lock(self._lock_name):
            self._update(graph, model_name, progress)

    def current(self, graph: Graph, model_name: str, progress: Progress) -> list[tuple["Shard", list[str]]]:
        """Shards, each with the files to take from it. Together they hold every file of the graph once."""
        identity, self.damage = _identity(model_name), []
        if not self._log.writable:
            return self._without_writing(graph, model_name, progress)
        head = read_checked(self._head_file, Head)
        uses = self._uses(graph, head.shards if head else [], identity)
        if head and head.model_name == model_name and not _missing(graph, uses):
            with suppress(DamagedShard):
                return self._open(uses)
        with self._store.lock(self._lock_name):
            for use in self._uses(graph, self._names(), identity):
                if not self._is_sound(use):
                    shutil.rmtree(self._folder / use.name)
            return self._open(self._update(graph, model_name, progress))

    def discard(self) -> None:
        """Remove the shards of the whole repository. The heads stay, for the model that each names."""
        with self._store.lock(self._lock_name):
            for name in self._names():
                shutil.rmtree(self._folder / name, ignore_errors=True)

    def _borrow(self, graph: Graph, model_name: str) -> bool:
        """Give a new worktree the shards of its siblings, if those hold nearly all of it."""
        with self._store.lock(self._lock_name):
            heads = [head for head in self._heads() if head.model_name == model_name]
            uses = self._uses(graph, sorted({name for head in heads for name in head.shards}), None)
            if not uses or len(_missing(graph, uses)) > SMALL_CHANGE_FILES:
                return False
            write_checked(self._head_file, Head(VERSION, model_name, _segments(graph), [use.name for use in uses]))
            return True

    def _update(self, graph: Graph, model_name: str, progress: Progress) -> list[Use]:
        uses = self._uses(graph, self._names(), _identity(model_name))
        if missing := _missing(graph, uses):
            uses = _kept(uses, sum(graph.entries[path].symbols + 1 for path in missing))
            uses += self._build(self._folder, graph, _missing(graph, uses), model_name, progress)
        write_checked(self._head_file, Head(VERSION, model_name, _segments(graph), [use.name for use in uses]))
        used = {name for head in self._heads() for name in head.shards}
        # A process that has opened a shard can go on reading it.
        for name in set(self._names()) - used:
            if (self._folder / name).is_dir():
                shutil.rmtree(self._folder / name, ignore_errors=True)
            else:
                (self._folder / name).unlink()
        return uses

    def _without_writing(self, graph: Graph, model_name: str, progress: Progress) -> list[tuple["Shard", list[str]]]:
        uses = list(filter(self._is_sound, self._uses(graph, self._names(), _identity(model_name))))
        if missing := _missing(graph, uses):
            from .shard import Shard

            with tempfile.TemporaryDirectory(prefix="wakeline-search-", ignore_cleanup_errors=True) as scratch:
                for use in self._build(Path(scratch), graph, missing, model_name, progress):
                    self._opened[use.name] = Shard(Path(scratch, use.name), use.manifest, is_writable=True)
                    uses.append(use)
        return self._open(uses)

    def _build(self, folder: Path, graph: Graph, paths: list[str], model_name: str, progress: Progress) -> list[Use]:
        from .batches import build_shards

        files = {path: graph.files[path] for path in paths}
        built = build_shards(folder, self._log, self._store.log_folder, files, model_name, progress)
        return [Use(name, manifest, list(manifest.files)) for name, manifest in built.items()]

    def _uses(self, graph: Graph, names: list[str], model: str | None) -> list[Use]:
        """Largest first. `model` is an identity, and None accepts any."""
        offers = []
        for name in names:
            shard = self._opened.get(name)
            manifest = shard.manifest if shard else read_checked(self._folder / name / MANIFEST_FILE, Manifest)
            if manifest and manifest.version == VERSION and model in (None, manifest.model):
                offers.append(Use(name, manifest, manifest.current_in(graph)))
        uses: list[Use] = []
        taken: set[str] = set()
        for offer in sorted(offers, key=lambda offer: (-offer.size, offer.name)):
            use = offer._replace(paths=[path for path in offer.paths if path not in taken])
            if use.size >= LIVE_SHARE_MIN * use.manifest.size:
                uses.append(use)
                taken.update(use.paths)
        return uses

    def _open(self, uses: list[Use]) -> list[tuple["Shard", list[str]]]:
        self._load(uses)
        self._opened = {use.name: self._opened[use.name] for use in uses}
        return [(self._opened[use.name], use.paths) for use in uses]

    def _load(self, uses: list[Use]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from .shard import Shard

        # Checksums need no GIL, so later shards are checked while earlier ones load.
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            new = (use for use in uses if use.name not in self._opened)
            for use, checked in [(use, threads.submit(use.manifest.check, self._folder / use.name)) for use in new]:
                checked.result()
                self._opened[use.name] = Shard(self._folder / use.name, use.manifest, self._log.writable)

    def _is_sound(self, use: Use) -> bool:
        try:
            self._load([use])
        except DamagedShard as damage:
            self.damage.append(str(damage))
            return False
        return True

    def _names(self) -> list[str]:
        return [name for name in self._listing() if not name.endswith(".head")]

    def _heads(self) -> list[Head]:
        heads = (read_checked(self._folder / name, Head) for name in self._listing() if name.endswith(".head"))
        return [head for head in heads if head and head.version == VERSION]

    def _listing(self) -> list[str]:
        return sorted(os.listdir(self._folder)) if self._folder.is_dir() else []


def _identity(model_name: str) -> str:
    if not model_name:
        return BUILT_IN_MODEL
    from ...kernels.search.models import load_model

    return load_model(model_name).identity


def _segments(graph: Graph) -> list[str]:
    return [segment.path.name for segment in graph.segments]


def _missing(graph: Graph, uses: list[Use]) -> list[str]:
    held = {path for use in uses for path in use.paths}
    return [path for path in graph.paths if path not in held]


def _kept(uses: list[Use], added: int) -> list[Use]:
    """A new shard takes in those of about its own size, so shards stay few and each file is seldom built again."""
    small = [use for use in uses if use.size < SMALL_SHARD_DOCUMENTS]
    while small and (small[-1].size <= 2 * added or len(small) > SMALL_SHARDS_MAX):
        added += small.pop().size
    return [use for use in uses if use.size >= SMALL_SHARD_DOCUMENTS] + small
