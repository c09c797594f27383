"""Worker processes for many small jobs, where one that crashes, stalls or runs out of memory costs only itself.

The standard library's pools lose every job in flight when a worker dies, and import the parent's main module.
"""

import fcntl
import os
import pickle
import select
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Generic, Self, TypeVar

import msgspec

from ..errors import WakelineError
from . import worker as protocol

Job = TypeVar("Job")
Result = TypeVar("Result")

# A parsing worker holds well under 100 MB, so this many leave the parent its share of 1 GB.
MAX_SIZE = 6
WORKER_MEGABYTES = 512
# Enough queued work to outlast a busy parent, yet so little that the workers finish together.
_QUEUED_SECONDS = 0.15
_MAX_QUEUED_JOBS = 128
_PIPE_BYTES = 1 << 20
# Woken for each small reply, the parent would keep taking a core, and its caches, from a worker.
_JOBS_TO_NAP = 12
_NAP_SECONDS = 0.015


class Failure(msgspec.Struct, frozen=True):
    reason: str


def free_cores(busy: int = 0) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) - busy, 1)


class Pool:
    """Workers start when first needed, and keep their modules' state until the pool closes. One `map` at a time."""

    def __init__(self, size: int | None = None, megabytes: int = WORKER_MEGABYTES) -> None:
        self.size = size or min(free_cores(), MAX_SIZE)
        self._megabytes = megabytes
        self._workers: list[_Worker] = []
        self._mapping = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def warm(self, *modules: str) -> None:
        """Start every worker, without waiting for any. Each imports the modules meanwhile."""
        while len(self._workers) < self.size:
            self._workers.append(_Worker(self._megabytes, *modules))

    def interrupt(self) -> None:
        """From another thread, make the jobs in progress fail."""
        for worker in list(self._workers):
            worker.kill()

    def map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job], seconds: float = 30
    ) -> Iterator[tuple[Job, Result | Failure]]:
        """Yield each job with its result as it finishes. `function` must be importable, and `jobs` is read lazily."""
        if self._mapping:
            raise RuntimeError("this pool is still busy with another map")
        self._mapping = True
        batch = _Batch(function, jobs, seconds)
        try:
            while busy := self._feed(batch):
                for worker in _wait(busy, may_nap=all(len(each.jobs) >= _JOBS_TO_NAP for each in busy)):
                    yield from self._collect(worker, batch)
        finally:
            self._mapping = False
            # If the caller left early, replies to its jobs must not reach the next map.
            for worker in [worker for worker in self._workers if worker.jobs]:
                self._retire(worker)

    def _feed(self, batch: "_Batch[Job]") -> list["_Worker"]:
        """Top up the queues, shortest first, and return the workers that have jobs."""
        depth = batch.queue_depth()
        while True:
            worker = min(self._workers, key=lambda worker: len(worker.jobs), default=None)
            can_grow = len(self._workers) < self.size
            if worker and len(worker.jobs) >= depth and not can_grow:
                break
            if not (taken := batch.take()):
                break
            if not worker or (worker.jobs and can_grow):
                self._workers.append(worker := _Worker(self._megabytes))
            worker.give(batch.opening, taken[0])
        return [worker for worker in self._workers if worker.jobs]

    def _collect(self, worker: "_Worker", batch: "_Batch[Job]") -> Iterator[tuple[Job, Any]]:
        if worker.receive():
            for job, result, seconds in worker.finished():
                batch.done += 1
                batch.spent_seconds += seconds
                yield job, result
            return
        is_ours = worker.was_killed
        status = self._retire(worker)
        # A person, or a kernel that is short of memory, says nothing about the job. Twice would.
        if status == -signal.SIGKILL and not is_ours and worker.jobs[0] not in batch.spared:
            batch.spared.append(worker.jobs[0])
            batch.returned += worker.jobs
            return
        if not worker.has_answered:
            raise WakelineError(f"a worker process could not start ({_ending(status)}); WAKELINE_DEBUG=1 shows why")
        # One that died between two maps has not begun any of these jobs.
        if not worker.is_opening:
            stalled = status == -signal.SIGALRM
            reason = f"stalled for {batch.seconds:g} s" if stalled else f"crashed ({_ending(status)})"
            yield worker.jobs.popleft(), Failure(reason)
        batch.returned += worker.jobs

    def _retire(self, worker: "_Worker") -> int:
        self._workers.remove(worker)
        return worker.stop()


