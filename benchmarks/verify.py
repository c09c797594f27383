"""Measure `audit verify`, `replay`, `backup` and `audit compact` on a large log.

Usage: python benchmarks/verify.py [EVENTS [FOLDER]]

The log has a million events by default, and is kept for the next run if FOLDER is given. They are those of agents
at work, in 50 sessions: in each five, a tool call with a blob of its own, a read, an edit, its verdict and its step.
"""

# pyright: reportMissingImports=false

import argparse
import os
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from wakeline.events.blobs import pack
from wakeline.events.claims import EditedFile, EditMade, EditPassed, Stake
from wakeline.events.log import Log
from wakeline.events.prose import pack_redacted
from wakeline.events.sessions import CodeChanged, CodeRead, ToolCalled

ROUNDS_A_BATCH = 400


def build(folder: Path, events: int) -> int:
    log = Log.open(folder)
    versions = [pack(b"def total():\n    return %d\n" % number) for number in range(1001)]
    log.blobs.put(versions)
    while log.head < events:
        rounds = range(log.head // 5, log.head // 5 + ROUNDS_A_BATCH)
        summaries, entries = [pack_redacted(f"pytest tests/test_{round}.py -q") for round in rounds], []
        for round, summary in zip(rounds, summaries, strict=True):
            session, path = f"session/agent-{round % 50}", f"src/shop/module_{round % 1000}.py"
            keys = ((path, "Cart.total"),)
            file = EditedFile(path, versions[round % 1000].hash, versions[round % 1000 + 1].hash, ("Cart.total",))
            entries += [
                (session, ToolCalled(f"call-{round}", "Edit", summary.hash)),
                (f"readers/r1/{round % 1000}", CodeRead(keys)),
                ("edits/c1", EditMade("r1", "c1", f"call-{round}", (file,), Stake(keys), blast_zone=keys * 3)),
                ("verdicts", EditPassed()),
                (session, CodeChanged(round * 5 + 3, keys)),
            ]
        log.blobs.put(summaries)
        log.append(entries, actor="agent")
    return log.head


def private_bytes(process: psutil.Process) -> int:
    """With its workers. Mapped pages of the log do not count, as the system may drop them."""
    with suppress(psutil.NoSuchProcess):
        memories = [each.memory_info() for each in (process, *process.children(recursive=True))]
        return sum(memory.rss - memory.shared for memory in memories)
    return 0


def timed(events: int, store: Path, *words: str) -> None:
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    child, peak = psutil.Popen([sys.executable, "-P", "-m", "wakeline", *words, "--store", store]), 0
    while child.poll() is None:
        peak = max(peak, private_bytes(child))
        time.sleep(0.1)
    if child.returncode:
        raise SystemExit(f"{words} failed")
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"  {wall:.1f} s, {events / wall:,.0f} events a second; {cpu:.1f} CPU s, {events / cpu:,.0f} a CPU second")
    print(f"  at most {peak / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", nargs="?", type=int, default=1_000_000)
    parser.add_argument("folder", nargs="?", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = args.folder or Path(scratch, "store")
        count = build(store / "log", args.events)
        timed(count, store, "audit", "verify")
        timed(count, store, "replay")
        timed(count, store, "backup", os.path.join(scratch, "backup"))
        timed(count, store, "audit", "compact")
