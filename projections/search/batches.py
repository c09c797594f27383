"""Builds shards: a few files in this process, and many in two workers at once."""

import gc
import math
import os
from bisect import bisect_left
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from ...errors import WakelineError
from ...events.log import Log
from ...kernels.progress import Progress
from ...workspace.pool import Failure, Pool
from ..graph.graph import Graph
from ..graph.segment import DamagedView, Segment
from .manifest import Manifest

SHARD_DOCUMENTS_MAX = 80_000
"""Bounds the memory that building takes."""
POOLED_DOCUMENTS_MIN = 25_000
WORKERS = 2
"""Each shard adds to the time of every search, so more workers would cost more than they save."""
_WORKER_MEGABYTES = 16_000
"""Of address space, which BLAS reserves by the core. A worker uses about 300 MB."""
_SECONDS_PER_SHARD = 1800


class _Job(NamedTuple):
    folder: Path
    log_folder: Path
    segments: list[Path]
    paths: list[str]


def build_shards(
    folder: Path, log: Log, log_folder: Path, graph: Graph, paths: list[str], model_name: str, progress: Progress
) -> dict[str, Manifest]:
    """By the name of each new shard in `folder`."""
    documents = sum(graph.entries[path].symbols + 1 for path in paths)
    # An ONNX model uses every core by itself.
    is_pooled = documents >= POOLED_DOCUMENTS_MIN and not model_name
    count = max(math.ceil(documents / SHARD_DOCUMENTS_MAX), WORKERS if is_pooled else 1)
    segments = [segment.path for segment in graph.segments]
    jobs = [_Job(folder / os.urandom(8).hex(), log_folder, segments, each) for each in _divided(graph, paths, count)]
    built: dict[str, Manifest] = {}
    if is_pooled:
        progress("reading words", 0, len(paths))
        with Pool(WORKERS, _WORKER_MEGABYTES) as pool:
            for job, result in pool.map(_build_in_worker, jobs, _SECONDS_PER_SHARD):
                if isinstance(result, Failure):
                    raise WakelineError(f"building the search view failed: {result.reason}")
                if result:
                    built[job.folder.name] = result
                progress("reading words", sum(len(each.files) for each in built.values()), len(paths))
    for job in jobs:
        if job.folder.name not in built:
            name = os.urandom(8).hex()
            built[name] = _build(folder / name, log, graph, job.paths, model_name, progress)
    return built


def _build(folder: Path, log: Log, graph: Graph, paths: list[str], model_name: str, progress: Progress) -> Manifest:
    from ...kernels.search.models import load_model
    from .building import build_shard

    return build_shard(folder, log, graph, paths, load_model(model_name), progress)


def _build_in_worker(job: _Job) -> Manifest | None:
    """None hands the job back, since the parent can read a segment that was replaced, and mend a damaged one."""
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        graph = Graph([Segment(path) for path in job.segments])
        return _build(job.folder, Log.open(job.log_folder, readonly=True), graph, job.paths, "", lambda *_: None)
    except DamagedView:
        return None


def _divided(graph: Graph, paths: list[str], count: int) -> list[list[str]]:
    """Into runs of about equal work, which the size of a file's record in the graph foretells."""
    ends = list(accumulate(graph.entries[path].offsets[-1] - graph.entries[path].offsets[0] for path in paths))
    cuts = [0, *(bisect_left(ends, ends[-1] * number / count) for number in range(1, count)), len(paths)]
    return [paths[first:end] for first, end in pairwise(cuts) if first < end]
