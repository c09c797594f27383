"""What git says of commits: which there are, what each changed, and which of them wrote a line."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from . import git

SECOND = 10**9
REFLOG_ENTRIES_READ = 200
_PLAIN = {
    "log.showSignature": "false",
    "log.showRoot": "true",
    "log.follow": "false",
    "i18n.logOutputEncoding": "UTF-8",
}
_FILE = re.compile(r"\n?:\d+ \d+ (\w+) (\w+) ([A-Z])\d*")
_BLAMED = re.compile(r"([0-9a-f]{40,64}) (\d+) (\d+)")


class CommittedFile(NamedTuple):
    old_path: str
    path: str
    before: str | None
    """The id of a blob, or None for no file."""
    after: str | None


class Commit(NamedTuple):
    id: str
    authored: int
    committed: int
    """In nanoseconds since 1970, like `authored`, though git keeps only the second."""
    author: str
    subject: str
    files: list[CommittedFile]


class Blamed(NamedTuple):
    commit: str
    author: str
    authored: int
    subject: str
    path: str
    line: int
    """The path and the line as they were in that commit."""


def reachable(root: Path, since: int, count_max: int) -> list[str]:
    """The latest commits of every branch and worktree, less the merges. A stash is no commit of the project's."""
    options = (f"--max-age={since // SECOND}", f"--max-count={count_max}", "--no-merges", "--exclude=refs/stash")
    return git.ask(root, "rev-list", *options, "--all").split()


def read(root: Path, ids: Sequence[str]) -> Iterator[Commit]:
    options = ("--no-walk=unsorted", "--raw", "--no-abbrev", "-z", "-M", "--format=%H%x00%at%x00%ct%x00%an <%ae>%x00%s")
    items = git.split(git.start(root, "log", *options, *ids, "--", config=_PLAIN)())[::-1]
    while items:
        id, authored, committed, author, subject = (items.pop() for _ in range(5))
        files = []
        while items and (file := _FILE.fullmatch(items[-1])):
            items.pop()
            old_path = items.pop()
            path = items.pop() if file[3] in "RC" else old_path
            files.append(
                CommittedFile(old_path, path, *(blob if blob.strip("0") else None for blob in file.group(1, 2)))
            )
        yield Commit(id, int(authored or 0) * SECOND, int(committed or 0) * SECOND, author, subject, files)


def content(root: Path, name: str) -> bytes:
    """Of a blob, by its id or as `commit:path`. Empty if there is none."""
    return git.start(root, "cat-file", "blob", name, optional=True)()


@lru_cache(64)
def blame(root: Path, commit: str, path: str, first: int, last: int) -> dict[int, Blamed]:
    """By line. `commit` is a full id, so the answer never changes."""
    options = ("--line-porcelain", "--no-textconv", "--ignore-revs-file=", "--encoding=UTF-8", f"-L{first},{last}")
    output = git.start(root, "blame", *options, commit, "--", path, config={"core.quotePath": "false"}, optional=True)()
    found, said = {}, {}
    for line in os.fsdecode(output).split("\n"):
        if not line.startswith("\t"):
            name, _, value = line.partition(" ")
            said[name if said else ""] = value if said else line
        elif place := _BLAMED.match(said[""]):
            author, time = f"{said['author']} {said['author-mail']}", int(said["author-time"]) * SECOND
            found[int(place[3])] = Blamed(place[1], author, time, said["summary"], said["filename"], int(place[2]))
            said = {}
    return found


def paths_between(root: Path, old: str, new: str) -> set[str]:
    return set(git.split(git.start(root, "diff-tree", "-r", "-z", "--name-only", old, new, "--", optional=True)()))


def paths_committed_here(root: Path, since: str) -> set[str]:
    """What `git commit` has recorded in this checkout since HEAD was last at a commit, as the reflog tells it."""
    options = ("--walk-reflogs", f"--max-count={REFLOG_ENTRIES_READ}", "-z", "--format=%H %gs")
    moves = git.split(git.start(root, "log", *options, "HEAD", "--", config=_PLAIN, optional=True)())
    later = (move.partition(" ") for move in takewhile(lambda move: not move.startswith(since), moves))
    made = [id for id, _, action in later if action.startswith("commit")]
    return {path for commit in (read(root, made) if made else ()) for file in commit.files for path in file[:2]}
