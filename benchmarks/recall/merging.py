"""Which notes merge? pairs.tsv holds model-labelled rewordings, and near misses that state different facts."""

import argparse
import csv
from pathlib import Path

from wakeline.kernels.memory.likeness import gist, says_the_same


def main() -> None:
    with Path(__file__).with_name("pairs.tsv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    for label, title in (("yes", "rewordings"), ("no", "near misses")):
        pairs = [(row["one"], row["other"]) for row in rows if row["same"] == label]
        merged = [pair for pair in pairs if says_the_same(*map(gist, pair))]
        print(f"{len(merged)} of {len(pairs)} {title} merge")
        for pair in pairs:
            if (pair in merged) != (label == "yes"):
                print("  wrong:", " / ".join(pair))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    main()
