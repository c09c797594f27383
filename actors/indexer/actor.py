"""The indexer: it turns what changed in a checkout into facts in the log."""

from contextlib import AbstractContextManager
from typing import ClassVar

import msgspec

from ...errors import WakelineError
from ...events.blobs import Packed, pack
from ...events.event import Recorded
from ...events.indexing import Changes, CheckoutIndexed, IndexedFile, IndexRequested, checkout_stream, facts_name
from ...events.log import Log
from ...kernels.languages import all_languages, language_of
from ...projections.checkouts import Checkouts
from ...projections.graph.view import GraphView
from ...workspace.pool import Failure, Pool
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..actor import Actor, Outcome, Progress
from .extracting import Extracted, Job, extract_file
from .staleness import stale_paths, surveyor_of

SECONDS_PER_FILE = 30
UNSAVED_FILES_MAX = 200
"""Facts are saved as they come, so an interrupted index goes on from where it was."""
IDLE_WORKERS_AFTER_FILES = 50
"""After a small change the workers stay, since another is likely to follow."""


class Indexer(Actor):
    name = "indexer"
    parts: ClassVar = {
        "SweepRequested": ".indexer.sweeping:Sweeper",
        "LinkRequested": ".indexer.commits:CommitLinker",
        "FleetRequested": ".indexer.fleet:FleetIndexer",
    }

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._pool = Pool()
        self._view: tuple[str, GraphView] | None = None

    def guard(self, request: Recorded) -> AbstractContextManager[object]:
        """Of several processes that meet one change, one parses it and the others find it done."""
        return self.store.lock(f"index-{_asked(request).checkout}")

    def close(self) -> None:
        super().close()
        self._pool.close()

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        asked = _asked(request)
        checkout = Checkouts.fold(self.log).by_id(asked.checkout)
        tree = WorkingTree.around(checkout.root)
        if tree.root != checkout.root:
            raise WakelineError(f"{checkout.root} is no longer the root of a checkout")
        if self._view is None or self._view[0] != checkout.id:
            self._view = checkout.id, GraphView(self.store, self.log, checkout)
        version, files = self._view[1].logged_files()
        if not version and len(Checkouts.fold(self.log).of_repository(checkout.repository)) == 1:
            # There is surely much to parse, so the workers start while the tree is surveyed.
            self._pool.warm()
        listed = self.log.blobs.get(asked.paths) if asked.paths else None
        only = msgspec.msgpack.decode(listed, type=list[str]) if listed else None
        surveyor = surveyor_of(self.store, tree, checkout)
        verdicts = surveyor.survey(only)
        changes, jobs = self._known({path: verdicts.get(path) for path in stale_paths(verdicts, files, only)})
        jobs = [Job(path, str(tree.root), language, surveyor.settings.max_file_bytes) for path, language in jobs]
        changes |= self._extracted(jobs, verdicts, progress)
        if version and not changes:
            return Outcome()
        blob = pack(msgspec.msgpack.encode(dict(sorted(changes.items()))))
        self.log.blobs.put([blob])
        stream = checkout_stream(checkout.id)
        return Outcome([(stream, CheckoutIndexed(checkout.id, tree.commit(), blob.hash, len(jobs)))], {stream: version})

    def _known(self, stale: dict[str, bytes | str | None]) -> tuple[Changes, list[tuple[str, str]]]:
        """The changes that need no parser, and the (path, language) of those that do."""
        changes: Changes = {}
        unknown = []
        for path, verdict in stale.items():
            language = language_of(path)
            if verdict is None or language is None:
                changes[path] = None
            elif isinstance(verdict, str):
                changes[path] = IndexedFile(None, None, language.recipe, verdict)
            elif facts := self.log.blobs.named(facts_name(verdict, language.recipe)):
                changes[path] = IndexedFile(verdict, facts, language.recipe)
            else:
                unknown.append((path, language.name))
        return changes, unknown

    def _extracted(self, jobs: list[Job], verdicts: dict[str, bytes | str], progress: Progress) -> Changes:
        changes: Changes = {}
        blobs: list[Packed] = []
        names: dict[bytes, bytes] = {}
        for job, result in self._pool.map(extract_file, jobs, seconds=SECONDS_PER_FILE):
            recipe = all_languages()[job.language].recipe
            changes[job.path] = file = _indexed(result, recipe, verdicts[job.path])
            if isinstance(result, Extracted) and result.source:
                blobs += filter(None, (result.source.blob, result.facts))
                names |= result.source.names
            if file.source and file.facts:
                names[facts_name(file.source, recipe)] = file.facts
            if len(changes) % UNSAVED_FILES_MAX == 0 or len(changes) == len(jobs):
                self.log.blobs.put(blobs, names)
                blobs, names = [], {}
            progress("parsing", len(changes), len(jobs))
        if len(jobs) > IDLE_WORKERS_AFTER_FILES:
            self._pool.close()
        return changes


def _indexed(result: Extracted | Failure, recipe: str, surveyed: bytes | str) -> IndexedFile:
    if isinstance(result, Failure):
        # With its hash on record, the file is not tried again until it changes.
        return IndexedFile(surveyed if isinstance(surveyed, bytes) else None, None, recipe, f"parser: {result.reason}")
    return IndexedFile(result.source and result.source.hash, result.facts and result.facts.hash, recipe, result.skipped)


def _asked(request: Recorded) -> IndexRequested:
    if not isinstance(request.event, IndexRequested):
        raise WakelineError(f"the indexer cannot handle {request.type}")
    return request.event
