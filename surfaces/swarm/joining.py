"""Merges work onto the result, and verifies that in a worktree which no worker has touched."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from ...events.log import Log
from ...events.runs import result_branch, task_agent
from ...kernels.gate.change import touch
from ...kernels.gate.keys import TOP_LEVEL, WHOLE
from ...projections.swarm.runs import CONFLICT, MERGE, Run
from ...workspace.commands import shell
from ...workspace.worktrees import Worktree
from .bench import Bench, Failed, Swarm, exited
from .conditions import Work
from .plans import Task


class Joiner:
    def __init__(self, swarm: Swarm, log: Log) -> None:
        self._swarm = swarm
        self._log = log
        self._run = Run.named(log, swarm.run)
        self._turn = Lock()
        self._worktree: Worktree | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Held from a merge to its verdict. The branch then follows the log, and never leads it."""
        with self._turn:
            yield
            self.publish()

    def publish(self) -> bool:
        run = self._run.catch_up(self._log)
        return not run.merged or self._swarm.repository.set_branch(result_branch(run.id), run.tip)

    def join(self, work: Work) -> str:
        swarm, task, tip = self._swarm, work.bench.task, self._run.catch_up(self._log).tip
        # Until this one is verified, the worktree counts as broken.
        worktree, self._worktree = self._worktree, None
        if worktree:
            worktree.reset(tip)
        else:
            worktree = swarm.repository.add_worktree(swarm.folder.result, tip)
        agent = task_agent(swarm.run, task.id)
        conflicts = worktree.start_merge(work.commit, agent)
        if lasting := [path for path in conflicts if not _settled(worktree, path, work)]:
            raise Failed(CONFLICT, f"it conflicts with work that passed meanwhile, in {', '.join(lasting[:10])}")
        merge = worktree.finish_merge([tip, work.commit], agent, f"Merge {agent}\n")
        Bench(swarm, worktree, task, work.bench.logs).prepare("merge-setup")
        for number, (what, each) in enumerate(self._verifications(task), 1):
            bench = Bench(swarm, worktree, each, work.bench.logs)
            with worktree.undone():
                status, output = bench.run(shell(each.verify or ""), f"{MERGE}-{number}")
            if status:
                raise Failed(MERGE, exited(f"on a fresh checkout of the merge, {what}", status, output))
        self._worktree = worktree
        return merge

    def _verifications(self, task: Task) -> list[tuple[str, Task]]:
        """A merge must keep every earlier task passing too."""
        plan, own = self._swarm.plan, ("its verify command", task)
        if plan.verify_merge:
            return [own, ("verify_merge", task.model_copy(update={"verify": plan.verify_merge, "env": plan.env}))]
        distinct = {_meaning(task): own}
        for earlier in (self._swarm.tasks[each.planned.id] for each in self._run.merged):
            distinct.setdefault(_meaning(earlier), (f"the verify command of {earlier.id}", earlier))
        return list(distinct.values())


def _meaning(task: Task) -> object:
    text = repr((task.verify, task.env))
    return text, task.id if "WAKELINE_TASK" in text or "WAKELINE_GOAL" in text else None


def _settled(worktree: Worktree, path: str, work: Work) -> bool:
    """Two definitions of one name would both be kept, and the later would silently win."""
    base, ours, theirs = (work.versions.of(path, worktree.content(f":{stage}", path)) for stage in (1, 2, 3))
    shared = set(touch(base, ours).names) & set(touch(base, theirs).names)
    return shared <= {TOP_LEVEL, WHOLE} and worktree.keep_both_additions(path)
