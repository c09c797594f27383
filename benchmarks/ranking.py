"""How well `wakeline rank` foretells fixes, and what it costs. Each repository gets an empty store.

python benchmarks/ranking.py accuracy CLONE...    # the last period, and the three before it
python benchmarks/ranking.py speed CHECKOUT...
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

SCORERS = ("model", "no_graph", "formula", "size", "churn")
PERIODS = 4


def wakeline(root: Path, store: str, *words: str) -> Any:
    command = [sys.executable, "-P", "-m", "wakeline", *words, "--json", "-C", root, "--store", store]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def accuracy(root: Path, store: str) -> None:
    """Each period ends where the one after it starts. The clone is not touched."""
    with tempfile.TemporaryDirectory(prefix="wakeline-ranking-") as folder:
        copy, periods = Path(folder, root.name), []
        subprocess.run(["git", "clone", "--quiet", "--shared", root, copy], check=True)
        for _ in range(PERIODS):
            periods.append(found := period(copy, store))
            subprocess.run(["git", "-C", copy, "checkout", "--quiet", "--force", found["cut"]], check=True)
    means = (f"{name} {mean(each['auc'][name] for each in periods):.3f}" for name in SCORERS)
    print(f"{root.name}, mean of {PERIODS} periods with {sum(each['fixed'] for each in periods)} fixed:", *means)


def period(root: Path, store: str) -> Any:
    found = wakeline(root, store, "rank", "--evaluate")
    tip = subprocess.check_output(["git", "-C", root, "rev-parse", "--short=8", "HEAD"], text=True).strip()
    print(f"{root.name} at {tip}: {found['fixed']} of {found['total']} functions fixed, commits {found['commits']}")
    for name in SCORERS:
        line = "  {:9} {:.3f} ({:.3f} to {:.3f})".format(name, found["auc"][name], *found["intervals"][name])
        if gain := found["gains"].get(name):
            line += "  gain {:+.3f} ({:+.3f} to {:+.3f})".format(gain["value"], *gain["interval"])
        print(line, flush=True)
    return found


def speed(root: Path, store: str) -> None:
    wakeline(root, store, "index")
    for run in ("first", "again"):
        cpu, wall = sum(os.times()[2:4]), time.monotonic()
        found = wakeline(root, store, "rank")
        print(
            f"{root.name}, {run}: {sum(os.times()[2:4]) - cpu:.1f} CPU s, {time.monotonic() - wall:.1f} s;"
            f" {found['total']} functions, {found['commits']} commits, by the {found['method']}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("accuracy", "speed"))
    parser.add_argument("roots", nargs="+", type=Path)
    args = parser.parse_args()
    for root in args.roots:
        with tempfile.TemporaryDirectory(prefix="wakeline-ranking-") as store:
            {"accuracy": accuracy, "speed": speed}[args.measure](root.resolve(), store)


if __name__ == "__main__":
    main()
