"""Tampering with a store's log as its owner could, and searching a store for a text in every form."""

import gc
from contextlib import suppress

import lmdb
import msgspec
import zstandard

from wakeline.events import merkle
from wakeline.events.database import EVENTS, KEYS, STREAMS, TREE, number
from wakeline.events.event import Recorded

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def rewritten(rows, events):
    """`rows` with these events in place of its own, and with positions, versions, index and tree made to fit."""
    rows, versions = {key: value for key, value in rows.items() if key[:1] not in (EVENTS, TREE, STREAMS, KEYS)}, {}
    for position, event in enumerate(events, 1):
        versions[event.stream] = version = versions.get(event.stream, 0) + 1
        stored = msgspec.msgpack.encode(msgspec.structs.replace(event, position=position, version=version))
        rows[EVENTS + number(position)] = stored
        rows[TREE + number(position)] = merkle.new_row(lambda at: rows[TREE + number(at)], position, stored)
        rows[STREAMS + event.stream.encode() + b"\0" + number(version)] = number(position)
    return rows


def events_in(rows):
    return [msgspec.msgpack.decode(rows[key], type=Recorded) for key in sorted(rows) if key[:1] == EVENTS]


def change_rows(txn, old, new):
    for key in old.keys() - new.keys():
        txn.delete(key)
    for key, value in new.items() - old.items():
        txn.put(key, value)


def tamper(store, change):
    """`change` turns the rows of the log's file into others."""
    gc.collect()
    with lmdb.open(str(store / "log"), lib_version=0, map_size=1 << 30) as env, env.begin(write=True) as txn:
        rows = dict(iter(txn.cursor()))
        change_rows(txn, rows, change(dict(rows)))


def files_holding(folder, text):
    """By a search of every byte, in any letter case, and of whatever unpacks from each zstd header in them."""
    needles = [text.lower().encode(encoding) for encoding in ("utf-8", "utf-16-le")]
    return sorted(
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.is_file() and any(needle in data.lower() for data in _layers(path.read_bytes()) for needle in needles)
    )


def _layers(data):
    yield data
    start = -1
    while (start := data.find(ZSTD_MAGIC, start + 1)) >= 0:
        with suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(data[start : start + (1 << 20)])
