"""When directed cycles are born and die, over successive versions of a graph.

A tangle can hold exponentially many cycles, so this follows just enough of them to cover every edge that lies on one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ...errors import WakelineError

Edge = tuple[int, int]
SEARCH_STEPS_MAX = 50_000_000
"""For one version."""


@dataclass(eq=False)
class Life:
    nodes: list[int]
    """In order round the cycle. The edge from the first to the second is the one that closed it."""
    birth: int
    """The first of an unbroken run of versions that have all of its edges."""
    death: int | None = None
    """The first version after that run."""
    broken: Edge | None = None

    @property
    def edges(self) -> list[Edge]:
        return list(zip(self.nodes, [*self.nodes[1:], self.nodes[0]], strict=True))


class Lifelines:
    """Nodes have names that last from one version to the next."""

    def __init__(self) -> None:
        self.living: list[Life] = []
        self._present_since: dict[Edge, int] = {}

    def rename(self, names: Mapping[int, int]) -> None:
        self._present_since = {
            (names.get(source, source), names.get(target, target)): version
            for (source, target), version in self._present_since.items()
        }
        for life in self.living:
            life.nodes = [names.get(node, node) for node in life.nodes]

    def advance(self, version: int, edges: Iterable[Edge], tangled: list[Edge]) -> list[Life]:
        """`tangled` are those of the edges that lie on a cycle of two nodes or more. Gives the cycles that ended."""
        since = self._present_since = {edge: self._present_since.get(edge, version) for edge in edges}
        for life in self.living:
            life.broken = next((edge for edge in life.edges if edge not in since), None)
            life.death = version if life.broken else None
        ended = [life for life in self.living if life.broken]
        self.living = [life for life in self.living if not life.broken]
        covered = {edge for life in self.living for edge in life.edges}
        search = _Search(tangled)
        for edge in tangled:
            if edge not in covered:
                life = Life(search.shortest_through(edge), version)
                ages = [since[each] for each in life.edges]
                life.birth = max(ages)
                closing = ages.index(life.birth)
                life.nodes = life.nodes[closing:] + life.nodes[:closing]
                covered.update(life.edges)
                self.living.append(life)
        return ended


class _Search:
    def __init__(self, tangled: list[Edge]) -> None:
        self._steps = 0
        self._successors: dict[int, dict[int, None]] = {}
        for source, target in tangled:
            self._successors.setdefault(source, {})[target] = None

    def shortest_through(self, edge: Edge) -> list[int]:
        source, target = edge
        parents, queue = {target: source}, [target]
        for node in queue:
            if source in self._successors[node]:
                parents[source] = node
                break
            self._steps += len(self._successors[node])
            for other in self._successors[node]:
                if other not in parents:
                    parents[other] = node
                    queue.append(other)
        if self._steps > SEARCH_STEPS_MAX:
            raise WakelineError(
                f"the search for cycles stops at {SEARCH_STEPS_MAX:,} steps; narrow it with --path or --edges, or take"
                " a coarser --level"
            )
        backward = [parents[source]]
        while backward[-1] != source:
            backward.append(parents[backward[-1]])
        return backward[::-1]
