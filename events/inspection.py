"""Checks of the log's file, each of a part, so that workers can share them and a crash in LMDB costs only one."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import lmdb
import msgspec

from . import merkle, references
from .blobs import Blobs, Tombstone, unpack
from .database import (
    BLOB_DATA,
    BLOB_NAMES,
    BLOB_NUMBERS,
    EVENTS,
    FORMAT_KEY,
    KEYS,
    STREAMS,
    TOMBSTONES,
    TREE,
    Database,
    last_number,
    number,
    rows_of,
)
from .event import Recorded
from .log import Log
from .removals import REMOVALS, BlobsErased, Removal
from .sources import masked_name

PROBLEMS_MAX = 100
"""Of each part."""
_TABLES = (BLOB_DATA, BLOB_NAMES, BLOB_NUMBERS, EVENTS, FORMAT_KEY[:1], KEYS, STREAMS, TOMBSTONES, TREE)

_decode = msgspec.msgpack.Decoder(Recorded).decode


class Problem(NamedTuple):
    position: int | None
    what: str
    blob: bytes | None = None
    """One that is there, but damaged."""


class Findings(NamedTuple):
    problems: list[Problem]
    counts: Counter[str]


def size_of(database: Database) -> int:
    """The last position that any table knows of, but no more than there are rows, whatever a damaged key says."""
    with database.reading() as txn:
        return min(max(last_number(txn, EVENTS), last_number(txn, TREE)), database.row_count(txn))


def roots_of(database: Database, sizes: Collection[int]) -> dict[int, bytes]:
    """They are the roots of the events only once `check_events` has passed."""
    log = Log(database, writable=False)
    return {size: log.root(size) for size in sizes}


def check_tables(database: Database) -> Findings:
    """The other checks find that each row which should be there is. This finds that no other is."""
    with database.reading() as txn:
        counted = Counter(map(itemgetter(slice(1)), txn.cursor().iternext(values=False)))
        head, frames = last_number(txn, EVENTS), last_number(txn, BLOB_DATA)
        places = [int.from_bytes(place) for _, place in rows_of(txn, BLOB_NUMBERS)]
        emptied = list(filter(None, (Tombstone.decode(value).place for _, value in rows_of(txn, TOMBSTONES))))
        expected = {
            "rows": (counted.total(), database.row_count(txn)),
            "rows of no known table": (sum(count for table, count in counted.items() if table not in _TABLES), 0),
            "events": (counted[EVENTS], head),
            "rows of the tree": (counted[TREE], head),
            "rows of the stream index": (counted[STREAMS], head),
            "numbered blobs": (counted[BLOB_DATA], frames),
            "blobs and tombstones of blobs": (len({*places, *emptied}), frames),
            "removed blobs with content": (sum(txn.get(BLOB_DATA + number(place)) != b"" for place in emptied), 0),
            "idempotency keys of events that are missing": (
                sum(int.from_bytes(span[:8]) + int.from_bytes(span[8:]) > head + 1 for _, span in rows_of(txn, KEYS)),
                0,
            ),
        }
    problems = [
        Problem(None, f"the count of {name} is {found}, not {due}")
        for name, (found, due) in expected.items()
        if found != due
    ]
    return Findings(problems, Counter())


def check_blobs(database: Database, first_bytes: range) -> Findings:
    """The blobs, tombstones and names whose keys start with one of these bytes."""
    counts = Counter[str]()
    with database.reading() as txn:
        checks = (_blob_problems(txn, bytes([first]), counts) for first in first_bytes)
        return Findings(list(islice((each for check in checks for each in check), PROBLEMS_MAX)), counts)


def check_events(database: Database, positions: range, damaged_blobs: Collection[bytes] = ()) -> Findings:
    """Each event against the tree, the stream index, the event before it, and the blobs that it names."""
    with database.reading() as txn:
        walk = _Walk(txn, damaged_blobs)
        problems = list(islice(walk.problems(positions), PROBLEMS_MAX))
    # A listing is read through `Blobs`, which begins a transaction of its own.
    blobs = Blobs(database, writable=False)
    for position, listing in walk.listings:
        named = [each for _, listed in references.listed_in(blobs, listing) for each in listed]
        with database.reading() as txn:
            faults = (_Walk(txn, damaged_blobs).fault_of(each) for each in named)
            problems += (Problem(position, fault) for fault in islice(filter(None, faults), 1))
    return Findings(problems[:PROBLEMS_MAX], Counter())


class _Walk:
    def __init__(self, txn: "lmdb.Transaction[bytes]", damaged_blobs: Collection[bytes]) -> None:
        self._get = txn.get
        self._damaged_blobs = damaged_blobs
        self._versions: dict[str, int] = {}
        self._time = 0
        self.listings: list[tuple[int, references.Reference]] = []

    def problems(self, positions: range) -> Iterator[Problem]:
        # The event before these is another part's to report, but its time bounds the first of them.
        if positions.start > 1:
            self._fault_at(positions.start - 1)
            self.listings.clear()
        for position in positions:
            if fault := self._fault_at(position):
                yield Problem(position, fault)

    def fault_of(self, reference: references.Reference) -> str | None:
        role, hash, path = reference
        if role in (references.SOURCE, references.VERSION):
            hash = self._get(BLOB_NAMES + masked_name(hash)) or hash
        if hash in self._damaged_blobs:
            state = "is damaged"
        elif role == references.VERSION or self._get(BLOB_NUMBERS + hash) or self._get(TOMBSTONES + hash):
            return None
        else:
            state = "has vanished without a tombstone"
        return f"its blob {hash.hex()} ({f'{role} of {path}' if path else role}) {state}"

    def _fault_at(self, position: int) -> str | None:
        key = position.to_bytes(8)
        stored, row = self._get(EVENTS + key), self._get(TREE + key)
        if stored is None or row is None:
            return "the event is missing" if stored is None else "its hashes are missing from the tree"
        if row != (due := merkle.new_row(self._row, position, stored)):
            is_leaf_sound = row[: merkle.HASH_BYTES] == due[: merkle.HASH_BYTES]
            return "a node of the tree is wrong" if is_leaf_sound else "the event does not match its hash"
        try:
            recorded = _decode(stored)
            if recorded.position != position:
                return f"the event here is that of position {recorded.position}"
            return self._order_fault(recorded, key) or self._blob_fault(recorded)
        except (msgspec.DecodeError, UnicodeError, AttributeError, TypeError, OverflowError):
            return "the event cannot be decoded"

    def _row(self, position: int) -> bytes:
        return self._get(TREE + position.to_bytes(8), b"")

    def _order_fault(self, recorded: Recorded, key: bytes) -> str | None:
        earlier, self._time = self._time, recorded.time
        stream, version = recorded.stream, recorded.version
        previous, self._versions[stream] = self._versions.get(stream), version
        prefix = b"%s%s\0" % (STREAMS, stream.encode())
        if previous is None:
            is_next = version == 1 or self._get(prefix + number(version - 1), key) < key
        else:
            is_next = version == previous + 1
        if recorded.time < earlier:
            return "its time is before that of the event before it"
        if self._get(prefix + version.to_bytes(8)) != key:
            return f"the stream index does not lead to it from version {version} of {stream}"
        return None if is_next else f"it does not follow version {version - 1} of {stream}"

    def _blob_fault(self, recorded: Recorded) -> str | None:
        for reference in references.named_by(recorded):
            if fault := self.fault_of(reference):
                return fault
            if reference.role in references.LISTINGS:
                self.listings.append((recorded.position, reference))
        if recorded.stream == REMOVALS and isinstance(erased := recorded.event, BlobsErased):
            for hash in erased.blobs:
                if not Tombstone.decode(self._get(TOMBSTONES + hash, b"")).is_final:
                    return f"the blob {hash.hex()} that it erased has lost its tombstone"
        return None


def _blob_problems(txn: "lmdb.Transaction[bytes]", start: bytes, counts: Counter[str]) -> Iterator[Problem]:
    for key, place in rows_of(txn, BLOB_NUMBERS + start):
        counts["blobs"] += 1
        # Looked up again as a reader would, since damage to the index's upper pages spares a walk through it.
        if txn.get(key) != place or unpack(txn.get(BLOB_DATA + place, b""), key[1:]) is None:
            yield Problem(None, f"blob {key[1:].hex()} does not match its hash", key[1:])
    removals: dict[int, dict[bytes, bool]] = {}
    for key, value in rows_of(txn, TOMBSTONES + start):
        counts["removed"] += 1
        hash, tombstone = key[1:], Tombstone.decode(value)
        if tombstone.position not in removals:
            removals[tombstone.position] = _removed_at(txn, tombstone.position)
        if removals[tombstone.position].get(hash) != tombstone.is_final:
            yield Problem(None, f"blob {hash.hex()} has a tombstone that no event accounts for")
        elif txn.get(BLOB_NUMBERS + hash):
            yield Problem(tombstone.position, f"the blob {hash.hex()} that it removed is still stored")
    for key, hash in rows_of(txn, BLOB_NAMES + start):
        counts["masked"] += key[1:] == masked_name(key[1 : 1 + merkle.HASH_BYTES])
        if not (txn.get(BLOB_NUMBERS + hash) or txn.get(TOMBSTONES + hash)):
            yield Problem(None, f"a name leads to blob {hash.hex()}, which has vanished without a tombstone")


def _removed_at(txn: "lmdb.Transaction[bytes]", position: int) -> dict[bytes, bool]:
    try:
        event = _decode(txn.get(EVENTS + number(position), b"")).event
    except (msgspec.DecodeError, UnicodeError):
        return {}
    return event.tombstones if isinstance(event, Removal) else {}
