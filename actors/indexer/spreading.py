"""Spreads a fleet's parsing over this machine's cores, or over Ray's nodes.

A task carries the bytes of its files and returns their facts. It opens neither the store nor a
checkout, so it runs on any node and any number of times. Only the `Spreader`, on the store's node, does.
"""

import os
import queue
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from ...errors import WakelineError
from ...events.blobs import Blobs, digest, pack
from ...events.indexing import IndexedFile
from ...events.sources import pack_source
from ...kernels.facts import Unreadable
from ...kernels.languages import all_languages
from ...workspace.pool import Failure, Pool
from ...workspace.source import read_source
from ...workspace.text import as_utf8
from .difference import SECONDS_PER_FILE, Harvest
from .extracting import Extracted, Job, _encoded_facts

BATCH_FILES_MAX = 100
BATCH_BYTES_MAX = 500_000
"""About a third of a second's parsing, which is all that a lost node costs for each of its tasks."""
BATCH_SECONDS_MAX = 60
BATCHES_IN_FLIGHT_MAX = 64
"""With the size of a batch, this keeps within Ray's object store."""
RETRIES = 3
_POLL_SECONDS = 1.0

_idle_parsers: "queue.SimpleQueue[Pool]" = queue.SimpleQueue()


class Carried(NamedTuple):
    source: bytes
    language: str
    recipe: str


def parse_batch(files: list[Carried]) -> dict[int, Extracted | Failure]:
    """By each file's number. One is left out if this node has another version of its extractor, or has run out of time.

    Files are parsed in a child that lasts from task to task, so one that crashes the parser costs no other.
    """
    recipes = {language.recipe for language in all_languages().values()}
    numbers = [number for number, file in enumerate(files) if file.recipe in recipes]
    try:
        parser = _idle_parsers.get_nowait()
    except queue.Empty:
        parser = Pool(1)
    results: dict[int, Extracted | Failure] = {}
    deadline = time.monotonic() + BATCH_SECONDS_MAX
    try:
        for (number, _), result in parser.map(_parse, ((each, files[each]) for each in numbers), SECONDS_PER_FILE):
            results[number] = result
            if time.monotonic() > deadline:
                break
    finally:
        _idle_parsers.put(parser)
    return results


def parse_on_node(files: list[Carried]) -> tuple[str, dict[int, Extracted | Failure]]:
    """The Ray task. It also gives the id of the node that ran it."""
    import ray

    return ray.get_runtime_context().get_node_id(), parse_batch(files)


def _parse(job: tuple[int, Carried]) -> Extracted:
    source, language, _ = job[1]
    packed, masked = pack_source(source, as_utf8(source))
    try:
        return Extracted(packed, pack(_encoded_facts(masked, language)))
    except Unreadable as reason:
        return Extracted(packed, None, str(reason))


class Spreader:
    """Serves many threads. A batch is read from disk only when there is room to parse it."""

    def __init__(self, blobs: Blobs, cores: int, stop: threading.Event) -> None:
        self._blobs = blobs
        self._stop = stop
        # Only the Ray host has imported it, and nothing else may pay for that.
        ray: Any = sys.modules.get("ray")
        self._ray = ray if ray and ray.is_initialized() else None
        self._task = self._ray and self._ray.remote(num_cpus=1, max_retries=RETRIES)(parse_on_node)
        self.parsed_by: Counter[str] = Counter()
        """How many files each Ray node has parsed, by its id."""
        self._counting = threading.Lock()
        self._local_cores = threading.Semaphore(cores)
        # Two for each of Ray's CPUs, so that one travels while the other is parsed.
        self.width = min(max(cores, 2 * self._ray_cpus()), BATCHES_IN_FLIGHT_MAX)
        self._threads = ThreadPoolExecutor(self.width, "fleet-parse")

    def parse(self, jobs: list[Job], seconds: float) -> dict[str, IndexedFile]:
        """Store the facts of these files. A file that is left out is for the caller to parse."""
        parsed: dict[str, IndexedFile] = {}
        batches, deadline = _batches(jobs), time.monotonic() + seconds
        # No more than this are queued for one repository, so that a large one takes turns with the others.
        waiting: deque[Future[dict[str, IndexedFile]]] = deque()
        try:
            while True:
                while len(waiting) < self.width and (batch := next(batches, None)):
                    waiting.append(self._threads.submit(self._parse_and_store, batch, deadline))
                if not waiting:
                    return parsed
                parsed |= waiting.popleft().result(deadline - time.monotonic())
        except TimeoutError as error:
            message = f"parsing did not end within {seconds:g} s; the next run goes on from there"
            raise WakelineError(message) from error
        finally:
            for future in waiting:
                future.cancel()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        with suppress(queue.Empty):
            while True:
                _idle_parsers.get_nowait().close()

    def _parse_and_store(self, jobs: list[Job], deadline: float) -> dict[str, IndexedFile]:
        if self._stop.is_set():
            raise CancelledError
        paths, files = [], []
        for job in jobs:
            if isinstance(source := read_source(f"{job.root}/{job.path}", job.max_bytes), bytes):
                paths.append(job.path)
                files.append(Carried(source, job.language, all_languages()[job.language].recipe))
        results = self._on_ray(files, deadline) or {}
        if left := [number for number in range(len(files)) if number not in results]:
            with self._local_cores:
                results |= {left[each]: result for each, result in parse_batch([files[n] for n in left]).items()}
        harvest = Harvest(self._blobs)
        parsed = {
            paths[number]: harvest.add(result, files[number].language, digest(files[number].source))
            for number, result in results.items()
        }
        harvest.save()
        return parsed

    def _on_ray(self, files: list[Carried], deadline: float) -> dict[int, Extracted | Failure] | None:
        """None if Ray cannot do it: it has no CPUs, or none any more, or its retries are spent."""
        if not (self._ray and self._task and self._ray_cpus()):
            return None
        task = self._task.remote(files)
        patience = min(deadline, time.monotonic() + 2 * (BATCH_SECONDS_MAX + SECONDS_PER_FILE))
        while not self._ray.wait([task], timeout=_POLL_SECONDS)[0]:
            if self._stop.is_set() or time.monotonic() > patience or not self._ray_cpus():
                self._ray.cancel(task)
                return None
        try:
            node, results = self._ray.get(task)
        except self._ray.exceptions.RayError:
            return None
        with self._counting:
            self.parsed_by[node] += len(results)
        return results

    def _ray_cpus(self) -> int:
        return int(self._ray.cluster_resources().get("CPU", 0)) if self._ray else 0


def _batches(jobs: list[Job]) -> Iterator[list[Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        with suppress(OSError):
            size += os.lstat(f"{job.root}/{job.path}").st_size
        if size >= BATCH_BYTES_MAX or len(batch) >= BATCH_FILES_MAX:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
