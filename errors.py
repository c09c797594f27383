"""Failures that a user can act on. Each becomes a message and an exit status, never a traceback."""

import sys
from collections.abc import Sequence
from typing import Any


class WakelineError(Exception):
    """Bad usage, bad input, or a store or machine that cannot do what was asked."""

    exit_code = 2

    def __init__(self, message: str, candidates: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


class NotFound(WakelineError):
    """Nothing has that name. The candidates are suggestions."""

    exit_code = 3


class Ambiguous(WakelineError):
    """Several things have that name. The candidates are those things."""

    exit_code = 4


def reason_of(error: Exception) -> str:
    """What to tell a user of any failure, foreseen or not."""
    if isinstance(error, WakelineError | OSError):
        return str(error)
    if isinstance(error, UnicodeEncodeError) and (encoding := sys.getfilesystemencoding()) != "utf-8":
        return f"this locale's {encoding} cannot spell {error.object[:100]!r}; set PYTHONUTF8=1"
    return f"internal error: {error!r}; WAKELINE_DEBUG=1 shows where"
