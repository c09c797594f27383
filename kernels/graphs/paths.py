"""Paths from some nodes to others. A path leaves the sources at once, and ends at the first target that it meets."""

from typing import NamedTuple

import numpy as np

from .digraph import Digraph
from .traversal import NONE, adjacency, between, breadth_first, with_ends

PATHS_MAX = 1000
STEPS_MAX = 1_000_000
YEN_WORK_MAX = 2_000_000_000
"""Paths x nodes x (nodes + edges), of the part that lies between the ends."""


class Walks(NamedTuple):
    walks: list[list[int]]
    is_complete: bool
    """False if a bound stopped the search."""


def shortest_path(graph: Digraph, sources: list[int], targets: list[int]) -> list[int]:
    """Empty if there is none."""
    tree, wanted = breadth_first(graph, sources), set(targets)
    return next((tree.path_to(node) for node in tree.order if node in wanted), [])


def shortest_paths(graph: Digraph, sources: list[int], targets: list[int], count: int) -> Walks:
    """The `count` shortest that repeat no node, by Yen's algorithm."""
    from scipy.sparse.csgraph import yen

    graph = _direct(graph, sources, targets)
    nodes = between(graph, sources, targets)
    if not len(nodes):
        return Walks([], True)
    part = with_ends(graph, sources, targets).induced(np.append(nodes, [graph.size, graph.size + 1]))
    afforded = min(count, PATHS_MAX, YEN_WORK_MAX // (part.size * (part.size + len(part.sources))))
    if afforded <= 1:
        return Walks([shortest_path(graph, sources, targets)], count == 1)
    start, end = part.size - 2, part.size - 1
    walks = []
    for parents in yen(part.matrix(weighted=False), start, end, afforded, return_predecessors=True)[1]:
        walk = [parents[end]]
        while parents[walk[-1]] != start:
            walk.append(parents[walk[-1]])
        walks.append(nodes[walk[::-1]].tolist())
    return Walks(shortest_first(walks), afforded == count or len(walks) < afforded)


def simple_paths(graph: Digraph, sources: list[int], targets: list[int], length_max: int = 0) -> Walks:
    """All that repeat no node and have at most `length_max` edges, of which 0 is no limit."""
    graph, length_max = _direct(graph, sources, targets), length_max or graph.size
    remaining, successors = breadth_first(graph.reversed, targets).depths, adjacency(graph)
    # The nearest first, so that a search that is stopped has short paths to show.
    for nodes in (*successors, sources := list(sources)):
        nodes[:] = sorted((node for node in nodes if remaining[node] != NONE), key=remaining.__getitem__)
    walks: list[list[int]] = []
    walk: dict[int, None] = {}
    stack, steps = [iter(sources)], 0
    while stack:
        node, steps = next(stack[-1], None), steps + 1
        if steps > STEPS_MAX or len(walks) > PATHS_MAX:
            return Walks(shortest_first(walks)[:PATHS_MAX], False)
        if node is None or len(walk) + remaining[node] > length_max:
            stack.pop()
            if walk:
                walk.popitem()
        elif remaining[node] == 0:
            walks.append([*walk, node])
            steps += len(walk)
        elif node not in walk:
            walk[node] = None
            stack.append(iter(successors[node]))
    return Walks(shortest_first(walks), True)


def shortest_first(walks: list[list[int]]) -> list[list[int]]:
    return sorted(walks, key=lambda walk: (len(walk), walk))


def _direct(graph: Digraph, sources: list[int], targets: list[int]) -> Digraph:
    graph = graph.loopless
    return graph.with_edges(~np.isin(graph.targets, sources) & ~np.isin(graph.sources, targets))
