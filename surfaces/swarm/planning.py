"""From a plan to its manifest. Whatever is wrong with it is found here, before anything starts."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...errors import NotFound, WakelineError
from ...events.runs import RUN_PREFIX, PlannedTask, TaskRequest
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...kernels.gate.rules import Rule
from ...kernels.languages import language_of
from ...projections.swarm.manifest import manifest_of
from ...workspace import diff
from ...workspace.worktrees import Repository, remove_folder
from ..answer import Answer, Row, Section
from ..gate import rulebook
from ..queries.claims import _keys_of
from ..session import Session
from .plans import BUILT_IN, COMMAND, Plan, Task
from .sessions import RunFolder, RunSession, forget_views


class Base(NamedTuple):
    commit: str
    session: Session
    """On that commit's code."""
    notes: list[str]
    uncommitted: frozenset[str] = frozenset()
    """The paths at which the session's files differ from the commit. None of them is code."""


def preview(session: Session, plan: Plan) -> Answer:
    with base_of(session, plan, new_run_id()) as base:
        tasks = manifest_of(base.session.graph, requests_of(base, plan, lambda text: b""))
    rows = sorted(map(_row, tasks), key=lambda row: row["wave"])
    waves = rows[-1]["wave"]
    footer = [f"{len(rows)} tasks in {waves} waves, from commit {base.commit[:12]}"]
    sections = [Section("results", rows, _line, whole=True)]
    return Answer({"base": base.commit, "waves": waves}, [], sections, footer, base.notes + missing_programs(plan))


def new_run_id() -> str:
    return RUN_PREFIX + os.urandom(4).hex()


@contextmanager
def base_of(session: Session, plan: Plan, run: str, start: str | None = None) -> Iterator[Base]:
    """A run starts from HEAD, or else `start`, so its targets are looked up there, whatever is uncommitted."""
    plan.check()
    tree, head = session.tree, session.tree.commit()
    commit = start or head
    if commit is None:
        raise WakelineError(f"a run starts from a commit, and {tree.root} has none")
    rules_of(session, commit)
    _check_copies(tree.root, plan)
    notes = _installs_of_the_checkout(tree.root, plan)
    uncommitted = diff.dirty_paths(tree.root)
    dirty = [path for path in uncommitted if (language := language_of(path)) and language.is_code]
    if commit == head and not dirty:
        session.refresh()
        yield Base(commit, session, notes, frozenset(uncommitted))
        return
    if dirty:
        notes.append(f"{len(dirty)} uncommitted source files, such as {dirty[0]}, are no part of the run")
    repository, folder = Repository(tree.root, session.store), RunFolder(session.store, run)
    folder.make_private()
    try:
        repository.add_worktree(folder.result, commit)
        with RunSession(folder.result, session.store, run, session.actor) as clean:
            try:
                clean.refresh()
                yield Base(commit, clean, notes)
            finally:
                forget_views(session.store, clean.checkout.id)
    finally:
        repository.remove_worktree(folder.result)
        remove_folder(folder.trees)


def requests_of(base: Base, plan: Plan, stored: Callable[[str], bytes]) -> tuple[TaskRequest, ...]:
    """`stored` gives the blob for a text."""
    cores = [_core(base, plan, number) for number in range(len(plan.tasks))]
    return tuple(
        TaskRequest(_planned(task, stored), core, task.depth)
        for task, core in zip(map(plan.filled, plan.tasks), cores, strict=True)
    )


def rules_of(session: Session, commit: str) -> list[Rule]:
    """A rule binds whether or not it is committed yet. No worktree has a say."""
    return list(dict.fromkeys(rulebook.load(session.tree) + rulebook.committed(session.tree, commit)))


def missing_programs(plan: Plan) -> list[str]:
    presets = (task for task in map(plan.filled, plan.tasks) if task.kind not in (COMMAND, BUILT_IN))
    missing = {task.kind: task.id for task in presets if "PATH" not in task.env and not shutil.which(task.kind)}
    return [f"{task} needs the program {program}, which is not on the PATH" for program, task in missing.items()]


def _planned(task: Task, stored: Callable[[str], bytes]) -> PlannedTask:
    return PlannedTask(task.id, stored(task.goal), task.kind, stored(task.verify or ""), task.retries, task.depends_on)


def _core(base: Base, plan: Plan, number: int) -> tuple[Key, ...]:
    core: list[Key] = []
    id = plan.tasks[number].id
    for place, target in enumerate(plan.tasks[number].targets):
        try:
            found = _keys_of(base.session, target)
        except WakelineError as error:
            advice = "; a file that the task is to make needs a folder in its name, such as ./NAME"
            fault = plan.fault(("tasks", number, "targets", place), f"{error}{advice * _may_be_file(error, target)}")
            raise type(error)(str(fault), error.candidates) from error
        if new := [path for path, _ in found if not os.path.lexists(base.session.tree.root / path)]:
            if re.search(r"[\0-\x1f\\]|, ", new[0]):
                advice = "write paths with forward slashes, and several as a list, such as [a/b, c/d]"
                raise plan.fault(("tasks", number, "targets", place), f"there is no {new[0]!r}; {advice}")
            base.notes.append(f"{new[0]}, a target of {id}, does not exist yet")
        elif changed := [path for path, _ in found if path in base.uncommitted]:
            base.notes.append(f"what is uncommitted in {changed[0]}, a target of {id}, is no part of the run")
        core += found
    return keys.bounded(core)


def _may_be_file(error: WakelineError, target: str) -> bool:
    return isinstance(error, NotFound) and not error.candidates and ":" not in target and "." in target


def copy_problem(root: Path, path: str) -> str | None:
    if not (root / path).exists():
        return f"there is no {path} in {root}"
    if (root / path / "pyvenv.cfg").exists():
        return f"a copy of {path} would still run and change the original; make an environment in `setup`"
    return None


def _check_copies(root: Path, plan: Plan) -> None:
    for number, path in enumerate(plan.copied):
        if problem := copy_problem(root, path):
            raise plan.fault(("copy", number), problem)


def _installs_of_the_checkout(root: Path, plan: Plan) -> list[str]:
    """With one of these, a worktree's tests could import the user's files, and pass or fail on the wrong code."""
    environment = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not environment or plan.setup or all("PYTHONPATH" in plan.filled(task).env for task in plan.tasks):
        return []
    origins = Path(environment).glob("lib/python*/site-packages/*.dist-info/direct_url.json")
    editable = (text for origin in origins if '"editable"' in (text := origin.read_text(errors="replace")))
    if not any(f"{root.as_uri()}{end}" in text for text in editable for end in '"/'):
        return []
    return [
        "the active Python environment has an editable install of this checkout, so `verify` may import the"
        " checkout's code and not the task's; give the plan a `setup`, or PYTHONPATH in `env`"
    ]


def _row(task: PlannedTask) -> Row:
    return {
        "task": task.id,
        "wave": task.wave,
        "worker": task.worker,
        "core": list(map(keys.spelled, task.stake.core)),
        "zone": list(map(keys.spelled, task.stake.zone)),
        "depends_on": list(task.depends_on),
        "overlaps": [each for each in task.follows if each not in task.depends_on],
    }


def _line(row: Row) -> str:
    def some(names: list[str]) -> str:
        return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")

    parts = [f"wave {row['wave']}: {row['task']} ({row['worker']}) owns {some(row['core'])}"]
    parts += [f"{len(row['zone'])} in its blast zone"] if row["zone"] else []
    parts += [f"{key.replace('_', ' ')} {some(row[key])}" for key in ("depends_on", "overlaps") if row[key]]
    return "; ".join(parts)
