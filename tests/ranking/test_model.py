"""The kernels, on arrays."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from wakeline.kernels.graphs.digraph import Digraph
from wakeline.kernels.ranking.attempts import Attempt, likeness, rejections
from wakeline.kernels.ranking.auc import estimates
from wakeline.kernels.ranking.features import Code, snapshot
from wakeline.kernels.ranking.ranking import scores, study
from wakeline.kernels.ranking.tracking import BEFORE, Past, Touches


def code_of(count, random, sources=(), targets=()):
    lines, files = random.integers(3, 40, count), random.integers(30, size=count)
    return Code(lines, lines // 5 + 1, files, files // 10, Digraph.of(count, sources, targets))


def past_of(count, functions, is_fix):
    """One function a commit."""
    ones = np.ones(len(functions), np.int64)
    touches = Touches(np.arange(len(functions)), np.array(functions), ones, np.array(is_fix), ones)
    return Past(len(functions), touches, np.full(count, BEFORE), np.zeros((0, 3), np.int64))


def test_the_graph_is_used_where_only_it_tells():
    """Each function calls one helper. Fixes go to the callers of the helpers that changed a period earlier."""
    random, count, helpers = np.random.default_rng(0), 660, 60
    callers = np.arange(helpers, count)
    code, functions = code_of(count, random, callers, callers % helpers), []
    waves = random.permutation(helpers).reshape(-1, 5)
    for earlier, now in pairwise(waves[:6]):
        for _ in range(40):
            functions += [random.choice(now), random.choice(callers[np.isin(callers % helpers, earlier)])]
    studied = study(code, past_of(count, functions, [False, True] * 200))
    is_next = np.isin(np.arange(count) % helpers, waves[5]) & (np.arange(count) >= helpers)
    scored, plain = scores(studied, []), scores(studied.without_graph(), [])
    assert roc_auc_score(is_next, scored.chances) > 0.9
    assert roc_auc_score(is_next, plain.chances) < 0.7
    assert max(scored.shares, key=lambda group: scored.shares[group][is_next].mean()) == "callees"


def test_a_snapshot_knows_nothing_of_later_commits():
    random = np.random.default_rng(1)
    code = code_of(50, random, random.integers(50, size=80), random.integers(50, size=80))
    functions, is_fix = random.integers(50, size=100), random.random(100) < 0.5
    whole, known = past_of(50, functions, is_fix), past_of(50, functions[:60], is_fix[:60])
    grown = code._replace(lines=code.lines + 7 * (np.arange(50) == 3), complexity=np.ones(50, np.int64))
    later = snapshot(grown, whole._replace(resizings=np.array([[80, 3, 7]])), 60, 20)
    assert np.array_equal(later.inputs, snapshot(grown._replace(lines=code.lines), known, 60, 20).inputs)


def test_kept_attempts_lift_their_like_and_rejections_alone_teach_nothing():
    inputs = np.array([[2.0], [2.0], [-2.0], [-2.0]])
    lifts = likeness(inputs, [Attempt(0, True), Attempt(2, False)])
    assert lifts[1] > 0 > lifts[3]
    assert not likeness(inputs, [Attempt(0, False), Attempt(2, False)]).any()
    attempts = [Attempt(0, False), Attempt(0, True), Attempt(0, False), Attempt(1, False), Attempt(1, False)]
    assert rejections(3, attempts).tolist() == [1, 2, 0]


@pytest.mark.parametrize("files", [3, 60])
def test_the_area_is_scikit_learns_and_intervals_are_paired(files):
    random = np.random.default_rng(files)
    labels = random.random(300) < 0.2
    tied = random.integers(4, size=300) + labels
    found = estimates({"one": tied, "same": tied * 2.0}, labels, random.integers(files, size=300))
    assert found["one"].value == pytest.approx(roc_auc_score(labels, tied))
    low, high = found["one"].interval
    assert low < found["one"].value < high < low + 0.2
    assert found["one"].minus(found["same"]).interval == (0, 0)
