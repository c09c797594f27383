"""A fleet's work on one checkout that needs the store: its survey, its event and its views.

It runs in a worker process, so that a checkout which hangs or exhausts memory costs only itself, and so that the
indexer's own process stays free for agents.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...errors import WakelineError
from ...events.fleet import Visited
from ...events.indexing import IndexedFile
from ...events.log import Log
from ...projections.checkouts import Checkout
from ...projections.graph.graph import Graph
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...projections.search.view import SearchView
from ...workspace.pool import Pool
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..registration import register
from .difference import Difference, index_lock
from .extracting import Job
from .staleness import surveyor_of

ACTOR = "indexer"


class Visit(NamedTuple):
    store: Path
    root: Path
    cause: int
    parsed: dict[str, IndexedFile] | None = None
    """None on the first visit, which hands back the files to parse if there are any."""


def visit(job: Visit) -> Visited | list[Job]:
    store = Store(job.store)
    if job.root.exists() and not job.root.is_dir():
        raise WakelineError(f"{job.root} is not a folder")
    tree = WorkingTree.around(job.root)
    if tree.root != job.root:
        raise WakelineError(f"{job.root} is only a folder in the checkout {tree.root}; list that instead")
    log = _log(store.log_folder)
    checkout = register(log, tree, ACTOR)
    view, surveyor = GraphView(store, log, checkout), surveyor_of(store, tree, checkout)
    # An agent's request for this checkout waits for the lock, so the bulk of the parsing is done without it.
    with store.lock(index_lock(checkout.id)):
        version, files = view.logged_files()
        difference = Difference(log, surveyor, files)
        if difference.unparsed and job.parsed is None:
            return difference.unparsed
        difference.take(job.parsed or {})
        with Pool(1) as pool:
            difference.parse(pool, _unwatched)
        if (outcome := difference.outcome(checkout.id, version)).events:
            log.append(outcome.events, actor=ACTOR, cause=job.cause, expect=outcome.expect)
    model_name = surveyor.settings.model_name(tree.root)
    try:
        graph = _with_search(store, log, checkout, view.current(_unwatched), model_name, bool(outcome.events))
    except DamagedView:
        graph = _with_search(store, log, checkout, view.rebuild(_unwatched), model_name, True)
    symbols = sum(entry.symbols for entry in graph.entries.values())
    return Visited(checkout.id, tree.commit(), len(graph.paths), symbols, difference.parsed)


def _with_search(store: Store, log: Log, checkout: Checkout, graph: Graph, model_name: str, changed: bool) -> Graph:
    """`index` leaves a small change to the next search. Across a fleet those would add up to a long wait."""
    view = SearchView(store, log, checkout)
    (view.current if changed else view.keep_up)(graph, model_name, _unwatched)
    return graph


@lru_cache(1)
def _log(folder: Path) -> Log:
    return Log.open(folder)


def _unwatched(stage: str, done: int, total: int) -> None:
    pass
