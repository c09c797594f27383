"""The curvature of each edge of `graph.undirected`: positive inside a tight group, negative on a bridge between two."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np

from ...errors import WakelineError
from ..graphs.digraph import Digraph, Floats, Ints, Mask
from ..progress import Progress

DIGITS = 9
CELLS_MAX = 1_000_000_000
"""Of all cost matrices together."""
_BATCH_NODES = 768
_PIVOTS_MAX = 100_000_000
_MASS_MIN = 1e-14


class Curvatures(NamedTuple):
    values: Floats
    is_capped: Mask
    """Whether a sample stood for some of the neighbours, so that the value is an estimate."""


class _Transport(NamedTuple):
    """What is left to move once the mass that both ends put on a node has cancelled. No distance changes by that."""

    surplus: dict[int, float]
    deficit: dict[int, float]
    is_capped: bool


def forman(graph: Digraph) -> Floats:
    """With triangles as faces: 4 - deg(u) - deg(v) + 3 x the triangles on the edge."""
    neighbours = list(map(set, neighbour_lists(graph)))
    counts = [
        4 - len(neighbours[one]) - len(neighbours[other]) + 3 * len(neighbours[one] & neighbours[other])
        for one, other in graph.undirected.pairs
    ]
    return np.array(counts, np.float64)


def ollivier(
    graph: Digraph, stay: float, cap: int, wanted: Mask | None = None, progress: Progress | None = None
) -> Curvatures:
    """1 - W1 between a step of a random walk from each end, in hops. The walk stays put with probability `stay`.

    The neighbours of one end, of the other and of both are three groups. In each, the `cap` lowest-numbered stand for
    all, so number the nodes by a hash. The result is for the `wanted` edges alone.
    """
    edges = graph.undirected if wanted is None else graph.undirected.with_edges(wanted)
    count = len(edges.sources)
    found = Curvatures(np.zeros(count), np.zeros(count, bool))
    if not count:
        return found
    sizes = np.minimum(graph.symmetric.out_degrees, cap)
    if (cells := int(sizes[edges.sources] @ sizes[edges.targets])) > CELLS_MAX:
        raise WakelineError(
            f"transport stops at {CELLS_MAX:,} pairs of neighbours, and this graph has {cells:,}; lower --cap,"
            " narrow it with --path, or use --forman"
        )
    from ot import emd2

    ordered, adjacency, edge = neighbour_lists(graph), graph.symmetric.matrix(weighted=False), 0
    members = list(map(set, ordered))
    transports = (_transport(ordered, members, *pair, stay, cap) for pair in edges.pairs)
    for batch, rows, columns in _batches(transports):
        hops = _hops(adjacency, list(rows), list(columns))
        for surplus, deficit, is_capped in batch:
            costs = hops[np.ix_([rows[node] for node in surplus], [columns[node] for node in deficit])].astype(float)
            supply, demand = (np.fromiter(side.values(), float) for side in (surplus, deficit))
            if min(costs.shape) > 1:
                distance: Any = emd2(
                    supply, demand, costs, numItermax=_PIVOTS_MAX, center_dual=False, check_marginals=False
                )
            else:
                # From one place, or to one, there is no choice of plan.
                distance = supply @ costs @ demand / (supply.sum() or 1)
            found.values[edge], found.is_capped[edge] = 1 - distance, is_capped
            edge += 1
        if progress:
            progress("curvature", edge, count)
    # Adding zero turns -0.0 into 0.0.
    return found._replace(values=found.values.round(DIGITS) + 0.0)


def disturbed(graph: Digraph, changed: Digraph) -> Mask:
    """The edges whose curvature can differ, now that the `changed` ones have been added or removed.

    A changed edge (a, b) matters to (u, v) only as a step of a path u - x - z - y - v, where it shortens the way from x
    to y. So a lies within one hop of u, and b within two of v. Each change is one bit of a word. Past 64 they share
    bits, which can only mark too much.
    """
    now, changed = graph.symmetric, changed.symmetric
    sources, targets = np.hstack([now.sources, changed.sources]), np.hstack([now.targets, changed.targets])
    bits = np.uint64(1) << (np.arange(len(changed.sources)) % 64).astype(np.uint64)

    def within(hops: int, starts: Ints) -> np.ndarray:
        marks = np.zeros(graph.size, np.uint64)
        np.bitwise_or.at(marks, starts, bits)
        for _ in range(hops):
            np.bitwise_or.at(marks, targets, marks[sources])
        return marks

    near, far, edges = within(1, changed.sources), within(2, changed.targets), graph.undirected
    return (near[edges.sources] & far[edges.targets] | near[edges.targets] & far[edges.sources]) != 0


def wasserstein(one: Floats, other: Floats) -> float:
    """W1 between two samples of curvature. A graph with no edge counts as flat."""
    from ot import wasserstein_1d

    one, other = (each if len(each) else np.zeros(1) for each in (one, other))
    distance: Any = wasserstein_1d(one, other)
    return round(float(distance), DIGITS)


def neighbour_lists(graph: Digraph) -> list[list[int]]:
    targets, starts = graph.symmetric.targets.tolist(), graph.symmetric.starts.tolist()
    return [targets[starts[node] : starts[node + 1]] for node in range(graph.size)]


def _transport(
    ordered: list[list[int]], members: list[set[int]], one: int, other: int, stay: float, cap: int
) -> _Transport:
    shared = members[one] & members[other]
    out, back = (1 - stay) / len(ordered[one]), (1 - stay) / len(ordered[other])
    masses, is_capped = {one: stay - back, other: out - stay}, False
    groups: list[tuple[Iterable[int], int, float]] = [(sorted(shared), len(shared), out - back)]
    taken = shared | {one, other}
    for end, mass in ((one, out), (other, -back)):
        groups.append((filterfalse(taken.__contains__, ordered[end]), len(ordered[end]) - len(shared) - 1, mass))
    for nodes, count, mass in groups:
        if count and mass:
            masses |= dict.fromkeys(islice(nodes, cap), mass * count / min(count, cap))
            is_capped |= count > cap
    surplus = {node: mass for node, mass in masses.items() if mass > _MASS_MIN}
    return _Transport(surplus, {node: -mass for node, mass in masses.items() if mass < -_MASS_MIN}, is_capped)


def _batches(transports: Iterable[_Transport]) -> Iterator[tuple[list[_Transport], dict[int, int], dict[int, int]]]:
    """Some transports, and a numbering of the nodes that they move from and to. One product then gives their costs."""
    batch, rows, columns = [], {}, {}
    for transport in transports:
        batch.append(transport)
        for numbers, nodes in ((rows, transport.surplus), (columns, transport.deficit)):
            for node in nodes:
                numbers.setdefault(node, len(numbers))
        if max(len(batch), len(rows), len(columns)) >= _BATCH_NODES:
            yield batch, rows, columns
            batch, rows, columns = [], {}, {}
    if batch:
        yield batch, rows, columns


def _hops(adjacency: Any, rows: list[int], columns: list[int]) -> np.ndarray:
    """Right for two different nodes beside the ends of one edge, which are never more than 3 apart."""
    outward = adjacency[rows]
    hops = np.full((len(rows), len(columns)), 3, np.int8)
    hops[(outward @ adjacency[columns].T).nonzero()] = 2
    hops[outward[:, columns].nonzero()] = 1
    return hops
