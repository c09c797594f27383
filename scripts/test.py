"""Set up if need be, and run the tests: `python3 scripts/test.py [PYTEST ARGUMENTS]`. Paths start at the root.

The tests that are marked `long` run only if the arguments choose tests, as `-m long` or a path does.
"""

import os
import sys

from environment import ROOT, run_module

# A file's tests stay in one process, so that they share its costly fixtures. `-n 0` runs everything in one.
PARALLEL = ("-n", "auto", "--maxprocesses=4", "--dist=loadfile")

if __name__ == "__main__":
    os.chdir(ROOT)
    choice = ("-m", "not long") if all(word.startswith("-") for word in sys.argv[1:]) else ()
    run_module("pytest", *PARALLEL, *choice, *sys.argv[1:], dev=True)
