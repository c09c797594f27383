"""CPU seconds of a query in a store of one repository, and after many unrelated ones have joined it.

python benchmarks/across/cost.py REPOSITORY SYMBOL [--others 300]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from wakeline.surfaces.session import Session

FILES = 10
RUNS = 7


def cpu_seconds(*words: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-P", "-m", "wakeline", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def add_unrelated(folder: Path, store: Path, number: int) -> None:
    package = folder / f"other{number}" / f"package{number}"
    package.mkdir(parents=True)
    for name in ["__init__", *(f"part{each}" for each in range(1, FILES))]:
        (package / f"{name}.py").write_text(f"import json\n\ndef run{number}():\n    return json.dumps('{name}')\n")
    with Session(package.parent, str(store)) as session:
        session.refresh()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository")
    parser.add_argument("symbol")
    parser.add_argument("--others", type=int, default=300)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        alone, crowded = Path(scratch, "alone"), Path(scratch, "crowded")
        for store in (alone, crowded):
            cpu_seconds("index", "-C", args.repository, "--store", store)
        for number in range(args.others):
            add_unrelated(Path(scratch), crowded, number)
        for query in ("find", "callers", "impact"):
            words = (query, args.symbol, "-C", args.repository, "--store")
            first = cpu_seconds(*words, crowded)
            runs = [(cpu_seconds(*words, alone), cpu_seconds(*words, crowded)) for _ in range(RUNS)]
            one, many = map(min, zip(*runs, strict=True))
            print(f"{query}: alone {one:.3f}; among {args.others}, first {first:.3f}, then {many:.3f}", flush=True)


if __name__ == "__main__":
    main()
