"""Runs a user's own command, such as the one that verifies a task. Nothing that it starts outlives it, or us."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

OUTPUT_BYTES_MAX = 8000
TIMED_OUT = 124
STOP_CHECK_SECONDS = 0.1
# The keeper leads the command's process group, and ends it when its input closes, even if we are killed.
_KEEPER = 'read _; "$@"; kill -s KILL 0'


class Stopped(Exception):
    """The command was ended because its caller asked for that."""


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


def run_shell(command: str, folder: Path, seconds: float) -> tuple[int, str]:
    """Its exit status and the end of its output."""
    with tempfile.TemporaryFile() as output:
        return run_command(shell(command), folder, seconds, output)


def run_command(
    words: Sequence[str],
    folder: Path,
    seconds: float,
    output: IO[bytes],
    *,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | None = None,
    stop: threading.Event | None = None,
    mark: str = "",
) -> tuple[int, str]:
    """`output` is a file, as a stray child could keep a pipe open. With a `mark`, daemons end too: see `strays`."""
    mark = mark and f"{mark}_{os.urandom(6).hex()}"
    sweep = [sys.executable, "-P", "-m", f"{__package__}.strays", mark] if mark else []
    env = {**(os.environ if env is None else env), **({mark: "1"} if mark else {})}
    keeping, quiet = [*shell(_KEEPER), "keeper", *sweep], subprocess.DEVNULL
    with subprocess.Popen(keeping, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as keeper:
        process = subprocess.Popen(
            words, cwd=folder, env=env, process_group=keeper.pid, stdin=stdin or quiet, stdout=output, stderr=output
        )
        try:
            status = _wait(process, seconds, stop)
        finally:
            # The keeper goes last, in case we are killed on the way.
            process.kill()
            if mark:
                from .strays import end_marked

                end_marked(mark)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(keeper.pid, signal.SIGKILL)
            process.wait()
    if status is None:
        return TIMED_OUT, f"{_tail(output)}\nit did not end within {seconds:g} s"
    return status, _tail(output)


def _wait(process: "subprocess.Popen[bytes]", seconds: float, stop: threading.Event | None) -> int | None:
    """None if the time runs out."""
    end = time.monotonic() + (seconds or float("inf"))
    while (left := end - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, STOP_CHECK_SECONDS))
        if stop and stop.is_set():
            raise Stopped
    return None


def _tail(output: IO[bytes]) -> str:
    start = output.seek(max(output.seek(0, os.SEEK_END) - OUTPUT_BYTES_MAX, 0))
    text = output.read(OUTPUT_BYTES_MAX).decode(errors="replace")
    # The first line may have lost its start, and with it whatever would mark the rest as a secret.
    return text.partition("\n")[2] if start else text
