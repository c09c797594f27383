"""Words that the dashboard and the terminal view share. They are plain values, never markup."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...projections.swarm.claims import SECOND
from ..answer import roughly

HUES = 8
_TOLD = re.compile(r'(?P<quote>"(?:[^"\\]|\\.)*")|(?P<key>(?<![^\s(])[^\s",:]+::[^\s",:]+)')


class Phrase(NamedTuple):
    kind: str
    """plain, quote or key."""
    text: str


def phrases(told: str, root: str) -> Iterator[Phrase]:
    """A timeline's text quotes people as JSON. A view can set their words apart instead, and shorten paths."""
    end = 0
    for match in _TOLD.finditer(told):
        with suppress(ValueError):
            quote = match["quote"] and json.loads(match[0]).replace(f"{root}/", "")
            phrase = Phrase("key", match[0]) if quote is None else Phrase("quote", quote)
            yield from (Phrase("plain", told[end : match.start()]), phrase)
            end = match.end()
    yield Phrase("plain", told[end:])


def nanoseconds(time: int | str) -> int:
    return time if isinstance(time, int) else int(datetime.fromisoformat(time).timestamp()) * SECOND


def relative(time: int, now: int) -> str:
    """`relative` in dashboard.js keeps it current, in the same words."""
    length = roughly(abs(now - time) // SECOND)
    return "now" if length is None else f"in {length}" if time > now else f"{length} ago"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s".replace(".0 ", " ")
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def hue(agent: str) -> int:
    """An agent has one colour on every page."""
    return crc32(agent.encode(errors="replace")) % HUES


def symbol_of(key: Key) -> str:
    """Empty for a key that names a file, a folder or a file's top level."""
    return "" if key[1] in (keys.WHOLE, keys.IMPORTS) else key[1].removesuffix(".*")
