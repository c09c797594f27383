"""Lines that no agent wrote in this checkout. Git names their commits, which may carry edits from elsewhere."""

from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path

from ...events.blobs import digest
from ...kernels import line_diff
from ...kernels.redaction import mask
from ...projections.audit import carrying
from ...projections.audit.record import Change, Record
from ...workspace import commit_log
from ...workspace.commit_log import Blamed
from ...workspace.text import as_utf8
from ...workspace.tree import WorkingTree


def blamed(tree: WorkingTree, paths: list[str], now: line_diff.Lines, lines: Collection[int]) -> dict[int, Blamed]:
    """Lines count from 0. One that is not committed has no entry. `paths` are those that the file has had."""
    head = tree.commit() if lines else None
    for path in paths if head else ():
        if head and (hunks := _since_commit(tree.root, head, path, tuple(now))) is not None:
            places = {line: line_diff.earlier(hunks, line) for line in lines}
            kept = {line: old + 1 for line, (old, differs) in places.items() if old is not None and not differs}
            found = commit_log.blame(tree.root, head, path, min(kept.values()), max(kept.values())) if kept else {}
            return {line: found[old] for line, old in kept.items() if old in found}
    return {}


@lru_cache(64)
def _since_commit(root: Path, commit: str, path: str, now: tuple[bytes, ...]) -> list[line_diff.Hunk] | None:
    """None if the commit has no such file. A server is asked about one file many times."""
    committed = commit_log.content(root, f"{commit}:{path}")
    return line_diff.hunks(line_diff.lines_of(mask(as_utf8(committed))), now) if committed else None


def linked_edits(record: Record, commit: str, path: str) -> list[Change]:
    """Latest first."""
    linked = "(moment, path) IN (SELECT moment, path FROM links WHERE commit_id = ? AND committed_path = ?)"
    return list(record.changes(f"{linked} ORDER BY moment DESC", commit, path))


def carried_lines(
    record: Record, tree: WorkingTree, lines: dict[int, Blamed], carriers: Callable[[str, str], list[Change]]
) -> dict[Change, dict[int, int]]:
    """For each edit that wrote some of them: from the line of its result to the line that was asked about.

    `carriers` gives the edits that a commit carries in a path.
    """
    by_file: dict[tuple[str, str], dict[int, int]] = {}
    for asked, blame in lines.items():
        by_file.setdefault((blame.commit, blame.path), {})[blame.line - 1] = asked
    found: dict[Change, dict[int, int]] = {}
    for (commit, path), wanted in by_file.items():
        if not (edits := carriers(commit, path)):
            continue
        content = commit_log.content(tree.root, f"{commit}:{path}")
        if record.lines(version := digest(content)) is None:
            record.borrow(version, mask(as_utf8(content)))
        for line, asked in wanted.items():
            places = ((edit, carrying.written_by(record, edit, version, line)) for edit in edits)
            edit, place = next((pair for pair in places if pair[1] is not None), (None, None))
            if edit and place is not None:
                found.setdefault(edit, {})[place] = asked
    return found
