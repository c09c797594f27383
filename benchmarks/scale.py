"""Times a copy of a repository as its log grows. Run it on a quiet machine, for a usual tree and for a huge one.

    python benchmarks/scale.py DJANGO_SOURCE --events 1000000 10000000
    python benchmarks/scale.py LINUX_SOURCE --edited lib/sort.c --symbol vfs_read

The log is made up, as in audit.py. Each session also joins, takes and releases a claim in each turn, and ends, and
one in ten leaves a note. Times are medians of whole processes. Memory is that of all processes, less shared pages.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil
from audit import FILE_LINES, FILES, TURNS, fill
from speed import Bench, timed

from wakeline.events import agents, claims, memory
from wakeline.events.prose import put_prose
from wakeline.surfaces.session import Session

SESSIONS_A_NOTE = 10


def once(bench: Bench, *words: str) -> None:
    start, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with psutil.Popen(bench.command(*words), cwd=bench.root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [each.memory_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(size.rss - size.shared for size in sizes))
            time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"{words} failed")
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
    print(f"  {' '.join(words):28}{seconds:8.1f} s, {cpu:.1f} s of CPU, {peak / 1e6:.0f} MB", flush=True)


def point_queries(bench: Bench, symbol: str) -> None:
    file = bench.root / bench.edited
    function = "\nint probe_{}(void) {{ return 1; }}\n" if file.suffix == ".c" else "\ndef probe_{}():\n    return 1\n"
    function = "\nclass Probe{} {{}}\n" if file.suffix == ".java" else function
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "new", "source": "startup"})

    def report(name: str, times: list[float]) -> None:
        print(f"  {name:28}{median(times):8.0f} ms", flush=True)

    def save() -> None:
        file.write_text(file.read_text() + function.format(time.time_ns()))

    once(bench, "why", symbol)
    bench.guard(symbol)
    for words in (["callers", symbol], ["show", symbol], ["search", "read a file"], ["why", symbol], ["agents"]):
        report(words[0], timed(lambda words=words: bench.run(*words), 11))
    report("the gate", timed(lambda: bench.hook(function), 21))
    report("the start of a session", timed(lambda: bench.run("hook", "claude", stdin=start), 11))
    report("callers, after a save", timed(lambda: bench.run("callers", symbol), 11, save))


def grow(bench: Bench, events: int) -> None:
    with Session(bench.root, str(bench.store)) as session:
        log, checkout, numbers = session.log, session.checkout, count(session.log.head)
        sources = (
            (path, session.source(path).split(b"\n")) for path in session.refresh().paths if path.endswith(".py")
        )
        files = dict(islice(((path, lines) for path, lines in sources if 1 < 2 * len(lines) / FILE_LINES < 4), FILES))
        stake = claims.Stake(((next(iter(files)), ""),))

        def more(agent: str) -> list:
            entries: list = [(agents.AGENTS, agents.AgentJoined(agent))]
            for number in islice(numbers, TURNS):
                granted = claims.ClaimGranted(number, agent, checkout.repository, stake, False, 300, time.time_ns())
                entries += [(claims.CLAIMS, granted), (claims.CLAIMS, claims.ClaimsReleased((number,), "turn ended"))]
            if log.stream_version(agents.AGENTS) % SESSIONS_A_NOTE == 0:
                note = memory.Entry(memory.NOTE, put_prose(log.blobs, f"What {agent} learned"))
                entries += [
                    (memory.memory_stream(checkout.repository), memory.EntryRecorded(f"n{number}", note, agent))
                ]
            return [*entries, (agents.agent_stream(agent), agents.AgentSeen(agents.ENDED, checkout.id))]

        fill(session, files, events, more)
        print(f"with {log.head:,} events, in a store of {bench.megabytes():,.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--edited", default="django/utils/text.py", help="a Python, C or Java file to change")
    parser.add_argument("--symbol", default="Model.save_base")
    parser.add_argument("--events", type=int, nargs="*", default=[], help="lengths to which the log grows")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name), args.source, args.edited)
        os.sync()
        once(bench, "index")
        with Session(bench.root, str(bench.store)) as session:
            graph = session.refresh()
            lines = sum(graph.symbols(path)[0].end_line for path in graph.paths)
            symbols = sum(entry.symbols for entry in graph.entries.values())
        print(f"{len(graph.paths):,} files, {lines:,} lines, {symbols:,} symbols, {bench.megabytes():,.0f} MB")
        point_queries(bench, args.symbol)
        for events in args.events:
            grow(bench, events)
            once(bench, "audit", "verify")
            # The hooks would have kept these views up to date as the log grew.
            once(bench, "claims")
            point_queries(bench, args.symbol)


if __name__ == "__main__":
    main()
