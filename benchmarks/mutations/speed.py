"""The time that `verify` takes for a one-file change in an indexed git checkout of Django, which it then restores.

python benchmarks/mutations/speed.py DJANGO STORE
"""

import argparse
import resource
import subprocess
import time
from pathlib import Path

CHANGES = {
    "a body": ("django/db/models/base.py", "assert not (force_insert and (force_update or update_fields))", "pass"),
    "a signature": ("django/utils/text.py", "def slugify(value, ", "def slugify(value, separator, "),
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("django")
parser.add_argument("store")
args = parser.parse_args()


def timed(*words: str) -> tuple[float, float, str]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, start = used(), time.perf_counter()
    done = subprocess.run(
        ["wakeline", *words, "-C", args.django, "--store", args.store], capture_output=True, text=True
    )
    return time.perf_counter() - start, used() - cpu, f"exit {done.returncode}"


timed("find", "slugify")
for name, (path, old, new) in CHANGES.items():
    file = Path(args.django, path)
    saved = file.read_text()
    file.write_text(saved.replace(old, new))
    try:
        for attempt in ("first", "again"):
            wall, cpu, summary = timed("verify")
            print(f"{name}, {attempt}: {wall:.2f} s, {cpu:.2f} CPU s; {summary}", flush=True)
    finally:
        file.write_text(saved)