class _Batch(Generic[Job]):
    """The jobs of one `map` that no worker holds."""

    def __init__(self, function: Callable[[Job], object], jobs: Iterable[Job], seconds: float) -> None:
        self.opening = protocol.framed(("use", function, seconds))
        self.seconds = seconds
        self.returned: deque[Job] = deque()
        self.spared: list[Job] = []
        """Those that have lost a worker to SIGKILL once."""
        self.done = 0
        self.spent_seconds = 0.0
        self._fresh = iter(jobs)

    def take(self) -> list[Job]:
        """One job, or none. It comes in a list because None may be a job."""
        return [self.returned.popleft()] if self.returned else list(islice(self._fresh, 1))

    def queue_depth(self) -> int:
        affordable = int(_QUEUED_SECONDS * self.done / (self.spent_seconds or 1))
        return 1 + min(affordable, self.done, _MAX_QUEUED_JOBS)


class _Worker:
    """The parent's end of one process. Nothing here blocks, so two full pipes cannot wait for each other."""

    def __init__(self, megabytes: int, *modules: str) -> None:
        self.jobs: deque[Any] = deque()
        self.unsent = bytearray()
        self.is_opening = False
        self.has_answered = False
        self.was_killed = False
        self._opening: bytes | None = None
        self._received = bytearray()
        far_requests, self.requests = _pipe()
        self.replies, far_replies = _pipe()
        os.set_blocking(self.requests, False)
        arguments = (far_requests, far_replies, megabytes, *modules)
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", protocol.__name__, *map(str, arguments)],
                env={**os.environ, "PYTHONPATH": _import_path()},
                pass_fds=(far_requests, far_replies),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=None if os.environ.get("WAKELINE_DEBUG") else subprocess.DEVNULL,
                # Out of reach of the terminal's Ctrl-C, even before the worker can ignore it.
                start_new_session=True,
            )
        finally:
            os.close(far_requests)
            os.close(far_replies)

    def give(self, opening: bytes, job: object) -> None:
        request = protocol.framed(("do", job))
        if opening is not self._opening:
            self._opening, self.is_opening = opening, True
            self.unsent += opening
        self.unsent += request
        self.jobs.append(job)

    def send(self) -> None:
        # A dead worker shows at the end of its replies, after those that it did finish.
        with suppress(BlockingIOError):
            try:
                del self.unsent[: os.write(self.requests, self.unsent)]
            except BrokenPipeError:
                self.unsent.clear()

    def receive(self) -> bool:
        """Read what has arrived. False means that the process has ended."""
        data = os.read(self.replies, _PIPE_BYTES)
        self._received += data
        return bool(data)

    def finished(self) -> Iterator[tuple[Any, Any, float]]:
        """Each job whose reply is complete, with its result and the seconds that it took."""
        start = protocol.LENGTH_BYTES
        while len(self._received) >= (end := start + int.from_bytes(self._received[:start])):
            result, problem, seconds = pickle.loads(self._received[start:end])
            del self._received[:end]
            self.has_answered = True
            if not self.is_opening:
                yield self.jobs.popleft(), result if problem is None else Failure(problem), seconds
            elif problem:
                raise WakelineError(f"a worker process could not load its code: {problem}")
            self.is_opening = False

    def kill(self) -> None:
        self.was_killed = True
        self._process.kill()

    def stop(self) -> int:
        """End the process, if it has not ended, and return its exit status."""
        self.kill()
        self._process.communicate()
        os.close(self.requests)
        os.close(self.replies)
        return self._process.returncode


def _wait(workers: list[_Worker], may_nap: bool) -> list[_Worker]:
    """Send what the pipes will take, wait for any to move, and return the workers that can be read."""
    poller = select.poll()
    for worker in workers:
        poller.register(worker.replies, select.POLLIN)
        if worker.unsent:
            worker.send()
        if worker.unsent:
            poller.register(worker.requests, select.POLLOUT)
    if may_nap:
        time.sleep(_NAP_SECONDS)
    ready = dict(poller.poll())
    return [worker for worker in workers if worker.replies in ready]


def _pipe() -> tuple[int, int]:
    ends = os.pipe()
    # Only Linux can widen a pipe. A wide one lets a worker run ahead of a busy parent.
    with suppress(AttributeError, OSError):
        fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return ends


def _import_path() -> str:
    """Ours, less the current folder: the user's repository may hold a `json.py`."""
    here = os.path.realpath(os.curdir)
    return os.pathsep.join(entry for entry in sys.path if os.path.isabs(entry) and os.path.realpath(entry) != here)


def _ending(status: int) -> str:
    return (signal.strsignal(-status) or "a signal").lower() if status < 0 else f"exit status {status}"
