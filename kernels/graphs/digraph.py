"""A weighted directed graph as arrays, and its forms for scipy and rustworkx, each imported when it is needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import rustworkx

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Digraph:
    """Nodes are 0 to `size` - 1. Edges are distinct, and sorted by source and then by target."""

    size: int
    sources: Ints
    targets: Ints
    weights: Ints

    @classmethod
    def of(cls, size: int, sources: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None) -> "Digraph":
        """Parallel edges become one, with the sum of their weights. A weight is 1 unless it is given."""
        codes = np.asarray(sources, np.int64) * size + np.asarray(targets, np.int64)
        distinct, numbers = np.unique(codes, return_inverse=True)
        summed = np.bincount(numbers, None if weights is None else np.asarray(weights), len(distinct))
        return cls(size, distinct // max(size, 1), distinct % max(size, 1), summed.astype(np.int64))

    @property
    def pairs(self) -> list[Pair]:
        return list(zip(self.sources.tolist(), self.targets.tolist(), strict=True))

    @cached_property
    def starts(self) -> Ints:
        """The edges out of node `n` are those from `starts[n]` up to `starts[n + 1]`."""
        return np.searchsorted(self.sources, np.arange(self.size + 1))

    @cached_property
    def out_degrees(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def in_degrees(self) -> Ints:
        return np.bincount(self.targets, minlength=self.size)

    @cached_property
    def reversed(self) -> "Digraph":
        return Digraph.of(self.size, self.targets, self.sources, self.weights)

    @cached_property
    def loopless(self) -> "Digraph":
        return self.with_edges(self.sources != self.targets)

    @cached_property
    def symmetric(self) -> "Digraph":
        """Without direction or loops: each edge both ways, weighing what the two directions do together."""
        ends = self.loopless.sources, self.loopless.targets
        return Digraph.of(self.size, np.hstack(ends), np.hstack(ends[::-1]), np.tile(self.loopless.weights, 2))

    @cached_property
    def undirected(self) -> "Digraph":
        """As `symmetric`, with each edge once, from its lower end."""
        return self.symmetric.with_edges(self.symmetric.sources < self.symmetric.targets)

    def successors(self, node: int) -> Ints:
        return self.targets[self.starts[node] : self.starts[node + 1]]

    def edge(self, source: int, target: int) -> int | None:
        """The number of that edge."""
        number = int(self.starts[source] + np.searchsorted(self.successors(source), target))
        return number if number < self.starts[source + 1] and self.targets[number] == target else None

    def with_edges(self, kept: Mask) -> "Digraph":
        return Digraph(self.size, self.sources[kept], self.targets[kept], self.weights[kept])

    def induced(self, nodes: Ints) -> "Digraph":
        """The graph among these nodes, which are renumbered by their place in `nodes`."""
        numbers = np.full(self.size, -1)
        numbers[nodes] = np.arange(len(nodes))
        inside = self.with_edges((numbers[self.sources] >= 0) & (numbers[self.targets] >= 0))
        return Digraph.of(len(nodes), numbers[inside.sources], numbers[inside.targets], inside.weights)

    def quotient(self, labels: Ints) -> "Digraph":
        """One node for each label, without the edges inside one."""
        size = int(labels.max(initial=-1)) + 1
        return Digraph.of(size, labels[self.sources], labels[self.targets], self.weights).loopless

    def matrix(self, weighted: bool = True) -> Any:
        """A `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        data = self.weights.astype(np.float64) if weighted else np.ones(len(self.weights))
        return csr_array((data, self.targets.astype(np.int32), self.starts.astype(np.int32)), (self.size, self.size))

    def as_directed(self) -> "rustworkx.PyDiGraph[int, Any]":
        """Edges have the numbers that they have here."""
        import rustworkx

        graph = rustworkx.PyDiGraph()
        graph.add_nodes_from(range(self.size))
        graph.add_edges_from_no_data(self.pairs)
        return graph

    def as_undirected(self) -> "rustworkx.PyGraph[int, Any]":
        """Edges have the numbers that they have in `undirected`."""
        import rustworkx

        graph = rustworkx.PyGraph()
        graph.add_nodes_from(range(self.size))
        graph.add_edges_from_no_data(self.undirected.pairs)
        return graph


def groups(labels: Ints) -> list[Ints]:
    """For each label from 0, its nodes in order."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]) if len(labels) else []


def largest_first(labels: ArrayLike) -> Ints:
    """The same division, renumbered by size and then by first node, whatever numbers a library chose."""
    _, firsts, numbers, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((firsts, -sizes)))[numbers]


def ranked(scores: NDArray[Any]) -> Ints:
    """The nodes with a score above 0, best first. Rounding keeps the last bits of a sum from ordering equals."""
    rounded = np.round(scores / (scores.max(initial=0) or 1), 9)
    order = np.argsort(-rounded, kind="stable")
    return order[rounded[order] > 0]
