"""Nodes that depend on the same things."""

from typing import NamedTuple

import numpy as np

from ...errors import WakelineError
from .digraph import Digraph, Floats, Ints

COMPARISONS_MAX = 30_000_000


class Likenesses(NamedTuple):
    """Pairs of nodes, the likest first."""

    ones: Ints
    others: Ints
    shared: Ints
    jaccard: Floats


def likenesses(graph: Digraph, nodes: Ints, shared_min: int) -> Likenesses:
    """Each of `nodes` with every other node that has enough successors in common with it. A pair comes once."""
    edges = graph.loopless
    edges = edges.with_edges(edges.out_degrees[edges.sources] >= shared_min)
    is_asked = np.isin(np.arange(graph.size), nodes)
    asked = edges.with_edges(is_asked[edges.sources])
    if (comparisons := int(asked.in_degrees @ edges.in_degrees)) > COMPARISONS_MAX:
        raise WakelineError(
            f"that takes {comparisons:,} comparisons, and the limit is {COMPARISONS_MAX:,}; name a node, or use --path"
        )
    common = (asked.matrix(weighted=False) @ edges.matrix(weighted=False).T).tocoo()
    kept = (common.data >= shared_min) & ((common.row < common.col) | ~is_asked[common.col])
    ones, others, shared = (column[kept].astype(np.int64) for column in (common.row, common.col, common.data))
    jaccard = shared / (edges.out_degrees[ones] + edges.out_degrees[others] - shared)
    # Of two pairs that are as alike, the one with more in common says more.
    order = np.lexsort((others, ones, -shared, -jaccard))
    return Likenesses(ones[order], others[order], shared[order], jaccard[order])
