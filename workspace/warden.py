"""The process that stands outside a confined command, and holds it to its limits. `sandbox` starts it.

Its arguments are the file of variables, the seconds, the megabytes, the walls, the command, and a file for the verdict.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from string import Template

import psutil

from .confinement import adopt_orphans, allow_only_writing, leave_network

NETWORK, FILES = "network", "files"
TIME, MEMORY = "time", "memory"
PAST_LIMIT = 124
POLL_SECONDS = 0.2
MARK_PREFIX = "WAKELINE_JOB_"
_SHARED_MEMORY = "/dev/shm"


def home_of(folder: Path) -> Path:
    """It lasts as long as the folder, so that what `setup` downloads and builds is there for later commands."""
    return folder.with_name(f"{folder.name}-home")


class Watch(threading.Thread):
    """Resident memory is summed over the processes, since no limit on address space suits Java, Go or Node."""

    def __init__(self, seconds: float, megabytes: int) -> None:
        super().__init__(daemon=True)
        self._end, self._bytes = time.monotonic() + seconds, megabytes << 20
        self.passed: str | None = None

    def run(self) -> None:
        while not self.passed:
            time.sleep(POLL_SECONDS)
            self.passed = TIME if time.monotonic() > self._end else MEMORY if _resident() > self._bytes else None
        _end_descendants()


def _resident() -> int:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _end_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()


def _environment(variables: dict[str, str], folder: Path, scratch: str) -> dict[str, str]:
    own = {"HOME": str(home_of(folder)), "TMPDIR": scratch, "PWD": str(folder), "WAKELINE_WORKTREE": str(folder)}
    given = {name: Template(value).safe_substitute(WAKELINE_WORKTREE=folder) for name, value in variables.items()}
    return own | given | {name: value for name, value in os.environ.items() if name.startswith(MARK_PREFIX)}


def main(file: str, seconds: str, megabytes: str, walls: str, command: str, verdict: str = os.devnull) -> int:
    folder = Path.cwd()
    home_of(folder).mkdir(exist_ok=True)

    def confine() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # An endless loop that prints would fill the disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(megabytes) << 20, int(megabytes) << 20))
        if NETWORK in walls:
            leave_network()
        writable = filter(os.path.isdir, map(str, (folder, home_of(folder), scratch, _SHARED_MEMORY)))
        if FILES in walls and not allow_only_writing(list(writable)):
            raise OSError("this system has no Landlock")

    adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="wakeline-", ignore_cleanup_errors=True) as scratch:
        env = _environment(json.loads(Path(file).read_bytes()), folder, scratch)
        process = subprocess.Popen(["/bin/sh", "-c", command], env=env, preexec_fn=confine)
        began, watch = time.perf_counter(), Watch(float(seconds), int(megabytes))
        watch.start()
        status, elapsed, passed = process.wait(), time.perf_counter() - began, watch.passed
        _end_descendants()
    Path(verdict).write_text(json.dumps([elapsed, passed]))
    if passed:
        print(f"\nit passed its limit of {f'{float(seconds):g} s' if passed == TIME else f'{int(megabytes):,} MB'}")
        return PAST_LIMIT
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
