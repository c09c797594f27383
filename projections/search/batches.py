"""Builds shards: a few files in this process, and many in workers."""

import gc
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...errors import WakelineError
from ...events.indexing import IndexedFile
from ...events.log import Log
from ...kernels.progress import Progress
from ...workspace.pool import Failure, Pool
from .manifest import Manifest

POOLED_FILES_MIN = 1200
FILES_A_JOB_MAX = 4000
WORKERS_MAX = 2
"""Each shard adds to the time of every search, so more workers would cost more than they save."""
_WORKER_MEGABYTES = 16_000
"""Of address space, which BLAS reserves by the core. A worker uses about 300 MB."""
_SECONDS_PER_JOB = 1800

Files = Mapping[str, IndexedFile]


class _Job(NamedTuple):
    folder: Path
    log_folder: Path
    files: Files


def build_shards(
    folder: Path, log: Log, log_folder: Path, files: Files, model_name: str, progress: Progress
) -> dict[str, Manifest]:
    """By the name of each new shard in `folder`."""
    # An ONNX model uses every core by itself.
    if len(files) < POOLED_FILES_MIN or model_name:
        return _build(folder, log, files, model_name, progress)
    with worker_pool(WORKERS_MAX) as pool:
        return build_in_pool(pool, folder, log_folder, files, progress)


def worker_pool(size: int) -> Pool:
    return Pool(min(size, WORKERS_MAX), _WORKER_MEGABYTES)


def build_in_pool(pool: Pool, folder: Path, log_folder: Path, files: Files, progress: Progress) -> dict[str, Manifest]:
    """With the built-in model."""
    listed = sorted(files.items())
    size = math.ceil(len(listed) / max(pool.size, math.ceil(len(listed) / FILES_A_JOB_MAX)))
    jobs = (_Job(folder, log_folder, dict(listed[first : first + size])) for first in range(0, len(listed), size))
    built: dict[str, Manifest] = {}
    progress("reading words", 0, len(files))
    for _, result in pool.map(_build_in_worker, jobs, _SECONDS_PER_JOB):
        if isinstance(result, Failure):
            raise WakelineError(f"building the search view failed: {result.reason}")
        built |= result
        progress("reading words", sum(len(each.files) for each in built.values()), len(files))
    return built


def _build(folder: Path, log: Log, files: Files, model_name: str, progress: Progress) -> dict[str, Manifest]:
    from ...kernels.search.models import load_model
    from .building import write_shards

    model = load_model(model_name)
    try:
        return write_shards(folder, log, files, model, progress)
    # tantivy reports a failed write as a ValueError, and numpy only as a count of bytes.
    except (OSError, ValueError) as error:
        raise WakelineError(f"cannot write the search view in {folder}, whose disk may be full: {error}") from error


def _build_in_worker(job: _Job) -> dict[str, Manifest]:
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return _build(job.folder, Log.open(job.log_folder, readonly=True), job.files, "", lambda *_: None)
