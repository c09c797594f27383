"""Which lines of the tracked files differ from a commit."""

import codecs
import os
import re
from pathlib import Path

import msgspec

from . import git

# Every line of content starts with "+" or "-", so neither header can be forged by a file's text.
_HEADERS = rb"(?m)^(?:diff --git (.+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)"
_OPTIONS = "-U0 --text --no-prefix --no-renames --no-ext-diff --no-textconv --ignore-submodules --ignore-cr-at-eol"


class ChangedLines(msgspec.Struct):
    """Ranges of line numbers, counted from 1, and never empty: lines that were only added have no old range."""

    old: list[range] = []
    new: list[range] = []


def against(root: Path, commit: str) -> dict[str, ChangedLines]:
    """A rename is a deletion and an addition. A file whose lines are as they were is left out."""
    # `git diff` would also rewrite the index.
    patch = git.start(root, "diff-index", *_OPTIONS.split(), commit, "--", config=no_filters(root))()
    changes: dict[str, ChangedLines] = {}
    path = ""
    for names, old_start, old_count, new_start, new_count in re.findall(_HEADERS, patch):
        if names:
            path = unquoted(names[: len(names) // 2])
        else:
            lines = changes.setdefault(path, ChangedLines())
            lines.old += _ranges(old_start, old_count)
            lines.new += _ranges(new_start, new_count)
    return changes


def dirty_paths(root: Path) -> list[str]:
    """The files that differ from HEAD or from the index, and those that git would add."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    lines = git.split(git.start(root, "status", *options, config=no_filters(root))())
    return [line[3:] for line in lines if not line.endswith("/")]


def paths_since(root: Path, commit: str, staged: bool) -> list[str]:
    """The tracked files that differ from a commit: in the index, or else perhaps in the working tree."""
    options = ("--name-only", "-z", "--no-renames", "--ignore-submodules", *(["--cached"] if staged else []))
    return git.split(git.start(root, "diff-index", *options, commit, "--", config=no_filters(root))())


def no_filters(root: Path) -> dict[str, str]:
    """git would pass each touched file through its "clean" filter, which is any program that the repository names."""
    return dict.fromkeys(git.settings(root, r"^filter\."), "")


def _ranges(start: bytes, count: bytes) -> list[range]:
    return [] if count == b"0" else [range(int(start), int(start) + int(count or 1))]


def unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def paths_between(root: Path, first: str, last: str) -> list[str]:
    options = ("-r", "--name-only", "-z", "--no-renames", "--ignore-submodules")
    return git.split(git.start(root, "diff-tree", *options, first, last)())
