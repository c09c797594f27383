"""The kinds of value that only this family has."""

from ...resolution.units import Unit
from ...resolution.values import External, Instance, Value, Values, Variable


class Pointer(Value, frozen=True):
    """Or an array."""

    target: Value | None

    def parts(self) -> Values:
        return (self.target,)

    def with_parts(self, parts: Values) -> Value | None:
        return Pointer(parts[0])


class Primitive(Value, frozen=True):
    name: str


class Namespace(Value, frozen=True):
    """Any file may add to a namespace, so asking whether one exists would tie every file to every other.

    A qualifier that names no type is instead taken for each namespace that it could mean, innermost first.
    """

    viewer: Unit
    prefixes: tuple[str, ...]
    """Qualified names, each ending in a dot; that of the global namespace is empty."""


class Handed(Value, frozen=True):
    """An argument that is a bare name. `called` is the function that it names, if a macro then calls that."""

    called: Value | None


class Declared(Value, frozen=True):
    """What a declaration or a member initialiser names. It is called only if it has a constructor."""

    meaning: Value


def may_be_same(one: Value | None, other: Value | None) -> bool:
    if one is None or other is None or {Variable, External} & {type(one), type(other)}:
        return True
    if type(one) is not type(other) or (
        type(one) is Instance and type(other) is Instance and one.entity is not other.entity
    ):
        return False
    return one == other if type(one) is Primitive else all(map(may_be_same, one.parts(), other.parts()))
