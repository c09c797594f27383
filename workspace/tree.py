"""A working tree: a git checkout, or a plain folder."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Self

from ..errors import WakelineError
from . import diff, git, listing
from .diff import ChangedLines
from .listing import UNTRACKED
from .settings import Settings
from .source import read_source

_ANCESTOR_DISTANCE = 1000


class WorkingTree:
    """Paths in and out are relative to `root`, with forward slashes."""

    def __init__(self, root: Path, own_git_folder: Path | None) -> None:
        self.root = root
        self.git_folder = own_git_folder
        """The git folder that all worktrees of the repository share, or None for a plain folder."""
        self._landmark = own_git_folder / "config" if own_git_folder else root
        if own_git_folder and (pointer := own_git_folder / "commondir").is_file():
            self.git_folder = _follow(pointer)
            self._landmark = pointer

    @classmethod
    def around(cls, directory: str | Path) -> Self:
        """The nearest checkout; else the nearest folder that holds `.wakeline/`; else `directory` itself."""
        start = Path(os.path.realpath(os.path.expanduser(directory)))
        if not start.exists():
            raise WakelineError(f"no such folder: {directory}")
        folders = [start, *start.parents] if start.is_dir() else list(start.parents)
        for folder in folders:
            if own_git_folder := _own_git_folder(folder):
                return cls(folder, own_git_folder)
        too_wide = (folders[-1], Path.home().resolve())
        root = next((f for f in folders if f not in too_wide and (f / ".wakeline").is_dir()), folders[0])
        if root in too_wide:
            raise WakelineError(f"{root} is not a project; run this inside one, or name one with -C")
        return cls(root, None)

    def relative(self, user_path: str | Path) -> str:
        """A path as typed: from the current folder if that is in the tree and the path exists, else from the root."""
        typed = os.path.expanduser(user_path)
        here = Path.cwd()
        base = here if here.is_relative_to(self.root) and os.path.lexists(typed) else self.root
        path = Path(os.path.normpath(base / typed))
        # Links on the way may lead into the tree. A last one is kept, since git tracks the link itself.
        for candidate in (path.parent.resolve() / path.name, path.resolve()):
            if candidate.is_relative_to(self.root):
                return candidate.relative_to(self.root).as_posix()
        raise WakelineError(f"{user_path} is outside the repository at {self.root}")

    def identity(self) -> str:
        """A cheap mark that a move keeps, and a new clone or a change of remote does not. An inode would be reused."""
        return str(self._landmark.stat().st_mtime_ns)

    def commit(self) -> str | None:
        """The id of HEAD, if there is a commit."""
        return self._find_commit("HEAD")

    def ancestor(self) -> str | None:
        """A commit old enough that a rebase is unlikely to drop it, by which the history can be recognised."""
        if not self.git_folder:
            return None
        history = git.ask(self.root, "rev-list", "--first-parent", f"--max-count={_ANCESTOR_DISTANCE}", "HEAD", "--")
        return history.rpartition("\n")[2] or None

    def has_commit(self, commit: str) -> bool:
        return self._find_commit(commit) is not None

    def remote(self) -> str | None:
        """Where `origin`, or else the first remote, is: `host/path` whatever the protocol, or an absolute path."""
        urls = git.settings(self.root, r"^remote\..*\.url$", "--local", "--includes") if self.git_folder else {}
        url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
        return _normalised(url, self.root) if url else None

    def files(self) -> list[str]:
        """What git tracks or would track, in submodules too. A tracked file is listed even if it was just deleted."""
        return self.start_listing()()

    def start_listing(self) -> Callable[[], list[str]]:
        """Set git to work on `files`, and return a function that waits for them."""
        if not self.git_folder:
            return self._plain_files
        output = listing.start(self.root)

        def finish() -> list[str]:
            paths = _without_repositories(output())
            for name, submodule in self._submodules().items():
                if name in paths:
                    paths.remove(name)
                    paths += (f"{name}/{path}" for path in submodule.files()) if submodule else ()
            return paths

        return finish

    def ignored(self, paths: list[str]) -> set[str]:
        """Those of these that git neither tracks nor would."""
        if not self.git_folder:
            return set()
        listed = git.start(self.root, "-c", "core.quotePath=false", "check-ignore", "--", *paths, optional=True)()
        return set(os.fsdecode(listed).splitlines())

    def committed(self, path: str, commit: str = "HEAD") -> bytes | None:
        """The bytes of a file in a commit, or None if it was not there."""
        if not self.git_folder:
            return None
        for name, submodule in self._submodules().items():
            if submodule and path.startswith(f"{name}/"):
                pinned = self._object(commit, name)
                return submodule.committed(path.removeprefix(f"{name}/"), pinned) if pinned else None
        blob = self._object(commit, path)
        return git.start(self.root, "cat-file", "blob", blob, optional=True)() if blob else None

    def changed_lines(self) -> dict[str, ChangedLines]:
        """The uncommitted diff against HEAD, whether staged or not. An untracked text file is new from end to end."""
        if not self.git_folder:
            raise WakelineError(f"{self.root} is not a git repository, so it has no uncommitted diff")
        return self._changes_since(self.commit(), Settings.of(self.root).max_file_bytes)

    def _changes_since(self, commit: str | None, max_bytes: int) -> dict[str, ChangedLines]:
        if commit is None:
            return self._as_new(self.files(), max_bytes)
        changes = diff.against(self.root, commit)
        for path, lines in self._as_new(_without_repositories(git.start(self.root, *UNTRACKED)()), max_bytes).items():
            changes.setdefault(path, lines).new = lines.new
        for name, submodule in self._submodules().items():
            if submodule:
                pinned = self._object(commit, name)
                base = pinned and (submodule._find_commit(pinned) or submodule.commit())
                changes |= {f"{name}/{path}": c for path, c in submodule._changes_since(base, max_bytes).items()}
        return changes

    def _as_new(self, paths: list[str], max_bytes: int) -> dict[str, ChangedLines]:
        return {
            path: ChangedLines(new=[range(1, len(data.splitlines()) + 1)])
            for path in paths
            if isinstance(data := read_source(self.root / path, max_bytes), bytes) and data
        }

    def _find_commit(self, name: str) -> str | None:
        return self._verify(f"{name}^{{commit}}")

    def _object(self, commit: str, path: str) -> str | None:
        return self._verify(f"{commit}:{path}")

    def _verify(self, name: str) -> str | None:
        return (self.git_folder and git.ask(self.root, "rev-parse", "--verify", "--end-of-options", name)) or None

    def _submodules(self) -> dict[str, "WorkingTree | None"]:
        """By path. None stands for one that is not checked out."""
        if not (self.root / ".gitmodules").is_file():
            return {}
        found: dict[str, WorkingTree | None] = {}
        for name in git.settings(self.root, r"^submodule\..*\.path$", "--file", ".gitmodules").values():
            folder = self.root / name
            if self.root in folder.parents and folder.resolve() == folder:
                own_git_folder = _own_git_folder(folder)
                found[name] = WorkingTree(folder, own_git_folder) if own_git_folder else None
        return found

    def _plain_files(self) -> list[str]:
        """An empty repository elsewhere lets git itself apply the `.gitignore` files."""
        import tempfile

        with tempfile.TemporaryDirectory() as empty:
            git.start(Path(empty), "init", "--bare", "--template=")()
            return _without_repositories(git.start(self.root, f"--git-dir={empty}", "--work-tree=.", *UNTRACKED)())


def _own_git_folder(folder: Path) -> Path | None:
    entry = folder / ".git"
    if entry.is_file():
        target = _follow(entry)
        if not (target / "HEAD").exists():
            raise WakelineError(f"{entry} points to {target}, which is gone; `git worktree repair` can mend that")
        return target
    return entry.resolve() if (entry / "HEAD").exists() else None


def _follow(pointer: Path) -> Path:
    return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()


def _without_repositories(listing: bytes) -> list[str]:
    """git lists a nested repository or worktree as one entry that ends in a slash."""
    paths = git.split(listing)
    return [path for path in paths if not path.endswith("/")] if b"/\0" in listing else paths


def _normalised(url: str, root: Path) -> str:
    """Drop what differs between two clones of one remote: protocol, credentials, port, query and `.git`."""
    url = re.sub(r"^\w+::", "", url)
    if url.startswith("file://") or ":" not in url.partition("/")[0]:
        return str((root / url.removeprefix("file://")).resolve()).removesuffix("/.git")
    scheme, _, rest = url.partition("://")
    address = re.split("[?#]", (rest or scheme).rpartition("@")[2])[0]
    host, _, path = address.partition("/" if rest else ":")
    return f"{re.sub(r':[0-9]*$', '', host)}/{path.strip('/')}".lower().removesuffix(".git")
