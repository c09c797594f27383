"""Runs every check of a log's file in workers. A damaged file can crash LMDB, so this process never opens it."""

import gc
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...errors import WakelineError
from ...events import inspection
from ...events.database import DATA_FILE, Damaged, Database, StorageError
from ...events.inspection import Problem
from ...kernels.progress import Progress
from ...workspace.pool import Failure, Pool

EVENTS_A_JOB = 20_000
SMALL_FILE_BYTES = 16 << 20
"""Below this, a second worker costs more than it saves."""
SECONDS_MIN = 60
BYTES_A_SECOND_MIN = 1 << 20
"""A check that is slower than this is taken to run in a circle of damaged pages."""
WORKER_MEGABYTES = 2048
_BLOB_SHARDS = [[bytes([byte]) for byte in range(first, first + 16)] for first in range(0, 256, 16)]


class Job(NamedTuple):
    folder: Path
    check: Callable[..., Any]
    arguments: tuple[Any, ...] = ()


Runner = Callable[[Iterable[Job]], Iterator[tuple[Job, Any]]]
"""Gives each job's result, or a `Failure`."""


class Report(msgspec.Struct):
    size: int = 0
    problems: list[Problem] = []
    """By position, and last those that have none."""
    counts: Counter[str] = msgspec.field(default_factory=Counter)
    roots: dict[int, bytes] = {}
    """At its size, and at each size that was asked for and that it has reached."""


def examine(folder: Path, sizes: Collection[int], progress: Progress) -> Report:
    if not (folder / DATA_FILE).exists():
        raise WakelineError(f"there is no log in {folder}")
    with pool_for(folder) as pool:
        return examine_with(lambda jobs: pool.map(perform, jobs, seconds_for(folder)), folder, sizes, progress)


def pool_for(folder: Path) -> Pool:
    return Pool(1 if _is_small(folder) else None, WORKER_MEGABYTES)


def seconds_for(folder: Path) -> float:
    return SECONDS_MIN + (folder / DATA_FILE).stat().st_size / BYTES_A_SECOND_MIN


def examine_with(run: Runner, folder: Path, sizes: Collection[int], progress: Progress) -> Report:
    size = _one(run, Job(folder, inspection.size_of))
    if isinstance(size, Failure):
        return Report(problems=[Problem(None, f"the file cannot be read: {size.reason}")])
    report = Report(size)
    shards = [[b""]] if _is_small(folder) else _BLOB_SHARDS
    jobs = [Job(folder, inspection.check_tables), *(Job(folder, inspection.check_blobs, (each,)) for each in shards)]
    if failures := _gather(run(jobs), report, lambda done: None):
        report.problems.append(Problem(None, f"the tables cannot be read through: {failures[0][1].reason}"))
    damaged = frozenset(problem.blob for problem in report.problems if problem.blob)
    positions = range(1, size + 1)
    parts = (positions[start : start + EVENTS_A_JOB] for start in range(0, size, EVENTS_A_JOB))
    results = run(Job(folder, inspection.check_events, (part, damaged)) for part in parts)
    failures = _gather(results, report, lambda done: progress("verifying", min(done * EVENTS_A_JOB, size), size))
    if failures:
        _narrow(run, *min(failures, key=lambda failed: failed[0].arguments[0].start), report)
    roots = _one(run, Job(folder, inspection.roots_of, ({size, *(each for each in sizes if each <= size)},)))
    if not isinstance(roots, Failure):
        report.roots = roots
    elif not report.problems:
        report.problems.append(Problem(None, f"the tree cannot be read: {roots.reason}"))
    report.problems.sort(key=lambda problem: (problem.position is None, problem.position, problem.what))
    return report


def _is_small(folder: Path) -> bool:
    return (folder / DATA_FILE).stat().st_size < SMALL_FILE_BYTES


def _gather(
    results: Iterator[tuple[Job, Any]], report: Report, tell: Callable[[int], None]
) -> list[tuple[Job, Failure]]:
    failures = []
    for done, (job, result) in enumerate(results, 1):
        if isinstance(result, Failure):
            failures.append((job, result))
        else:
            report.problems += result.problems
            report.counts.update(result.counts)
        tell(done)
    return failures


def _narrow(run: Runner, job: Job, failure: Failure, report: Report) -> None:
    """Halve the events whose check failed, down to the first that cannot be read."""
    positions, damaged = job.arguments
    while len(positions) > 1:
        half = len(positions) // 2
        result = _one(run, job._replace(arguments=(positions[:half], damaged)))
        if isinstance(result, Failure):
            positions, failure = positions[:half], result
        else:
            positions = positions[half:]
            report.problems += result.problems
    report.problems.append(Problem(positions[0], f"the event or what it names cannot be read: {failure.reason}"))


def _one(run: Runner, job: Job) -> Any:
    ((_, result),) = run([job])
    if isinstance(result, StorageError):
        raise result
    return result


def perform(job: Job, database: Database | None = None) -> Any:
    """A log that may not be read, or is of a newer format, is not damaged: that error is handed back."""
    try:
        return job.check(database or _opened(job.folder), *job.arguments)
    except Damaged as damage:
        return Failure(damage.reason)
    except StorageError as error:
        return error if job.check is inspection.size_of else Failure(str(error))


@lru_cache(1)
def _opened(folder: Path) -> Database:
    # The checks make no cycles, so the collector's passes would find nothing.
    gc.disable()
    return Database.open(folder, create=False)
