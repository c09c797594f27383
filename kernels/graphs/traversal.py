"""Walks from some nodes, and what they reach. None recurses, so depth is no limit."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .digraph import Digraph, Ints

NONE = -1


class Tree(NamedTuple):
    order: list[int]
    """The nodes that were reached. A parent comes before its children."""
    parents: list[int]
    """For every node; NONE for a root, and for one that was not reached."""
    depths: list[int]

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while (node := self.parents[node]) != NONE:
            path.append(node)
        return path[::-1]

    def sizes(self) -> list[int]:
        """For every node, how many its subtree has."""
        sizes = [1] * len(self.parents)
        for node in reversed(self.order):
            if self.parents[node] != NONE:
                sizes[self.parents[node]] += sizes[node]
        return sizes


def adjacency(graph: Digraph) -> list[list[int]]:
    targets, starts = graph.targets.tolist(), graph.starts.tolist()
    return [targets[start:end] for start, end in pairwise(starts)]


def breadth_first(graph: Digraph, roots: Iterable[int], depth_max: int = 0) -> Tree:
    """A `depth_max` of 0 is no limit."""
    successors, tree = adjacency(graph), Tree(sorted(set(roots)), [NONE] * graph.size, [NONE] * graph.size)
    for root in tree.order:
        tree.depths[root] = 0
    for node in tree.order:
        if depth_max and tree.depths[node] == depth_max:
            break
        for child in successors[node]:
            if tree.depths[child] == NONE:
                tree.parents[child], tree.depths[child] = node, tree.depths[node] + 1
                tree.order.append(child)
    return tree


def depth_first(graph: Digraph, roots: Iterable[int], depth_max: int = 0) -> Tree:
    """In preorder. A root that an earlier one reaches is no root."""
    successors, tree = adjacency(graph), Tree([], [NONE] * graph.size, [NONE] * graph.size)
    stack = [(NONE, iter(roots))]
    while stack:
        parent, children = stack[-1]
        node = next((child for child in children if tree.depths[child] == NONE), None)
        if node is None:
            stack.pop()
            continue
        tree.parents[node], tree.depths[node] = parent, len(stack) - 1
        tree.order.append(node)
        if not depth_max or len(stack) <= depth_max:
            stack.append((node, iter(successors[node])))
    return tree


def between(graph: Digraph, sources: list[int], targets: list[int]) -> Ints:
    """The nodes that a source reaches and that reach a target."""
    reached, reaching = breadth_first(graph, sources).order, breadth_first(graph.reversed, targets).order
    return np.intersect1d(reached, reaching)


def with_ends(graph: Digraph, sources: list[int], targets: list[int], weight: int = 1) -> Digraph:
    """Node `size` leads to every source, and every target to node `size + 1`, so that many ends are as one."""
    return Digraph.of(
        graph.size + 2,
        np.hstack([graph.sources, [graph.size] * len(sources), targets]),
        np.hstack([graph.targets, sources, [graph.size + 1] * len(targets)]),
        np.hstack([graph.weights, [weight] * (len(sources) + len(targets))]),
    )


def dominator_tree(graph: Digraph, roots: list[int]) -> Tree:
    """A node's parent is the nearest other one that every path to it from the roots passes through."""
    import rustworkx

    nearest = rustworkx.immediate_dominators(with_ends(graph, roots, []).as_directed(), graph.size)
    children = [node for node in nearest if node != graph.size and nearest[node] != graph.size]
    tops = [node for node in nearest if node != graph.size and nearest[node] == graph.size]
    return breadth_first(Digraph.of(graph.size, [nearest[node] for node in children], children), tops)
