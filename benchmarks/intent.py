"""What intent costs beside the model: `python benchmarks/intent.py PYTHON_REPOSITORY`. It works on a copy.

A scripted server replies at once, with words of the prompt. Times are CPU seconds of a fresh `wakeline` process.
"""

# pyright: reportMissingImports=false

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.models import Call, scripted_model

QUESTION = "where is a password checked against its hash"
SEARCHES = 5
OTHER_STYLE = [
    "--line-length",
    "60",
    "--config",
    "format.quote-style='single'",
    "--config",
    "format.indent-style='tab'",
]


def reply(call: Call) -> dict[str, object]:
    words = re.findall(r"[A-Za-z]{3,12}", call.last)
    purpose, *clauses = (" ".join(words[start : start + 12]) or "None." for start in range(0, 48, 12))
    return {"purpose": purpose, "preconditions": clauses[:1], "postconditions": clauses[1:], "invariants": []}


def run(*words: str) -> tuple[float, dict[str, Any]]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, "-P", "-m", "wakeline", *words, "--json"], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(done.stdout)


def search_seconds() -> float:
    return min(run("search", QUESTION)[0] for _ in range(SEARCHES))


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, scripted_model(reply) as server:
        os.chdir(shutil.copytree(source, Path(folder, "repo"), symlinks=True))
        os.environ |= server.environment | {"WAKELINE_STORE": f"{folder}/store"}
        run("index")
        print(f"search without intent: {search_seconds():.2f} s")
        seconds, done = run("compile")
        print(f"compile: {done['units']} units, {done['requests']} requests, {seconds:.1f} s")
        seconds, done = run("compile")
        print(f"compile again: {done['requests']} requests, {seconds:.1f} s")
        print(f"first search with intent: {run('search', QUESTION)[0]:.2f} s; later ones: {search_seconds():.2f} s")
        subprocess.run([sys.executable, "-m", "ruff", "format", "--isolated", *OTHER_STYLE], check=True)
        left = run("compile", "--estimate", "--limit", "0")[1]
        print(f"after reformatting: {left['cached']} of {left['units']} cached")
        print(*(f"{row['path']}:{row['line']} {row['symbol']}" for row in left["results"][:20]), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    args = parser.parse_args()
    main(args.repository.resolve())
