"""The learned part: small networks over the propagated features, trained on earlier periods of the same history."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats, Mask
from .features import Code, Snapshot, snapshot
from .tracking import Past

SEED = 0
MEMBERS = 5
HIDDEN_UNITS = 8
PENALTY = 30.0
ITERATIONS = 60
PERIOD_MAX = 250
CUTS_MAX = 10
ROWS_MAX = 6000
"""Of each class. Past that they are sampled, and the odds are corrected for it."""

Scorer = Callable[[Floats], Floats]
"""From rows of inputs to log-odds."""


class Lesson(NamedTuple):
    """The functions at one earlier commit, and which of them a fix changed in the period after it."""

    before: Snapshot
    is_fixed: Mask


def period_of(commits: int) -> int:
    """In commits and not in days, so that a quiet year is no period of its own, and a wrong clock does no harm."""
    return max(min(commits // 5, PERIOD_MAX), 1)


def cuts_of(commits: int, period: int) -> range:
    """Half a period apart, the latest first. Each has a whole period after it, and at least half of one before."""
    step = max(period // 2, 1)
    return range(commits - period, step - 1, -step)[:CUTS_MAX]


def lessons_of(code: Code, past: Past, period: int) -> list[Lesson]:
    lessons = []
    for cut in cuts_of(past.commits, period):
        if (past.births < cut).any():
            before = snapshot(code, past, cut, period)
            lessons.append(Lesson(before, past.fixed_within(cut, cut + period)[before.functions]))
    return lessons


def train(lessons: Sequence[Lesson]) -> Scorer:
    """The lessons must hold both classes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    inputs = np.vstack([lesson.before.inputs for lesson in lessons])
    labels = np.hstack([lesson.is_fixed for lesson in lessons])
    classes = [np.flatnonzero(labels), np.flatnonzero(~labels)]
    fixed_share, other_share = (min(ROWS_MAX / len(rows), 1) for rows in classes)
    random, members = np.random.default_rng(SEED), []
    # Threads would add up in another order on another machine, and the arrays are too small to gain from them.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for member in range(MEMBERS):
            rows = np.hstack([random.permutation(each)[:ROWS_MAX] for each in classes])
            network = MLPClassifier(
                (HIDDEN_UNITS,), "tanh", solver="lbfgs", alpha=PENALTY, max_iter=ITERATIONS, random_state=SEED + member
            )
            members.append(network.fit(inputs[rows], labels[rows]))

    def log_odds(rows: Floats) -> Floats:
        chances = np.clip([member.predict_proba(rows)[:, 1] for member in members], 1e-9, 1 - 1e-9)
        return np.log(chances / (1 - chances)).mean(axis=0) + np.log(other_share / fixed_share)

    return log_odds
