"""Curvature as features of symbols, for a model."""

from typing import NamedTuple

import numpy as np

from ...events.geometry import Recipe
from ...kernels.links import Address
from ..graph.graph import Graph
from .curving import curve
from .view import scoped_network


class SymbolCurvature(NamedTuple):
    """Over the calls to and from one symbol."""

    lowest: float
    mean: float
    edges: int


def symbol_curvatures(graph: Graph, recipe: Recipe | None = None) -> dict[Address, SymbolCurvature]:
    """By default Ollivier's, over calls, without tests. It needs no store. A symbol with no edge is left out."""
    recipe = recipe or Recipe()
    network = scoped_network(graph, recipe.scope)
    edges = network.edges.undirected
    ends, values = np.hstack([edges.sources, edges.targets]), np.tile(curve(network, recipe).values, 2)
    counts, sums = np.bincount(ends), np.bincount(ends, values)
    lowest = np.full(len(network), np.inf)
    np.minimum.at(lowest, ends, values)
    return {
        network.address(node): SymbolCurvature(float(lowest[node]), float(sums[node] / counts[node]), int(counts[node]))
        for node in np.flatnonzero(counts).tolist()
    }
