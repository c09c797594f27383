"""Times `wakeline graph` and `wakeline query`, each as a fresh process. Run it on a quiet machine.

    python benchmarks/structure.py DJANGO_CHECKOUT [--all]

The nodes that it names are Django's. CPU time includes the child processes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from wakeline.surfaces.structure.algorithms import ALGORITHMS

OPERANDS = {"FROM TO": ["django/contrib/", "django/db/"], "NODE...": ["Model.save"], "PATTERN": ["a -> b -> c -> a"]}
CALLERS = "MATCH (a:Symbol)-[:CALLS]->(:Symbol {name: 'save_base'}) RETURN a"
DECISIONS = "MATCH (d:Decision)-[:ABOUT]->(s:Symbol) RETURN s, d.text"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("--all", action="store_true", help="also time every algorithm once, over calls and files")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:

        def timed(label: str, runs: int, *words: str) -> None:
            command = [sys.executable, "-P", "-m", "wakeline", *words, "-C", args.checkout, "--store", store]
            walls, cpus = [], []
            for _ in range(runs):
                started, used = time.perf_counter(), sum(os.times()[2:4])
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                walls.append(time.perf_counter() - started)
                cpus.append(sum(os.times()[2:4]) - used)
            print(f"{label}: {median(walls):.2f} s, CPU {median(cpus):.2f} s")

        timed("indexing", 1, "find", "Model.save")
        timed("the first `graph` of a state", 1, "graph", "pagerank")
        for name in ("pagerank", "components"):
            timed(f"graph {name}", args.runs, "graph", name)
            timed(f"graph {name} --tests", args.runs, "graph", name, "--tests")
        timed("the first `query` of a state", 1, "query", CALLERS)
        timed("a query about code", args.runs, "query", CALLERS)
        timed("recording a decision", 1, "decide", "Save in one step", "--why", "atomicity", "--about", "Model.save")
        timed("a query about memory", args.runs, "query", DECISIONS)
        for name, algorithm in ALGORITHMS.items() if args.all else ():
            for level in ("calls", "files"):
                operands = OPERANDS.get(algorithm.operands, [])
                timed(f"graph {name} over {level}", 1, "graph", name, *operands, "--level", level)


if __name__ == "__main__":
    main()
