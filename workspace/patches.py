"""Reads the first-parent history as line numbers: one git process diffs many commits, and no file is parsed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..kernels.ranking.changes import Block, FileChange, Patch, Stretch, moves_between
from . import git
from .diff import no_filters, unquoted

_OPTIONS = (
    *("-U0", "-w", "-M", "-l400", "--text", "--no-prefix", "--no-ext-diff", "--no-textconv", "--ignore-submodules"),
    # With these marks no line of a file can pass for a header.
    *("--output-indicator-old=<", "--output-indicator-new=>", "--indent-heuristic"),
)
_UNREAD_FOLDERS = ("tests", "test", "__tests__", "vendor", "node_modules")
_COMMIT = re.compile(rb"(?m)^([0-9a-f]{40,64})\n")
_NAMES = re.compile(rb"(?m)^(---|\+\+\+|rename from|rename to) (.+?)\t?$")
_HUNK = re.compile(rb"-(\d+)\S* \+(\d+)")
_INDENTED = re.compile(rb".[ \t]+(?!def |async def |class |@)\S")
_PLAIN = {"log.showSignature": "false", "i18n.logOutputEncoding": "UTF-8"}


class Mainline(NamedTuple):
    """A first-parent commit."""

    id: str
    parent: str
    author: str
    """Of a merge, whoever wrote most of its commits."""
    message: str
    merged: list[str] | None
    """The messages of the commits that a merge brings in."""


def mainline(root: Path, ids: Sequence[str]) -> list[Mainline]:
    """`ids` are successive first parents, oldest first. The oldest is only the base of the others."""
    if len(ids) < 2:
        return []
    options = ("-z", "--no-notes", "--format=%H %P%x00%ae%x00%B", ids[-1], f"^{ids[0]}", "--")
    items = git.split(git.start(root, "log", *options, config=_PLAIN)())
    unclaimed = {}
    for line, author, message in zip(items[::3], items[1::3], items[2::3], strict=True):
        id, *parents = line.split()
        unclaimed[id] = parents, author.lower(), message
    found = []
    for id in ids[1:]:
        (parent, *waiting), author, message = unclaimed.pop(id)
        is_merge, merged, authors = bool(waiting), [], Counter[str]()
        while waiting:
            if brought := unclaimed.pop(waiting.pop(), None):
                waiting += brought[0]
                if len(brought[0]) < 2:
                    authors[brought[1]] += 1
                    merged.append(brought[2])
        writer = max(authors, key=authors.__getitem__, default=author)
        found.append(Mainline(id, parent, writer, message, merged if is_merge else None))
    return found


def committed(root: Path, commits: Sequence[Mainline], suffixes: Collection[str]) -> dict[str, Patch]:
    """By commit, what it did to the files with these suffixes."""
    pairs = "".join(f"{commit.id} {commit.parent}\n" for commit in commits).encode()
    output = git.start(root, "diff-tree", "--stdin", "-r", *_OPTIONS, "--", *_pathspec(suffixes), input=pairs)()
    parts = _COMMIT.split(output)
    patches = {id.decode(): _parsed(text) for id, text in zip(parts[1::2], parts[2::2], strict=True)}
    return {commit.id: patches.get(commit.id, Patch()) for commit in commits}


def uncommitted(root: Path, commit: str, suffixes: Collection[str]) -> Patch:
    """From a commit to the working tree."""
    pathspec = _pathspec(suffixes)
    patch = _parsed(git.start(root, "diff-index", *_OPTIONS, commit, "--", *pathspec, config=no_filters(root))())
    untracked = git.split(git.start(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *pathspec)())
    patch.files += [FileChange(("", path), []) for path in untracked]
    return patch


def _pathspec(suffixes: Collection[str]) -> list[str]:
    wanted = [f":(icase)*{suffix}" for suffix in sorted(suffixes)]
    return wanted + [f":(exclude,glob)**/{folder}/**" for folder in _UNREAD_FOLDERS]


def _parsed(text: bytes) -> Patch:
    files: list[FileChange] = []
    sides: tuple[list[Block], list[Block]] = [], []
    for section in (b"\n" + text).split(b"\ndiff --git ")[1:]:
        header, *hunks = section.split(b"\n@@ ")
        names = [unquoted(name) if name != b"/dev/null" else "" for _, name in _NAMES.findall(header)]
        if not names:
            continue
        files.append(file := FileChange((names[0], names[1]), []))
        for hunk in hunks:
            old, new = _sides(hunk)
            file.hunks.append((old[0], new[0]))
            for blocks, path, (stretch, lines) in zip(sides, file.paths, (old, new), strict=True):
                if lines:
                    blocks.append(Block(path, stretch.start, [line[1:].strip() for line in lines]))
    return Patch(files, moves_between(*sides))


def _sides(hunk: bytes) -> Iterator[tuple[Stretch, list[bytes]]]:
    header, *rows = hunk.split(b"\n")
    for mark, start in zip((b"<", b">"), _HUNK.findall(header)[0], strict=True):
        lines = [row for row in rows if row.startswith(mark)]
        yield Stretch(int(start) - bool(lines), len(lines), bool(lines and _INDENTED.match(lines[0]))), lines
