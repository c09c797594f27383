"""Measure `audit export` and `audit import`, and `why` over what was imported, on the made-up log of audit.py.

Usage: python benchmarks/bundles.py [EVENTS]
"""

# The type checker cannot follow an editable install of the root.
# pyright: reportMissingImports=false

import argparse
import random
import tempfile
from pathlib import Path

from audit import QUESTIONS, command, fill, git, repository, timed

from wakeline.surfaces.audit.why import why
from wakeline.surfaces.session import Session
from wakeline.workspace.keyring import Keyring


def main(events: int, scratch: Path) -> None:
    (root := scratch / "repo").mkdir()
    store, central, files = str(scratch / "store"), str(scratch / "central"), repository(root)
    with Session(root, store) as session:
        session.refresh()
        edited = fill(session, files, events)
        print(f"{session.log.head:,} events, of which {len(edited):,} are edits")
        command(root, store, "timeline")
        for suffix in ("bundle", "jsonl", "sqlite"):
            cost = command(root, store, "audit", "export", str(file := scratch / f"out.{suffix}"))
            print(f"export .{suffix}: {cost}; {file.stat().st_size / 1e6:.1f} MB")
        words = ("audit", "import", str(scratch / "out.bundle"), "--key", str(Keyring(session.store).signer().key))
    print("import --check:", command(root, central, *words, "--check"))
    print("import:", command(root, central, *words))
    git(root, "commit", "--all", "-m", "Squash everything")
    with Session(root, central) as session:
        targets = [f"{path}:{line}" for path, line in random.Random(1).sample(edited, QUESTIONS)]
        found = [session.ask(lambda it, each=each: why(it, each)).fields["results"][0] for each in targets]
        print(f"{sum(bool(row['origin']) for row in found)} of {QUESTIONS} edited lines lead to an imported edit")
        timed("why PATH:LINE", [lambda each=each: session.ask(lambda it: why(it, each)) for each in targets])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", nargs="?", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(args.events, Path(folder))
