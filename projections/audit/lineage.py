"""Follows lines of a file back through its versions, to the changes that wrote them. Lines count from 0 here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ...kernels.line_diff import Hunk, earlier
from .record import Change, Record

NOW = 1 << 62
"""The moment of a change that the log does not have yet."""

Followed = dict[int, int]
"""From a line of some version to the line that was asked about."""


class Touch(msgspec.Struct):
    """A change that wrote some of the lines, or removed a line among them."""

    change: Change
    before: bytes | None
    """The version that it started from, which for a moved file had another path."""
    hunks: list[Hunk]
    """Only those that bear on the lines."""
    lines: set[int]
    """As they were asked about."""
    arrival: Change | None = None
    """The change, owned by no agent, that brought its result to where it is now."""


class LooseEnd(NamedTuple):
    """A version that no edit of this origin made, though one of another origin may have."""

    version: bytes
    lines: Followed
    standing: set[int]
    """Those of the lines, as they were asked about, that no later change touched."""
    seen: int
    """The time by which it existed."""


class Lineage(msgspec.Struct):
    touches: list[Touch] = []
    """For any one line, the latest comes first."""
    lost: dict[int, Change] = {}
    """For a line that could not be followed, the change whose content is not stored."""
    paths: list[str] = []
    """Those that the file has had, latest first."""
    loose_ends: list[LooseEnd] = []


def merged(touches: list[Touch]) -> list[Touch]:
    """Several lines may lead to one change by different ways."""
    found: dict[Change, Touch] = {}
    for touch in touches:
        first = found.setdefault(touch.change, Touch(touch.change, touch.before, [], set(), touch.arrival))
        first.hunks, first.lines = sorted({*first.hunks, *touch.hunks}), first.lines | touch.lines
    return list(found.values())


class Tracer:
    def __init__(self, record: Record, symbol: str | None = None) -> None:
        """With a symbol, a removal at the edge of the lines counts if it was logged as a change of that symbol."""
        self._record = record
        self._symbol = symbol
        self.found = Lineage()

    def from_version(self, repository: str, checkout: str, path: str, version: bytes, lines: Followed) -> None:
        """From the file as it is now in a checkout."""
        record = self._record
        seen = record.tables.execute(
            "SELECT hash FROM files WHERE checkout = ? AND path = ?", (checkout, path)
        ).fetchone()
        self._follow(Change(checkout, path, NOW, repository, seen[0] if seen else version, version, None, 0), lines)

    def from_change(self, change: Change, lines: Followed, arrival: Change | None = None) -> None:
        """From the version that a change made."""
        count = len(self.found.touches)
        self._follow(change, lines)
        for touch in self.found.touches[count:]:
            touch.arrival = touch.arrival or arrival

    def from_loose_end(self, repository: str, end: LooseEnd) -> None:
        """From the edit of this origin that made the version, if there is one."""
        twin = self._twin(Change("", "", NOW, repository, None, end.version, None, 0))
        if twin and twin.began < end.seen:
            self.from_change(twin, end.lines)

    def _follow(self, change: Change, lines: Followed) -> None:
        older = self._older(change)
        while lines:
            self.found.paths += [change.path] * (change.path not in self.found.paths)
            before = change.before
            if moved := self._record.moved_from(change):
                before, older = moved.before, self._older(moved)
            previous = next(older, None)
            hunks = self._record.hunks(before, change.after)
            # No agent owns either, so a pruned version between two such changes is not needed.
            while hunks is None and not change.author and previous and not previous.author and previous.after == before:
                before, previous = previous.before, next(older, None)
                hunks = self._record.hunks(before, change.after)
            if hunks is None:
                self.found.lost |= dict.fromkeys(lines.values(), change)
                return
            lines = self._through(change, before, hunks, lines)
            if previous is None:
                # A new worktree or a copied file starts from a version that may have been written elsewhere.
                if lines and (twin := self._twin((moved or change)._replace(after=before))):
                    self.from_change(twin, lines)
                else:
                    self._leave_loose(change, before, lines)
                return
            change = previous

    def _older(self, change: Change) -> Iterator[Change]:
        condition = "checkout = ? AND path = ? AND moment < ? ORDER BY moment DESC"
        return self._record.changes(condition, change.checkout, change.path, change.moment)

    def _through(self, change: Change, before: bytes | None, hunks: list[Hunk], lines: Followed) -> Followed:
        """Note what the change did to the lines, and give them as they were before it."""
        if not hunks or hunks[0][2] > max(lines) + 1:
            return lines
        if hunks[-1][3] < min(lines):
            shift = hunks[-1][1] - hunks[-1][3]
            return {line + shift: asked for line, asked in lines.items()}
        places = {line: earlier(hunks, line) for line in lines}
        written = {line: lines[line] for line, (_, is_changed) in places.items() if is_changed}
        kept = {old: lines[line] for line, (old, _) in places.items() if old is not None}
        if written and not change.author and (twin := self._twin(change)):
            self.from_change(twin, written, change)
            return {old: asked for old, asked in kept.items() if asked not in written.values()}
        if not change.author:
            self._leave_loose(change, change.after, written)
        if bearing := [hunk for hunk in hunks if self._bears_on(change, hunk, lines)]:
            self.found.touches.append(Touch(change, before, bearing, set(written.values())))
        return kept

    def _leave_loose(self, change: Change, version: bytes | None, lines: Followed) -> None:
        if version and lines:
            standing = set(lines.values()).difference(*(touch.lines for touch in self.found.touches))
            self.found.loose_ends.append(LooseEnd(version, lines, standing, change.began or NOW))

    def _bears_on(self, change: Change, hunk: Hunk, lines: Followed) -> bool:
        _, _, start, stop = hunk
        if start < stop:
            return not lines.keys().isdisjoint(range(start, stop))
        beside = (start - 1 in lines) + (start in lines)
        return beside == 2 or (beside == 1 and self._is_of_symbol(change))

    def _is_of_symbol(self, change: Change) -> bool:
        edit = self._record.edit(change.moment) if self._symbol and change.moment != NOW else None
        names: Sequence[str] = (
            [n for file in edit.files if file.path == change.path for n in file.symbols] if edit else ()
        )
        return any(f"{name}.".startswith(f"{self._symbol}.") for name in names)

    def _twin(self, change: Change) -> Change | None:
        """The edit that made this very file, as after a fast-forward, a copy or `git stash pop`.

        Not one that an agent went on from in the same place: what is typed again after an undo is the typist's.
        """
        condition = "after = ? AND author IS NOT NULL AND +repository = ? AND +moment < ? ORDER BY moment DESC"
        for twin in self._record.changes(condition, change.after, change.repository, change.moment):
            following = "checkout = ? AND path = ? AND moment > ? ORDER BY moment"
            then = next(self._record.changes(following, twin.checkout, twin.path, twin.moment), None)
            if not (then and then.author and then.after and (then.checkout, then.path) == change[:2]):
                return twin
        return None
