"""Reads what a user hands over, up to a limit. A pipe or a device tells no size beforehand, and may never end."""

import sys
from pathlib import Path

from ..errors import WakelineError

INPUT_BYTES_MAX = 20_000_000


def read_file(path: str | Path, bytes_max: int) -> bytes:
    with open(path, "rb") as file:
        return _within(file.read(bytes_max + 1), bytes_max, str(path))


def read_argument(name: str) -> bytes:
    """The file that a command's argument names, where - is standard input."""
    if name != "-":
        return read_file(name, INPUT_BYTES_MAX)
    return _within(sys.stdin.buffer.read(INPUT_BYTES_MAX + 1), INPUT_BYTES_MAX, "standard input")


def _within(data: bytes, bytes_max: int, name: str) -> bytes:
    if len(data) > bytes_max:
        raise WakelineError(f"{name} is over {bytes_max} bytes")
    return data
