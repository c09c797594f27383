"""A throw-away worktree, and the user's commands run in it under the sandbox."""

import math
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from ...workspace.git import split
from ...workspace.sandbox import Ran, Sandbox
from ...workspace.text import as_utf8
from ...workspace.worktrees import Repository, Worktree, remove_folder
from ..editing.files import SourceFile
from ..swarm.bench import copy_untracked, exited
from .order import ImprovementFolder, Order

SETUP_SECONDS = 3600
PATHS_SHOWN = 5


class Rejected(Exception):
    """`reason` is one of the words in docs/improve.md."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def for_setup(sandbox: Sandbox) -> Sandbox:
    """It may have to download. It is still confined, since it also builds the code that the model wrote."""
    return sandbox.online()._replace(seconds=SETUP_SECONDS)


class Ground:
    def __init__(self, worktree: Worktree, sandbox: Sandbox, order: Order, restless: frozenset[str]) -> None:
        """`restless` are the tracked files that the commands write to even with the original code."""
        self.worktree = worktree
        self.sandbox = sandbox
        self.order = order
        self.restless = restless
        self._written: dict[tuple[str, int], int] = {}

    def prepare(self, repository: Repository) -> None:
        copy_untracked(self.order.copy, repository.root, self.worktree.root)
        for command in self.order.setup:
            _passed(for_setup(self.sandbox).run(command, self.worktree.root), "setup", "setup")

    def file(self, path: str) -> SourceFile:
        saved = (self.worktree.root / path).read_bytes()
        return SourceFile(path, saved, as_utf8(saved), 0)

    def test(self) -> Ran:
        return _passed(self.sandbox.run(self.order.test, self.worktree.root), "tests", "the test command")

    def measure(self) -> float:
        """Lower is better."""
        ran = _passed(self.sandbox.run(self.order.benchmark, self.worktree.root), "benchmark", "the benchmark")
        if not self.order.metric:
            return ran.seconds
        with suppress(ValueError):
            total = sum(
                float(each.replace(",", "")) for each in re.findall(self.order.metric, ran.output, re.MULTILINE)
            )
            if 0 < total < math.inf:
                return total
        raise Rejected("benchmark", f"--metric finds no number above 0 in the benchmark's output\n{ran.tail}")

    def fails_with(self, files: Mapping[str, bytes], command: Callable[[], object]) -> bool:
        try:
            with self.changed(files):
                command()
        except Rejected:
            return True
        return False

    @contextmanager
    def changed(self, files: Mapping[str, bytes]) -> Iterator[None]:
        """Afterwards the worktree is as it was, but for what git ignores."""
        root = self.worktree.root
        originals = {path: (root / path).read_bytes() for path in files if (root / path).exists()}
        with self.worktree.undone():
            try:
                self.write(files)
                yield
            finally:
                for path in files.keys() - originals.keys():
                    (root / path).unlink(missing_ok=True)
                self.write(originals)

    def write(self, files: Mapping[str, bytes]) -> None:
        for path, content in files.items():
            file = self.worktree.root / path
            with suppress(FileNotFoundError):
                self._written[path, file.stat().st_size] = int(file.stat().st_mtime)
            # Python takes a file of the same size and second for the one that it has compiled.
            if self._written.get((path, len(content))) == int(time.time() - 0.02):
                time.sleep(1.04 - time.time() % 1)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Rejects code that writes to a tracked file as it runs, such as a test, even if it puts that back."""
        before = self.changes()
        yield
        if touched := sorted({path for path, _ in before.items() ^ self.changes().items()} - self.restless):
            raise Rejected("scope", f"as it ran, it wrote to {', '.join(touched[:PATHS_SHOWN])}")

    def changes(self) -> dict[str, int]:
        """When each tracked file was last changed, by the time that no program can set."""
        times = {}
        for path in split(self.worktree.git("ls-files", "-z")):
            with suppress(OSError):
                times[path] = os.lstat(self.worktree.root / path).st_ctime_ns
        return times


@contextmanager
def fresh_ground(
    repository: Repository, folder: ImprovementFolder, name: str, commit: str, sandbox: Sandbox, order: Order
) -> Iterator[Ground]:
    """Not yet prepared."""
    root = folder.worktree(name)
    try:
        yield Ground(repository.add_worktree(root, commit), sandbox, order, folder.restless_files())
    finally:
        repository.remove_worktree(root)
        remove_folder(root.parent)


def _passed(ran: Ran, reason: str, what: str) -> Ran:
    if ran.passed_limit:
        output, _, limit = ran.tail.rpartition("\n")
        raise Rejected(ran.passed_limit, f"{what}{limit.removeprefix('it')}\n{output}".strip())
    if ran.status:
        raise Rejected(reason, exited(what, ran.status, ran.tail))
    return ran
