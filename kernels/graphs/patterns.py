"""Finds a small shape, such as `a -> b -> c, a !-> c`, in a graph."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ...errors import WakelineError
from .digraph import Digraph, Pair
from .paths import STEPS_MAX, Walks
from .traversal import adjacency

MATCHES_MAX = 1000
VARIABLES_MAX = 8

_ARROW = re.compile(r"\s*(!?->)\s*")


class Pattern(NamedTuple):
    names: list[str]
    required: list[Pair]
    """Edges between the variables, by their place in `names`."""
    forbidden: list[Pair]

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        names: dict[str, int] = {}
        edges: dict[str, list[Pair]] = {"->": [], "!->": []}
        for chain in text.split(","):
            words = _ARROW.split(chain.strip())
            if len(words) < 3 or not all(word.isidentifier() for word in words[::2]):
                raise WakelineError(f"cannot read {chain.strip()!r}; a pattern is like 'a -> b -> c, a !-> c'")
            numbers = [names.setdefault(word, len(names)) for word in words[::2]]
            for arrow, source, target in zip(words[1::2], numbers, numbers[1:], strict=False):
                edges[arrow].append((source, target))
        if len(names) > VARIABLES_MAX or not edges["->"]:
            raise WakelineError(f"a pattern needs an edge that must exist, and has at most {VARIABLES_MAX} variables")
        return cls(list(names), edges["->"], edges["!->"])


def matches(graph: Digraph, pattern: Pattern, allowed: Mapping[int, Collection[int]]) -> Walks:
    """A different node for each variable, within `allowed` where that has it. Mirror images come once.

    A forbidden edge at a variable that has no required edge must be absent for all the nodes that it is allowed.
    """
    edges, successors, predecessors = set(graph.pairs), adjacency(graph), adjacency(graph.reversed)
    order, chosen, steps = _joining_order(pattern, allowed), dict[int, int](), 0
    found: dict[object, list[int]] = {}
    candidates = {variable: set(allowed.get(variable, range(graph.size))) for variable in range(len(pattern.names))}
    for source, target in pattern.forbidden:
        if target not in order:
            candidates[source] -= {each for node in candidates[target] for each in predecessors[node]}
        elif source not in order:
            candidates[target] -= {each for node in candidates[source] for each in successors[node]}

    def placed(pairs: list[Pair]) -> Iterable[Pair]:
        return ((chosen[one], chosen[other]) for one, other in pairs if one in chosen and other in chosen)

    def extend() -> bool:
        """False if a bound stopped it. It recurses no deeper than there are variables."""
        nonlocal steps
        if len(chosen) == len(order):
            shape = frozenset(placed(pattern.required)), frozenset(placed(pattern.forbidden))
            found.setdefault(shape, [chosen[variable] for variable in sorted(order)])
            return len(found) <= MATCHES_MAX
        variable = order[len(chosen)]
        near = [successors[chosen[one]] for one, other in pattern.required if other == variable and one in chosen]
        near += [predecessors[chosen[other]] for one, other in pattern.required if one == variable and other in chosen]
        for node in min(near, key=len) if near else sorted(candidates[variable]):
            if (steps := steps + 1) > STEPS_MAX:
                return False
            if node in candidates[variable] and node not in chosen.values():
                chosen[variable] = node
                fits = edges.issuperset(placed(pattern.required)) and edges.isdisjoint(placed(pattern.forbidden))
                if fits and not extend():
                    return False
                del chosen[variable]
        return True

    is_complete = extend()
    return Walks(sorted(list(found.values())[:MATCHES_MAX]), is_complete)


def joined_variables(pattern: Pattern) -> list[int]:
    """Those that a match gives a node."""
    return sorted({variable for pair in pattern.required for variable in pair})


def _joining_order(pattern: Pattern, allowed: Mapping[int, Collection[int]]) -> list[int]:
    """The narrowest variable first, and then always a neighbour of one that is placed."""
    left, order = joined_variables(pattern), list[int]()

    def cost(variable: int) -> tuple[int, float]:
        ties = sum(variable in pair and not set(pair).isdisjoint(order) for pair in pattern.required)
        return -ties, len(allowed[variable]) if variable in allowed else float("inf")

    while left:
        order.append(min(left, key=cost))
        left.remove(order[-1])
    return order
