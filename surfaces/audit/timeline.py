"""What happened, in the order of the log: to a repository, an agent, a session, a task, a file or a run."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from ...errors import Ambiguous, NotFound, WakelineError
from ...projections.audit.kinds import KINDS
from ...projections.audit.record import Record
from ...projections.audit.selection import Selection, count, selected
from ...projections.audit.tables import FILE
from ..answer import Answer, Row, Section
from ..history.points import iso
from ..session import Session
from .opening import FirstRows, ask, link_commits
from .telling import entry_line, entry_row
from .wording import listed

_EPOCH = datetime.fromtimestamp(0, UTC)
_TIME_MAX = 2**63 - 1
_LAST_CHARACTER = "\U0010ffff"


def timeline(session: Session, selection: Selection, limit: int, newest_first: bool = False) -> Answer:
    """An agent, a session, a task or a run is followed through every repository. Anything else is of this one."""
    if unknown := sorted(set(selection.kinds) - set(KINDS)):
        raise WakelineError(f"there is no kind {unknown[0]!r}; the kinds are {', '.join(KINDS)}")
    if selection.after > session.log.head:
        raise WakelineError(f"there is no position @{selection.after}; the log runs from @1 to @{session.log.head}")
    is_someones = any(each is not None for each in (selection.agent, selection.session, selection.task, selection.run))
    if selection.path is not None:
        if not selection.path.isprintable():
            raise WakelineError(f"{selection.path!r} is no path that the log could hold")
        path = session.tree.relative(selection.path)
        selection = replace(selection, path=None if path == "." else path, repository=session.checkout.repository)
    elif not is_someones:
        selection = replace(selection, repository=session.checkout.repository)
    link_commits(session)

    def answer(record: Record) -> Answer:
        meant = resolved(record, selection)
        if meant.path and not (session.tree.root / meant.path).exists() and not _is_mentioned(record, meant.path):
            raise NotFound(f"no file {meant.path!r} is in the working tree or in the log")
        found = FirstRows(list(islice(rows(record, meant, newest_first), limit or None)), count(record, meant))
        return Answer(header=[] if found else [_nothing(record)], sections=[Section("results", found, entry_line)])

    return ask(session, answer)


def rows(record: Record, selection: Selection, newest_first: bool = False) -> Iterator[Row]:
    """Plain rows, made as they are read."""
    return (entry_row(record, entry) for entry in selected(record, selection, newest_first))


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
    length = timedelta(days=1) if len(typed.strip()) <= len("2026-03-01") else timedelta(seconds=not moment.microsecond)
    microseconds = (moment - _EPOCH + length * is_end) // timedelta(microseconds=1)
    return max(0, min(microseconds * 1000 - (is_end and bool(length)), _TIME_MAX))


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


def _nothing(record: Record) -> str:
    ends = (next(record.entries(f"1 ORDER BY moment {order} LIMIT 1"), None) for order in ("ASC", "DESC"))
    return "nothing matches; the log runs from " + " to ".join(iso(each.time) for each in ends if each)
