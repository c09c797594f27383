"""A file's facts, placed at a path and indexed for lookups."""

import itertools
from zlib import crc32

from .. import facts as f
from ..facts import Definition, Facts
from ..links import short_hash

ALL_NAMES = ""
"""What is read by listing a scope, where a lookup reads one name."""

_expression_ranges = itertools.count(0, 1 << 24)


class Entity:
    """A definition during resolution. There is one object for each, so identity is equality."""

    __slots__ = (
        "children",
        "definition",
        "flags",
        "index",
        "key",
        "kind",
        "name",
        "parent",
        "qualified",
        "salt",
        "unit",
    )

    def __init__(self, unit: "Unit", index: int, definition: Definition, parent: "Entity | None") -> None:
        self.unit = unit
        self.index = index
        self.definition = definition
        self.parent = parent
        self.name = definition.name
        self.kind = definition.kind
        self.flags = definition.flags
        self.qualified = _dotted(parent.qualified if parent else "", _dotted(definition.qualifier, definition.name))
        self.key = f"{self.kind}:{self.qualified}"
        self.salt = 0
        self.children: dict[str, list[Entity]] = {}
        """Read it through `Project`, which records the read."""

    def read_key(self, name: str) -> int:
        """Stands for whatever this scope declares under a name, which may be nothing."""
        if not self.salt:
            self.salt = short_hash(self.unit.path, self.key, "")
        return crc32(name.encode(), self.salt)

    def __repr__(self) -> str:
        return f"<{self.unit.path} {self.key}>"


class Unit:
    __slots__ = ("entities", "expressions", "external", "facts", "first_expression", "module", "path")

    def __init__(self, path: str, facts: Facts, external: bool = False) -> None:
        self.path = path
        self.facts = facts
        self.external = external
        """True for a prelude, which describes a standard library."""
        self.expressions = facts.expressions
        self.first_expression = next(_expression_ranges)
        """Added to an expression's number, it gives one that no other unit uses."""
        self.module = Entity(self, 0, facts.definitions[0], None)
        self.entities = [self.module]
        namesakes: dict[str, int] = {}
        for index, definition in enumerate(facts.definitions[1:], 1):
            parent = self.entities[definition.parent]
            entity = Entity(self, index, definition, parent)
            ordinal = namesakes[entity.key] = namesakes.get(entity.key, 0) + 1
            if ordinal > 1:
                entity.key += f"#{ordinal}"
            self.entities.append(entity)
            if not definition.flags & f.UNBOUND:
                parent.children.setdefault(definition.lookup or definition.name, []).append(entity)

    def shapes(self) -> list[int]:
        """For each expression, a summary that survives renumbering. Only those from one process can be compared."""
        shapes: list[int] = []
        for operation, label, scope, operands in self.expressions:
            shapes.append(hash((operation, label, self.entities[scope].key, *[shapes[each] for each in operands])))
        return shapes

    def fingerprints(self) -> dict[int, list[object]]:
        """For each key that resolution can read here, a summary of all that the reader can learn from it.

        It leaves out positions, docs and sites, so an edit to a body seldom changes one. As with `shapes`,
        only those from one process can be compared.
        """
        shapes = self.shapes()
        prints: dict[int, list[object]] = {data_key(self.path): [self.facts.data]}
        own: list[int] = []
        for entity in self.entities:
            definition = entity.definition
            fingerprint = hash(
                (
                    entity.key,
                    entity.flags,
                    shapes[definition.type],
                    tuple(shapes[base] for base in definition.bases),
                    tuple((p.name, shapes[p.type], p.optional, p.variadic) for p in definition.parameters),
                    tuple(shapes[parameter] for parameter in definition.type_parameters),
                    own[definition.parent] if entity.parent else 0,
                )
            )
            own.append(fingerprint)
            if entity.parent:
                prints.setdefault(entity.parent.read_key(definition.lookup or entity.name), []).append(fingerprint)
                prints.setdefault(entity.parent.read_key(ALL_NAMES), []).append(fingerprint)
            else:
                prints[data_key(self.path)].append(fingerprint)
        return prints


def _dotted(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer and inner else outer or inner


def data_key(path: str) -> int:
    return short_hash("data", path)
