"""What happened, in the order of the log: to a repository, an agent, a session, a task, a file or a run."""

import heapq
from datetime import UTC, datetime, timedelta
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from ...errors import Ambiguous, NotFound, WakelineError
from ...projections.audit.kinds import KINDS
from ...projections.audit.origin import LOCAL, Origin
from ...projections.audit.record import Record
from ...projections.audit.selection import Selection, count, selected
from ...projections.audit.tables import FILE
from ..answer import Answer, Row, Section
from ..session import Session
from ..times import EPOCH, iso
from .opening import FirstRows, ask, link_commits
from .origins import imported
from .telling import entry_line, entry_row
from .wording import listed

_TIME_MAX = 2**63 - 1
_LAST_CHARACTER = "\U0010ffff"


def timeline(
    session: Session, selection: Selection, limit: int, newest_first: bool = False, origin: str | None = None
) -> Answer:
    """An agent, a session, a task or a run is followed through every repository. Anything else is of this one.

    `origin` is `local`, or the name of an imported log. By default it is all of them, merged by time.
    """
    if unknown := sorted(set(selection.kinds) - set(KINDS)):
        raise WakelineError(f"there is no kind {unknown[0]!r}; the kinds are {', '.join(KINDS)}")
    is_someones = any(each is not None for each in (selection.agent, selection.session, selection.task, selection.run))
    if selection.path is not None:
        if not selection.path.isprintable():
            raise WakelineError(f"{selection.path!r} is no path that the log could hold")
        path = session.tree.relative(selection.path)
        selection = replace(selection, path=None if path == "." else path, repository=session.checkout.repository)
    elif not is_someones:
        selection = replace(selection, repository=session.checkout.repository)
    link_commits(session)
    origins = _origins(session, selection, origin or (LOCAL if selection.after else None))
    parts = [ask(session, lambda record: _part(record, selection, limit, newest_first), each) for each in origins]
    meant = _agreeing(selection, parts)
    path = selection.path
    if path and not (session.tree.root / path).exists() and not any(part.has_path for part in meant):
        raise NotFound(f"no file {path!r} is in the working tree or in the log")
    merged = heapq.merge(*(part.rows for part in meant), key=itemgetter(0), reverse=newest_first)
    found = FirstRows([row for _, row in islice(merged, limit or None)], sum(part.total for part in meant))
    times = [time for part in meant for time in part.ends]
    nothing = "nothing matches" + (f"; the log runs from {iso(min(times))} to {iso(max(times))}" if times else "")
    signers = sorted({row["signer"] for row in found[:] if row["signer"]})
    footer = [f"imported rows are signed by {', '.join(signers)}"] if signers else []
    return Answer(header=[] if found else [nothing], sections=[Section("results", found, entry_line)], footer=footer)


class _Part(NamedTuple):
    """What one origin has of a timeline."""

    ids: tuple[str | None, ...]
    rows: list[tuple[int, Row]]
    """Each after its exact time, since a row has only the second."""
    total: int
    has_path: bool
    ends: list[int]
    """The times of its first and its last event."""


def _origins(session: Session, selection: Selection, typed: str | None) -> list[Origin]:
    origins = [Origin.of(session.log), *imported(session, of_any_repository=selection.repository is None)]
    if typed is None:
        return origins
    names = sorted({each.log or LOCAL for each in origins})
    # A signer's label will do too, which is its log's name and the id of a key.
    name = typed.strip().partition("+")[0].lower()
    meant = [
        each for each in names if name and name in (each.lower()[: len(name)], each.rpartition("/")[2][: len(name)])
    ]
    if len(meant := [name] if name in meant else meant) != 1:
        raise (Ambiguous if meant else NotFound)(f"{typed!r} names no one origin; there are {listed(meant or names)}")
    origins = [each for each in origins if (each.log or LOCAL) == meant[0]]
    if selection.after > (head := max(each.head() for each in origins)):
        raise WakelineError(f"there is no position @{selection.after}; the log runs from @1 to @{head}")
    return origins


