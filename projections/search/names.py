"""Search by name alone: an exact one, or a regular expression."""

import re
from collections.abc import Sequence

import numpy as np

from ...errors import WakelineError
from ...kernels.search.patterns import matching_names
from ...workspace.pool import Failure, Pool
from .corpus import Corpus, Filters, Hit

PATTERN_SECONDS = 5


def named_exactly(corpora: Sequence[Corpus], name: str, filters: Filters) -> list[Hit]:
    """`name` may be qualified, as in `Model.save`."""
    ending = "." + name.replace("::", ".")
    return _ordered(
        [
            Hit(part, document)
            for corpus in corpora
            for part in corpus.parts
            for document in np.flatnonzero(part.passing(filters)).tolist()
            if (label := part.shard.labels.all[document]) and f".{label}".endswith(ending)
        ]
    )


def named_like(corpora: Sequence[Corpus], pattern: str, filters: Filters) -> list[Hit]:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise WakelineError(f"{pattern!r} is no regular expression: {error}") from error
    parts = [part for corpus in corpora for part in corpus.parts]
    hits = []
    # A pattern can backtrack for ever, and only a process can be stopped from that.
    with Pool(1) as pool:
        jobs = ((pattern, part.shard.labels.all) for part in parts)
        for part, (_, found) in zip(parts, pool.map(matching_names, jobs, PATTERN_SECONDS), strict=True):
            if isinstance(found, Failure):
                raise WakelineError(f"matching {pattern!r} failed ({found.reason}); avoid nested repeats")
            passing = part.passing(filters)
            hits += (Hit(part, document) for document in found if passing[document])
    return _ordered(hits)


def _ordered(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.part.is_test[hit.document], hit.part.corpus.repository, hit.path))
