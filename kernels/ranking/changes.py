"""What a commit did to lines, without their text. Lines are counted from 0."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

OLD, NEW = 0, 1
MOVED_LINES_MIN = 2
"""One line is the same in two places by chance."""


class Stretch(NamedTuple):
    """One side of a hunk. If it is empty, `start` is the line that the other side would stand before."""

    start: int
    size: int
    is_indented: bool = False
    """Its first line is indented code, so in Python it goes on with the function above."""

    @property
    def end(self) -> int:
        return self.start + self.size


class FileChange(msgspec.Struct, array_like=True, gc=False):
    paths: tuple[str, str]
    """By side. It is empty where there is no file."""
    hunks: list[tuple[Stretch, Stretch]]


class Move(NamedTuple):
    """Lines that one hunk takes out and another puts in."""

    paths: tuple[str, str]
    starts: tuple[int, int]
    size: int


class Patch(msgspec.Struct, array_like=True, gc=False):
    files: list[FileChange] = []
    moves: list[Move] = []


class Change(NamedTuple):
    """A first-parent commit."""

    patch: Patch
    is_fix: bool
    author: str


class Block(NamedTuple):
    """The text of one side of a hunk, each line stripped."""

    path: str
    start: int
    lines: list[bytes]


def moves_between(removed: Sequence[Block], added: Sequence[Block]) -> list[Move]:
    """Each grows from a line that is once on each side, so none is a guess between two places."""
    if not removed or not added:
        return []
    counts = [Counter(line for block in side for line in block.lines) for side in (removed, added)]
    unique = {line for line in counts[OLD].keys() & counts[NEW].keys() if counts[OLD][line] == counts[NEW][line] == 1}
    places = {line: (block, row) for block in added for row, line in enumerate(block.lines) if line in unique}
    moves = []
    for old in removed:
        taken = 0
        for row, line in enumerate(old.lines):
            if row < taken or line not in unique:
                continue
            new, new_row = places[line]
            shift, first, end = new_row - row, row, row + 1
            while first > max(taken, -shift) and old.lines[first - 1] == new.lines[first - 1 + shift]:
                first -= 1
            while end < min(len(old.lines), len(new.lines) - shift) and old.lines[end] == new.lines[end + shift]:
                end += 1
            if end - first >= MOVED_LINES_MIN:
                moves.append(Move((old.path, new.path), (old.start + first, new.start + first + shift), end - first))
                taken = end
    return moves
