"""An audit view that is open for questions, with the events and the versions of files that it refers to."""

import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from ...events.claims import EditMade
from ...kernels import line_diff
from ...kernels.line_diff import Hunk
from ...workspace.text import as_utf8
from .folding import Entry
from .origin import Origin
from .tables import position_of

VERSIONS_KEPT = 64
MOVES_COMPARED = 50

_decode_hunks = msgspec.msgpack.Decoder(list[Hunk]).decode


class Change(NamedTuple):
    """One file, from one version to the next. A version is the hash of the file, or None for no file."""

    checkout: str
    path: str
    moment: int
    repository: str
    before: bytes | None
    after: bytes | None
    author: str | None
    began: int


class Record:
    def __init__(self, tables: sqlite3.Connection, origin: Origin, writable: bool) -> None:
        self.tables = tables
        self.origin = origin
        self.unlogged: dict[bytes, bytes] = {}
        """The text of versions that the log may lack, such as a file as it is now, masked and in UTF-8."""
        self._writable = writable
        self.lines = lru_cache(VERSIONS_KEPT)(self._lines)

    def value(self, query: str, *values: object) -> Any:
        row = self.tables.execute(query, values).fetchone()
        return row and row[0]

    def entries(self, condition: str, *values: object) -> Iterator[Entry]:
        return (Entry(*row) for row in self.tables.execute(f"SELECT * FROM entries WHERE {condition}", values))

    def changes(self, condition: str, *values: object) -> Iterator[Change]:
        return map(Change._make, self.tables.execute(f"SELECT * FROM changes WHERE {condition}", values))

    def fields(self, moment: int) -> dict[str, Any]:
        recorded = self.origin.event(position_of(moment))
        return recorded.fields if recorded else {}

    def edit(self, moment: int) -> EditMade | None:
        recorded = None if moment % 2 else self.origin.event(position_of(moment))
        return edit if recorded and isinstance(edit := recorded.event, EditMade) else None

    def borrow(self, version: bytes, text: bytes) -> None:
        self.unlogged[version] = text
        self.lines.cache_clear()

    def hunks(self, before: bytes | None, after: bytes | None) -> list[Hunk] | None:
        """None if either version is not stored."""
        if before == after:
            return []
        key = (before or b"", after or b"")
        if packed := self.value("SELECT packed FROM hunks WHERE before = ? AND after = ?", *key):
            return _decode_hunks(packed)
        old, new = self.lines(before), self.lines(after)
        if old is None or new is None:
            return None
        found = line_diff.hunks(old, new)
        if self._writable and self.unlogged.keys().isdisjoint(key):
            self.tables.execute("INSERT INTO hunks VALUES (?, ?, ?)", (*key, msgspec.msgpack.encode(found)))
        return found

    def moved_from(self, created: Change) -> Change | None:
        """The file that went as this one came, if the two are the same or mostly so."""
        if created.before is not None or not (new := self.lines(created.after)):
            return None
        gone = list(self.changes("moment = ? AND checkout = ? AND after IS NULL", created.moment, created.checkout))
        if same := [each for each in gone if each.before == created.after]:
            return same[0]
        name = created.path.rpartition("/")[2]
        likely = sorted(gone, key=lambda each: each.path.rpartition("/")[2] != name)[:MOVES_COMPARED]
        scored = [(line_diff.likeness(self.lines(each.before) or (), new), each) for each in likely]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
        return best if score >= line_diff.ALIKE else None

    def _lines(self, version: bytes | None) -> list[bytes] | None:
        if version is None:
            return []
        stored = self.unlogged.get(version) if version in self.unlogged else self.origin.source(version)
        return None if stored is None else line_diff.lines_of(as_utf8(stored))
