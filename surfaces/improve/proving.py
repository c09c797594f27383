"""The proof of a task's result, on fresh checkouts and with runs that had no part in choosing it."""

import random
from contextlib import ExitStack

from ...workspace.worktrees import Repository
from .defending import require_failure
from .ground import fresh_ground
from .order import ImprovementFolder
from .workshop import Job

Times = tuple[float, ...]


def time_both(
    repository: Repository, folder: ImprovementFolder, job: Job, base: str, commit: str
) -> tuple[Times, Times]:
    """The benchmark before and after. The number of pairs is fixed, as stopping at a good moment would cheat."""
    with ExitStack() as stack:
        # The folders' names are of one length, since even that can move a benchmark.
        grounds = [
            stack.enter_context(fresh_ground(repository, folder, name, each, job.sandbox, job.order))
            for name, each in (("old", base), ("new", commit))
        ]
        for ground in grounds:
            ground.prepare(repository)
        with grounds[1].watched():
            # The tests may be what builds the benchmark, and a first run fills caches.
            for ground in grounds:
                ground.test()
                ground.measure()
            times: tuple[list[float], list[float]] = [], []
            for _ in range(job.order.pairs):
                for side in random.sample((0, 1), 2):
                    times[side].append(grounds[side].measure())
    return tuple(times[0]), tuple(times[1])


def prove_test(repository: Repository, folder: ImprovementFolder, job: Job, base: str, commit: str) -> None:
    """The swarm has seen the commit pass on a fresh checkout. This is the other half."""
    with fresh_ground(repository, folder, "old", base, job.sandbox, job.order) as ground:
        ground.prepare(repository)
        ground.test()
        require_failure(ground, job.test_path, ground.worktree.content(commit, job.test_path) or b"")
