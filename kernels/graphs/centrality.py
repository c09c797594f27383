"""How much each node or edge matters. An edge counts once however many sites it has, and a loop does not count."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .digraph import Digraph, Floats, Ints

DAMPING = 0.85
TOLERANCE = 1e-12
ROUNDS_MAX = 1000
_ONE_THREAD = 1 << 60
"""As a threshold for going parallel. Threads would add up in a different order each time."""


def pagerank(graph: Digraph) -> Floats:
    import rustworkx

    # rustworkx multiplies the tolerance by the number of nodes.
    tolerance = TOLERANCE / max(graph.size, 1)
    scores = rustworkx.pagerank(graph.loopless.as_directed(), DAMPING, tol=tolerance, max_iter=ROUNDS_MAX)
    return _spread(graph.size, np.arange(graph.size), scores)


def betweenness(graph: Digraph) -> Floats:
    """For each node, the number of shortest paths through it. Equally short paths share one count."""
    import rustworkx

    nodes = linked(graph)
    part = graph.loopless.induced(nodes).as_directed()
    scores = rustworkx.digraph_betweenness_centrality(part, normalized=False, parallel_threshold=_ONE_THREAD)
    return _spread(graph.size, nodes, scores)


def edge_betweenness(graph: Digraph) -> Floats:
    """As `betweenness`, for each edge. For paths without direction, pass `graph.symmetric`."""
    import rustworkx

    part = graph.loopless.induced(linked(graph)).as_directed()
    scores = rustworkx.digraph_edge_betweenness_centrality(part, normalized=False, parallel_threshold=_ONE_THREAD)
    return _spread(len(graph.sources), np.flatnonzero(graph.sources != graph.targets), scores)


def closeness(graph: Digraph) -> Floats:
    """Harmonic: for each node, the sum of 1 / distance from each other node that reaches it."""
    from scipy.sparse.csgraph import dijkstra

    nodes, scores = linked(graph), np.zeros(graph.size)
    matrix = graph.induced(nodes).reversed.matrix(weighted=False)
    used = np.flatnonzero(np.diff(matrix.indptr))
    for batch in np.array_split(used, len(used) // 128 + 1):
        distances = dijkstra(matrix, indices=batch)
        distances[np.arange(len(batch)), batch] = np.inf
        scores[nodes[batch]] = np.reciprocal(distances, out=distances).sum(axis=1)
    return scores


def hubs_and_authorities(graph: Digraph) -> tuple[Floats, Floats]:
    """Kleinberg's HITS. A hub uses many authorities, and an authority is used by many hubs."""
    edges = graph.loopless
    hubs, authorities = np.zeros(graph.size), np.ones(graph.size) if len(edges.sources) else np.zeros(graph.size)
    for _ in range(ROUNDS_MAX if len(edges.sources) else 0):
        hubs = np.bincount(edges.sources, authorities[edges.targets], graph.size)
        previous, authorities = authorities, np.bincount(edges.targets, hubs[edges.sources], graph.size)
        hubs, authorities = hubs / hubs.sum(), authorities / authorities.sum()
        if np.abs(authorities - previous).sum() < TOLERANCE:
            break
    return hubs, authorities


def instability(graph: Digraph) -> Floats:
    """Robert Martin's measure: the share of a node's edges that lead out of it."""
    edges = graph.loopless
    return edges.out_degrees / np.maximum(edges.out_degrees + edges.in_degrees, 1)


def linked(graph: Digraph) -> Ints:
    """The nodes that have an edge to or from another."""
    return np.flatnonzero(graph.loopless.out_degrees + graph.loopless.in_degrees)


def _spread(size: int, places: Ints, scores: Mapping[int, float] | Any) -> Floats:
    spread = np.zeros(size)
    spread[places[list(scores.keys())]] = list(scores.values())
    return spread
