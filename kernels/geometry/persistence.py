"""Persistent homology of a graph whose edges arrive heaviest first, and whose triangles are filled as they close."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...errors import WakelineError
from ..graphs.digraph import Digraph, Pair

TRIANGLES_MAX = 2_000_000
REDUCTION_WORK_MAX = 200_000_000
LOOPS_TRACED = 200
_ADVICE = "narrow it with --path, or take a coarser --level"


class Bar(NamedTuple):
    dimension: int
    """0 for a component, and 1 for a loop."""
    birth: int
    death: int
    """The weight at which it merges or is filled in, or 0 if it never does."""
    born_by: Pair
    ended_by: Pair | None
    members: list[int]
    """A component's nodes just before it merges. For the longest loops, a shortest way round at birth."""


def barcodes(graph: Digraph) -> list[Bar]:
    """Longest first, on a logarithmic scale, without those that end at the weight at which they start.

    A node arrives with its heaviest edge. Coefficients are modulo 2.
    """
    edges = graph.undirected
    order = np.argsort(-edges.weights, kind="stable")
    pairs: list[Pair] = list(zip(edges.sources[order].tolist(), edges.targets[order].tolist(), strict=True))
    weights: list[int] = edges.weights[order].tolist()
    arrivals: list[dict[int, int]] = [{} for _ in range(graph.size)]
    for edge, (one, other) in enumerate(pairs):
        arrivals[one][other] = arrivals[other][one] = edge
    components, closing = _components(pairs, weights)
    bars = sorted(components + _loops(pairs, weights, arrivals, closing), key=_longest_first)
    for bar in [bar for bar in bars if bar.dimension][:LOOPS_TRACED]:
        bar.members.extend(_way_round(arrivals, *bar.born_by))
    return bars


def _longest_first(bar: Bar) -> tuple[float, int, int, Pair]:
    return (bar.death + 1) / (bar.birth + 1), -bar.birth, bar.dimension, bar.born_by


def _components(pairs: list[Pair], weights: list[int]) -> tuple[list[Bar], list[int]]:
    """And the edges that join nothing new. A component is named by its first edge, so the elder has the lower name."""
    bars, closing = [], []
    owner: dict[int, int] = {}
    members: dict[int, list[int]] = {}
    for weight, level in groupby(range(len(pairs)), weights.__getitem__):
        sizes_before: dict[int, int] = {}
        for edge in level:
            ends = [owner[node] for node in pairs[edge] if node in owner]
            if len(ends) == 2 and ends[0] == ends[1]:
                closing.append(edge)
                continue
            # Of two that are as old, the larger lives on.
            elder, *younger = sorted(ends, key=lambda name: (-weights[name], -len(members[name]), name)) or [edge]
            sizes_before.setdefault(elder, len(members.setdefault(elder, [])))
            joining = members.pop(younger[0]) if younger else [node for node in pairs[edge] if node not in owner]
            if younger and weights[name := younger[0]] > weight:
                bars.append(Bar(0, weights[name], weight, pairs[name], pairs[edge], joining[: sizes_before.get(name)]))
            members[elder] += joining
            owner |= dict.fromkeys(joining, elder)
    return bars + [Bar(0, weights[name], 0, pairs[name], None, nodes) for name, nodes in members.items()], closing


def _loops(pairs: list[Pair], weights: list[int], arrivals: list[dict[int, int]], closing: list[int]) -> list[Bar]:
    """Reduces coboundaries, last edge first. They give the same pairs as boundaries do, with far fewer additions."""
    bars, work, size = [], 0, len(arrivals)
    if (
        triangles := sum(len(arrivals[one].keys() & arrivals[other].keys()) for one, other in pairs) // 3
    ) > TRIANGLES_MAX:
        raise WakelineError(f"the graph has {triangles:,} triangles, and the limit is {TRIANGLES_MAX:,}; {_ADVICE}")
    reduced: dict[int, set[int]] = {}
    for edge in reversed(closing):
        one, other = pairs[edge]
        # A triangle is named by its last edge and the corner opposite, so names sort by arrival.
        column = {
            max(edge * size + corner, arrivals[one][corner] * size + other, arrivals[other][corner] * size + one)
            for corner in arrivals[one].keys() & arrivals[other].keys()
        }
        while column and (earlier := reduced.get(min(column))):
            column ^= earlier
            if (work := work + len(column) + len(earlier)) > REDUCTION_WORK_MAX:
                raise WakelineError(f"finding the loops stops at {REDUCTION_WORK_MAX:,} steps; {_ADVICE}")
        if not column:
            bars.append(Bar(1, weights[edge], 0, pairs[edge], None, []))
            continue
        reduced[min(column)] = column
        if weights[last := min(column) // size] < weights[edge]:
            bars.append(Bar(1, weights[edge], weights[last], pairs[edge], pairs[last], []))
    return bars


def _way_round(arrivals: list[dict[int, int]], start: int, end: int) -> list[int]:
    """A shortest path between the ends of an edge, over the edges that arrived before it."""
    parents, queue, before = {end: end}, [end], arrivals[start][end]
    for node in queue:
        for other, edge in arrivals[node].items():
            if edge < before and other not in parents:
                parents[other] = node
                queue.append(other)
        if start in parents:
            break
    way = [start]
    while way[-1] != end:
        way.append(parents[way[-1]])
    return way
