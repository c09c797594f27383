"""A function as a model sees it, and the model's version of it back in the file."""

import re
import textwrap
from typing import NamedTuple, Self

from ..editing.splices import fitted, spliced

# A fence inside code, as in a docstring, is indented further than the one that opened the block.
_BLOCK = re.compile(r"^( *)```[^\n`]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"\s*(?:import \((?P<group>[^)]*)\)|(?:import|from \S+ import|use|#include) [^\n(]*)\n")
# What must stay above the imports: comments, a docstring, directives and the package's name.
_PREAMBLE = re.compile(
    rb"""(?: (?: \#(?![a-z\[]).* | //(?!/).* | /\*(?s:.*?)\*/ | r?(\"\"\"|''')(?s:.*?)\1 | ["']use\ .*
        | package\ .* | from\ __future__\ .* )? [ \t\r]*\n )*""",
    re.VERBOSE,
)
_EXITS = re.compile(rb"\b(?:_?_?exit|Exit|SystemExit|quick_exit|quit|halt|execv\w*)\b")


class Excerpt(NamedTuple):
    source: bytes
    start: int
    end: int
    """Whole lines, less the last one's end."""

    @classmethod
    def of(cls, source: bytes, first_line: int, last_line: int) -> Self:
        lines = source.split(b"\n")
        start = sum(len(line) + 1 for line in lines[: first_line - 1])
        return cls(source, start, start + len(b"\n".join(lines[first_line - 1 : last_line]).removesuffix(b"\r")))

    @property
    def text(self) -> str:
        """Without its indentation, so that a method reads like any function."""
        first, *rest = self._lines
        return "\n".join([first.lstrip(), *(line.removeprefix(self._margin) for line in rest)])

    def replaced(self, code: str) -> bytes:
        """The whole file. Imports that stand above the new code go to the top."""
        imports, code = _parted(code)
        first, *rest = code.split("\n")
        text = "\n".join([self._indent + first, *(line and self._margin + line for line in rest)])
        present = {line.strip().removeprefix("import ") for line in self.source.decode().split("\n") if line[:1] != " "}
        new = "".join(f"{each}\n" for each in imports if each.removeprefix("import ") not in present)
        top = match.end() if (match := _PREAMBLE.match(self.source, 0, self.start)) else 0
        edits = (top, top, new), (self.start, self.end, text)
        return spliced(
            self.source, [fitted(self.source, start, end, to.encode(errors="replace")) for start, end, to in edits]
        )

    @property
    def _lines(self) -> list[str]:
        return self.source[self.start : self.end].decode().replace("\r\n", "\n").split("\n")

    @property
    def _indent(self) -> str:
        return self._lines[0].removesuffix(self._lines[0].lstrip())

    @property
    def _margin(self) -> str:
        """Nothing if a line starts further left, as in a long string, which indenting again would change."""
        return self._indent if all(line.startswith(self._indent) for line in self._lines if line) else ""


def blocks_in(reply: str) -> list[str]:
    """The fenced blocks of code that were finished, and are not empty."""
    found = (match[2] for match in _BLOCK.finditer(reply.replace("\r\n", "\n")))
    return [textwrap.dedent(code).strip() for code in found if code.strip()]


def _parted(code: str) -> tuple[list[str], str]:
    """The imports that it starts with, and the rest. A group of Go's gives one for each of its lines."""
    imports = []
    while match := _IMPORT.match(code):
        grouped = [f"import {line.strip()}" for line in (match["group"] or "").split("\n") if line.strip()]
        imports += grouped or [match[0].strip()]
        code = code[match.end() :]
    return imports, code.lstrip()


def adds_exit(before: bytes, after: bytes) -> bool:
    """Code that ends the process with status 0 would pass any tests, and win any benchmark."""
    return len(_EXITS.findall(after)) > len(_EXITS.findall(before))
