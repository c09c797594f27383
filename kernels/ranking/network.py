"""The learned part: small networks over the propagated features, trained on earlier periods of the same history."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats, Ints
from .features import Code, Snapshot, snapshot
from .formula import BIAS, Scorer, formula
from .tracking import Past

SEED = 0
MEMBERS = 5
HIDDEN_UNITS = 8
PENALTY = 7.0
"""On squared weights, times the root of the number of positives: that is how the noise in a gradient grows."""
FORMULA_SCALE = 4.0
ITERATIONS = 60
PERIOD_MAX = 250
CUTS_MAX = 10
ROWS_MAX = 6000
"""Of each class, for each member."""


class Lesson(NamedTuple):
    """The functions at one earlier commit, and which of them a fix changed in the period after it."""

    before: Snapshot
    blame: Floats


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
            lessons.append(Lesson(before, past.blame_within(cut, cut + period)[before.functions]))
    return lessons


def train(lessons: Sequence[Lesson]) -> Scorer:
    """The lessons must hold both classes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    widened = _widening(lessons[0].before)
    inputs = widened(np.vstack([lesson.before.inputs for lesson in lessons]))
    blame = np.hstack([lesson.blame for lesson in lessons])
    random, penalty, members = np.random.default_rng(SEED), PENALTY * float(blame.sum()) ** 0.5, []
    # Threads would add up in another order on another machine, and the arrays are too small to gain from them.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for member in range(MEMBERS):
            (fixed, fixed_weights), (sound, sound_weights) = _sampled(blame, random), _sampled(1 - blame, random)
            network = MLPClassifier(
                (HIDDEN_UNITS,), "tanh", solver="lbfgs", alpha=penalty, max_iter=ITERATIONS, random_state=SEED + member
            )
            labels = np.repeat([True, False], [len(fixed), len(sound)])
            weights = np.hstack([fixed_weights, sound_weights])
            members.append(network.fit(inputs[np.hstack([fixed, sound])], labels, weights))

    def log_odds(rows: Floats) -> Floats:
        wide = widened(rows)
        chances = np.clip([member.predict_proba(wide)[:, 1] for member in members], 1e-9, 1 - 1e-9)
        return np.log(chances / (1 - chances)).mean(axis=0)

    return log_odds


def _widening(example: Snapshot) -> Callable[[Floats], Floats]:
    """Adds the formula as an input. A larger input needs a smaller weight, and so pays less of the penalty.

    Fixes are few, so the network should lean on the formula, and depart from it only as far as they show.
    """
    prior = formula(example)
    return lambda rows: np.column_stack([rows, (prior(rows) - BIAS) * FORMULA_SCALE])


def _sampled(weights: Floats, random: np.random.Generator) -> tuple[Ints, Floats]:
    """The rows of one class, with weights that make up for those left out."""
    rows = np.flatnonzero(weights)
    kept = random.permutation(rows)[:ROWS_MAX]
    return kept, weights[kept] * len(rows) / len(kept)
