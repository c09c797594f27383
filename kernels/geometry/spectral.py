"""Places nodes so that those between which a random walk passes easily lie close."""

from typing import Any, NamedTuple

import numpy as np

from ..graphs.digraph import Digraph, Floats, Ints, groups, largest_first

DIMENSIONS = 32
DIFFUSION_STEPS = 8
DENSE_NODES_MAX = 400
_TOLERANCE = 1e-6
_RESTARTS_MAX = 50
_SMOOTHING_STEPS = 64


class Embedding(NamedTuple):
    points: Floats
    """A unit vector for each node. Only those of one component can be compared."""
    components: Ints

    def nearest(self, node: int) -> tuple[Ints, Floats]:
        """The others of its component, nearest first, and the cosine to each."""
        others = np.flatnonzero(self.components == self.components[node])
        others = others[others != node]
        cosines = (self.points[others] @ self.points[node]).round(6) + 0.0
        order = np.argsort(-cosines, kind="stable")
        return others[order], cosines[order]


def embed(graph: Digraph) -> Embedding:
    """A diffusion map of each connected component, ignoring direction and weight."""
    from scipy.sparse.csgraph import connected_components

    points, adjacency = np.zeros((graph.size, DIMENSIONS)), graph.symmetric.matrix(weighted=False)
    components = largest_first(connected_components(adjacency, directed=False)[1])
    for nodes in groups(components):
        if len(nodes) > 1:
            own = _diffusion_map(adjacency[nodes][:, nodes])
            points[nodes, : own.shape[1]] = own
    return Embedding(points, components)


def flattened(points: Floats) -> Floats:
    """On their two principal axes."""
    if not len(points):
        return np.zeros((0, 2))
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))


def _diffusion_map(adjacency: Any) -> Floats:
    from scipy.sparse import diags_array

    # Without the mean added to each degree, the leading vectors would each pick out one dangling chain.
    degrees = adjacency.sum(axis=1)
    scale = diags_array((degrees + degrees.mean()) ** -0.5)
    normalised: Any = scale @ adjacency @ scale
    if len(degrees) <= DENSE_NODES_MAX:
        values, vectors = np.linalg.eigh(normalised.toarray())
    else:
        values, vectors = _leading(normalised)
    points = vectors[:, -DIMENSIONS:] * ((1 + values[-DIMENSIONS:]) / 2) ** DIFFUSION_STEPS
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.finfo(float).tiny)


def _leading(normalised: Any) -> Any:
    """The largest eigenvalues, and their vectors."""
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    chance = np.random.default_rng(0)
    options: dict[str, Any] = {"tol": _TOLERANCE, "maxiter": _RESTARTS_MAX, "rng": chance}
    try:
        return eigsh(normalised, DIMENSIONS, which="LA", **options)
    except ArpackNoConvergence:
        # A long chain has a crowd of all but equal eigenvalues. Any mixture of their vectors keeps neighbours close.
        vectors = chance.normal(size=(normalised.shape[0], DIMENSIONS))
        for _ in range(_SMOOTHING_STEPS):
            vectors = (vectors + normalised @ vectors) / 2
        return np.ones(DIMENSIONS), vectors
