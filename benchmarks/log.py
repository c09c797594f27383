"""Measure the log: appends, reads, a follower's delay, and the time and disk that blobs take.

Usage: python benchmarks/log.py [FOLDER]

The blobs are the Python files under FOLDER; by default, the standard library's.
"""

# The type checker cannot follow an editable install of the root.
# pyright: reportMissingImports=false

import argparse
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from wakeline.events.blobs import pack
from wakeline.events.indexing import IndexRequested
from wakeline.events.log import Log

ENTRY = ("requests/indexer", IndexRequested("0123456789abcdef", None))
APPENDS = 1000
BATCHES = 100
BATCH_EVENTS = 200
WAKE_UPS = 100


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def events(folder: Path) -> None:
    log = Log.open(folder)
    single = [seconds(lambda: log.append([ENTRY], actor="user")) for _ in range(APPENDS)]
    print(f"durable append: {statistics.median(single) * 1e3:.2f} ms (median of {APPENDS})")
    batched = sum(seconds(lambda: log.append([ENTRY] * BATCH_EVENTS, actor="user")) for _ in range(BATCHES))
    print(f"appends in batches of {BATCH_EVENTS}: {BATCHES * BATCH_EVENTS / batched:,.0f} events a second")
    reading = seconds(lambda: [recorded.event for recorded in log.read()])
    print(f"read, check and decode: {log.head / reading:,.0f} events a second")
    print(f"disk: {(folder / 'data.mdb').stat().st_size / log.head:.0f} bytes an event")


def following(folder: Path) -> None:
    log, delays = Log.open(folder), []

    def follow() -> None:
        for recorded in log.follow():
            delays.append(time.time_ns() - recorded.time)
            if len(delays) == WAKE_UPS:
                return

    follower = threading.Thread(target=follow)
    follower.start()
    for _ in range(WAKE_UPS):
        time.sleep(0.005)
        log.append([ENTRY], actor="user")
    follower.join()
    print(f"from an event's time stamp to its follower: {statistics.median(delays) / 1e6:.2f} ms (median)")


def blobs(folder: Path, sources: Path) -> None:
    paths = [path for path in sorted(sources.rglob("*.py")) if "site-packages" not in path.relative_to(sources).parts]
    packed = list(dict.fromkeys(pack(path.read_bytes()) for path in paths))
    log = Log.open(folder)
    taken = seconds(lambda: log.blobs.put(packed, {blob.hash + b"name": blob.hash for blob in packed}))
    payload, disk = sum(len(blob.compressed) for blob in packed), (folder / "data.mdb").stat().st_size
    print(f"{len(packed):,} named blobs: {taken * 1e3:.0f} ms; {payload / 1e6:.1f} MB packed, {disk / 1e6:.1f} on disk")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(os.__file__).parent)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        events(Path(scratch, "events"))
        following(Path(scratch, "following"))
        blobs(Path(scratch, "blobs"), args.folder)
