"""Follows the lines of functions through patches, in either direction. No version of a file has to be parsed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats, Ints, Mask
from .changes import NEW, OLD, Change, FileChange, Move, Patch, Stretch

BULK_FILES = 25
"""A commit that changes more source files than this says nothing about any one function."""
AIMED_FUNCTIONS = 3
BEFORE = -1
"""The birth of a function that is older than the commits."""


class Span(NamedTuple):
    path: str
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class Touches(NamedTuple):
    """One row for each function that each commit changed or added. Commits are numbered from the oldest."""

    commit: Ints
    function: Ints
    lines: Ints
    is_fix: Mask
    author: Ints

    def before(self, commit: int) -> "Touches":
        is_earlier = self.commit < commit
        return Touches(*(column[is_earlier] for column in self))  # pyright: ignore[reportArgumentType]


class Past(NamedTuple):
    commits: int
    touches: Touches
    """Those of bulk commits are left out."""
    births: Ints
    resizings: Ints
    """Rows of a commit, a function and the lines that it gained, bulk commits too."""

    def growth_since(self, commit: int) -> Ints:
        _, functions, lines = self.resizings[self.resizings[:, 0] >= commit].T
        return np.bincount(functions, lines, len(self.births)).astype(np.int64)

    def blame_within(self, start: int, end: int) -> Floats:
        """From 0 to 1, how surely a fix repaired each function. One that changed many was aimed at few of them."""
        touches = self.touches
        is_counted = touches.is_fix & (start <= touches.commit) & (touches.commit < end)
        shares = np.minimum(AIMED_FUNCTIONS / np.bincount(touches.commit)[touches.commit], 1)
        return np.minimum(np.bincount(touches.function, shares * is_counted, len(self.births)), 1)


def past_of(spans: Sequence[Span], changes: Sequence[Change]) -> Past:
    """`spans` are as the last of the changes left them."""
    tracker, births = _Tracker(spans, NEW), np.full(len(spans), BEFORE)
    authors: dict[str, int] = {}
    touches, resizings = [], []
    for commit, (patch, is_fix, author) in reversed(list(enumerate(changes))):
        for function, later, earlier, lines in tracker.cross(patch):
            if earlier is None:
                births[function] = commit
            elif earlier.size != later.size:
                resizings.append((commit, function, later.size - earlier.size))
            if lines and not _is_bulk(patch):
                repairs = is_fix and earlier is not None
                touches.append((commit, function, lines, repairs, authors.setdefault(author, len(authors))))
    commit, function, lines, is_fix, author = np.array(touches, np.int64).reshape(-1, 5).T
    columns = Touches(commit, function, lines, is_fix.astype(bool), author)
    return Past(len(changes), columns, births, np.array(resizings, np.int64).reshape(-1, 3))


def fixed_by(spans: Sequence[Span], changes: Sequence[Change]) -> Mask:
    """Which functions a fix changed. `spans` are as they were before the first of the changes."""
    tracker, is_fixed = _Tracker(spans, OLD), np.zeros(len(spans), bool)
    for patch, is_fix, _ in changes:
        for function, _, later, lines in tracker.cross(patch):
            # To be removed is not to be repaired, just as to be added is not in `past_of`.
            is_fixed[function] |= bool(is_fix and lines and later and not _is_bulk(patch))
    return is_fixed


def _is_bulk(patch: Patch) -> bool:
    return len(patch.files) > BULK_FILES


class _Tracker:
    def __init__(self, spans: Sequence[Span], side: int) -> None:
        self._side = side
        self._files: dict[str, dict[int, Span]] = {}
        for function, span in enumerate(spans):
            self._files.setdefault(span.path, {})[function] = span

    def cross(self, patch: Patch) -> list[tuple[int, Span, Span | None, int]]:
        """Each function of the changed files: its span on this side and on the other, and the lines that differ."""
        moves: dict[str, list[Move]] = {}
        for move in patch.moves:
            moves.setdefault(move.paths[self._side], []).append(move)
        crossed = []
        for file in patch.files:
            if spans := self._files.pop(path := file.paths[self._side], None):
                crossing = _Crossing(file, moves.get(path, []), self._side)
                crossed += [(function, span, *crossing.of(span)) for function, span in spans.items()]
        for function, _, other, _ in crossed:
            if other:
                self._files.setdefault(other.path, {})[function] = other
        return crossed


class _Crossing:
    """From one side of a file's change, here, to the other, there."""

    def __init__(self, file: FileChange, moves: list[Move], side: int) -> None:
        self._path, self._moves, self._side = file.paths[1 - side], moves, side
        self._hunks = [(hunk[side], hunk[1 - side]) for hunk in file.hunks]
        self._starts = [here.start for here, _ in self._hunks]
        self._ends = [here.end for here, _ in self._hunks]

    def of(self, span: Span) -> tuple[Span | None, int]:
        first = bisect_right(self._ends, span.start)
        inside = self._hunks[first : bisect_left(self._starts, span.end)]
        following = self._hunks[first + len(inside) : first + len(inside) + 1]
        if following and self._extends(span, *following[0]):
            inside += following
        before = self._hunks[first - 1] if first else None
        shift = before[1].end - before[0].end if before else 0
        if not inside and self._path:
            return Span(self._path, span.start + shift, span.end + shift), 0
        lost = sum(min(here.end, span.end) - max(here.start, span.start) for here, _ in inside)
        if moved := self._moved(span, span.size - lost):
            return moved
        if not self._path or (lost == span.size and not _is_rewrite(span, inside)):
            return None, span.size
        (head, head_there), (tail, tail_there) = inside[0], inside[-1]
        start = _scaled(span.start, head, head_there) if head.start <= span.start else span.start + shift
        end = _scaled(span.end, tail, tail_there) if tail.end >= span.end else span.end + tail_there.end - tail.end
        # The lines that git kept may be no more than a blank one and a brace of another function.
        if end <= start or (lost > span.size * 0.75 and end - start < span.size * 0.25):
            return None, span.size
        return Span(self._path, start, end), 2 * lost + (end - start) - span.size

    def _extends(self, span: Span, here: Stretch, there: Stretch) -> bool:
        """No brace closes a Python function, so its last lines can be added or removed just past its span."""
        return here.start == span.end and not here.size and there.is_indented and self._path.lower().endswith(".py")

    def _moved(self, span: Span, staying: int) -> tuple[Span, int] | None:
        """Where most of it went, if that is more than stayed."""
        parts = sorted(self._moved_parts(span), key=lambda part: -part[0])
        if not parts:
            return None
        _, path, shift = parts[0]
        near = [part for part in parts if part[1] == path and abs(part[2] - shift) <= span.size]
        moved = sum(part[0] for part in near)
        if moved <= staying or 2 * moved < span.size:
            return None
        shifts = [part[2] for part in near]
        start = max(span.start + min(shifts), 0)
        other = Span(path, start, max(span.end + max(shifts), start + 1))
        return other, max(span.size + other.size - 2 * (moved + staying), 0)

    def _moved_parts(self, span: Span) -> Iterator[tuple[int, str, int]]:
        """Their size, their file there, and how far their lines shift."""
        here, there = self._side, 1 - self._side
        for paths, starts, size in self._moves:
            if (shared := min(starts[here] + size, span.end) - max(starts[here], span.start)) > 0:
                yield shared, paths[there], starts[there] - starts[here]


def _is_rewrite(span: Span, hunks: list[tuple[Stretch, Stretch]]) -> bool:
    """Every line of it differs, but the hunk is about nothing else: so it is with any edit to a one-line function."""
    here, there = hunks[0]
    return there.size > 0 and (here.start, here.end) == (span.start, span.end)


def _scaled(line: int, here: Stretch, there: Stretch) -> int:
    """A hunk that reaches over the edge of a function is shared in proportion."""
    return there.start + round((line - here.start) * there.size / here.size) if here.size else there.end
