"""Times indexing, queries and the gate on a copy of a repository. Run it on a quiet machine.

    python benchmarks/speed.py DJANGO_SOURCE

The defaults name a file and a symbol of Django. Times are medians, of whole processes unless they say warm.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import psutil

from wakeline.surfaces.queries.calls import callers
from wakeline.surfaces.session import Session

DJANGO_FILE, DJANGO_SYMBOL = "django/utils/text.py", "Model.save_base"
RULES = '[[rules]]\nname = "low"\napplies_to = ["**"]\nforbidden_imports = ["nothing/**"]\n'


class Bench:
    def __init__(self, folder: Path, source: Path, edited: str) -> None:
        self.root, self.store, self.edited = folder / "repo", folder / "store", edited
        shutil.copytree(source, self.root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        for step in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Start"]):
            self.git(*step)

    def git(self, *args: str) -> None:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        subprocess.run(["git", *identity, *args], cwd=self.root, check=True)

    def command(self, *args: str) -> list[str]:
        return [sys.executable, "-P", "-m", "wakeline", *args, "--store", str(self.store)]

    def run(self, *args: str, stdin: str = "") -> str:
        return subprocess.run(
            self.command(*args), cwd=self.root, input=stdin, check=True, capture_output=True, text=True
        ).stdout

    def edit(self) -> None:
        with open(self.root / self.edited, "a") as file:
            file.write(f"\n\ndef probe_{time.time_ns()}(value):\n    return len(value)\n")

    def guard(self, symbol: str) -> None:
        """Give the gate a rule and another agent's claim to judge by."""
        (self.root / ".wakeline").mkdir(exist_ok=True)
        (self.root / ".wakeline/rules.toml").write_text(RULES)
        self.run("claim", symbol, "--agent", "other")

    def hook(self, addition: str) -> None:
        text = (self.root / self.edited).read_text() + addition.format(time.time_ns())
        given = {"file_path": str(self.root / self.edited), "content": text}
        event = {"hook_event_name": "PreToolUse", "session_id": "bench", "tool_name": "Write", "tool_input": given}
        if said := self.run("hook", "claude", stdin=json.dumps(event)):
            raise RuntimeError(said)

    def cold(self, meanwhile: Callable[[psutil.Popen], None]) -> None:
        shutil.rmtree(self.store, ignore_errors=True)
        with psutil.Popen(self.command("index"), cwd=self.root, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                meanwhile(process)

    def megabytes(self) -> float:
        return sum(path.stat().st_blocks for path in self.store.rglob("*")) * 512 / 1e6


def timed(work: Callable[[], object], runs: int, before: Callable[[], object] = lambda: None) -> list[float]:
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return times


class Trial(NamedTuple):
    work: Callable[[], object]
    before: Callable[[], object] = lambda: None


def in_turns(one: Trial, other: Trial, runs: int) -> tuple[list[float], list[float]]:
    """The times of each. They take turns, so that a drift in the machine's speed falls on both."""
    ones, others = [], []
    for _ in range(runs):
        ones += timed(one.work, 1, one.before)
        others += timed(other.work, 1, other.before)
    return ones, others


def resident_megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--edited", default=DJANGO_FILE, help="a Python file to change")
    parser.add_argument("--symbol", default=DJANGO_SYMBOL)
    args = parser.parse_args()

    def report(name: str, value: float, unit: str = "ms") -> None:
        print(f"{name:44}{value:9.1f} {unit}", flush=True)

    with tempfile.TemporaryDirectory() as name:
        bench, memory, busy = Bench(Path(name), args.source, args.edited), [], []
        os.sync()

        def sample(process: psutil.Process) -> None:
            memory.append(resident_megabytes(process))
            time.sleep(0.05)

        report("cold index", median(timed(lambda: bench.cold(sample), 3)))
        report("peak memory, all processes", max(memory), "MB")
        report("store", size := bench.megabytes(), "MB")
        report("index, no change", median(timed(lambda: bench.run("index"), 9)))
        report("callers", median(timed(lambda: bench.run("callers", args.symbol), 9)))
        bench.git("worktree", "add", "-q", "../other")
        report(
            "first query of a second worktree", timed(lambda: bench.run("-C", "../other", "callers", args.symbol), 1)[0]
        )
        bench.run("-C", "../other", "index")
        report("growth of the store by it", 100 * (bench.megabytes() / size - 1), "%")
        report("index, one file changed", median(timed(lambda: bench.run("index"), 9, bench.edit)))
        with Session(bench.root, str(bench.store)) as session:
            session.refresh()
            report(
                "one file back in the graph, warm",
                median(timed(lambda: session.refresh([args.edited]), 21, bench.edit)),
            )
            report("callers, warm", median(timed(lambda: callers(session, args.symbol), 21)))
        bench.guard(args.symbol)
        report("gate", median(timed(lambda: bench.hook("def new():\n    return {}\n"), 21)))
        report("gate, for an edit that adds an import", median(timed(lambda: bench.hook("import m{}\n"), 21)))
        while len(busy) < 100:
            bench.cold(lambda _: busy.extend(timed(lambda: bench.hook("def new():\n    return {}\n"), 1)))
        report("gate during a cold index, 99th percentile", quantiles(busy, n=100, method="inclusive")[-1])


if __name__ == "__main__":
    main()
