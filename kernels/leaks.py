"""Finds a leaked text in bytes, in each way that a file or a logged message may spell it."""

import json
import re
from contextlib import suppress
from mmap import mmap

from ..errors import WakelineError

CHARACTERS_MIN = 6
LINES_MAX = 200
_ENCODINGS = ("utf-8", "latin-1", "utf-16-le", "utf-16-be")
# Every key of its kind has these lines.
_ARMOUR = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]+-----")


class Leak:
    """Each line of the text is looked for by itself, so that neither indentation nor line ends can hide it.

    No message quotes the text.
    """

    def __init__(self, text: str) -> None:
        stripped = enumerate(map(str.strip, text.splitlines()), 1)
        lines = {number: line for number, line in stripped if line and not _ARMOUR.fullmatch(line)}
        if not 0 < len(lines) <= LINES_MAX:
            raise WakelineError(f"the text to erase has {len(lines)} lines; give from 1 to {LINES_MAX}")
        if short := [number for number, line in lines.items() if len(line) < CHARACTERS_MIN]:
            raise WakelineError(
                f"line {short[0]} of the text to erase is under {CHARACTERS_MIN} characters, and would match too much"
            )
        self._spellings = {spelling for line in lines.values() for spelling in _spellings(line)}

    def is_in(self, data: bytes | mmap) -> bool:
        return any(data.find(spelling) >= 0 for spelling in self._spellings)


def _spellings(line: str) -> set[bytes]:
    texts = {line}
    # A tool's arguments are JSON, and may lie inside a JSON string in their turn.
    for _ in range(2):
        texts |= {json.dumps(text, ensure_ascii=is_ascii)[1:-1] for text in texts for is_ascii in (True, False)}
    spellings = {text.encode() for text in texts}
    for encoding in _ENCODINGS:
        with suppress(UnicodeEncodeError):
            spellings.add(line.encode(encoding))
    return spellings
