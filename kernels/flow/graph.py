"""The control-flow graph, whichever source it comes from."""

from collections.abc import Collection, Iterable, Sequence

import msgspec

# Where a graph comes from.
SYNTAX = "syntax"
LLVM_IR = "llvm-ir"
BYTECODE = "bytecode"

# Kinds of edge. These five are the decisions that the author wrote.
TRUE = "true"
FALSE = "false"
CASE = "case"
DEFAULT = "default"
CATCH = "catch"

NEXT = "next"
RETURN = "return"
THROW = "throw"
HALT = "halt"  # The process ends, and nothing is cleaned up.
EXCEPTION = "exception"  # Any step of the block may raise, and a handler may take it.
UNWIND = "unwind"  # The same, but only to clean up and raise again.
DEFER = "defer"
BUILD = "build"  # The build's settings choose the way, as at an `#if`.

BRANCHES = frozenset({TRUE, FALSE, CASE, DEFAULT})
RAISING = frozenset({EXCEPTION, UNWIND})

# Roles of a step.
PARAMETER = "parameter"
RETURNS_VALUE = "returns a value"
FALLS_OFF = "falls off the end"
FORMALITY = "formality"  # Unreachable on purpose, or to satisfy a compiler.

ENTRY = 0
PAIRS_MAX = 500_000
"""Frontiers and dependences relate pairs of places, so they can grow with the square of a function's size."""

Successors = Sequence[Sequence[int]]
"""A bare directed graph: for each node, the nodes that it leads to."""


class NoGraph(Exception):
    """This source yields no graph. The message is the reason that the user sees."""


def check_pairs(count: int, what: str) -> None:
    if count > PAIRS_MAX:
        raise NoGraph(f"it has more than {PAIRS_MAX:,} {what}")


class Argument(msgspec.Struct, frozen=True):
    keyword: str
    uses: tuple[str, ...]


class Call(msgspec.Struct, frozen=True):
    name: str
    name_byte: int
    """With the name, this finds the call's edge in the code graph."""
    receiver: tuple[str, ...]
    """The variables that the callee's expression reads."""
    arguments: tuple[Argument, ...]


class Step(msgspec.Struct):
    """A statement, or a part of one that holds no branch. Each variable that it defines may depend on each it uses.

    A variable is a name with any members, as in `self.cache`. One that shadows another ends in `#N` before its
    members, and one that starts with `%` carries a value between the steps of one statement. Only a syntax graph
    knows variables and calls.
    """

    line: int
    end_line: int
    text: str
    """Empty for a place where ways only meet or part."""
    origin: int = 0
    """Copies of one piece of source, such as a `finally`, share it."""
    role: str = ""
    defines: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()


class Edge(msgspec.Struct, frozen=True):
    source: int
    target: int
    kind: str
    label: str = ""


class FlowGraph(msgspec.Struct):
    """The first block is the entry, with a step for each parameter. The last is the exit."""

    source: str
    blocks: list[list[Step]]
    edges: list[Edge]

    @property
    def exit(self) -> int:
        return len(self.blocks) - 1

    def leaving(self) -> list[list[Edge]]:
        edges: list[list[Edge]] = [[] for _ in self.blocks]
        for edge in self.edges:
            edges[edge.source].append(edge)
        return edges

    def successors(self, without: Collection[str] = ()) -> list[list[int]]:
        return [[edge.target for edge in edges if edge.kind not in without] for edges in self.leaving()]

    def reachable(self) -> set[int]:
        return reached(self.successors(), [ENTRY])


def reached(successors: Successors, starts: Iterable[int], seen: set[int] | None = None) -> set[int]:
    """Adds to `seen`, and does not go past what is in it already."""
    seen = set() if seen is None else seen
    waiting = list(starts)
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += successors[node]
    return seen


def reversed_graph(successors: Successors) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    return predecessors


def depth_first(successors: Successors, root: int) -> tuple[list[int], list[int]]:
    """The nodes that `root` reaches, in preorder and in postorder."""
    preorder, postorder, stack = {root: None}, [], [(root, iter(successors[root]))]
    while stack:
        node, rest = stack[-1]
        target = next((each for each in rest if each not in preorder), None)
        if target is None:
            postorder.append(node)
            stack.pop()
        else:
            preorder[target] = None
            stack.append((target, iter(successors[target])))
    return list(preorder), postorder


def decisions(graph: FlowGraph) -> list[int]:
    """A line for each decision: each way out of a branch but one, and each handler. Copies count once."""
    found: dict[tuple[str, int], list[int]] = {}
    leaving = graph.leaving()
    for block in graph.reachable():
        if ways := sum(edge.kind in BRANCHES for edge in leaving[block]):
            step = graph.blocks[block][-1]
            arms = [edge for edge in leaving[block] if edge.kind == CASE and edge.target != graph.exit]
            lines = [graph.blocks[edge.target][0].line for edge in arms] or [step.line] * ways
            found[CASE, step.origin] = [*lines, *[step.line] * ways][: ways - 1]
        for handler in (graph.blocks[edge.target][0] for edge in leaving[block] if edge.kind == CATCH):
            found[CATCH, handler.origin] = [handler.line]
    return sorted(line for lines in found.values() for line in lines)


def complexity(graph: FlowGraph) -> int:
    """McCabe's number."""
    return 1 + len(decisions(graph))
