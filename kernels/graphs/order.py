"""Components, and the order among them. A tangle is a strong component: each of its nodes reaches every other."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from .digraph import Digraph, Ints, Mask, largest_first
from .traversal import adjacency


class Condensation(NamedTuple):
    labels: Ints
    """For each node, its tangle."""
    dag: Digraph
    layers: Ints
    """For each tangle: 0 if it depends on nothing, else one more than the highest that it depends on."""

    @property
    def upwards(self) -> list[int]:
        """The tangles, each after all that it depends on."""
        return np.argsort(self.layers, kind="stable").tolist()


def weak_components(graph: Digraph) -> Ints:
    """For each node its component, of which 0 is the largest."""
    import rustworkx

    return _labels(graph.size, rustworkx.connected_components(graph.as_undirected()))


def strong_components(graph: Digraph) -> Ints:
    import rustworkx

    return _labels(graph.size, rustworkx.strongly_connected_components(graph.as_directed()))


def condense(graph: Digraph) -> Condensation:
    import rustworkx

    labels = strong_components(graph)
    dag = graph.quotient(labels)
    layers = np.zeros(dag.size, np.int64)
    for layer, tangles in enumerate(rustworkx.topological_generations(dag.reversed.as_directed())):
        layers[tangles] = layer
    return Condensation(labels, dag, layers)


def critical_path(condensed: Condensation) -> list[int]:
    """The tangles of the chain that holds the most nodes, from its top."""
    successors, totals = adjacency(condensed.dag), np.bincount(condensed.labels).tolist()
    following: dict[int, int] = {}
    for tangle in condensed.upwards:
        if successors[tangle]:
            following[tangle] = max(successors[tangle], key=totals.__getitem__)
            totals[tangle] += totals[following[tangle]]
    chain = [int(np.argmax(totals))] if totals else []
    while chain and chain[-1] in following:
        chain.append(following[chain[-1]])
    return chain


def closure_sizes(graph: Digraph) -> Ints:
    """For each node, how many others it reaches."""
    condensed = condense(graph)
    return np.array([bits.bit_count() - 1 for bits in _closure(condensed)[0]], np.int64)[condensed.labels]


def implied_edges(condensed: Condensation) -> Mask:
    """For each edge between tangles, whether a longer path joins its ends. The others are the transitive reduction."""
    reached, firsts = _closure(condensed)
    implied: list[bool] = []
    for successors in adjacency(condensed.dag):
        beyond = 0
        for tangle in successors:
            beyond |= reached[tangle] ^ (1 << firsts[tangle])
        implied += (bool(beyond >> firsts[tangle] & 1) for tangle in successors)
    return np.array(implied, bool)


def _closure(condensed: Condensation) -> tuple[list[int], list[int]]:
    """For each tangle, a bit for each node that it has or reaches; and the place of its own first bit."""
    successors, sizes = adjacency(condensed.dag), np.bincount(condensed.labels).tolist()
    reached, firsts, place = [0] * len(sizes), [0] * len(sizes), 0
    for tangle in condensed.upwards:
        bits = ((1 << sizes[tangle]) - 1) << place
        for successor in successors[tangle]:
            bits |= reached[successor]
        reached[tangle], firsts[tangle], place = bits, place, place + sizes[tangle]
    return reached, firsts


def _labels(size: int, components: Iterable[Collection[int]]) -> Ints:
    labels = [0] * size
    for label, component in enumerate(components):
        for node in component:
            labels[node] = label
    return largest_first(labels)
