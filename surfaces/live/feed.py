"""The latest things that happened, newest first."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ...events.memory import USER_SCOPE, memory_stream
from ...projections.audit import kinds as kind
from ...projections.audit.folding import Entry
from ...projections.audit.record import Record
from ...projections.audit.tables import NOTABLE, moment_of, position_of
from ..answer import Row
from ..audit.telling import entry_row
from .vantage import Vantage

ROWS = 60
GROUPS = {
    "decisions": (kind.DECISION, "note"),
    "denials": (kind.DENIAL, "violation", kind.OVERRIDE),
    "edits": (kind.EDIT, kind.UNOWNED, kind.COMMIT),
    "calls": (kind.CALL,),
    "prompts": (kind.PROMPT, kind.REPLY),
    "tasks": ("task", "run"),
}
"""The usual choices of `kinds`."""
_COMMON = (kind.CALL, kind.PROMPT, kind.REPLY)
_MOMENT_MAX = 2**63 - 1


def feed(
    vantage: Vantage,
    kinds: Sequence[str] = (),
    agent: str | None = None,
    after: int = 0,
    before: int | None = None,
    limit: int = ROWS,
) -> list[Row]:
    """The rows of `wakeline timeline` between two positions, neither included, but with `time` as a number."""

    def rows(record: Record) -> list[Row]:
        found = (row_of(record, vantage, entry) for entry in latest(record, vantage, kinds, agent, after, before))
        return list(islice(filter(None, found), limit))

    return vantage.audited(rows)


def latest(
    record: Record,
    vantage: Vantage,
    kinds: Sequence[str] = (),
    agent: str | None = None,
    after: int = 0,
    before: int | None = None,
) -> Iterator[Entry]:
    """Each kind is read apart, so that its index gives the newest first and nothing is sorted."""
    last = _MOMENT_MAX if before is None else min(moment_of(before) - 1, _MOMENT_MAX)
    place = "repository = ?" if vantage.is_confined else f"(repository = ? OR kind = '{kind.STORE}')"
    condition = f"moment > ? AND moment < ? AND {place}{' AND agent = ?' * bool(agent)} ORDER BY moment DESC"
    values = (min(moment_of(after), _MOMENT_MAX), last, vantage.repository, *filter(None, [agent]))
    if not kinds:
        return record.entries(f"kind != '{kind.ROUTINE}' AND {condition}", *values)
    parts = [
        record.entries(f"kind = ? AND {f'{NOTABLE} AND' * (each not in _COMMON)} {condition}", each, *values)
        for each in kinds
    ]
    return heapq.merge(*parts, key=lambda entry: -entry.moment)


def seen(record: Record, vantage: Vantage, kinds: Sequence[str] = ()) -> Iterator[Entry]:
    """The latest that the watcher may see."""
    return allowed(record, vantage, latest(record, vantage, kinds))


def allowed(record: Record, vantage: Vantage, entries: Iterable[Entry]) -> Iterator[Entry]:
    return (each for each in entries if not (vantage.is_confined and _reaches_outside(record, vantage, each)))


def row_of(record: Record, vantage: Vantage, entry: Entry) -> Row | None:
    """None for an entry that the watcher may not see."""
    if vantage.is_confined and _reaches_outside(record, vantage, entry):
        return None
    return entry_row(record, entry) | {"time": entry.time, "ref": entry.ref}


def _reaches_outside(record: Record, vantage: Vantage, entry: Entry) -> bool:
    """An event that names no repository is filed where its agent last worked, but may tell of another place."""
    recorded = record.origin.event(position_of(entry.moment))
    if recorded is None or entry.moment % 2:
        return False
    fields = recorded.fields
    if entry.kind in (kind.STORE, kind.OTHER) or recorded.stream == memory_stream(USER_SCOPE):
        return True
    if entry.kind == "mail":
        return record.value("SELECT repository FROM agents WHERE agent = ?", fields["to"]) != vantage.repository
    asked = (record.fields(moment_of(claim)) for claim in fields.get("claims", ()))
    return any(clash.get("repository") for clash in fields.get("clashes", ())) or any(
        each.get("repository", vantage.repository) != vantage.repository for each in asked
    )
