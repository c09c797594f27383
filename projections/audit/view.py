"""The audit view of one origin: an SQLite file that commits with its position, and catches up when it is read."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, nullcontext
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from ...errors import WakelineError
from ...kernels.progress import Progress
from ...workspace.store import PRIVATE_FOLDER, Store
from .folding import Folder
from .origin import Origin
from .record import Record
from .tables import FOLDED, SCHEMA

VERSION = 5
"""Raise it when the tables or the fold change."""
FOLDER = "audit"
BATCH_EVENTS = 20_000
CACHE_KILOBYTES = 32_000

Result = TypeVar("Result")


class _Foreign(Exception):
    """The file is of another version, or was folded from other events."""


class AuditView:
    def __init__(self, store: Store, origin: Origin, writable: bool, progress: Progress | None = None) -> None:
        self._store = store
        self._origin = origin
        self._writable = writable
        self._progress = progress
        self._damage: list[str] = []
        self._file = store.views_folder / FOLDER / f"{origin.name}.sqlite"

    def ask(self, question: Callable[[Record], Result]) -> Result:
        """As of the last event. The question holds the view's lock, so it must not wait for an actor."""
        with self._store.lock(f"audit-{self._origin.name}") if self._writable else nullcontext():
            try:
                return self._answer(self._stored(), question)
            except (_Foreign, sqlite3.DatabaseError) as fault:
                is_damage = isinstance(fault, sqlite3.DatabaseError) and self._file.exists()
                self._damage += [f"damaged, and now rebuilt: {fault}"] * is_damage
                try:
                    return self._answer(self._new(), question)
                except sqlite3.OperationalError as error:
                    raise WakelineError(f"cannot build the audit view in {self._file.parent}: {error}") from error

    def rebuild(self) -> int:
        """How many changes to files it holds."""
        with self._store.lock(f"audit-{self._origin.name}"):
            self._discard()
        return self.ask(lambda record: record.value("SELECT count(*) FROM changes"))

    def differences(self) -> list[str]:
        """The tables in which the live view differs from one that is folded afresh. Neither is held in memory."""

        def compare(record: Record) -> list[str]:
            head = record.value("SELECT position FROM head")
            with closing(_created("")) as fresh:
                self._catch_up(fresh, head)
                try:
                    if (verdict := record.value("PRAGMA integrity_check(1)")) != "ok":
                        return [f"damaged: {verdict}"]
                    return [table for table in FOLDED if _differ(record.tables, fresh, table)]
                except sqlite3.DatabaseError as error:
                    return [f"damaged: {error}"]

        tables = self.ask(compare)
        return self._damage + tables

    def _answer(self, tables: sqlite3.Connection, question: Callable[[Record], Result]) -> Result:
        with closing(tables):
            self._catch_up(tables)
            with tables:
                return question(Record(tables, self._origin, self._writable))

    def _stored(self) -> sqlite3.Connection:
        tables = _connected(f"{self._file.as_uri()}?mode={'rw' if self._writable else 'ro'}")
        try:
            # This comes first, so that the empty file which a kill or a full disk leaves is not called damaged.
            if tables.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise _Foreign
            position, mark = tables.execute("SELECT position, mark FROM head").fetchone() or (0, b"lost")
            if mark != self._origin.mark(position):
                raise _Foreign
            if self._writable or position == self._origin.head():
                return tables
            # What it lacks is folded into a temporary copy.
            tables.backup(copy := _connected(""))
        except BaseException:
            tables.close()
            raise
        tables.close()
        return copy

    def _new(self) -> sqlite3.Connection:
        if not self._writable:
            return _created("")
        self._discard()
        self._file.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        return _created(self._file.as_uri())

    def _discard(self) -> None:
        for file in (Path(f"{self._file}-journal"), self._file):
            file.unlink(missing_ok=True)

    def _catch_up(self, tables: sqlite3.Connection, last: int | None = None) -> None:
        (position,) = tables.execute("SELECT position FROM head").fetchone()
        events = (each for each in self._origin.read(position) if last is None or each.position <= last)
        for first in events:
            with tables:
                folder = Folder(tables, self._origin)
                for recorded in chain([first], islice(events, BATCH_EVENTS)):
                    folder.apply(recorded)
                    position = recorded.position
                tables.execute("UPDATE head SET position = ?, mark = ?", (position, self._origin.mark(position)))
            if self._progress and position - first.position >= BATCH_EVENTS:
                self._progress("folding the audit view", position, max(position, last or self._origin.head()))


def ask_afresh(origin: Origin, question: Callable[[Record], Result]) -> Result:
    """Of a temporary view, which needs no store."""
    with closing(_created("")) as tables:
        folder = Folder(tables, origin)
        for recorded in origin.read(0):
            folder.apply(recorded)
        return question(Record(tables, origin, writable=False))


def _connected(uri: str) -> sqlite3.Connection:
    """An empty address gives a temporary file, which SQLite removes."""
    tables = sqlite3.connect(uri, uri=True)
    tables.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
    return tables


def _created(uri: str) -> sqlite3.Connection:
    tables = _connected(uri)
    tables.executescript(f"BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;")
    return tables


def _differ(ours: sqlite3.Connection, theirs: sqlite3.Connection, table: str) -> bool:
    keys = sorted((key, name) for _, name, _, _, _, key in theirs.execute(f"PRAGMA table_info({table})") if key)
    query = f"SELECT * FROM {table} ORDER BY {', '.join(name for _, name in keys) or 1}"
    return any(one != other for one, other in zip_longest(ours.execute(query), theirs.execute(query)))
