"""A worktree made ready for one task's commands: `copy`, `setup` and `env`."""

import os
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import IO, NamedTuple

from ...events.runs import task_agent
from ...kernels.gate.rules import Rule
from ...workspace.commands import TIMED_OUT, Stopped, run_command, shell
from ...workspace.store import Store
from ...workspace.worktrees import Repository, Worktree, detached_environment
from .plans import Plan, Task
from .sessions import RunFolder

# These say that a process is inside the session that started the run.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR", "CODEX_THREAD_ID")


class Failed(Exception):
    """The attempt has failed this check."""

    def __init__(self, check: str, detail: str) -> None:
        super().__init__(detail)
        self.check = check


class Swarm(NamedTuple):
    """What the threads of one run share."""

    run: str
    plan: Plan
    tasks: Mapping[str, Task]
    """Filled from the plan."""
    store: Store
    repository: Repository
    folder: RunFolder
    rules: Sequence[Rule]
    stop: threading.Event
    stages: dict[str, str]
    """What each running task is doing."""


class Bench:
    def __init__(self, swarm: Swarm, worktree: Worktree, task: Task, logs: Path) -> None:
        self.swarm = swarm
        self.worktree = worktree
        self.task = task
        self.logs = logs
        self.env = _environment(swarm, worktree.root, task)

    def prepare(self, log: str) -> None:
        copy_untracked(self.swarm.plan.copied, self.swarm.repository.root, self.worktree.root)
        for number, command in enumerate(self.swarm.plan.setup, 1):
            status, output = self.run(shell(command), f"{log}-{number}")
            if status:
                raise Failed("setup", exited("setup", status, output))

    def run(
        self, words: Sequence[str], log: str, env: Mapping[str, str] | None = None, stdin: IO[bytes] | None = None
    ) -> tuple[int, str]:
        swarm, variables = self.swarm, {**self.env, **(env or {})}
        if swarm.stop.is_set():
            raise Stopped
        with open(self.logs / f"{log}.log", "w+b") as output:
            root, seconds, mark = self.worktree.root, self.task.timeout, swarm.folder.mark
            return run_command(words, root, seconds, output, env=variables, stdin=stdin, stop=swarm.stop, mark=mark)


def exited(what: str, status: int, output: str) -> str:
    before, _, last = output.rpartition("\n")
    if status == TIMED_OUT and last.startswith("it did not end"):
        return f"{what}{last.removeprefix('it')}\n{before.strip()}".strip()
    how = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
    return f"{what} {how}\n{output.strip()}".strip()


def copy_untracked(paths: Sequence[str], checkout: Path, worktree: Path) -> None:
    for path in paths:
        source, copy = checkout / path, worktree / path
        if source.is_dir():
            # Links stay links, so those of a workspace's node_modules lead to the worktree's own packages.
            shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True, copy_function=_copy_if_new)
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            _copy_if_new(source, copy)


def _copy_if_new(source: str | Path, copy: str | Path) -> None:
    """A file that git has checked out is the task's, and may hold an earlier task's work."""
    if not os.path.lexists(copy):
        shutil.copy2(source, copy)


def _environment(swarm: Swarm, root: Path, task: Task) -> dict[str, str]:
    env = {name: value for name, value in detached_environment().items() if name not in _SESSION_VARIABLES}
    checkout = swarm.repository.root
    if "PYTHONPATH" in env:
        entries = map(Path, env["PYTHONPATH"].split(os.pathsep))
        moved = (root / each.relative_to(checkout) if each.is_relative_to(checkout) else each for each in entries)
        env["PYTHONPATH"] = os.pathsep.join(map(str, moved))
    env |= {
        "PWD": str(root),
        "WAKELINE_STORE": str(swarm.store.root),
        "WAKELINE_AGENT": task_agent(swarm.run, task.id),
        "WAKELINE_RUN": swarm.run,
        "WAKELINE_TASK": task.id,
        "WAKELINE_GOAL": task.goal,
        "WAKELINE_WORKTREE": str(root),
        "WAKELINE_CHECKOUT": str(checkout),
    }
    return env | {name: Template(value).safe_substitute(env) for name, value in task.env.items()}
