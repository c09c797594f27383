"""How often `verify` objects to the commits of a real project, which passed its own tests and reviews.

python benchmarks/mutations/commits.py REPOSITORY STORE [--last COMMIT]
"""

import argparse
import subprocess
import sys

from wakeline.surfaces.contracts.verify import findings
from wakeline.surfaces.history.trees import Sweep
from wakeline.surfaces.session import Session

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("repository")
parser.add_argument("store")
parser.add_argument("--last", default="HEAD")
parser.add_argument("--count", type=int, default=100)
args = parser.parse_args()

listing = ["git", "rev-list", "--no-merges", f"-{args.count}", args.last, "--", "*.py", "*.ts", "*.go"]
commits = subprocess.check_output(listing, cwd=args.repository, text=True).split()
alarms = 0
with Session(args.repository, args.store) as session:
    session.refresh()
    Sweep(session, commits[::-1])
    for number, commit in enumerate(commits, 1):
        found = findings(session, f"{commit}~..{commit}").breaks
        alarms += bool(found)
        print(number, end="\r", file=sys.stderr)
        for each in found[:3]:
            print(f"{number} {commit[:9]} {each.path}:{each.line} ({each.kind}) {each.message}", flush=True)
print(f"{alarms} of {len(commits)} commits raise an alarm")
