"""How a value came to be where it is, and how much it matters that it reached a sink."""

from collections.abc import Iterable
from typing import NamedTuple

from . import catalogue as c

SEVERITY = {c.SHELL: 1.0, c.CODE: 1.0, c.DESERIALISATION: 0.9, c.SQL: 0.9, c.PATH: 0.7}
REACH = {c.REQUEST: 1.0, c.COMMAND_LINE: 0.3}
"""Whoever runs a program can mostly do already what it can."""
DOUBT_FACTOR = 0.5
HOP_FACTOR = 0.98

FunctionId = tuple[str, int]
"""Its path, and the byte at which it starts."""


class Hop(NamedTuple):
    function: FunctionId
    line: int


class Origin(NamedTuple):
    name: str
    """A kind of input; or a parameter or a captured variable, whose value only a caller knows."""
    is_input: bool = False
    safe_for: frozenset[str] = frozenset()


class Trail(NamedTuple):
    hops: tuple[Hop, ...]
    doubts: frozenset[str] = frozenset()

    def then(self, other: "Trail") -> "Trail":
        is_same_place = self.hops[-1:] == other.hops[:1]
        return Trail(self.hops + other.hops[is_same_place:], self.doubts | other.doubts)

    @property
    def weight(self) -> float:
        return DOUBT_FACTOR ** len(self.doubts) * HOP_FACTOR ** len(self.hops[1:])


Value = dict[Origin, Trail]
"""What a value may come from, each by its likeliest trail."""


class Danger(NamedTuple):
    """One call of a sink."""

    kind: str
    callee: str
    place: Hop


class Flow(NamedTuple):
    input: str
    danger: Danger
    trail: Trail

    @property
    def score(self) -> float:
        return SEVERITY[self.danger.kind] * REACH[self.input] * self.trail.weight


def absorb(value: Value, more: Iterable[tuple[Origin, Trail]]) -> bool:
    """Whether that added an origin, or a likelier trail from one."""
    has_grown = False
    for origin, trail in more:
        if origin not in value or trail.weight > value[origin].weight:
            value[origin], has_grown = trail, True
    return has_grown


def merged(values: Iterable[Value]) -> Value:
    found: Value = {}
    for value in values:
        absorb(found, value.items())
    return found


def continued(value: Value, trail: Trail, safe_for: frozenset[str] = frozenset()) -> Value:
    found: Value = {}
    onward = (
        (origin._replace(safe_for=origin.safe_for | safe_for), before.then(trail)) for origin, before in value.items()
    )
    absorb(found, (each for each in onward if each[0].safe_for != c.KINDS))
    return found
