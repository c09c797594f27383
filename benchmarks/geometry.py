"""Times the geometry commands, each as a fresh process, and measures what the cap on hubs costs in accuracy.

    python benchmarks/geometry.py DJANGO_CHECKOUT [--history CLONE]

It edits a copy of the checkout. CPU time includes the child processes.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from wakeline.events.geometry import Recipe
from wakeline.events.log import Log
from wakeline.projections.geometry.curving import curve
from wakeline.projections.geometry.view import scoped_network
from wakeline.surfaces.geometry.options import CAP_MAX
from wakeline.surfaces.session import Session

ADDED = "\n\ndef slug_of_title(title):\n    return slugify(capfirst(title))\n"


def timed(label: str, root: Path, store: Path, *words: str) -> None:
    command = [sys.executable, "-P", "-m", "wakeline", *words, "-C", root, "--store", store]
    head = Log.open(store / "log").head if store.exists() else 0
    started, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = f"{time.perf_counter() - started:.1f} s, CPU {sum(os.times()[2:4]) - used:.1f} s"
    measured = [each.fields for each in Log.open(store / "log").read(head) if each.type == "GeometryMeasured"]
    print(
        f"{label}: {seconds}", *(f"{each['edges']} edges, {each['figures']}" for each in measured), sep="; ", flush=True
    )


def cap_errors(root: Path, store: Path) -> None:
    with Session(root, str(store)) as session:
        network = scoped_network(session.refresh(), Recipe().scope)
    exact, capped = (curve(network, recipe) for recipe in (Recipe(cap=CAP_MAX), Recipe()))
    errors = np.abs(exact.values - capped.values)[capped.is_capped]
    print(f"{len(errors)} capped edges, against {exact.is_capped.sum()} at the highest cap")
    print(f"their error: mean {errors.mean():.4f}, largest {errors.max():.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("--history", type=Path, help="also go through the last 200 commits of this clone")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, store = Path(shutil.copytree(args.checkout, Path(scratch, "copy"), symlinks=True)), Path(scratch, "store")
        timed("indexing", root, store, "graph", "components")
        timed("curvature", root, store, "geometry", "curvature")
        timed("curvature, stored", root, store, "geometry", "curvature")
        for words in ("curvature --tests", "curvature --forman", "barcodes", "neighbours Model.save", "cycles"):
            timed(words, root, store, "geometry", *words.split())
        cap_errors(root, store)
        with open(root / "django/utils/text.py", "a") as file:
            file.write(ADDED)
        timed("curvature after a new function", root, store, "geometry", "curvature")
        if args.history:
            timed("indexing the history", args.history, store, "history", "--commits", "200")
            for name in ("cycles", "drift"):
                timed(f"{name} --history", args.history, store, "geometry", name, "--history")


if __name__ == "__main__":
    main()
