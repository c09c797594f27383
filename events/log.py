"""The append-only log: the only truth in a store, shared by any number of processes."""

import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import lmdb
import msgspec

from ..errors import WakelineError
from . import hints, merkle
from .blobs import Blobs, bury
from .database import EVENTS, KEYS, STREAMS, TREE, Database, last_number, number
from .event import Event, Recorded

if TYPE_CHECKING:
    from .removals import Removal

NAME_BYTES_MAX = 400
# A reader that holds a transaction open stops LMDB from reusing pages, so long reads go in pages.
PAGE_EVENTS = 256

_decode = msgspec.msgpack.Decoder(Recorded).decode


class Conflict(WakelineError):
    """A stream was not at the version that an append expected. Nothing was appended."""

    def __init__(self, stream: str, expected: int, actual: int) -> None:
        super().__init__(f"the stream {stream} is at version {actual}, not {expected}: another writer came first")
        self.stream = stream


class Log:
    """Positions and stream versions count from 1, so 0 means "nothing yet". Threads may share a log."""

    def __init__(self, database: Database, writable: bool) -> None:
        self._database = database
        self._followers = database.folder / "followers"
        self.writable = writable
        self.blobs = Blobs(database, writable)

    @classmethod
    def open(cls, folder: Path, readonly: bool = False) -> "Log":
        """Never waits for a writer. Where the folder cannot be written, `writable` is False."""
        database = Database.open(folder, create=not readonly)
        return cls(database, database.writable and not readonly)

    @property
    def head(self) -> int:
        """The position of the last event."""
        with self._database.reading() as txn:
            return last_number(txn, EVENTS)

    def stream_version(self, stream: str) -> int:
        with self._database.reading() as txn:
            return last_number(txn, _stream_prefix(stream))

    def append(
        self,
        entries: Sequence[tuple[str, Event]],
        *,
        actor: str,
        cause: int | None = None,
        correlation: str | None = None,
        expect: Mapping[str, int] = MappingProxyType({}),
        key: str | None = None,
    ) -> list[Recorded]:
        """Durably append all of the (stream, event) entries, or none.

        Raises `Conflict` unless each stream in `expect` is at that version. If `key` was used before,
        nothing is checked or appended, and the result is that of its first use.
        """
        return self._append(entries, actor, cause, correlation, expect, key, {})

    def remove(self, stream: str, removal: "Removal", *, actor: str, expect: Mapping[str, int]) -> Recorded:
        """Append the event, and put a tombstone in the place of each of its blobs: both, or neither."""
        return self._append([(stream, removal)], actor, None, None, expect, None, removal.tombstones)[0]

    def find(self, key: str) -> list[Recorded] | None:
        """What the append with this key returned, which may be empty; None if there was none."""
        with self._database.reading() as txn:
            return self._find(txn, key)

    def get(self, position: int) -> Recorded | None:
        with self._database.reading() as txn:
            return self._get(txn, position) if 0 < position <= last_number(txn, EVENTS) else None

    def last(self, stream: str) -> Recorded | None:
        prefix = _stream_prefix(stream)
        with self._database.reading() as txn:
            version = last_number(txn, prefix)
            return self._in_stream(txn, prefix, version) if version else None

    def read(self, after: int = 0) -> Iterator[Recorded]:
        """The events above position `after`, up to the head as it is when the reading starts."""
        for page in _pages(after, self.head):
            with self._database.reading() as txn:
                events = [self._get(txn, position) for position in page]
            yield from events

    def read_stream(self, stream: str, after_version: int = 0, last_version: int | None = None) -> Iterator[Recorded]:
        prefix, head = _stream_prefix(stream), self.stream_version(stream)
        for page in _pages(after_version, head if last_version is None else min(head, last_version)):
            with self._database.reading() as txn:
                events = [self._in_stream(txn, prefix, version) for version in page]
            yield from events

    def follow(self, after: int = 0) -> Generator[Recorded]:
        """Like `read`, but then waits for more, without end."""
        with self.listen() as listener:
            while True:
                for recorded in self.read(after):
                    after = recorded.position
                    yield recorded
                listener.wait()

    def listen(self) -> hints.Listener:
        """For a follower that has more to watch than the log, such as a deadline."""
        return hints.Listener(self._followers)

    def leaf_hash(self, position: int) -> bytes | None:
        """Identifies an event, so that a view can tell that it was folded from this very log."""
        with self._database.reading() as txn:
            return self._row(txn, position)[: merkle.HASH_BYTES] if 0 < position <= last_number(txn, EVENTS) else None

    def root(self, size: int | None = None) -> bytes:
        """The Merkle root of the first `size` events; by default, of all."""
        with self._database.reading() as txn:
            head = last_number(txn, EVENTS)
            if size is not None and not 0 <= size <= head:
                raise WakelineError(f"the log has {head} events, so it has no root at size {size}")
            return merkle.tree_hash(partial(self._row, txn), 0, head if size is None else size)

    def subtree(self, start: int, end: int) -> bytes:
        """The hash of the events after position `start`, up to `end`. These are the `Subtrees` of a proof."""
        with self._database.reading() as txn:
            return merkle.tree_hash(partial(self._row, txn), start, end)

    def leaf(self, position: int) -> bytes:
        """An event's stored bytes, which are what a proof is about."""
        with self._database.reading() as txn:
            self._get(txn, position)
            return txn.get(EVENTS + number(position), b"")

    def _append(
        self,
        entries: Sequence[tuple[str, Event]],
        actor: str,
        cause: int | None,
        correlation: str | None,
        expect: Mapping[str, int],
        key: str | None,
        tombstones: Mapping[bytes, bool],
    ) -> list[Recorded]:
        if not self.writable:
            raise self._database.unwritable()
        bodies = [_encode(event) for _, event in entries]
        _name(actor)
        with self._database.writing() as txn:
            if key is not None and (first := self._find(txn, key)) is not None:
                return first
            for stream, expected in expect.items():
                if (actual := last_number(txn, _stream_prefix(stream))) != expected:
                    raise Conflict(stream, expected, actual)
            head = last_number(txn, EVENTS)
            now = max(time.time_ns(), self._get(txn, head).time if head else 0)
            appended = []
            for position, ((stream, event), body) in enumerate(zip(entries, bodies, strict=True), head + 1):
                version = last_number(txn, _stream_prefix(stream)) + 1
                kind = type(event)
                envelope = (position, now, stream, version, kind.__name__, kind.schema, actor, cause, correlation, body)
                appended.append(self._put(txn, msgspec.msgpack.encode(envelope)))
            for hash, is_final in tombstones.items():
                bury(txn, hash, head + 1, is_final)
            if key is not None:
                txn.put(KEYS + _name(key), number(head + 1) + number(len(entries)))
        hints.send(self._followers)
        return appended

    def _put(self, txn: "lmdb.Transaction[bytes]", stored: bytes) -> Recorded:
        recorded = _decode(stored)
        position = number(recorded.position)
        txn.put(EVENTS + position, stored)
        txn.put(TREE + position, merkle.new_row(partial(self._row, txn), recorded.position, stored))
        txn.put(_stream_prefix(recorded.stream) + number(recorded.version), position)
        return recorded

    def _get(self, txn: "lmdb.Transaction[bytes]", position: int) -> Recorded:
        stored = txn.get(EVENTS + number(position), b"")
        if not self._row(txn, position).startswith(merkle.leaf_hash(stored)):
            raise self._database.damaged(f"event {position} does not match its hash")
        return _decode(stored)

    def _row(self, txn: "lmdb.Transaction[bytes]", position: int) -> bytes:
        row = txn.get(TREE + number(position))
        if row is None:
            raise self._database.damaged(f"event {position} is missing")
        return row

    def _in_stream(self, txn: "lmdb.Transaction[bytes]", prefix: bytes, version: int) -> Recorded:
        return self._get(txn, int.from_bytes(txn.get(prefix + number(version), b"")))

    def _find(self, txn: "lmdb.Transaction[bytes]", key: str) -> list[Recorded] | None:
        span = txn.get(KEYS + _name(key))
        if span is None:
            return None
        first, count = int.from_bytes(span[:8]), int.from_bytes(span[8:])
        return [self._get(txn, position) for position in range(first, first + count)]


def _encode(event: Event) -> msgspec.Raw:
    body = msgspec.msgpack.encode(event)
    # Constructors check no types, and an event that cannot be read back could never be removed.
    msgspec.msgpack.decode(body, type=type(event))
    return msgspec.Raw(body)


def _name(text: str) -> bytes:
    if not text or not text.isprintable() or len(text.encode()) > NAME_BYTES_MAX:
        raise WakelineError(f"a name in the log is 1 to {NAME_BYTES_MAX} bytes of printable text, not {text[:60]!r}")
    return text.encode()


def _stream_prefix(stream: str) -> bytes:
    return STREAMS + _name(stream) + b"\0"


def _pages(after: int, last: int) -> Iterator[range]:
    for first in range(after + 1, last + 1, PAGE_EVENTS):
        yield range(first, min(first + PAGE_EVENTS, last + 1))
