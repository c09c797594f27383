"""A symbol that is not in this checkout may have been removed or renamed, or be in another worktree or store."""

from collections.abc import Collection

from ...projections.audit.origin import Origin
from ...projections.audit.record import Change, Record
from ...projections.audit.tables import SYMBOL
from ..answer import Row
from ..session import Session
from .changes import change_row, diff_of
from .elsewhere import live_commits
from .opening import ask, link_commits
from .origins import imported

NAMESAKES_READ = 200


def logged_changes(session: Session, target: str, limit: int) -> tuple[list[Row], int]:
    """The latest edits that were logged under its name, and how many there are."""
    own = link_commits(session)

    def found(record: Record) -> tuple[list[Row], int]:
        changes = _changes(record, record.origin.repository or session.checkout.repository, target)
        live = live_commits(session, record) if changes and record.origin.log else own
        return [_row(record, each, live) for each in changes[: limit or None]], len(changes)

    parts = [ask(session, found, origin) for origin in (Origin.of(session.log), *imported(session))]
    rows = sorted((row for rows, _ in parts for row in rows), key=lambda row: row["time"], reverse=True)
    return rows[: limit or None], sum(count for _, count in parts)


def _changes(record: Record, repository: str, target: str) -> list[Change]:
    path, _, name = target.rpartition("::")
    mentioned = "SELECT moment FROM mentions WHERE facet = ? AND name = ? ORDER BY moment DESC LIMIT ?"
    condition = f"moment IN ({mentioned}) AND +repository = ? ORDER BY moment DESC"
    found = []
    for change in list(record.changes(condition, SYMBOL, name.rpartition(".")[2], NAMESAKES_READ, repository)):
        edit = record.edit(change.moment)
        names = [each for file in edit.files if file.path == change.path for each in file.symbols] if edit else []
        is_of_path = not path or f"/{change.path}".endswith(f"/{path}")
        found += [change] * (is_of_path and any(f".{each}".endswith(f".{name}") for each in names))
    return found


def _row(record: Record, change: Change, live: Collection[str]) -> Row:
    row = {"path": change.path, "line": None, "lines": [], "traced": True} | change_row(record, change, live)
    return row | {"diff": diff_of(record, change, (record.moved_from(change) or change).before)}
