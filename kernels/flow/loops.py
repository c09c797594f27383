"""The forest of loops, and the paths that go round none of them twice."""

from collections.abc import Iterator
from dataclasses import dataclass

from .graph import ENTRY, UNWIND, Edge, FlowGraph, Successors, depth_first, reversed_graph

PATHS_COUNTED_MAX = 10**15


@dataclass
class Loop:
    header: int
    blocks: list[int]
    """Without those of the loops inside it."""
    parent: int | None = None
    """The header of the loop around it."""
    depth: int = 1
    has_side_entry: bool = False
    """It can be entered past its header, which makes the graph irreducible."""


def loops(successors: Successors, root: int = ENTRY) -> list[Loop]:
    """Outer loops come before inner ones. This is Havlak's method: each loop found is shrunk to its header."""
    preorder, postorder = depth_first(successors, root)
    entered, left = ({node: number for number, node in enumerate(order)} for order in (preorder, postorder))
    predecessors = [{each for each in nodes if each in entered} for nodes in reversed_graph(successors)]
    shrunk_to = list(range(len(successors)))

    def is_under(node: int, header: int) -> bool:
        return entered[header] <= entered[node] and left[node] <= left[header]

    def outermost(node: int) -> int:
        while shrunk_to[node] != node:
            shrunk_to[node] = shrunk_to[shrunk_to[node]]
            node = shrunk_to[node]
        return node

    found: dict[int, Loop] = {}
    for header in reversed(preorder):
        waiting = [each for each in predecessors[header] if is_under(each, header)]
        if waiting:
            found[header] = Loop(header, [header])
        while waiting:
            if (node := outermost(waiting.pop())) == header:
                continue
            shrunk_to[node] = header
            if node in found:
                found[node].parent = header
            else:
                found[header].blocks.append(node)
            waiting += (each for each in predecessors[node] if is_under(each, header))
            if outside := {each for each in predecessors[node] if not is_under(each, header)}:
                found[header].has_side_entry = True
                predecessors[header] |= outside
    ordered = list(found.values())[::-1]
    for loop in ordered:
        loop.blocks.sort()
        loop.depth += 0 if loop.parent is None else found[loop.parent].depth
    return ordered


class Paths:
    """As Ball and Larus count them, a path runs from the entry to the exit, or to an edge that starts a loop again."""

    def __init__(self, graph: FlowGraph) -> None:
        self._exit = graph.exit
        self._leaving = [[edge for edge in edges if edge.kind != UNWIND] for edges in graph.leaving()]
        postorder = depth_first([[edge.target for edge in edges] for edges in self._leaving], ENTRY)[1]
        self._rank = {block: number for number, block in enumerate(postorder)}
        counts: dict[int, int] = {}
        for block in postorder:
            ways = sum(1 if self.repeats(edge) else counts[edge.target] for edge in self._leaving[block])
            counts[block] = min(ways or 1, PATHS_COUNTED_MAX)
        self.count = counts[ENTRY]
        """Exact, up to PATHS_COUNTED_MAX."""

    def repeats(self, edge: Edge) -> bool:
        return self._rank[edge.target] >= self._rank[edge.source]

    def __iter__(self) -> Iterator[list[Edge]]:
        """No walk ends in vain, so each path costs no more than its length."""
        path: list[Edge] = []
        untried = [iter(self._leaving[ENTRY])]
        while untried:
            if (edge := next(untried[-1], None)) is None:
                untried.pop()
                del path[-1:]
            elif self.repeats(edge) or not self._leaving[edge.target]:
                yield [*path, edge]
            else:
                path.append(edge)
                untried.append(iter(self._leaving[edge.target]))
