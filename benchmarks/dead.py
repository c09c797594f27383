"""Holds the high and medium findings of `wakeline dead` against a plain search for each name.

    python benchmarks/dead.py FOLDER...

A finding is confirmed if its name stands nowhere in the folder but in its own lines and those of other findings.
The rest are listed, each with a place to read: most are namesakes or prototypes, and any false finding is among them.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from ranking import wakeline


def report(root: Path, store: str) -> None:
    findings = wakeline(root, store, "dead", "--limit", "0")["results"]
    dead = {(row["path"], line) for row in findings for line in range(row["line"], row["end_line"] + 1)}
    by_name = defaultdict(list)
    for row in findings:
        by_name[re.findall(r"\w+", row["symbol"])[-1]].append(row)
    elsewhere: dict[str, str] = {}
    for file in sorted(root.rglob("*")):
        if file.is_file() and ".git" not in file.parts:
            path = file.relative_to(root).as_posix()
            for number, line in enumerate(file.read_text("utf-8", "replace").split("\n"), 1):
                for name in by_name.keys() & re.findall(r"\w+", line) if (path, number) not in dead else ():
                    elsewhere.setdefault(name, f"{path}:{number}")
    doubted = [(row, place) for name, place in elsewhere.items() for row in by_name[name]]
    for row, place in doubted:
        print(f"  {row['path']}:{row['line']} {row['symbol']} ({row['confidence']}) is also named at {place}")
    print(f"{root.name}: {len(findings) - len(doubted)} of {len(findings)} confirmed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        with tempfile.TemporaryDirectory() as scratch:
            report(folder.resolve(), scratch)
