"""A call and its target, in the columns of `wakeline export calls`. The judges in other languages print the same."""

from typing import NamedTuple

NO_TARGET = ("-", 0)
"""The call leaves the code base, or goes through a local, a parameter or a field."""
NO_ANSWER = ("?", 0)


class Row(NamedTuple):
    path: str
    line: int
    name: str
    target_path: str
    target_line: int

    @property
    def site(self) -> tuple[str, int, str]:
        return self.path, self.line, self.name

    @property
    def answered(self) -> bool:
        return (self.target_path, self.target_line) != NO_ANSWER

    @property
    def has_target(self) -> bool:
        return self.target_line > 0


def parse_rows(lines: list[str]) -> list[Row]:
    cells = (line.split("\t") for line in lines)
    return [Row(path, int(line), name, target, int(target_line)) for path, line, name, target, target_line in cells]
