"""The record as plain rows, which the report and the tables are made of. They show no more than a bundle would."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import msgspec

from ...errors import WakelineError
from ...events import references
from ...events.imports import Scope
from ...projections.audit import kinds
from ...projections.audit.folding import Entry
from ...projections.audit.origin import WITHHELD, Origin
from ...projections.audit.record import Record
from ...projections.audit.tables import position_of
from ..answer import Row
from ..audit.changes import change_row, diff_of
from ..audit.opening import ask
from ..audit.origins import imported
from ..audit.telling import entry_row
from ..session import Session
from .choosing import NEVER_TOLD, in_scope
from .container import SPLIT_ADVICE
from .subject import chosen, withheld_notes


class Rows(NamedTuple):
    """A row is that of `timeline`, with `prose` in full and the `changes` of `why`."""

    each: Iterator[Row]
    total: int
    notes: list[str]


def gathered(session: Session, scope: Scope, resources: ExitStack, count_max: int | None = None) -> Rows:
    """This store's and the imported ones, by time. They wait in temporary files, so memory does not grow with them."""
    origins, notes = [Origin.of(session.log), *imported(session)], []
    total = sum(ask(session, lambda record: _count(session, record, scope), each) for each in origins)
    if count_max is not None and total > count_max:
        raise WakelineError(f"that is {total} entries, and this format holds at most {count_max}; {SPLIT_ADVICE}")

    def spool(record: Record, file: IO[bytes]) -> int:
        # A damaged view is rebuilt and asked again.
        file.seek(0)
        file.truncate()
        done = 0
        for done, row in enumerate(_rows(session, record, scope, notes), 1):
            file.write(msgspec.json.encode(row) + b"\n")
            session.progress("exporting", done, total)
        file.seek(0)
        return done

    files = [resources.enter_context(TemporaryFile()) for _ in origins]  # noqa: SIM115  (the stack closes them)
    counts = [ask(session, lambda it, f=file: spool(it, f), each) for each, file in zip(origins, files, strict=True)]
    merged = heapq.merge(*(map(msgspec.json.decode, file) for file in files), key=lambda row: row["time"])
    return Rows(merged, sum(counts), notes)


def _condition(session: Session, record: Record, scope: Scope) -> tuple[str, list[object]]:
    condition, values = in_scope(record.origin.repository or session.checkout.repository, scope)
    return f"{condition} AND kind NOT IN (?, ?, ?)", [*values, kinds.ROUTINE, kinds.STORE, kinds.OTHER]


def _count(session: Session, record: Record, scope: Scope) -> int:
    condition, values = _condition(session, record, scope)
    return record.value(f"SELECT count(*) FROM entries WHERE {condition}", *values)


def _rows(session: Session, record: Record, scope: Scope, notes: list[str]) -> Iterator[Row]:
    condition, values = _condition(session, record, scope)
    entries = record.entries(f"{condition} ORDER BY time, moment", *values)
    if record.origin.log is None:
        choice, prose = chosen(session, record, scope), record.origin.prose
        notes += withheld_notes(choice)
        entries = (each for each in entries if position_of(each.moment) in choice.asked)
        record.origin = record.origin._replace(prose=lambda hash: WITHHELD if hash in choice.withheld else prose(hash))
    return (_row(record, entry) for entry in entries)


def _row(record: Record, entry: Entry) -> Row:
    recorded = None if entry.moment % 2 else record.origin.event(position_of(entry.moment))
    named = references.named_by(recorded) if recorded and recorded.type not in NEVER_TOLD else ()
    # As in a bundle, a change of no agent's is listed, and its content is not.
    changes = [
        change_row(record, each)
        | {"diff": diff_of(record, each, (record.moved_from(each) or each).before) if each.author else None}
        for each in list(record.changes("moment = ? ORDER BY path", entry.moment))
    ]
    prose = [record.origin.prose(hash) for role, hash, _ in named if role == references.PROSE]
    paths = [change["changed_path"] for change in changes]
    return entry_row(record, entry) | {"paths": paths, "prose": prose, "changes": changes}
