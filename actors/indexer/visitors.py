"""The worker processes that visit a fleet's checkouts."""

import os
import queue
import signal
from contextlib import suppress
from typing import TypeVar

from ...errors import WakelineError
from ...events.fleet import Visited
from ...workspace.pool import Failure, Pool
from .extracting import Job
from .visiting import Visit, settle_in, visit

Result = TypeVar("Result")

WORKER_MEGABYTES = 16_000
"""Of address space, which BLAS and the word index reserve freely."""


class Visitors:
    """Processes that last for the run, so that imports, preludes and the search model are loaded once in each."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._pools = [Pool(1, WORKER_MEGABYTES) for _ in range(count)]
        self._idle: queue.SimpleQueue[Pool] = queue.SimpleQueue()
        for pool in self._pools:
            self._idle.put(pool)
        self._process_ids: dict[Pool, int] = {}
        self._is_interrupted = False

    def visit(self, job: Visit) -> Visited | list[Job]:
        pool = self._idle.get()
        try:
            if pool not in self._process_ids and not self._is_interrupted:
                ((_, process_id),) = pool.map(settle_in, [None])
                self._process_ids[pool] = _unless_failed(process_id)
            if self._is_interrupted:
                raise WakelineError("the run was stopped")
            ((_, result),) = pool.map(visit, [job], self._seconds)
            if isinstance(result, Failure):
                del self._process_ids[pool]
                pool.close()
        finally:
            self._idle.put(pool)
        if isinstance(result := _unless_failed(result), str):
            raise WakelineError(result)
        return result

    def interrupt(self) -> None:
        """From any thread. Every visit then ends at once."""
        self._is_interrupted = True
        for process_id in list(self._process_ids.values()):
            with suppress(ProcessLookupError):
                os.kill(process_id, signal.SIGKILL)

    def close(self) -> None:
        for pool in self._pools:
            pool.close()


def _unless_failed(result: Result | Failure) -> Result:
    if isinstance(result, Failure):
        raise WakelineError(f"indexing it failed: {result.reason}")
    return result
