"""Wakeline's times as shares of CodeGraph's, on two copies of one tree. It needs a quiet machine.

    npm install --prefix FOLDER --ignore-scripts @colbymchenry/codegraph@1.6.1
    python benchmarks/peer.py DJANGO_SOURCE FOLDER/node_modules/.bin/codegraph

The two take turns, so that a drift in the machine's speed falls on both. A share is the median over those pairs.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from speed import DJANGO_FILE, DJANGO_SYMBOL, Bench, Trial, in_turns

OFFLINE = {f"CODEGRAPH_NO_{what}": "1" for what in ("DAEMON", "DOWNLOAD", "UPDATE_CHECK")}
OFFLINE |= {"CODEGRAPH_TELEMETRY": "0", "DO_NOT_TRACK": "1"}


class Peer(Bench):
    def __init__(self, folder: Path, source: Path, edited: str, program: Path) -> None:
        super().__init__(folder, source, edited)
        self.store, self._program = self.root / ".codegraph", program.resolve()

    def command(self, *args: str) -> list[str]:
        return [str(self._program), *args]


def forget(bench: Bench) -> None:
    shutil.rmtree(bench.store, ignore_errors=True)
    os.sync()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("--edited", default=DJANGO_FILE, help="a Python file to change")
    parser.add_argument("--symbol", default=DJANGO_SYMBOL)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(OFFLINE, HOME=name)
        ours = Bench(Path(name, "ours"), args.source, args.edited)
        peer = Peer(Path(name, "peer"), args.source, args.edited, args.program)

        def compare(
            title: str,
            work: Callable[[], object],
            words: list[str],
            runs: int,
            before: Callable[[Bench], None] = lambda _: None,
        ) -> None:
            of_peer = Trial(lambda: peer.run(*words), lambda: before(peer))
            mine, theirs = in_turns(Trial(work, lambda: before(ours)), of_peer, runs)
            share = median(one / other for one, other in zip(mine, theirs, strict=True))
            print(f"{title:24}{share:5.2f}: {median(mine):.0f} ms to {median(theirs):.0f} ms", flush=True)

        compare("cold index", lambda: ours.run("index"), ["init"], 3, forget)
        print(f"{'disk':24}{ours.megabytes() / peer.megabytes():5.2f}")
        compare("no change", lambda: ours.run("index"), ["sync"], 9)
        compare("one file changed", lambda: ours.run("index"), ["sync"], 5, Bench.edit)
        compare("callers", lambda: ours.run("callers", args.symbol), ["callers", args.symbol], 15)
        ours.guard(args.symbol)
        compare("the gate, to callers", lambda: ours.hook("def new():\n    return {}\n"), ["callers", args.symbol], 15)


if __name__ == "__main__":
    main()
