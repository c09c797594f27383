"""Recall on planted secrets, then the cost and the findings of redaction in the source files of each folder.

Usage: python benchmarks/redaction [FOLDER ...]
"""

# pyright: reportMissingImports=false

import argparse
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from held_out import HELD_OUT

from support.secrets import PLACES, UNCAUGHT, is_exposed, planted
from wakeline.kernels.languages import language_of
from wakeline.kernels.redaction import redact, secret_spans

SEEDS = 20
DEPTHS = 3


def recall(places: list[tuple[str, str]]) -> float:
    hidden = []
    for seed in range(SEEDS):
        for secret, text in planted(seed, places):
            for _ in range(DEPTHS):
                hidden.append(not is_exposed(secret, redact(text)))
                text = json.dumps({"text": text})
    return sum(hidden) / len(hidden)


def report(folder: Path) -> None:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and language_of(str(path))]
    sources = [path.read_bytes() for path in paths]
    start = time.process_time()
    found = list(map(secret_spans, sources))
    seconds = time.process_time() - start
    for path, source, spans in zip(paths, sources, found, strict=True):
        for first, last in spans:
            print(path.relative_to(folder), source[max(first - 30, 0) : first], source[first:last])
    print(f"{folder}: {sum(map(len, found))} in {sum(map(len, sources)) / 1e6:.1f} MB, {seconds:.2f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    args = parser.parse_args()
    for name, places in (("held-out places", HELD_OUT), ("places that the rules were written from", PLACES + UNCAUGHT)):
        print(f"recall {recall(places):.3f} in {len(places)} {name}")
    for folder in args.folders:
        report(folder)
