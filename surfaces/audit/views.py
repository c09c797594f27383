"""The views that a replay rebuilds from the log, or compares with it. A new view adds one line to VIEWS."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ...errors import WakelineError
from ...events.log import Log
from ...events.memory import USER_SCOPE
from ...kernels.progress import Progress
from ...projections import folding
from ...projections.audit.imported import ImportedEvents, Imports
from ...projections.audit.origin import Origin
from ...projections.audit.view import AuditView
from ...projections.chat.index import ChatIndex
from ...projections.checkouts import Checkout, Checkouts
from ...projections.geometry import view as geometry
from ...projections.graph.graph import Graph
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...projections.memory import recalling
from ...projections.memory.entries import Entries
from ...projections.search.comparison import differing_files
from ...projections.search.fleet import fleet_folder
from ...projections.search.view import SearchView
from ...projections.swarm.claims import Claims
from ...workspace.store import Store
from ..answer import Answer, Row, Section

Replayer = Callable[[Store, Log, bool, Progress], Iterator[Row]]
"""With True it only checks. It gives a row for each view: `view`, `differences` if checked, and perhaps a `path`."""


def replay(store: Store, log: Log, check: bool, progress: Progress) -> Answer:
    if not log.writable:
        raise WakelineError(f"{store.root} cannot be written from here, and a replay needs room in it")
    rows = [{"path": str(store.root)} | row for replayer in VIEWS for row in replayer(store, log, check, progress)]
    differs = any(row.get("differences") for row in rows)
    return Answer(sections=[Section("results", rows, _line)], footer=[f"{log.head} events"], exit_code=int(differs))


def _code(store: Store, log: Log, check: bool, progress: Progress) -> Iterator[Row]:
    """The graph and the search views of each checkout."""
    checkouts, rebuilt = Checkouts.fold(log).all, set()
    if not check:
        shutil.rmtree(fleet_folder(store), ignore_errors=True)
        for checkout in checkouts:
            SearchView(store, log, checkout).discard()
    for checkout in checkouts:
        row = {"path": str(checkout.root)}
        if check:
            differences = _differences(store, log, checkout, progress)
            yield from (row | {"view": view, "differences": paths} for view, paths in differences.items())
            continue
        # Worktrees start from the one that was rebuilt first, so that they share its segments again.
        graph = GraphView(store, log, checkout).rebuild(progress, from_siblings=rebuilt)
        rebuilt.add(checkout.id)
        search = SearchView(store, log, checkout)
        search.current(graph, search.model_name, progress)
        yield from (row | {"view": view, "files": len(graph.paths)} for view in ("graph", "vector"))


def _folds(store: Store, log: Log, check: bool, progress: Progress) -> Iterator[Row]:
    """The small views are folded again by whoever next reads them."""
    if not check:
        for folder in (folding.FOLDER, recalling.FOLDER, geometry.FOLDER):
            shutil.rmtree(store.views_folder / folder, ignore_errors=True)
    scopes = [USER_SCOPE, *Checkouts.fold(log).remotes]
    views = {"claims": [Claims.current(store, log)], "memory": [Entries.current(store, log, scope) for scope in scopes]}
    for name, folds in views.items():
        differences = {"differences": [each.stream for each in folds if not each.equals_the_log(log)]} if check else {}
        yield {"view": name, **differences}


def _chat(store: Store, log: Log, check: bool, progress: Progress) -> Iterator[Row]:
    for repository in () if check else Checkouts.fold(log).remotes:
        if messages := ChatIndex(store, log, repository).rebuild(progress):
            yield {"view": "chat", "messages": messages}


def _audit(store: Store, log: Log, check: bool, progress: Progress) -> Iterator[Row]:
    view = AuditView(store, Origin.of(log), log.writable, progress)
    yield {"view": "audit"} | ({"differences": view.differences()} if check else {"changes": view.rebuild()})
    imports = Imports.current(store, log)
    unequal = [imports.stream] if check and not imports.equals_the_log(log) else []
    for holding in imports.holdings.values():
        view = AuditView(store, ImportedEvents(log.blobs, holding).origin, log.writable, progress)
        found = {"differences": unequal + view.differences()} if check else {"changes": view.rebuild()}
        yield {"view": f"audit of {holding.project.name} from {holding.origin}"} | found


VIEWS: tuple[Replayer, ...] = (
    _code,
    _folds,
    _chat,
    _audit,
)


def _differences(store: Store, log: Log, checkout: Checkout, progress: Progress) -> dict[str, list[str]]:
    # The indexer waits meanwhile, so that both graphs are of the same event.
    with store.lock(f"index-{checkout.id}"), tempfile.TemporaryDirectory(dir=store.views_folder) as folder:
        live = GraphView(store, log, checkout).current(progress)
        fresh = GraphView(store, log, checkout, Path(folder)).rebuild(progress)
        try:
            paths = [path for path in sorted(live.files | fresh.files) if _content(live, path) != _content(fresh, path)]
        except DamagedView as damage:
            paths = [f"damaged: {damage}"]
        search = SearchView(store, log, checkout)
        held = search.current(fresh, search.model_name, progress)
        # The documents are compared, and they are the same under any model, so the fast one will do.
        rebuilt = SearchView(store, log, checkout, Path(folder, "search")).current(fresh, "", progress)
        damaged = [f"damaged, and now rebuilt: {damage}" for damage in search.damage]
        return {"graph": paths, "vector": damaged + differing_files(held, rebuilt)}


def _content(graph: Graph, path: str) -> object:
    return graph.files.get(path), graph.symbols(path), graph.links(path)


def _line(row: Row) -> str:
    if "differences" not in row:
        return f"{row['path']}: {row['view']} rebuilt" + (f", {row['files']} files" if "files" in row else "")
    differences = row["differences"]
    verdict = f"differs in {len(differences)} places, such as {differences[0]}" if differences else "equals the log"
    return f"{row['path']}: {row['view']} {verdict}"
