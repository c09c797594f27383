"""A replay of the whole store. The large views are rebuilt at once, and the rest when they are next needed."""

import shutil
from collections.abc import Iterator

from ...errors import WakelineError
from ...events.log import Log
from ...events.memory import USER_SCOPE
from ...kernels.progress import Progress
from ...projections import folding
from ...projections.audit.origin import Origin
from ...projections.audit.view import AuditView
from ...projections.chat import index as chat
from ...projections.checkouts import Checkout, Checkouts
from ...projections.graph.view import GraphView
from ...projections.memory.entries import Entries
from ...projections.search.fleet import fleet_folder
from ...projections.search.view import SearchView
from ...projections.swarm.claims import Claims
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from .comparing import SCRATCH, compared, imported_audits

KEPT_FOLDERS = ("graph", "search", chat.FOLDER, "audit", "surveys")
"""Those that are rebuilt under their own locks, and the last, which is of the working trees and not of the log.

Every other is deleted, so a new view cannot be forgotten.
"""


def replay(store: Store, log: Log, check: bool, progress: Progress) -> Answer:
    if not log.writable:
        raise WakelineError(f"{store.root} cannot be written from here, and a replay needs room in it")
    known = Checkouts.fold(log)
    found = compared(store, log, _in_use(known), progress) if check else _rebuilt(store, log, known, progress)
    rows = [{"path": str(store.root)} | row for row in found]
    return Answer(
        sections=[Section("results", rows, _line)],
        footer=[f"{log.head} events"],
        notes=[] if check else ["every other view was deleted, and is built again when it is next needed"],
        exit_code=int(any(row.get("differences") for row in rows)),
    )


def _in_use(known: Checkouts) -> list[Checkout]:
    """Swarms leave many worktrees that are gone. They count only if no folder of their repository is left."""
    present = [each for each in known.all if not known.is_gone(each.id)]
    repositories = {each.repository for each in present}
    return [each for each in known.all if each in present or each.repository not in repositories]


def _rebuilt(store: Store, log: Log, known: Checkouts, progress: Progress) -> Iterator[Row]:
    yield from _code(store, log, known, progress)
    shutil.rmtree(store.views_folder / folding.FOLDER, ignore_errors=True)
    Claims.current(store, log)
    for scope in (USER_SCOPE, *known.remotes):
        Entries.current(store, log, scope)
    yield from ({"view": view} for view in ("claims", "memory"))
    for repository in known.remotes:
        if messages := chat.ChatIndex(store, log, repository).rebuild(progress):
            yield {"view": "chat", "messages": messages}
    own = AuditView(store, Origin.of(log), log.writable, progress)
    for name, view in [("audit", own), *imported_audits(store, log, progress)]:
        yield {"view": name, "changes": view.rebuild()}
    # Last, since until now they could be made again from a graph that was wrong.
    for path in store.views_folder.iterdir():
        if path.name not in KEPT_FOLDERS and not path.name.startswith(SCRATCH):
            shutil.rmtree(path, ignore_errors=True)


def _code(store: Store, log: Log, known: Checkouts, progress: Progress) -> Iterator[Row]:
    """The graph and the search views of each checkout."""
    shutil.rmtree(fleet_folder(store), ignore_errors=True)
    for checkout in known.all:
        SearchView(store, log, checkout).discard()
    in_use, rebuilt = _in_use(known), set[str]()
    for checkout in in_use:
        # Worktrees start from the one that was rebuilt first, so that they share its segments again.
        graph = GraphView(store, log, checkout).rebuild(progress, from_siblings=rebuilt)
        rebuilt.add(checkout.id)
        search = SearchView(store, log, checkout)
        search.current(graph, search.model_name, progress)
        for view in ("graph", "vector"):
            yield {"path": str(checkout.root), "view": view, "files": len(graph.paths)}
    # A new worktree may start from the graph that one of the others has left, so that cannot stay as it was.
    for checkout in known.all:
        if checkout not in in_use and (left := GraphView(store, log, checkout)).stored()[0]:
            left.rebuild(progress, from_siblings=rebuilt)


def _line(row: Row) -> str:
    if "differences" not in row:
        return f"{row['path']}: {row['view']} rebuilt" + (f", {row['files']} files" if "files" in row else "")
    differences = row["differences"]
    verdict = f"differs in {len(differences)} places, such as {differences[0]}" if differences else "equals the log"
    return f"{row['path']}: {row['view']} {verdict}"
