"""Runs git so that it only reads: no writes, no network, and none of the programs that a repository configures."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import WakelineError

if TYPE_CHECKING:
    from subprocess import Popen

# Hooks inherit GIT_DIR, GIT_INDEX_FILE and the like, which would turn git to another repository.
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def start(
    folder: Path, *args: str, config: Mapping[str, str] | None = None, optional: bool = False, input: bytes = b""
) -> Callable[[], bytes]:
    """Start git, and return a function that waits for its output. An `optional` command may fail: it gives nothing."""
    process = spawn(folder, *args, config=config)

    def finish() -> bytes:
        output, complaint = process.communicate(input)
        if process.returncode and not optional:
            raise failure(folder, complaint)
        return b"" if process.returncode else output

    return finish


def spawn(folder: Path, *args: str, config: Mapping[str, str] | None = None) -> "Popen[bytes]":
    """With a pipe at each of its three ends."""
    # A hook seldom runs git, and should not pay for this import.
    from subprocess import PIPE, Popen

    environment = _environment({"core.fsmonitor": "", **(config or {})})
    try:
        return Popen(["git", "-C", folder, *args], env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except FileNotFoundError as error:
        raise WakelineError("git is needed, and is not on the PATH") from error


def failure(folder: Path, complaint: bytes) -> WakelineError:
    return WakelineError(f"git failed in {folder}: {' '.join(complaint.decode(errors='replace').split())}")


def ask(folder: Path, *args: str) -> str:
    """The answer to a question that may have none, such as the value of a setting."""
    return os.fsdecode(start(folder, *args, optional=True)()).removesuffix("\n")


def split(output: bytes) -> list[str]:
    """The items that a command printed under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def settings(folder: Path, pattern: str, *source: str) -> dict[str, str]:
    """The settings whose names match `pattern`."""
    items = split(start(folder, "config", *source, "-z", "--get-regexp", pattern, optional=True)())
    return {name: value for name, _, value in (item.partition("\n") for item in items)}


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in _KEPT_VARIABLES}
    # Unlike `-c`, these variables can carry a name that holds "=".
    for number, (name, value) in enumerate(config.items()):
        kept |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return {**kept, **_READ_ONLY, "GIT_CONFIG_COUNT": str(len(config))}
