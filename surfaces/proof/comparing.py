"""What `replay --check` compares: each live view, with the same view built apart from the log."""

import copy
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...events.chat import chats_stream
from ...events.log import Log
from ...events.memory import USER_SCOPE
from ...kernels.progress import Progress
from ...kernels.transcripts.items import ROLES
from ...projections.audit.imported import ImportedEvents, Imports
from ...projections.audit.origin import Origin
from ...projections.audit.view import AuditView
from ...projections.chat import index as chat
from ...projections.checkouts import Checkout, Checkouts
from ...projections.cypher import database
from ...projections.cypher.statement import Statement
from ...projections.fleets import Fleets
from ...projections.folding import Fold
from ...projections.graph.graph import Graph
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...projections.inference import Queue
from ...projections.intent.book import Book
from ...projections.memory.entries import Entries
from ...projections.network import cache
from ...projections.network.state import state_of
from ...projections.network.table import tabulate
from ...projections.search.comparison import differing_files
from ...projections.search.view import SearchView
from ...projections.swarm.claims import Claims
from ...projections.temporal.commits import SweptCommits
from ...projections.temporal.graphs import wrong_paths
from ...workspace.store import Store
from ..answer import Row

SCRATCH = "tmp"
"""How the folders of a check start, among the store's views."""
_EDGES = Statement(
    "MATCH (a:Symbol)-[r]->(b:Symbol) RETURN label(r) AS kind, count(*), "
    "sum(hash(concat(a.path, a.symbol, a.signature, b.path, b.symbol, b.signature)) % 1000003) ORDER BY kind"
)


class Check(NamedTuple):
    store: Store
    apart: Store
    """The same store, with an empty folder for its views."""
    log: Log
    known: Checkouts
    progress: Progress


def compared(store: Store, log: Log, checkouts: Iterable[Checkout], progress: Progress) -> Iterator[Row]:
    """A row for each view: `view`, `differences`, and a `path` if it is of one checkout."""
    for checkout in checkouts:
        with _check(store, log, progress) as check:
            found = _code(check, checkout)
        yield from ({"path": str(checkout.root), "view": view, "differences": paths} for view, paths in found.items())
    for view, differences in CHECKS.items():
        with _check(store, log, progress) as check:
            yield {"view": view, "differences": list(differences(check))}
    imports = Imports.current(store, log)
    unequal = [] if imports.equals_the_log(log) else [imports.stream]
    for name, view in imported_audits(store, log, progress):
        yield {"view": name, "differences": unequal + view.differences()}


def imported_audits(store: Store, log: Log, progress: Progress) -> Iterator[tuple[str, AuditView]]:
    for holding in Imports.current(store, log).holdings.values():
        view = AuditView(store, ImportedEvents(log.blobs, holding).origin, log.writable, progress)
        yield f"audit of {holding.project.name} from {holding.origin}", view


@contextmanager
def _check(store: Store, log: Log, progress: Progress) -> Iterator[Check]:
    # A thread of tantivy's may still make a lock file there, and a stray one harms nothing.
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=store.views_folder, ignore_cleanup_errors=True) as folder:
        apart = copy.copy(store)
        apart.views_folder = Path(folder)
        yield Check(store, apart, log, Checkouts.fold(log), progress)


def _code(check: Check, checkout: Checkout) -> dict[str, list[str]]:
    store, apart, log, _, progress = check
    # The indexer waits meanwhile, so that both graphs are of the same event.
    with store.lock(f"index-{checkout.id}"):
        live, fresh = _graph(check, checkout), GraphView(apart, log, checkout).rebuild(progress)
        try:
            paths = [path for path in sorted(live.files | fresh.files) if _content(live, path) != _content(fresh, path)]
        except DamagedView as damage:
            paths = [f"damaged: {damage}"]
        search = SearchView(store, log, checkout)
        held = search.current(fresh, search.model_name, progress)
        # The documents are compared, and they are the same under any model, so the fast one will do.
        rebuilt = SearchView(store, log, checkout, apart.views_folder / "search").current(fresh, "", progress)
        damaged = [f"damaged, and now rebuilt: {damage}" for damage in search.damage]
        return {"graph": paths, "vector": damaged + differing_files(held, rebuilt)}


def _content(graph: Graph, path: str) -> object:
    return graph.files.get(path), graph.symbols(path), graph.links(path)


def _memory(check: Check) -> Iterator[str]:
    for scope in (USER_SCOPE, *check.known.remotes):
        yield from _unequal(check, Entries.current(check.store, check.log, scope))


def _temporal(check: Check) -> Iterator[str]:
    for repository in check.known.remotes:
        yield from _unequal(check, SweptCommits.current(check.store, check.log, repository))
        yield from wrong_paths(check.store, check.log, repository, check.apart.views_folder, check.progress)


def _chat(check: Check) -> Iterator[str]:
    def totals(store: Store, repository: str) -> list[int]:
        index = chat.ChatIndex(store, check.log, repository)
        return [index.search([], None, [role], 0, 1, check.progress)[1] for role in ROLES]

    for repository in check.known.remotes:
        has_chats = check.log.stream_version(chats_stream(repository))
        if has_chats and totals(check.store, repository) != totals(check.apart, repository):
            yield check.known.name(repository)


def _network(check: Check) -> Iterator[str]:
    for checkout in _with_files_in(check, cache.FOLDER):
        graph = _graph(check, checkout)
        if cache.table_of(graph, check.store) != tabulate(graph):
            yield str(checkout.root)


def _cypher(check: Check) -> Iterator[str]:
    def edges(store: Store, checkout: Checkout) -> database.Result:
        return database.run(store, _graph(check, checkout), {}, _EDGES, {}, database.Limits(database.LOAD_SECONDS))

    for checkout in _with_files_in(check, database.FOLDER):
        if edges(check.store, checkout) != edges(check.apart, checkout):
            yield str(checkout.root)


def _with_files_in(check: Check, folder: str) -> Iterator[Checkout]:
    """One for each state of the code that this view has been built for."""
    if (place := check.store.views_folder / folder).is_dir():
        by_state = {state_of(_graph(check, checkout)): checkout for checkout in check.known.all}
        yield from (checkout for state, checkout in by_state.items() if any(place.glob(f"{state}*")))


def _graph(check: Check, checkout: Checkout) -> Graph:
    """A new object at each call, since a graph carries the table that was last made of it."""
    return GraphView(check.store, check.log, checkout).current(check.progress)


def _intent(check: Check) -> Iterator[str]:
    for repository in check.known.remotes:
        yield from _unequal(check, Book.current(check.store, check.log, repository))


def _unequal(check: Check, fold: Fold) -> Iterator[str]:
    if not fold.equals_the_log(check.log):
        yield fold.stream


CHECKS: dict[str, Callable[[Check], Iterable[str]]] = {
    "claims": lambda check: _unequal(check, Claims.current(check.store, check.log)),
    "memory": _memory,
    "audit": lambda check: AuditView(
        check.store, Origin.of(check.log), check.log.writable, check.progress
    ).differences(),
    "temporal": _temporal,
    "chat": _chat,
    "network": _network,
    "cypher": _cypher,
    "fleets": lambda check: _unequal(check, Fleets.of(check.store, check.log)),
    "inference": lambda check: _unequal(check, Queue.of(check.store, check.log)),
    "intent": _intent,
}
