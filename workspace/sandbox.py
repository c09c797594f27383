"""Runs a command that executes code which a model wrote: with limits, few variables, and what walls the system has."""

import json
import os
import shlex
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from .commands import run_command
from .warden import FILES, MARK_PREFIX, NETWORK

WARDEN_SECONDS = 120
"""Beyond the command's own limit, in case the warden is stopped."""
OUTPUT_BYTES_READ = 4_000_000


class Ran(NamedTuple):
    status: int
    tail: str
    output: str
    seconds: float
    passed_limit: str | None
    """`warden.TIME` or `warden.MEMORY`."""


def own_program(module: str, *arguments: str) -> list[str]:
    """One of our modules. Neither its folder nor a PYTHONPATH that is meant for a worktree can give it an import."""
    return [sys.executable, "-P", "-E", "-X", "utf8", "-m", module, *arguments]


class Sandbox(NamedTuple):
    variables: str
    """The path of a JSON object, in whose values `$WAKELINE_WORKTREE` is the folder that the command runs in."""
    seconds: float
    megabytes: int
    walls: tuple[str, ...] = ()

    def walled(self, folder: Path) -> "Sandbox":
        """With each wall that this system allows, which only a try can tell."""
        walls = [wall for wall in (NETWORK, FILES) if not self._replace(walls=(wall,)).run("true", folder).status]
        return self._replace(walls=tuple(walls))

    def online(self) -> "Sandbox":
        return self._replace(walls=tuple(wall for wall in self.walls if wall != NETWORK))

    def line(self, command: str) -> str:
        """A line of shell that runs the command like `run`, in the current folder."""
        return shlex.join(self._words(command))

    def run(self, command: str, folder: Path, stop: threading.Event | None = None) -> Ran:
        with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as verdict:
            words, patience = [*self._words(command), verdict.name], self.seconds + WARDEN_SECONDS
            status, tail = run_command(words, folder, patience, output, stop=stop, mark=f"{MARK_PREFIX}confined")
            seconds, passed = json.loads(verdict.read() or "[0, null]")
            output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_BYTES_READ, 0))
            return Ran(status, tail.strip(), output.read().decode(errors="replace"), seconds, passed)

    def _words(self, command: str) -> list[str]:
        limits = f"{self.seconds:g}", str(self.megabytes)
        return own_program(f"{__package__}.warden", self.variables, *limits, ",".join(self.walls), command)