def _part(record: Record, selection: Selection, limit: int, newest_first: bool) -> _Part | NotFound:
    try:
        meant = resolved(record, replace(selection, repository=record.origin.repository or selection.repository))
    except NotFound as error:
        return error
    found = [
        (each.time, entry_row(record, each)) for each in islice(selected(record, meant, newest_first), limit or None)
    ]
    ends = (record.value(f"SELECT time FROM entries ORDER BY moment {order} LIMIT 1") for order in ("ASC", "DESC"))
    has_path = bool(meant.path) and _is_mentioned(record, meant.path or "")
    return _Part(_ids(meant), found, count(record, meant), has_path, list(filter(None, ends)))


def _agreeing(selection: Selection, parts: list[_Part | NotFound]) -> list[_Part]:
    """The start of an id may stand for another id in each origin."""
    known = [part for part in parts if isinstance(part, _Part)]
    if not known:
        errors = [part for part in parts if isinstance(part, NotFound)]
        raise max(errors, key=lambda error: len(str(error)))
    meant = [part for part in known if part.ids == _ids(selection)] or known
    if len(ids := sorted({" ".join(filter(None, part.ids)) for part in meant})) > 1:
        raise Ambiguous(f"several ids start so, such as {ids[0]} and {ids[1]}")
    return meant


def _ids(selection: Selection) -> tuple[str | None, ...]:
    return selection.agent, selection.session, selection.run


def resolved(record: Record, selection: Selection) -> Selection:
    """With whole ids in place of their starts. A swarm's task may be named without its run."""
    run, task = _meant(record, "run", selection.run), selection.task
    if task and run and "/" not in task:
        task = f"{run}/{task}"
    elif task and task.isprintable() and not record.value("SELECT 1 FROM entries WHERE task = ?", task):
        of_runs = "SELECT task FROM entries WHERE task IS NOT NULL AND task = run || '/' || ? ORDER BY moment DESC"
        task = record.value(of_runs, task) or task.strip().lower()
    agent, session = (_meant(record, "agent", each) for each in (selection.agent, selection.session))
    return replace(selection, agent=agent, session=session, run=run, task=_meant(record, "task", task))


def time_of(typed: str | None, is_end: bool = False) -> int | None:
    """A time with no zone is local. As an end, a date means all of its day, and a time all of its second."""
    if typed is None:
        return None
    try:
        moment = datetime.fromisoformat(typed.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise WakelineError(f"{typed!r} is no ISO time, such as 2026-03-01 or 2026-03-01T14:30Z") from error
    # `log` prints microseconds, and a time copied from it has to include its event.
    finest = timedelta(microseconds=1) if moment.microsecond else timedelta(seconds=1)
    length = timedelta(days=1) if len(typed.strip()) <= len("2026-03-01") else finest
    microseconds = (moment - EPOCH + length * is_end) // timedelta(microseconds=1)
    return max(0, min(microseconds * 1000 - is_end, _TIME_MAX))


def _meant(record: Record, column: str, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not (typed := typed.strip()) or not typed.isprintable():
        raise WakelineError(f"the id of the {column} is empty or not printable")
    first = f"SELECT min({column}) FROM entries WHERE {column} >= ? AND {column} < ?"
    found = record.value(first, typed, typed + _LAST_CHARACTER)
    if found == typed:
        return typed
    # The start of a task's id would be another task's id.
    if found is None or column == "task":
        latest = f"SELECT {column} FROM entries WHERE {column} IS NOT NULL GROUP BY 1 ORDER BY max(moment) DESC LIMIT 5"
        known = [name for (name,) in record.tables.execute(latest)]
        raise NotFound(f"the log has no {column} {typed!r}" + (f"; the latest are {listed(known)}" if known else ""))
    if column == "agent" and "/" not in typed:
        found = found.partition("/")[0]
    others = f"{first} AND {column} != ? AND substr({column}, 1, ?) != ?"
    if other := record.value(others, typed, typed + _LAST_CHARACTER, found, len(found) + 1, f"{found}/"):
        raise Ambiguous(f"several ids start with {typed!r}, such as {found} and {other}")
    return found


def _is_mentioned(record: Record, path: str) -> bool:
    query = "SELECT 1 FROM mentions WHERE facet = ? AND (name = ? OR name >= ? AND name < ?)"
    return bool(record.value(query, FILE, path, f"{path}/", f"{path}0"))
