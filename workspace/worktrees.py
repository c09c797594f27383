"""Worktrees and branches of our own in a user's repository. Git runs here with no hook, signature or prompt."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from ..errors import WakelineError
from ..kernels.swarm.merging import MARKER_SIZE, with_both_additions
from .git import split
from .store import Store, write_atomically

EMAIL = "swarm@wakeline.invalid"
# A git hook passes these on, and they would turn a command in a worktree to the user's checkout.
_LOCATING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
    "rerere.enabled=false",
    "maintenance.auto=false",
)
_LITTER = re.compile(
    r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.venv|node_modules|[^/]*\.egg-info)(/|$)"
    r"|(^|/)(\.coverage|\.DS_Store|nohup\.out|[^/]*\.(pyc|orig|rej|bak|swp))$"
)


def detached_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _LOCATING.fullmatch(name)}


def authorship(name: str) -> dict[str, str]:
    """The user may have no git identity, and did not write these commits anyway."""
    roles = ("GIT_AUTHOR", "GIT_COMMITTER")
    return {f"{role}_NAME": name for role in roles} | {f"{role}_EMAIL": EMAIL for role in roles}


def run_git(
    folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
) -> "subprocess.CompletedProcess[bytes]":
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    done = subprocess.run(
        ["git", "-C", folder, *settings, *args],
        input=stdin,
        capture_output=True,
        env={**detached_environment(), "GIT_TERMINAL_PROMPT": "0", **(env or {})},
        # Out of reach of the terminal's Ctrl-C, which would leave git's work half done.
        start_new_session=True,
    )
    if check and done.returncode:
        raise WakelineError(f"git {args[0]} failed: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done


def remove_folder(folder: Path) -> None:
    """Also where a tool has made folders read-only, as Go does with its modules."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, _ in os.walk(folder):
        for each in (Path(parent, name) for name in folders):
            with suppress(OSError):
                if not each.is_symlink():
                    each.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


class Repository:
    """The branches and the list of worktrees, which all checkouts share."""

    def __init__(self, root: Path, store: Store) -> None:
        self.root = root
        self._store = store

    def add_worktree(self, folder: Path, commit: str, branch: str | None = None) -> "Worktree":
        """It replaces whatever is in the folder."""
        self.remove_worktree(folder)
        where = ("-B", branch) if branch else ("--detach",)
        with self._listing():
            run_git(self.root, "worktree", "add", "--quiet", "--no-checkout", *where, str(folder), commit)
        worktree = Worktree(folder)
        worktree.notes.mkdir()
        run_git(folder, "read-tree", "--reset", "-u", commit)
        return worktree

    def remove_worktree(self, folder: Path) -> None:
        remove_folder(folder)
        remove_folder(Worktree(folder).notes)
        # `git worktree prune` would also forget the user's own worktrees on a disk that is not mounted.
        with self._listing():
            run_git(self.root, "worktree", "remove", "--force", "--force", str(folder), check=False)

    def set_branch(self, branch: str, commit: str) -> bool:
        """Git refuses while the branch is checked out, since those files would then look changed."""
        with self._listing():
            return not run_git(self.root, "branch", "--force", branch, commit, check=False).returncode

    def delete_branch(self, branch: str) -> bool:
        with self._listing():
            return not run_git(self.root, "branch", "--delete", "--force", branch, check=False).returncode

    def patch(self, start: str, commit: str) -> str:
        return run_git(self.root, "diff-tree", "--patch", start, commit).stdout.decode(errors="replace")

    def _listing(self) -> AbstractContextManager[None]:
        """Git fails on another worktree's entry while that is half made."""
        return self._store.lock("worktrees")


class _Baseline(msgspec.Struct):
    made: list[bytes]
    """Untracked files, and folders with a slash."""
    altered: dict[bytes, bytes]
    """Tracked files, each with its stamp."""


