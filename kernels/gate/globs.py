"""Path patterns as in .gitignore. `pathspec` reads them too, but its import would take an eighth of a hook's time."""

import re
from collections.abc import Sequence
from functools import cache

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_TOKEN = re.compile(r"\*\*/|\*\*|\{[^{}]*,[^{}]*\}|.")


def matches(patterns: Sequence[str], path: str) -> bool:
    """The last pattern that matches decides, and `!` turns one round. Letter case is ignored, as some disks do."""
    for pattern in reversed(patterns):
        if _compiled(pattern.removeprefix("!")).match(path):
            return not pattern.startswith("!")
    return False


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pattern = re.sub(r"(\*\*+/)+", "**/", pattern.strip().replace("\\", "/")).rstrip("/")
    # Each further star would multiply the time that a match takes to fail.
    pattern = re.sub(r"\*{3,}", "**", pattern)
    anywhere = "" if "/" in pattern else _PARTS["**/"]
    body = _translated(pattern.removeprefix("./").lstrip("/"))
    return re.compile(f"{anywhere}{body}(?:/|$)", re.IGNORECASE | re.DOTALL)


def _translated(pattern: str) -> str:
    parts = []
    for token in _TOKEN.findall(pattern):
        if len(token) > 1 and token[0] == "{":
            parts.append(f"(?:{'|'.join(map(_translated, token[1:-1].split(',')))})")
        else:
            parts.append(_PARTS.get(token) or re.escape(token))
    return "".join(parts)
