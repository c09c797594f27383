"""Ends what a command left running. A daemon leaves its process group, but keeps its environment.

So the command is given a *mark*, a variable of a random name. As a program, this takes the mark.
"""

import sys
import time
from contextlib import suppress

import psutil

ROUNDS_MAX = 50


def end_marked(prefix: str) -> None:
    """End every process that has a variable whose name starts with `prefix`."""
    # One may start another while it is being found.
    for _ in range(ROUNDS_MAX):
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if any(name.startswith(prefix) for name in process.environ()):
                    found = True
                    process.kill()
        if not found:
            return
        time.sleep(0.01)


if __name__ == "__main__":
    end_marked(sys.argv[1])
