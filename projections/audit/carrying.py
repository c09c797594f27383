"""Whether a commit carries an edit, told from content alone, so that a rebase or a squash changes nothing."""

from collections.abc import Iterator

from ...kernels import line_diff
from ...kernels.line_diff import Hunk, Lines
from .record import Change, Record

SECOND = 10**9
EDITS_COMPARED = 300
"""The latest edits of a file before a commit."""
MOVES_FOLLOWED = 20


def edits_before(record: Record, repository: str, paths: set[str], committed: int) -> list[Change]:
    """The edits of a file, under any path that the log knows it by, that began by a commit's time. Oldest first."""
    condition = "repository = ? AND path = ? AND author IS NOT NULL AND began < ? ORDER BY began DESC LIMIT ?"
    found, pending = [], sorted(paths)
    for path in pending:
        edits = list(record.changes(condition, repository, path, committed + SECOND, EDITS_COMPARED))
        found += edits
        moves = filter(None, map(record.moved_from, edits))
        pending += [move.path for move in moves if move.path not in pending][: MOVES_FOLLOWED - len(pending)]
    return sorted(found, key=lambda change: change.moment)


def carried(record: Record, edits: list[Change], old: Lines, new: Lines, authored: int) -> Iterator[Change]:
    """Those of the edits of which the commit holds at least half of what later edits left standing."""
    added, removed = _changed(old, new, line_diff.hunks(old, new))
    effects = [(edit, *effect) for edit in edits if (effect := _effect(record, edit))]
    for number, (edit, wrote, took) in enumerate(effects):
        later = [each for each in effects[number + 1 :] if each[0].checkout == edit.checkout]
        # Only for an edit that just removes lines is their removal the evidence.
        ours, theirs = (wrote, added) if wrote else (took, removed)
        if not ours:
            is_same = record.lines(edit.after) == new if edit.after else not new
            yield from [edit] * (is_same and not later)
            continue
        if ours.isdisjoint(theirs):
            continue
        undone = [(other.began, taken if wrote else written) for other, written, taken in later]
        standing = ours.difference(*(lines for _, lines in undone))
        held = (ours & theirs).difference(*(lines for began, lines in undone if began < authored))
        if held == ours or (2 * len(held) >= len(standing) and any(map(_says_something, held))):
            yield edit


def written_by(record: Record, edit: Change, committed: bytes, line: int) -> int | None:
    """The line of the edit's result that it wrote, and that is this line of a committed version."""
    across, own = record.hunks(edit.after, committed), _hunks(record, edit)
    if across is None or own is None:
        return None
    place, differs = line_diff.earlier(across, line)
    return place if place is not None and not differs and line_diff.earlier(own, place)[1] else None


def _hunks(record: Record, edit: Change) -> list[Hunk] | None:
    return record.hunks((record.moved_from(edit) or edit).before, edit.after)


def _effect(record: Record, edit: Change) -> tuple[set[bytes], set[bytes]] | None:
    hunks, old, new = (
        _hunks(record, edit),
        record.lines((record.moved_from(edit) or edit).before),
        record.lines(edit.after),
    )
    return None if hunks is None or old is None or new is None else _changed(old, new, hunks)


def _changed(old: Lines, new: Lines, hunks: list[Hunk]) -> tuple[set[bytes], set[bytes]]:
    """The lines that were added, and those that were removed, less the blank ones."""
    added = {line.rstrip() for hunk in hunks for line in new[hunk[2] : hunk[3]]}
    removed = {line.rstrip() for hunk in hunks for line in old[hunk[0] : hunk[1]]}
    return added - {b""}, removed - {b""}


def _says_something(line: bytes) -> bool:
    """A bracket in common proves nothing."""
    return len(line.strip()) > 3
