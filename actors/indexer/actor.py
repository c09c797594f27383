"""The indexer: it turns what changed in a checkout into facts in the log."""

from contextlib import AbstractContextManager
from typing import ClassVar

import msgspec

from ...errors import WakelineError
from ...events.event import Recorded
from ...events.indexing import IndexRequested
from ...events.log import Log
from ...projections.checkouts import Checkouts
from ...projections.graph.view import GraphView
from ...workspace.pool import Pool
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..actor import Actor, Outcome, Progress
from .difference import Difference, index_lock
from .extracting import extract_file
from .staleness import surveyor_of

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
        return self.store.lock(index_lock(_asked(request).checkout))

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
            self._pool.warm(extract_file.__module__)
        listed = self.log.blobs.get(asked.paths) if asked.paths else None
        only = msgspec.msgpack.decode(listed, type=list[str]) if listed else None
        difference = Difference(self.log, surveyor_of(self.store, tree, checkout), files, only)
        difference.parse(self._pool, progress)
        if difference.parsed > IDLE_WORKERS_AFTER_FILES:
            self._pool.close()
        return difference.outcome(checkout.id, version)


def _asked(request: Recorded) -> IndexRequested:
    if not isinstance(request.event, IndexRequested):
        raise WakelineError(f"the indexer cannot handle {request.type}")
    return request.event
