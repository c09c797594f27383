"""What earlier attempts at improvement add to the log-odds. They are too few for the network to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats

REJECTION = float(np.log(0.5))
LIKENESS_MAX = 1.0
INVERSE_PENALTY = 0.05


class Attempt(NamedTuple):
    function: int
    is_kept: bool


def rejections(count: int, attempts: Sequence[Attempt]) -> Floats:
    """For each function, how many attempts were rejected since the last that was kept. `attempts` are oldest first."""
    runs = np.zeros(count)
    for function, is_kept in attempts:
        runs[function] = 0 if is_kept else runs[function] + 1
    return runs


def likeness(inputs: Floats, attempts: Sequence[Attempt]) -> Floats:
    """How much more each function is like those whose attempts were kept than like those rejected.

    Attempts are made at the top of the ranking, so only the contrast between the two says anything.
    """
    if len({attempt.is_kept for attempt in attempts}) < 2:
        return np.zeros(len(inputs))
    from sklearn.linear_model import LogisticRegression

    tried = inputs[[attempt.function for attempt in attempts]]
    model = LogisticRegression(C=INVERSE_PENALTY).fit(tried, [attempt.is_kept for attempt in attempts])
    # Nothing is known of functions that lie beyond all that were tried, so they count as the nearest that was.
    within = np.clip(inputs, tried.min(axis=0), tried.max(axis=0)) - tried.mean(axis=0)
    return np.clip(within @ model.coef_[0], -LIKENESS_MAX, LIKENESS_MAX)
