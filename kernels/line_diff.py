"""Which lines of one version of a file became which lines of the next. Lines count from 0 here."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

Hunk = tuple[int, int, int, int]
"""The old lines from the first number up to the second became the new lines from the third up to the fourth.

Either one side is empty, or both are equally long and each line was rewritten into the one opposite it.
"""
Lines = Sequence[bytes]

EXACT_LINES_MAX = 1500
"""Past this many differing lines, very common ones start no match, or the time would be quadratic."""
PAIRS_COMPARED_MAX = 2500
ALIKE = 0.5


def lines_of(text: bytes) -> list[bytes]:
    """A change of line ends changes no line."""
    return text.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if text else []


def hunks(old: Lines, new: Lines) -> list[Hunk]:
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while end < shorter - start and old[-1 - end] == new[-1 - end]:
        end += 1
    ours, theirs = old[start : len(old) - end], new[start : len(new) - end]
    found: list[Hunk] = []
    for tag, *bounds in SequenceMatcher(None, ours, theirs, len(theirs) > EXACT_LINES_MAX).get_opcodes():
        hunk = (bounds[0] + start, bounds[1] + start, bounds[2] + start, bounds[3] + start)
        if tag == "replace":
            found += _paired(old, new, hunk)
        elif tag != "equal":
            found.append(_slid(old, new, hunk, found[-1][1] if found else 0))
    return found


def earlier(changes: Sequence[Hunk], line: int) -> tuple[int | None, bool]:
    """Where a new line was before, or None if it was added; and whether it changed."""
    shift = 0
    for old_start, old_stop, new_start, new_stop in changes:
        if line < new_start:
            break
        if line < new_stop:
            return old_start + line - new_start if old_stop > old_start else None, True
        shift = old_stop - new_stop
    return line + shift, False


def likeness(ours: Sequence[bytes], theirs: Sequence[bytes]) -> float:
    """The share of their distinct parts that two lists have in common."""
    one, other = set(ours), set(theirs)
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def unified(old: Lines, new: Lines, changes: Sequence[Hunk], context: int) -> Iterator[bytes]:
    groups: list[list[Hunk]] = []
    for hunk in changes:
        if not groups or hunk[0] - groups[-1][-1][1] > 2 * context:
            groups.append([hunk])
        elif hunk[0] == (last := groups[-1][-1])[1]:
            groups[-1][-1] = (last[0], hunk[1], last[2], hunk[3])
        else:
            groups[-1].append(hunk)
    for group in groups:
        above, below = min(context, group[0][0]), min(context, len(old) - group[-1][1])
        at, end = group[0][0] - above, group[-1][1] + below
        yield b"@@ -%s +%s @@" % (_span(at, end), _span(group[0][2] - above, group[-1][3] + below))
        for old_start, old_stop, new_start, new_stop in group:
            yield from (b" " + line for line in old[at:old_start])
            yield from (b"-" + line for line in old[old_start:old_stop])
            yield from (b"+" + line for line in new[new_start:new_stop])
            at = old_stop
        yield from (b" " + line for line in old[at:end])


def _span(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + (stop > start), stop - start)


def _slid(old: Lines, new: Lines, hunk: Hunk, floor: int) -> Hunk:
    """A block that ends like the lines above it could start higher. Authors add and remove whole paragraphs."""
    lines, start, stop = (new, *hunk[2:]) if hunk[0] == hunk[1] else (old, *hunk[:2])
    for up in range(hunk[0] - floor + 1):
        if not (lines[start - up].strip() and lines[stop - up - 1].strip()):
            return hunk[0] - up, hunk[1] - up, hunk[2] - up, hunk[3] - up
        if start == up or lines[start - up - 1] != lines[stop - up - 1]:
            break
    return hunk


def _paired(old: Lines, new: Lines, hunk: Hunk) -> Iterator[Hunk]:
    """Split a replacement at its most alike pair of lines, again and again."""
    old_start, old_stop, new_start, new_stop = hunk
    olds, news = range(old_start, old_stop), range(new_start, new_stop)
    if len(olds) == len(news) == 1 or (len(olds) == len(news) and len(olds) ** 2 > PAIRS_COMPARED_MAX):
        yield hunk
        return
    if 0 < len(olds) * len(news) <= PAIRS_COMPARED_MAX:
        ours, theirs = (
            {at: re.findall(rb"\w+|\S", lines[at]) for at in span} for lines, span in ((old, olds), (new, news))
        )
        score, at, to = max(
            ((likeness(ours[a], theirs[b]), a, b) for a in olds for b in news), key=lambda each: each[0]
        )
        if score >= ALIKE:
            yield from _paired(old, new, (old_start, at, new_start, to))
            yield at, at + 1, to, to + 1
            yield from _paired(old, new, (at + 1, old_stop, to + 1, new_stop))
            return
    yield from [(old_start, old_stop, new_start, new_start)] if olds else []
    yield from [(old_stop, old_stop, new_start, new_stop)] if news else []
