"""A fixed rule: where the network starts from, and what stands in for it if there is too little history."""

from collections.abc import Callable

import numpy as np

from ..graphs.digraph import Floats
from .features import Snapshot

Scorer = Callable[[Floats], Floats]
"""From rows of inputs to log-odds."""

WEIGHTS = {"lines": 0.6, "changes": 0.5, "complexity": 0.3, "blast zone": 0.1, "pagerank": 0.05, "curvature": -0.05}
BIAS = -3.0
STATEMENT = f"logistic({BIAS:g} " + " ".join(f"{'+-'[w < 0]} {abs(w):g} {name}" for name, w in WEIGHTS.items()) + ")"


def formula(now: Snapshot) -> Scorer:
    weights = np.array([WEIGHTS.get(name, 0) for name in now.names])
    return lambda rows: rows @ weights + BIAS
