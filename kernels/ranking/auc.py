"""The area under the ROC curve, with intervals from a paired bootstrap."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats, Ints, Mask

SEED = 0
RESAMPLES = 1000
FILES_MIN = 20
"""Fixes come file by file, so files are resampled. With fewer than this, functions are."""


class Estimate(NamedTuple):
    value: float
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float]:
        """95%, by percentiles."""
        low, high = np.quantile(self.resampled, [0.025, 0.975]).tolist()
        return low, high

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def estimates(scores: Mapping[str, Floats], labels: Mask, files: Ints) -> dict[str, Estimate]:
    """`labels` must hold both classes. All the scores see the same resamples."""
    units = files if files.max() + 1 >= FILES_MIN else np.arange(len(labels))
    count, random = int(units.max()) + 1, np.random.default_rng(SEED)
    levels = [np.unique(values, return_inverse=True)[1] for values in scores.values()]
    rows = []
    while len(rows) < RESAMPLES:
        weights = np.bincount(random.integers(count, size=count), minlength=count)[units]
        if weights[labels].any() and weights[~labels].any():
            rows.append([_area(each, labels, weights) for each in levels])
    whole = (_area(each, labels, np.ones(len(labels), np.int64)) for each in levels)
    return dict(zip(scores, map(Estimate, whole, np.transpose(rows)), strict=True))


def _area(levels: Ints, labels: Mask, weights: Ints) -> float:
    """The chance that a positive outscores a negative, a tie counting as half."""
    positives, negatives = np.bincount(levels, weights * labels), np.bincount(levels, weights * ~labels)
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum()))
