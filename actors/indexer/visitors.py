"""The worker processes that visit a fleet's checkouts.

They last for the run, so that imports, preludes and the search model are loaded once in each.
"""

import ctypes
import gc
import os
import queue
import subprocess
import time
from contextlib import suppress
from functools import cache

import psutil

from ...errors import WakelineError
from ...events.fleet import Visited
from ...workspace.pool import Failure, Pool
from .extracting import Job
from .visiting import Visit, visit

WORKER_MEGABYTES = 16_000
"""Of address space, which BLAS and the word index reserve freely."""
IDLE_BYTES_MAX = 350_000_000
"""A worker that still holds more than this after a visit is replaced."""
_INTERRUPT_SECONDS = 0.1
_M_ARENA_MAX = -8


class Visitors:
    """Serves many threads."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._pools = [Pool(1, WORKER_MEGABYTES) for _ in range(count)]
        self._idle: queue.SimpleQueue[Pool] = queue.SimpleQueue()
        for pool in self._pools:
            self._idle.put(pool)
        self._busy: set[Pool] = set()
        self._is_closed = False

    def visit(self, job: Visit) -> Visited | list[Job]:
        self._busy.add(pool := self._idle.get())
        try:
            if self._is_closed:
                raise WakelineError("the run was stopped")
            ((_, reply),) = pool.map(_visit_in_worker, [job], self._seconds)
            if isinstance(reply, Failure) or reply[1] > IDLE_BYTES_MAX:
                pool.close()
        finally:
            self._busy.remove(pool)
            self._idle.put(pool)
        result = f"indexing it failed: {reply.reason}" if isinstance(reply, Failure) else reply[0]
        if isinstance(result, str):
            raise WakelineError(result)
        return result

    def close(self) -> None:
        """Visits that are going on, and any that follow, fail."""
        self._is_closed = True
        # Once would not do, since a pool replaces a worker that it loses before the job has begun.
        while busy := list(self._busy):
            for pool in busy:
                pool.interrupt()
            time.sleep(_INTERRUPT_SECONDS)
        for pool in self._pools:
            pool.close()


def _visit_in_worker(job: Visit) -> tuple[Visited | list[Job] | str, int]:
    """The result or the reason why there is none, and the worker's size in bytes."""
    _settle_in()
    try:
        result = visit(job)
    except (WakelineError, OSError) as error:
        result = str(error)
    # A repository's resolver is a web of cycles. What outlives it is modules and the model, not worth walking again.
    gc.collect()
    gc.freeze()
    return result, psutil.Process().memory_info().rss


@cache
def _settle_in() -> None:
    gc.set_threshold(100_000)
    # The other cores have workers of their own.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Each word index starts new threads, and glibc would keep a heap for every one of them, up to eight a core.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # A worker leads its process group. When it dies, this ends any git that it was waiting for.
    lifeline, _held_open = os.pipe()
    subprocess.Popen("read _; kill -s KILL 0", shell=True, stdin=lifeline)
