"""What a reader of a compiler's output needs to know of the function's source."""

from typing import NamedTuple

from .draft import excerpt
from .graph import NoGraph


class Subject(NamedTuple):
    name: str
    line: int
    end_line: int
    lines: list[bytes]
    """Those of the whole file."""
    namesakes: int = 0
    """How many other functions of its name share one of its lines."""

    def holds(self, line: int) -> bool:
        return self.line <= line <= self.end_line

    def text(self, line: int) -> str:
        return excerpt(self.lines[line - 1][:1000]) or "..."

    def require_alone(self) -> None:
        if self.namesakes:
            raise NoGraph("another function of its name shares its lines, and compiled code is known only by those")
