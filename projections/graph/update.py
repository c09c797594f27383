"""Works out which files a change can affect, and resolves those again."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from ...events.indexing import Changes, IndexedFile
from ...events.log import Log
from ...events.removals import REMOVALS
from ...events.sources import stored_hash
from ...kernels.languages import language_of
from ...kernels.progress import Progress
from ...kernels.resolution.project import changed_in_file, changed_in_folders
from ...kernels.resolution.units import Unit
from ...workspace.pool import Failure, Pool, free_cores
from .graph import Graph
from .linking import Linking, Plan, Units, record_in_worker
from .offers import Offers
from .segment import Record

POOLED_FILES_MIN = 150
"""Below this, starting workers and filling their caches takes longer than it saves."""
REBUILT_SHARE = 0.3
"""When more of the files than this have changed, comparing each with its old self is wasted."""
SECONDS_PER_FILE = 120
WORKERS_MAX = 4
"""Each loads the same widely used files, and holds up to about 500 MB."""
_WORKER_MEGABYTES = 1500
"""A worker's caches are emptied only between files, so one file may take it well past their bounds."""
_FILES_WORTH_A_WORKER = 300


class Updater:
    def __init__(self, log: Log, log_folder: Path) -> None:
        self._log = log
        self._log_folder = log_folder
        self._units = Units(log)

    def records(
        self, graph: Graph, files: dict[str, IndexedFile], progress: Progress, busy_cores: Callable[[], int] = lambda: 0
    ) -> tuple[dict[str, Record], bool]:
        """The records that turn `graph` into the graph of `files`, and whether they stand without it."""
        old = graph.files
        if self._log.stream_version(REMOVALS):
            files = {path: file if old.get(path) == file else self._as_left(file) for path, file in files.items()}
        changes: Changes = {path: file for path, file in files.items() if old.get(path) != file}
        changes |= dict.fromkeys(old.keys() - files.keys())
        is_whole = len(changes) > max(POOLED_FILES_MIN, REBUILT_SHARE * len(files)) or not old
        if is_whole:
            graph, changes = Graph(), dict(files)
        with Pool(_workers(busy_cores), _WORKER_MEGABYTES) as pool:

            def growing(step: str, done: int, total: int) -> None:
                if total - done > _FILES_WORTH_A_WORKER:
                    pool.size = _workers(busy_cores)
                progress(step, done, total)

            if len(changes) >= POOLED_FILES_MIN:
                pool.warm(record_in_worker.__module__)
            return self._records(graph, files, changes, pool, growing), is_whole

    def _records(
        self, graph: Graph, files: dict[str, IndexedFile], changes: Changes, pool: Pool, progress: Progress
    ) -> dict[str, Record]:
        changes = {path: self._usable(path, file) for path, file in changes.items()}
        offers = Offers.stored(self._log, changes)
        linking = Linking(self._units, graph, changes, offers)
        affected = sorted(linking.paths.keys() & (changes.keys() | self._readers(graph, changes, linking)))
        records = {
            path: Record(files.get(path), problem=_problem(file, files.get(path))) for path, file in changes.items()
        }
        if len(affected) < POOLED_FILES_MIN:
            return records | {path: linking.record(path) for path in affected}
        plan = Plan(bytes(self._log_folder), [bytes(each.path) for each in graph.segments], changes, offers)
        return records | _in_pool(pool, plan, affected, linking, progress)

    def _as_left(self, file: IndexedFile) -> IndexedFile:
        """A file whose source was erased, or whose facts were removed, is a skipped one, so that answers say so."""
        blobs = self._log.blobs
        of_source = blobs.tombstone(stored_hash(blobs, file.source)) if file.source else None
        of_facts = blobs.tombstone(file.facts) if file.facts else None
        tombstone = of_source if of_source and of_source.is_final else of_facts
        if tombstone is None or not file.facts:
            return file
        how = "erased" if tombstone.is_final else "pruned"
        return msgspec.structs.replace(file, facts=None, skipped=f"its content was {how} at @{tombstone.position}")

    def _usable(self, path: str, file: IndexedFile | None) -> IndexedFile | None:
        """Facts that are missing, or that another version of an extractor made, count as none."""
        language = language_of(path)
        if (
            file
            and file.facts
            and not (language and file.recipe == language.recipe and self._log.blobs.has(file.facts))
        ):
            return msgspec.structs.replace(file, facts=None)
        return file

    def _readers(self, graph: Graph, changes: Changes, linking: Linking) -> set[str]:
        if not graph.entries:
            return set()
        keys: set[int] = set()
        for path, file in changes.items():
            before = graph.files[path] if graph.has(path) else None
            if (before and before.facts) != (file and file.facts):
                keys |= changed_in_file(path, self._unit(path, before), self._unit(path, file))
        if any(graph.has(path) != (path in linking.paths) for path in changes):
            keys |= changed_in_folders(graph.paths, linking.paths)
        return {path for key in keys for path in graph.paths_with(key)}

    def _unit(self, path: str, file: IndexedFile | None) -> Unit | None:
        self._units.forget_if_full()
        return self._units.unit(path, file) if file and file.facts else None


def _workers(busy_cores: Callable[[], int]) -> int:
    return min(free_cores(busy_cores()), WORKERS_MAX)


def _problem(usable: IndexedFile | None, logged: IndexedFile | None) -> str:
    return "" if usable == logged else "has no facts that this version can read"


def _in_pool(pool: Pool, plan: Plan, paths: list[str], linking: Linking, progress: Progress) -> dict[str, Record]:
    import tempfile

    records: dict[str, Record] = {}
    with tempfile.NamedTemporaryFile(prefix="wakeline-plan-") as plan_file:
        plan_file.write(msgspec.msgpack.encode(plan))
        plan_file.flush()
        jobs = ((Path(plan_file.name), path) for path in paths)
        for (_, path), result in pool.map(record_in_worker, jobs, seconds=SECONDS_PER_FILE):
            if isinstance(result, Exception):
                raise result
            records[path] = linking.unresolved_record(path, result.reason) if isinstance(result, Failure) else result
            progress("resolving", len(records), len(paths))
    return records
