"""Groups of nodes that belong together, whichever way their edges lead."""

import warnings
from typing import Any

import numpy as np

from .digraph import Digraph, Floats, Ints, Mask, largest_first

SEED = 1
SMALLER_SHARE_MIN = 1 / 3
DENSE_NODES_MAX = 300
EIGEN_ROUNDS_MAX = 300


def communities(graph: Digraph) -> Ints:
    """Leiden's, largest first. A node with no edge is a community by itself."""
    import graspologic_native

    edges, labels = graph.undirected, np.arange(graph.size) + graph.size
    named = [
        (str(one), str(other), float(weight)) for (one, other), weight in zip(edges.pairs, edges.weights, strict=True)
    ]
    if named:
        found = graspologic_native.leiden(named, iterations=3, seed=SEED)[1]  # pyright: ignore[reportAttributeAccessIssue]
        labels[list(map(int, found))] = list(found.values())
    return largest_first(labels)


def modularity(graph: Digraph, labels: Ints) -> float:
    edges = graph.symmetric
    total = edges.weights.sum() or 1
    inside = edges.weights[labels[edges.sources] == labels[edges.targets]].sum()
    return float(inside / total - ((np.bincount(labels[edges.sources], edges.weights) / total) ** 2).sum())


def core_numbers(graph: Digraph) -> Ints:
    """For each node, the greatest k such that it is in a group whose members all have k neighbours within it."""
    import rustworkx

    cores: Any = rustworkx.graph_core_number(graph.as_undirected())
    return np.array([cores[node] for node in range(graph.size)], np.int64)


def partition(graph: Digraph, count: int) -> Ints:
    """Parts with little weight between them, by spectral bisection of the largest part until there are `count`."""
    labels = np.zeros(graph.size, np.int64)
    for label in range(1, min(count, graph.size)):
        nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[nodes[_half(graph.induced(nodes))]] = label
    return largest_first(labels)


def _half(graph: Digraph) -> Mask:
    """The lightest cut along the Fiedler vector that leaves each side its share."""
    edges, places = graph.undirected, np.argsort(np.argsort(_fiedler(graph.symmetric), kind="stable"))
    ends = np.sort([places[edges.sources], places[edges.targets]], axis=0)
    opened, closed = (np.bincount(end, edges.weights, graph.size) for end in ends)
    fewest = max(round(graph.size * SMALLER_SHARE_MIN), 1)
    crossing = np.cumsum(opened - closed)[fewest - 1 : graph.size - fewest]
    return places >= fewest + crossing.argmin()


def _fiedler(graph: Digraph) -> Floats:
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import lobpcg

    matrix = graph.matrix()
    degrees = matrix.sum(axis=1)
    roots = np.sqrt(np.maximum(degrees, 1))
    laplacian = diags_array(1 / roots) @ (diags_array(degrees) - matrix) @ diags_array(1 / roots)
    trivial = (roots / np.linalg.norm(roots))[:, None]
    if graph.size <= DENSE_NODES_MAX:
        # No eigenvalue is above 2, so this moves the trivial vector to the far end.
        vector = np.linalg.eigh(laplacian.toarray() + 3 * trivial @ trivial.T)[1][:, 0]
    else:
        guess = np.random.default_rng(SEED).standard_normal((graph.size, 1))
        # Any order gives a valid cut, so a vector that has not quite converged will do.
        with warnings.catch_warnings(action="ignore"):
            vector = lobpcg(laplacian, guess, Y=trivial, largest=False, tol=1e-7, maxiter=EIGEN_ROUNDS_MAX)[1][:, 0]
    return np.round(vector / roots / vector[np.abs(vector).argmax()], 9)
