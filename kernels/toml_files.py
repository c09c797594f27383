"""A TOML file that a user wrote. The parser says only where it stopped, so each fault gains its likely cause."""

import re
import tomllib
from typing import Any

import msgspec

KEY_PARTS_MAX = 100

_LONG_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{KEY_PARTS_MAX}}}"""
_CAUSES = (
    ("\0", "save the file as UTF-8"),
    ("\r.", "lines must end in LF or CRLF, and not in CR alone"),
    ("^```", "take away the Markdown fence"),
    ("[\u2018\u2019\u201c\u201d]", "use straight quotes in place of curly ones"),
    ("\xa0", "the line has a no-break space in place of a space"),
    (r"\\", "write a path with forward slashes"),
    (r"=\s*(True|TRUE|False|FALSE)\b", "true and false are in lower case"),
    (r"=[\s\[]*[A-Za-z./*]", "text goes in quotes"),
)


def tables_of(source: bytes) -> dict[str, Any]:
    """`source` is UTF-8. Every fault is a ValueError."""
    text = source.decode()
    # The parser's time and memory grow with the square of a key's parts.
    if text.count(".") >= KEY_PARTS_MAX and re.search(_LONG_KEY, text):
        raise ValueError(f"a key has over {KEY_PARTS_MAX} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        cause = next((f"; {advice}" for sign, advice in _CAUSES if re.search(sign, line)), "")
        raise ValueError(f"{error}{cause}") from error


def mismatch(error: msgspec.ValidationError) -> str:
    """How the tables differ from their type, in a user's words."""
    problem = str(error).replace("`$.", "`")
    if problem.startswith("Expected `array`, got `str`"):
        return f'{problem}; a list goes in brackets, as in ["a"]'
    if problem.startswith("Expected `array`, got `object`"):
        return f"{problem}; each table of a list starts with double brackets"
    return problem
