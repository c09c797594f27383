"""Which entries a timeline holds."""

from collections.abc import Iterator

import msgspec

from . import kinds
from .folding import Entry
from .record import Record
from .tables import AGENT, FILE, moment_of

FORMER_PATHS_MAX = 50
_MENTIONED = "SELECT moment FROM mentions WHERE facet = ?"


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """An entry must meet all that is given."""

    repository: str | None = None
    agent: str | None = None
    """What it did, and what befell it."""
    session: str | None = None
    """Like `agent`, with its subagents."""
    task: str | None = None
    run: str | None = None
    path: str | None = None
    """A file, under its earlier paths too, or a folder."""
    kinds: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    """In nanoseconds since 1970, both included."""
    after: int = 0
    """A position."""
    routine: bool = False
    """Whether the bookkeeping events count."""


def count(record: Record, selection: Selection) -> int:
    condition, values = _condition(record, selection)
    return record.value(f"SELECT count(*) FROM entries WHERE {condition}", *values)


def selected(record: Record, selection: Selection, newest_first: bool = False, skip: int = 0) -> Iterator[Entry]:
    """In the order of the log."""
    condition, values = _condition(record, selection)
    return record.entries(f"{condition} ORDER BY moment {'DESC' * newest_first} LIMIT -1 OFFSET ?", *values, skip)


def paths_of(record: Record, repository: str | None, path: str) -> list[str]:
    """A path, and those that its file was moved from."""
    found = [path]
    for each in found:
        mentioned = f"moment IN ({_MENTIONED} AND name = ?)"
        condition = f"{mentioned} AND +path = ? AND before IS NULL AND +repository = coalesce(?, repository)"
        for move in filter(None, map(record.moved_from, list(record.changes(condition, FILE, each, each, repository)))):
            found += [move.path] * (move.path not in found and len(found) < FORMER_PATHS_MAX)
    return found


def _condition(record: Record, selection: Selection) -> tuple[str, list[object]]:
    parts: list[tuple[str, list[object]]] = [("moment > ?", [moment_of(selection.after)])]
    tests = {
        f"(repository = ? OR kind = '{kinds.STORE}')": selection.repository,
        "task = ?": selection.task,
        "run = ?": selection.run,
        "time >= ?": selection.since,
        "time <= ?": selection.until,
        "kind != ?": None if selection.routine else kinds.ROUTINE,
    }
    parts += ((test, [value]) for test, value in tests.items() if value is not None)
    if selection.kinds:
        parts.append((f"kind IN ({', '.join('?' * len(selection.kinds))})", [*selection.kinds]))
    for agent, is_family in ((selection.agent, False), (selection.session, True)):
        if agent is not None:
            test, names = _named([agent], is_family)
            own, mentioned = (test.format(column) for column in ("agent", "name"))
            moments = f"SELECT moment FROM entries WHERE {own} UNION {_MENTIONED} AND {mentioned}"
            parts.append((f"moment IN ({moments})", [*names, AGENT, *names]))
    if selection.path is not None:
        test, names = _named(paths_of(record, selection.repository, selection.path), True)
        parts.append((f"moment IN ({_MENTIONED} AND {test.format('name')})", [FILE, *names]))
    return " AND ".join(test for test, _ in parts), [value for _, values in parts for value in values]


def _named(names: list[str], with_children: bool) -> tuple[str, list[object]]:
    """A test of the column `{0}`. A child's name is its parent's and a slash, and "0" is the sign after the slash."""
    listed = f"{{0}} IN ({', '.join('?' * len(names))})"
    if not with_children:
        return listed, [*names]
    return f"({listed} OR {{0}} >= ? AND {{0}} < ?)", [*names, f"{names[0]}/", f"{names[0]}0"]
