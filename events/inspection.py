"""Checks of the log's file, each of a part, so that workers can share them and a crash in LMDB costs only one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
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
from .references import Reference
from .removals import REMOVALS, BlobsErased, Removal
from .sources import masked_name

PROBLEMS_MAX = 100
"""Of each part."""
_TABLES = b"".join((BLOB_DATA, BLOB_NAMES, BLOB_NUMBERS, EVENTS, FORMAT_KEY[:1], KEYS, STREAMS, TOMBSTONES, TREE))
_UNDECODABLE = (msgspec.DecodeError, UnicodeError)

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
    return {size: log.subtree(0, size) for size in sizes}


def check_tables(database: Database) -> Findings:
    """The other checks find that each row which should be there is. This finds that no other is."""
    with database.reading() as txn:
        counted = Counter(map(itemgetter(0), txn.cursor().iternext(values=False)))
        head, frames = last_number(txn, EVENTS), last_number(txn, BLOB_DATA)
        places = [int.from_bytes(place) for _, place in rows_of(txn, BLOB_NUMBERS)]
        emptied = list(filter(None, (Tombstone.decode(value).place for _, value in rows_of(txn, TOMBSTONES))))
        expected = {
            "rows": (counted.total(), database.row_count(txn)),
            "rows of no known table": (sum(count for table, count in counted.items() if table not in _TABLES), 0),
            "events": (counted[EVENTS[0]], head),
            "rows of the tree": (counted[TREE[0]], head),
            "rows of the stream index": (counted[STREAMS[0]], head),
            "numbered blobs": (counted[BLOB_DATA[0]], frames),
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


def check_blobs(database: Database, starts: Sequence[bytes]) -> Findings:
    """The blobs, tombstones and names whose keys start with one of these."""
    counts = Counter[str]()
    with database.reading() as txn:
        checks = (_blob_problems(txn, start, counts) for start in starts)
        return Findings(list(islice((each for check in checks for each in check), PROBLEMS_MAX)), counts)


def check_events(database: Database, positions: range, damaged_blobs: Collection[bytes] = ()) -> Findings:
    """Each event against the tree, the stream index, the event before it, and the blobs that it names."""
    faults: dict[int, str] = {}
    with database.reading() as txn:
        # The event before these is another part's to report, but its time bounds the first of them.
        events = _sound_events(txn, range(max(positions.start - 1, 1), positions.stop), faults)
        _check_order(txn, events, faults)
        listings = _check_named(txn, _references_of(txn, events, faults), damaged_blobs, faults)
    blobs = Blobs(database, writable=False)
    for listing, position in listings.items():
        named = {each: position for _, listed in references.listed_in(blobs, listing) for each in listed}
        with database.reading() as txn:
            _check_named(txn, named, damaged_blobs, faults)
    problems = [Problem(position, fault) for position, fault in sorted(faults.items()) if position in positions]
    return Findings(problems[:PROBLEMS_MAX], Counter())


def _sound_events(txn: "lmdb.Transaction[bytes]", positions: range, faults: dict[int, str]) -> list[Recorded]:
    """Those that match their rows of the tree. A row is checked against the rows before it, as they are stored."""
    keys, get, events = [position.to_bytes(8) for position in positions], txn.get, []
    rows = dict(zip(positions, [get(TREE + key) for key in keys], strict=True))

    def row_at(position: int) -> bytes:
        return rows.get(position) or get(TREE + number(position), b"")

    for (position, row), stored in zip(rows.items(), [get(EVENTS + key) for key in keys], strict=True):
        if stored is None or row is None:
            faults[position] = "the event is missing" if stored is None else "its hashes are missing from the tree"
        elif row != merkle.new_row(row_at, position, stored):
            is_leaf_sound = row.startswith(merkle.leaf_hash(stored))
            faults[position] = "a node of the tree is wrong" if is_leaf_sound else "the event does not match its hash"
        else:
            try:
                if (recorded := _decode(stored)).position == position:
                    events.append(recorded)
                else:
                    faults[position] = f"the event here is that of position {recorded.position}"
            except _UNDECODABLE:
                faults[position] = "the event cannot be decoded"
    return events


def _check_order(txn: "lmdb.Transaction[bytes]", events: list[Recorded], faults: dict[int, str]) -> None:
    get, time = txn.get, 0
    streams: dict[str, tuple[bytes, int]] = {}
    for event in events:
        stream, version, position = event.stream, event.version, event.position
        key = position.to_bytes(8)
        prefix, previous = streams.get(stream) or (STREAMS + stream.encode() + b"\0", 0)
        streams[stream] = prefix, version
        if version < 1 or get(prefix + version.to_bytes(8)) != key:
            faults[position] = f"the stream index does not lead to it from version {version} of {stream}"
        elif version != previous + 1 and not (version > 1 and get(prefix + number(version - 1), key) < key):
            faults[position] = f"it does not follow version {version - 1} of {stream}"
        elif event.time < time:
            faults[position] = "its time is before that of the event before it"
        time = event.time


def _references_of(
    txn: "lmdb.Transaction[bytes]", events: list[Recorded], faults: dict[int, str]
) -> dict[Reference, int]:
    """Each with the first position that names it."""
    named: dict[Reference, int] = {}
    for event in events:
        try:
            for reference in references.named_by(event) if event.type in references.FIELDS else ():
                named.setdefault(reference, event.position)
            if event.stream == REMOVALS and isinstance(erased := event.event, BlobsErased):
                for hash in erased.blobs:
                    if not Tombstone.decode(txn.get(TOMBSTONES + hash, b"")).is_final:
                        faults[event.position] = f"the blob {hash.hex()} that it erased has lost its tombstone"
        except _UNDECODABLE:
            faults[event.position] = "the event's body cannot be decoded"
    return named


def _check_named(
    txn: "lmdb.Transaction[bytes]", named: dict[Reference, int], damaged: Collection[bytes], faults: dict[int, str]
) -> dict[Reference, int]:
    """Returns the listings that can be read."""
    get, listings = txn.get, {}
    for reference, position in named.items():
        role, hash, path = reference
        if role == references.SOURCE or (role == references.VERSION and damaged):
            hash = get(BLOB_NAMES + masked_name(hash)) or hash
        if hash in damaged:
            state = "is damaged"
        elif role == references.VERSION or get(BLOB_NUMBERS + hash) or get(TOMBSTONES + hash):
            if role in references.LISTINGS:
                listings[reference] = position
            continue
        else:
            state = "has vanished without a tombstone"
        faults.setdefault(position, f"its blob {hash.hex()} ({f'{role} of {path}' if path else role}) {state}")
    return listings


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
    except _UNDECODABLE:
        return {}
    return event.tombstones if isinstance(event, Removal) else {}
