"""A run's place in the store: its folder, its lock, and sessions whose events all carry its id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from platformdirs import user_cache_path

from ...actors.registration import register
from ...events.event import Event, Recorded
from ...events.log import Log
from ...workspace.store import PRIVATE_FOLDER, Store
from ...workspace.tree import WorkingTree
from ...workspace.worktrees import remove_folder
from ..progress import ProgressBar
from ..session import Session


class RunFolder:
    """Private, since it holds the plan and the commands' output as they are, with any secrets in them."""

    def __init__(self, store: Store, run: str) -> None:
        self.root = store.root / "runs" / run
        self.plan = self.root / "plan.json"
        # No edit may reach into the store, so worktrees lie elsewhere.
        self.trees = user_cache_path("wakeline", appauthor=False).resolve() / "runs" / run
        self.result = self.trees / "result" / "tree"
        self.lock = f"swarm-{run}"
        """Held by the process that runs it."""
        self.mark = f"WAKELINE_JOB_{run.replace('-', '_')}"
        """See `workspace.strays`."""

    def make_private(self) -> None:
        for folder in (self.root.parent, self.trees.parent):
            folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)

    def worktree(self, task: str) -> Path:
        return self.trees / "tasks" / task / "tree"

    def attempt(self, task: str, number: int) -> Path:
        return self.root / "tasks" / task / f"attempt-{number}"

    def worktrees(self) -> list[Path]:
        return [*self.trees.glob("tasks/*/tree"), *self.trees.glob("result/tree")]


class _RunLog(Log):
    run: str

    def append(self, entries: Sequence[tuple[str, Event]], **envelope: Any) -> list[Recorded]:
        envelope["correlation"] = self.run
        return super().append(entries, **envelope)


def run_log(store: Store, run: str) -> Log:
    log = cast(_RunLog, _RunLog.open(store.log_folder))
    log.run = run
    return log


class RunSession(Session):
    def __init__(self, folder: Path, store: Store, run: str, agent: str) -> None:
        log = run_log(store, run)
        register(log, WorkingTree.around(folder), agent)
        super().__init__(folder, str(store.root), agent)
        self.log = log
        self.progress = _NoBar()


class _NoBar(ProgressBar):
    """The run has a display of its own."""

    def __call__(self, stage: str, done: int, total: int) -> None:
        pass


def forget_views(store: Store, checkout: str) -> None:
    """Those of a worktree that is gone. The log can give them again."""
    for path in store.views_folder.glob(f"*/{checkout}*"):
        remove_folder(path) if path.is_dir() else path.unlink(missing_ok=True)
