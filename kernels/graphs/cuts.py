"""Where a graph comes apart."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .digraph import Digraph, Ints, Pair
from .traversal import NONE, breadth_first, depth_first, with_ends


class WeakPoints(NamedTuple):
    """What cuts a component in two, whichever way its edges lead; each with the nodes that the largest piece loses."""

    bridges: dict[Pair, int]
    nodes: dict[int, int]


def weak_points(graph: Digraph) -> WeakPoints:
    """Tarjan's low points. The libraries find the same places, but not the size of what each one cuts off."""
    edges = graph.symmetric
    tree = depth_first(edges, range(graph.size))
    sizes, places = tree.sizes(), np.argsort(tree.order)
    others = edges.with_edges(edges.targets != np.array(tree.parents, np.int64)[edges.sources])
    lowest = places.copy()
    np.minimum.at(lowest, others.sources, places[others.targets])
    for node in reversed(tree.order):
        if (parent := tree.parents[node]) != NONE:
            lowest[parent] = min(lowest[parent], lowest[node])
    bridges, pieces, totals = dict[Pair, int](), defaultdict[int, list[int]](list), dict[int, int]()
    for node in tree.order:
        parent = tree.parents[node]
        totals[node] = sizes[node] if parent == NONE else totals[parent]
        if parent != NONE and lowest[node] >= places[parent]:
            pieces[parent].append(sizes[node])
            if lowest[node] > places[parent]:
                bridges[min(parent, node), max(parent, node)] = min(sizes[node], totals[node] - sizes[node])
    lost = {node: totals[node] - 1 - max(*own, totals[node] - 1 - sum(own)) for node, own in pieces.items()}
    return WeakPoints(bridges, {node: count for node, count in lost.items() if count})


def minimum_cut(graph: Digraph, sources: list[int], targets: list[int]) -> Ints:
    """The edges of least weight without which no source reaches a target. Of equal cuts, that nearest the sources."""
    from scipy.sparse.csgraph import maximum_flow

    capacity = with_ends(graph.loopless, sources, targets, int(graph.weights.sum()) + 1).matrix().astype(np.int32)
    spare = (capacity - maximum_flow(capacity, graph.size, graph.size + 1).flow) > 0
    near = breadth_first(Digraph.of(graph.size + 2, *spare.nonzero()), [graph.size]).order
    return np.flatnonzero(np.isin(graph.sources, near) & ~np.isin(graph.targets, near))


def backbone(graph: Digraph) -> list[Pair]:
    """The heaviest edges that keep each component whole, whichever way they lead."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    edges = graph.undirected
    # Distinct costs leave the library no tie to break.
    costs = np.argsort(np.argsort(-edges.weights, kind="stable")) + 1
    forest = minimum_spanning_tree(Digraph(graph.size, edges.sources, edges.targets, costs).matrix())
    return Digraph.of(graph.size, *forest.nonzero()).undirected.pairs
