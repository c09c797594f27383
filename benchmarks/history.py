"""Times a sweep of real history against a cold index, and checks past commits against fresh clones of them.

Example: python benchmarks/history.py ~/src/flask --commits 200 --checked 3
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wakeline.projections.graph.graph import Graph
from wakeline.surfaces.history.past import graph_at
from wakeline.surfaces.history.walk import commit_range, walk_graphs
from wakeline.surfaces.session import Session

# Each runs in a process of its own, on an empty store.
PROGRAM = """
import sys
from wakeline.surfaces.history.walk import commit_range, walk, walk_graphs
from wakeline.surfaces.session import Session
with Session(sys.argv[1], sys.argv[2]) as session:
    ids = commit_range(session, count=int(sys.argv[3]))
    {}
"""
STAGES = {
    "cold graph": "session.refresh()",
    "sweep and symbol changes": "[step.symbols for step in walk(session, ids)]",
    "sweep and every graph": "[step.relinked for step in walk_graphs(session, ids)]",
}


def timed(*words: object) -> tuple[float, float]:
    """Seconds of wall time, and of CPU with that of every worker."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall_before, cpu_before = time.perf_counter(), cpu()
    subprocess.run([sys.executable, "-P", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - wall_before, cpu() - cpu_before


def content(graph: Graph) -> dict[str, object]:
    files = graph.files.items()
    return {path: (file.source, file.skipped, graph.symbols(path), graph.links(path)) for path, file in files}


def fresh(repository: Path, commit: str, scratch: Path) -> dict[str, object]:
    clone = scratch / commit
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", repository, clone], check=True)
    subprocess.run(["git", "-C", clone, "checkout", "--quiet", commit], check=True)
    with Session(clone, str(scratch / f"{commit}-store")) as session:
        return content(session.refresh())


def differing(repository: Path, store: Path, scratch: Path, count: int, checked: int) -> list[str]:
    """Each commit is reached in both ways: directly, and by a walk."""
    found = []
    with Session(repository, str(store)) as session:
        session.refresh()
        ids = commit_range(session, count=count)
        chosen = random.Random(0).sample(ids, min(checked, len(ids)))
        for step in walk_graphs(session, ids) if chosen else ():
            if step.commit.id in chosen:
                expected = fresh(repository, step.commit.id, scratch)
                for way, graph in (("walk", step.graph), ("--at", graph_at(session, step.commit.id))):
                    got = content(graph)
                    found += (
                        f"{step.commit.id} {way} {path}"
                        for path in got | expected
                        if got.get(path) != expected.get(path)
                    )
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=lambda path: Path(path).resolve())
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--checked", type=int, default=3, help="how many commits to compare with a fresh index")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, store = Path(folder), Path(folder, "store")
        command = ("-m", "wakeline", "-C", args.repository, "--store", store)
        times = {"cold index": timed(*command, "index")}
        for stage, line in STAGES.items():
            times[stage] = timed("-c", PROGRAM.format(line), args.repository, scratch / stage, args.commits)
        for stage in ("first --at", "second --at"):
            times[stage] = timed(*command, "routes", "--at", f"HEAD~{args.commits // 2}")
        for stage, (wall, cpu) in times.items():
            print(f"{stage:26}{wall:6.2f} s wall {cpu:6.2f} s CPU {cpu / times['cold index'][1]:5.1f} cold indexes")
        found = differing(args.repository, store, scratch, args.commits, args.checked)
    print(*found or [f"{args.checked} commits equal a fresh index"], sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
