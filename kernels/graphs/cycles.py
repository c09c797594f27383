"""Cycles, and the edges whose removal ends them."""

import heapq

import numpy as np

from .digraph import Digraph, Ints
from .order import strong_components
from .paths import STEPS_MAX, Walks, shortest_first

CYCLES_MAX = 1000
SEARCH_WORK_MAX = 20_000_000
"""Searches x (nodes + edges)."""


def cycles(graph: Digraph) -> Walks:
    """Shortest first, each from its lowest node. If there are too many: the shortest through each edge, to a bound."""
    import rustworkx

    nodes, tangled = _tangled(graph)
    found, length = [], 0
    for cycle in rustworkx.simple_cycles(tangled.as_directed()):
        found.append(_rotated(list(cycle)))
        if len(found) > CYCLES_MAX or (length := length + len(cycle)) > STEPS_MAX:
            return Walks([nodes[each].tolist() for each in _short_cycles(tangled)], False)
    return Walks([nodes[each].tolist() for each in shortest_first(found)], True)


def feedback_edges(graph: Digraph) -> tuple[list[tuple[int, int]], bool]:
    """Light edges whose removal leaves no cycle but loops; and whether each was checked to be needed.

    The lightest such set is NP-hard to find. This orders the nodes as Eades, Lin and Smyth do, and then puts back
    each backward edge that closes no cycle, heaviest first.
    """
    import rustworkx

    nodes, tangled = _tangled(graph.loopless)
    places = _forward_places(tangled)
    is_backward = places[tangled.sources] > places[tangled.targets]
    backward, kept = tangled.with_edges(is_backward), tangled.with_edges(~is_backward).as_directed()
    pairs, afforded = backward.pairs, 5 * SEARCH_WORK_MAX // (tangled.size + len(tangled.sources) + 1)
    removed = []
    for count, edge in enumerate(np.argsort(-backward.weights, kind="stable")):
        source, target = pairs[edge]
        # `has_path` keeps every path that it tries, which on a long chain takes gigabytes.
        if count >= afforded or source in rustworkx.descendants(kept, target):
            removed.append((int(nodes[source]), int(nodes[target])))
        else:
            kept.add_edge(source, target, None)
    return sorted(removed), len(pairs) <= afforded


def _tangled(graph: Digraph) -> tuple[Ints, Digraph]:
    """The nodes and the edges that lie on a cycle."""
    labels = strong_components(graph)
    inner = graph.with_edges(labels[graph.sources] == labels[graph.targets])
    nodes = np.unique(inner.sources)
    return nodes, inner.induced(nodes)


def _rotated(cycle: list[int]) -> list[int]:
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def _short_cycles(graph: Digraph) -> list[list[int]]:
    from scipy.sparse.csgraph import dijkstra

    searches = min(graph.size, max(SEARCH_WORK_MAX // (graph.size + len(graph.sources)), 1))
    distances, parents = dijkstra(graph.matrix(weighted=False), indices=range(searches), return_predecessors=True)
    closing = graph.with_edges(graph.targets < searches)
    found, length = set[tuple[int, ...]](), 0
    for edge in np.argsort(distances[closing.targets, closing.sources], kind="stable"):
        start, cycle = closing.targets[edge], [int(closing.sources[edge])]
        while cycle[-1] != start:
            cycle.append(int(parents[start, cycle[-1]]))
        found.add(tuple(_rotated(cycle[::-1])))
        if len(found) == CYCLES_MAX or (length := length + len(cycle)) > STEPS_MAX:
            break
    return shortest_first([list(cycle) for cycle in found])


def _forward_places(graph: Digraph) -> Ints:
    """Sinks go last and sources first. Of the rest, the first is the one whose weight most leads outwards."""
    outward, inward = (np.bincount(end, graph.weights, graph.size).tolist() for end in (graph.sources, graph.targets))

    def priority(node: int) -> tuple[bool, float, int]:
        return bool(outward[node] and inward[node]), inward[node] - outward[node], node

    heap, places = sorted(map(priority, range(graph.size))), np.full(graph.size, -1)
    front, back = iter(range(graph.size)), reversed(range(graph.size))
    while heap:
        node = (entry := heapq.heappop(heap))[2]
        if places[node] >= 0 or entry != priority(node):
            continue
        places[node] = next(front if outward[node] else back)
        for edges, totals in ((graph, inward), (graph.reversed, outward)):
            span = slice(edges.starts[node], edges.starts[node + 1])
            for other, weight in zip(edges.targets[span].tolist(), edges.weights[span].tolist(), strict=True):
                totals[other] -= weight
                heapq.heappush(heap, priority(other))
    return places
