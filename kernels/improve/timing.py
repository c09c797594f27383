"""Whether one version is faster than another, from pairs of runs whose order within each pair was random."""

import math
import statistics
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

RISK = 0.01
"""The most chance that a version which is no faster gets an interval above 1."""
SPEEDUP_MIN = 1.02
"""Two checkouts of the same code can differ a little for good, as by the layout of their memory."""
PAIRS_MIN, PAIRS_MAX = 7, 200
"""With fewer, even a win in every pair could be chance."""


class Speedup(NamedTuple):
    """The old time over the new."""

    estimate: float
    low: float
    high: float

    @property
    def is_proven(self) -> bool:
        return self.low >= SPEEDUP_MIN


def speedup(before: Sequence[float], after: Sequence[float]) -> Speedup:
    """The Hodges-Lehmann estimate on the logarithms of the ratios, with the interval of the exact signed-rank test.

    The random order makes the noise of a pair symmetric, and the test assumes nothing more of its shape.
    """
    ratios = [math.log(old / new) for old, new in zip(before, after, strict=True)]
    means = sorted((one + other) / 2 for one, other in combinations_with_replacement(ratios, 2))
    cut = _critical_sum(len(ratios))
    return Speedup(*map(math.exp, (statistics.median(means), means[cut], means[-1 - cut])))


def _critical_sum(pairs: int) -> int:
    """The largest sum of ranks that chance stays at or below with no more than RISK."""
    ways = [1]
    for rank in range(1, pairs + 1):
        ways = [without + having for without, having in zip(ways + [0] * rank, [0] * rank + ways, strict=True)]
    so_far = 0
    for total, count in enumerate(ways):
        if (so_far := so_far + count) > RISK * 2**pairs:
            if total == 0:
                break
            return total - 1
    raise ValueError(f"{pairs} pairs can prove nothing")
