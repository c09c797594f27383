"""A replay of the whole store: the views that `audit.views` builds at once, and those that are built on demand."""

import copy
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...events.chat import chats_stream
from ...events.log import Log
from ...kernels.progress import Progress
from ...kernels.transcripts.items import ROLES
from ...projections.chat import index as chat
from ...projections.checkouts import Checkout, Checkouts
from ...projections.cypher import database
from ...projections.cypher.statement import Statement
from ...projections.fleets import Fleets
from ...projections.folding import Fold
from ...projections.graph.graph import Graph
from ...projections.graph.view import GraphView
from ...projections.inference import Queue
from ...projections.intent.book import Book
from ...projections.network import cache
from ...projections.network.state import state_of
from ...projections.network.table import tabulate
from ...projections.temporal.commits import SweptCommits
from ...projections.temporal.graphs import wrong_paths
from ...workspace.store import Store
from ..answer import Answer
from ..audit import views

KEPT_FOLDERS = ("graph", "search", chat.FOLDER, "audit", "surveys")
"""Those that are rebuilt under their own locks, and the last, which is of the working trees and not of the log.

Every other is deleted, so a new view cannot be forgotten.
"""
_SCRATCH = "tmp"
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


def replay(store: Store, log: Log, check: bool, progress: Progress) -> Answer:
    answer = views.replay(store, log, check, progress)
    if check:
        (section,) = answer.sections
        found = dict(_differences(store, log, progress))
        rows = ({"path": str(store.root), "view": view, "differences": each} for view, each in found.items())
        section.rows = [*section.rows, *rows]
        answer.exit_code |= any(found.values())
        return answer
    # Last, since until now they could be made again from a graph that was wrong.
    for path in store.views_folder.iterdir():
        if path.name not in KEPT_FOLDERS and not path.name.startswith(_SCRATCH):
            shutil.rmtree(path, ignore_errors=True)
    answer.notes.append("every other view was deleted, and is built again when it is next needed")
    return answer


def _differences(store: Store, log: Log, progress: Progress) -> Iterator[tuple[str, list[str]]]:
    for view, differences in CHECKS.items():
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=store.views_folder) as folder:
            apart = copy.copy(store)
            apart.views_folder = Path(folder)
            yield view, list(differences(Check(store, apart, log, Checkouts.fold(log), progress)))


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


CHECKS: dict[str, Callable[[Check], Iterator[str]]] = {
    "temporal": _temporal,
    "chat": _chat,
    "network": _network,
    "cypher": _cypher,
    "fleets": lambda check: _unequal(check, Fleets.of(check.store, check.log)),
    "inference": lambda check: _unequal(check, Queue.of(check.store, check.log)),
    "intent": _intent,
}
