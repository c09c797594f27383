"""Times a huge repository, or a long log, beside Django with a short one. Run it on a quiet machine.

    python benchmarks/scale.py DJANGO_SOURCE --events 1000000 10000000
    python benchmarks/scale.py DJANGO_SOURCE --tree LINUX_SOURCE --edited lib/sort.c --symbol vfs_read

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
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil
from audit import FILE_LINES, FILES, TURNS, fill
from speed import DJANGO_FILE, DJANGO_SYMBOL, Bench, Trial, in_turns

from wakeline.events import agents, claims, memory
from wakeline.events.prose import put_prose
from wakeline.surfaces.session import Session

RUNS = 21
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


def indexed(folder: Path, source: Path, edited: str) -> Bench:
    bench = Bench(folder, source, edited)
    os.sync()
    once(bench, "index")
    with Session(bench.root, str(bench.store)) as session:
        graph = session.refresh()
        lines = sum(graph.symbols(path)[0].end_line for path in graph.paths)
        symbols = sum(entry.symbols for entry in graph.entries.values())
    print(f"{len(graph.paths):,} files, {lines:,} lines, {symbols:,} symbols, {bench.megabytes():,.0f} MB")
    return bench


def point_queries(bench: Bench, symbol: str) -> dict[str, Trial]:
    file = bench.root / bench.edited
    function = "\nint probe_{}(void) {{ return 1; }}\n" if file.suffix == ".c" else "\ndef probe_{}():\n    return 1\n"
    function = "\nclass Probe{} {{}}\n" if file.suffix == ".java" else function
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "new", "source": "startup"})

    def save() -> None:
        file.write_text(file.read_text() + function.format(time.time_ns()))

    once(bench, "why", symbol)
    bench.guard(symbol)
    commands = (["callers", symbol], ["show", symbol], ["search", "read a file"], ["why", symbol], ["agents"])
    return {words[0]: Trial(partial(bench.run, *words)) for words in commands} | {
        "the gate": Trial(lambda: bench.hook(function)),
        "the start of a session": Trial(lambda: bench.run("hook", "claude", stdin=start)),
        "callers, after a save": Trial(lambda: bench.run("callers", symbol), save),
    }


def compare(usual: Bench, large: Bench, symbol: str) -> None:
    of_usual = point_queries(usual, DJANGO_SYMBOL)
    for name, of_large in point_queries(large, symbol).items():
        small, big = map(median, in_turns(of_usual[name], of_large, RUNS))
        print(f"  {name:28}{big:8.0f} ms, {big / small:.1f} times Django's {small:.0f} ms", flush=True)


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
    parser.add_argument("django", type=Path)
    parser.add_argument("--tree", type=Path, help="the repository to compare with it (default: a second copy)")
    parser.add_argument("--edited", default=DJANGO_FILE, help="a Python, C or Java file of that tree, to change")
    parser.add_argument("--symbol", default=DJANGO_SYMBOL)
    parser.add_argument("--events", type=int, nargs="*", default=[], help="lengths to which that tree's log grows")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        usual = indexed(Path(name, "usual"), args.django, DJANGO_FILE)
        large = indexed(Path(name, "large"), args.tree or args.django, args.edited)
        compare(usual, large, args.symbol)
        for events in args.events:
            grow(large, events)
            once(large, "audit", "verify")
            # The hooks would have kept these views up to date as the log grew.
            once(large, "claims")
            compare(usual, large, args.symbol)


if __name__ == "__main__":
    main()
