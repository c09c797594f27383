"""Reads commits and their files from git's objects, with nothing checked out."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, Self, cast

from ..errors import WakelineError
from . import git
from .settings import SETTINGS_FILE
from .source import read_source

if TYPE_CHECKING:
    from subprocess import Popen

SYMLINK = "120000"
SUBMODULE = "160000"
_ABSENT = "000000"
_SKIPPED_CHUNK_BYTES = 1 << 20
_TEXT_BYTES_MAX = 1 << 24


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: int
    """Seconds since 1970, by the committer's clock."""
    author: str
    message: str


class Entry(NamedTuple):
    mode: str
    object: str
    repository: Path
    """The root of the checkout, or of the submodule, that has the object."""


def first_parents(root: Path, tip: str, *limits: str) -> list[str]:
    """Oldest first. `limits` are further arguments of `git rev-list`."""
    return git.start(root, "rev-list", "--first-parent", *limits, tip, "--")().decode().split()[::-1]


def commit_named(root: Path, revision: str) -> str | None:
    if not revision.isprintable():
        return None
    # In two steps, because `:/words` would take the suffix for more words.
    found = git.ask(root, "rev-parse", "--verify", "--end-of-options", revision)
    return (found.isalnum() and git.ask(root, "rev-parse", "--verify", f"{found}^{{commit}}")) or None


def is_shallow(root: Path) -> bool:
    return git.ask(root, "rev-parse", "--is-shallow-repository") == "true"


def untracked_settings(root: Path) -> bytes:
    """Settings that git does not track stay in place whichever commit is checked out."""
    file = root / SETTINGS_FILE
    return file.read_bytes() if file.is_file() and not git.ask(root, "ls-files", "--", SETTINGS_FILE) else b""


def can_read_submodule(folder: Path, commit: str) -> bool:
    return folder.resolve() == folder and (folder / ".git").exists() and commit_named(folder, commit) is not None


def listing(root: Path, commit: str) -> tuple[dict[str, Entry], dict[str, str]]:
    """The files of a commit, in submodules too; and by path, the commits of the submodules that cannot be read."""
    entries: dict[str, Entry] = {}
    pinned: dict[str, str] = {}
    for line in git.split(git.start(root, "ls-tree", "-r", "-z", commit)()):
        about, _, path = line.partition("\t")
        mode, _, name = about.split()
        if mode == SUBMODULE:
            pinned[path] = name
        else:
            entries[path] = Entry(mode, name, root)
    absent: dict[str, str] = {}
    declared = git.settings(root, r"^submodule\..*\.path$", "--blob", f"{commit}:.gitmodules") if pinned else {}
    for folder in sorted(pinned.keys() & declared.values()):
        if can_read_submodule(root / folder, pinned[folder]):
            inner, absent_inside = listing(root / folder, pinned[folder])
            entries |= {f"{folder}/{path}": entry for path, entry in inner.items()}
            absent |= {f"{folder}/{path}": name for path, name in absent_inside.items()}
        else:
            absent[folder] = pinned[folder]
    return entries, absent


def differences(root: Path, commits: Sequence[str]) -> dict[str, dict[str, Entry | None] | None]:
    """For each commit after the first, how it differs from the one before it here; None if a submodule does."""
    pairs = "".join(f"{commit} {before}\n" for before, commit in pairwise(commits)).encode()
    options = ("--stdin", "-r", "-z", "--raw", "--always", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    found: dict[str, dict[str, Entry | None] | None] = {}
    items, commit = iter(git.split(git.start(root, "diff-tree", *options, input=pairs)())), ""
    for item in items:
        if not item.startswith(":"):
            commit, found[item] = item, {}
            continue
        (old_mode, mode, _, name, _), path = item[1:].split(), next(items)
        if SUBMODULE in (old_mode, mode) or path == ".gitmodules":
            found[commit] = None
        elif (changed := found[commit]) is not None:
            changed[path] = None if mode == _ABSENT else Entry(mode, name, root)
    return found


class Objects:
    """Keeps one git running for each repository that it reads. No filter runs, so bytes come as they were committed."""

    def __init__(self) -> None:
        self._processes: dict[Path, Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._processes:
            self._processes.popitem()[1].communicate()

    def blob(self, entry: Entry, max_bytes: int) -> bytes | int:
        """Its bytes; or just their number, if that is too large."""
        found = self._read(entry.repository, entry.object, max_bytes)
        if found is None:
            raise WakelineError(
                f"git lacks the object {entry.object} in {entry.repository}; Wakeline fetches nothing, "
                "so in a partial clone run `git fetch --refetch --no-filter` first"
            )
        return found

    def source(self, entry: Entry, max_bytes: int) -> bytes | None:
        """None for what `read_source` would skip."""
        if entry.mode == SYMLINK or isinstance(data := self.blob(entry, max_bytes), int):
            return None
        with as_file(data) as file:
            return data if isinstance(read_source(file, max_bytes), bytes) else None

    def settings(self, root: Path, commit: str) -> bytes | None:
        found = self._read(root, f"{commit}:{SETTINGS_FILE}", _TEXT_BYTES_MAX)
        return found if isinstance(found, bytes) else None

    def commit(self, root: Path, id: str) -> Commit:
        """The object names its true parents, even where a shallow clone hides them."""
        data = self._read(root, id, _TEXT_BYTES_MAX)
        if not isinstance(data, bytes):
            raise WakelineError(f"git cannot give the commit {id}, or its message is over {_TEXT_BYTES_MAX >> 20} MB")
        head, _, message = data.partition(b"\n\n")
        lines = [(name, value) for name, _, value in (line.partition(b" ") for line in head.split(b"\n"))]
        fields = dict(lines)
        parents = tuple(value.decode() for name, value in lines if name == b"parent")
        seconds = fields.get(b"committer", b"").rpartition(b">")[2].strip().partition(b" ")[0]
        words = (fields.get(b"author", b"").partition(b"<")[0], message)
        author, text = (_decoded(each, fields.get(b"encoding", b"utf-8")).strip() for each in words)
        return Commit(id, parents, int(seconds) if seconds.isdigit() else 0, author, text)

    def _read(self, root: Path, name: str, max_bytes: int) -> bytes | int | None:
        if root not in self._processes:
            self._processes[root] = git.spawn(root, "cat-file", "--batch", "--follow-symlinks")
        process = self._processes[root]
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        requests.write(f"{name}\n".encode())
        requests.flush()
        header = replies.readline().split()
        if not header:
            # git gives up, and does not say "missing", when it may not fetch what a partial clone lacks.
            self._processes.pop(root).communicate()
        if not header or not header[-1].isdigit():
            return None
        size = int(header[-1])
        if size > max_bytes:
            for start in range(0, size + 1, _SKIPPED_CHUNK_BYTES):
                replies.read(min(_SKIPPED_CHUNK_BYTES, size + 1 - start))
            return size
        data = replies.read(size + 1)[:-1]
        # A header of two words announces a link that leads nowhere, or out of the tree.
        return data if len(header) == 3 else None


@contextmanager
def as_file(data: bytes, folder: str | None = None) -> Iterator[str]:
    """A private file, so that the very code which judges and parses a working tree's files does so for a commit's."""
    descriptor, path = tempfile.mkstemp(prefix="wakeline-", dir=folder)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        yield path
    finally:
        os.unlink(path)


def _decoded(text: bytes, encoding: bytes) -> str:
    with suppress(LookupError, ValueError):
        return text.decode(encoding.decode())
    return text.decode(errors="replace")