class Worktree:
    def __init__(self, root: Path) -> None:
        self.root = root
        # An index of our own, so that nothing a worker does to git's can hide a change.
        self.notes = root.with_name(f"{root.name}-notes")
        self._index = self.notes / "index"
        self._baseline = self.notes / "baseline"

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        # Should a worker remove `.git`, git must not find a repository further up.
        ceiling = {"GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return run_git(self.root, *args, stdin=stdin, env={**ceiling, **(env or {})}).stdout

    def reset(self, commit: str) -> None:
        """To the commit's files and no others."""
        self.git("reset", "--quiet", "--hard", commit)
        self.git("clean", "-ffdxq")

    def put_back(self, paths: Collection[str]) -> None:
        """Make these tracked files as git's index has them."""
        if paths:
            self.git("checkout-index", "--force", "-z", "--stdin", stdin=_listed(paths))

    @contextmanager
    def undone(self) -> Iterator[None]:
        """What the block changes or adds is taken back, unless git ignores it."""
        altered, added = self.stamps(), self._untracked()
        try:
            yield
        finally:
            self.put_back(self.stamps().keys() - altered)
            for path in self._untracked() - added:
                remove_folder(self.root / path) if path.endswith("/") else (self.root / path).unlink()

    def stamps(self) -> dict[str, bytes]:
        """The tracked files that differ from git's index, each with a stamp of its content."""
        return {path: self._stamp(path) for path in split(self.git("ls-files", "-z", "--modified"))}

    def mark_baseline(self) -> None:
        """What is here now is not the worker's doing, such as all that `setup` has made."""
        made = list(map(os.fsencode, self._untracked()))
        altered = {os.fsencode(path): stamp for path, stamp in self.stamps().items()}
        shutil.copy2(self.root / os.fsdecode(self.git("rev-parse", "--git-path", "index").strip()), self._index)
        write_atomically(self._baseline, msgspec.msgpack.encode(_Baseline(made, altered)))

    def snapshot(self, start: str, author: str, message: str) -> str:
        """One commit on `start` with all that has changed since the baseline, or else `start`. It moves no branch."""
        baseline = msgspec.msgpack.decode(self._baseline.read_bytes(), type=_Baseline)
        draft = self._index.with_suffix(".draft")
        draft.with_suffix(".draft.lock").unlink(missing_ok=True)
        shutil.copy2(self._index, draft)
        env = {"GIT_INDEX_FILE": str(draft), **authorship(author)}
        made = set(map(os.fsdecode, baseline.made))
        paths = [
            path
            for path in split(self.git("ls-files", "-z", "--modified", env=env))
            if baseline.altered.get(os.fsencode(path)) != self._stamp(path)
        ] + [
            path
            for path in split(self.git("ls-files", "-z", "--others", "--exclude-standard", env=env))
            if not (path.endswith("/") or _LITTER.search(path) or _is_among(path, made))
        ]
        self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listed(paths), env=env)
        tree = self.git("write-tree", env=env).strip()
        if tree == self.git("rev-parse", f"{start}^{{tree}}").strip():
            return start
        return self._commit(tree.decode(), [start], author, message)

    def adopt(self, commit: str, branch: str) -> None:
        """Make the commit the branch's and the worktree's own, in place of any that the worker made. Files stay."""
        lock = os.fsdecode(self.git("rev-parse", "--git-path", "index.lock").strip())
        (self.root / lock).unlink(missing_ok=True)
        self.git("update-ref", f"refs/heads/{branch}", commit)
        self.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self.git("read-tree", "--reset", commit)

    def changed_paths(self, start: str, commit: str) -> list[str]:
        return split(self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", start, commit))

    def content(self, commit: str, path: str) -> bytes | None:
        """As a checkout would write it."""
        done = run_git(self.root, "cat-file", "--filters", f"{commit}:{path}", check=False)
        return None if done.returncode else done.stdout

    def start_merge(self, commit: str, author: str) -> list[str]:
        """Merge the commit into the files, and return the paths that conflict."""
        # `git merge` would obey the user's settings for signatures, fast-forwards and stashes.
        bases = self.git("merge-base", "--all", "HEAD", commit).decode().split()
        done = run_git(self.root, "merge-recursive", *bases, "--", "HEAD", commit, env=authorship(author), check=False)
        conflicts = sorted({line.partition("\t")[2] for line in split(self.git("ls-files", "-z", "--unmerged"))})
        if done.returncode and not conflicts:
            raise WakelineError(f"git could not merge: {(done.stdout + done.stderr).decode(errors='replace').strip()}")
        return conflicts

    def keep_both_additions(self, path: str) -> bool:
        """Settle a conflict in which both sides only added lines."""
        sides = [self.content(f":{stage}", path) for stage in (2, 1, 3)]
        files = [self.notes / name for name in ("ours", "base", "theirs")]
        for file, content in zip(files, sides, strict=True):
            if content is None or (self.root / path).is_symlink():
                return False
            file.write_bytes(content)
        options = ("--stdout", "--diff3", f"--marker-size={MARKER_SIZE}")
        merged = with_both_additions(run_git(self.root, "merge-file", *options, *map(str, files), check=False).stdout)
        if merged is not None:
            (self.root / path).write_bytes(merged)
            self.git("update-index", "-z", "--stdin", stdin=_listed([path]))
        return merged is not None

    def finish_merge(self, parents: Sequence[str], author: str, message: str) -> str:
        merge = self._commit(self.git("write-tree").strip().decode(), parents, author, message)
        self.git("update-ref", "--no-deref", "HEAD", merge)
        return merge

    def _commit(self, tree: str, parents: Sequence[str], author: str, message: str) -> str:
        words = ["commit-tree", "--no-gpg-sign", *(word for parent in parents for word in ("-p", parent)), tree]
        return self.git(*words, stdin=message.encode(errors="replace"), env=authorship(author)).decode().strip()

    def _untracked(self) -> set[str]:
        """A folder with no tracked file is one entry, which ends in a slash."""
        options = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
        return set(split(self.git("ls-files", "-z", *options)))

    def _stamp(self, path: str) -> bytes:
        file = self.root / path
        return sha256(file.read_bytes()).digest() if file.is_file() else b""


def _is_among(path: str, made: set[str]) -> bool:
    return path in made or any(path[: slash.end()] in made for slash in re.finditer("/", path))


def _listed(paths: Collection[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
