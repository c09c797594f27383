"""The second layer of the resolver: which declarations a file sees in a namespace."""

from collections.abc import Sequence

from ... import facts as f
from ...resolution.memo import memoised
from ...resolution.units import Entity, Unit
from ...resolution.values import Module
from . import terms
from .includes import CANDIDATES_MAX, Includes

NAMESAKES_MAX = 128
"""Past this many functions of one name in one scope, calls of it stay possible ones."""


class Namespaces(Includes):
    def prefix_of(self, entity: Entity | None) -> str:
        """That of the nearest namespace."""
        while entity and entity.kind != "namespace":
            entity = entity.parent
        return f"{entity.qualified}." if entity else ""

    def declared_or_used(self, viewer: Unit, prefix: str, name: str) -> list[Entity]:
        found = self.visible(viewer, prefix, name)
        if found and found[0].kind not in f.FUNCTION_KINDS:
            return found
        others = (self.with_directives(viewer, prefix) or ())[1:]
        used = [each for other in others for each in self.visible(viewer, other, name)]
        if "" not in others:
            return found + used
        # A namespace that a macro opens leads to all that seems global, of which only some is really in it.
        opened = list(map(self.opened_prefix, used))
        within = [each for each, at in zip(used, opened, strict=True) if at == prefix]
        if any(opened) and (found or within):
            return found + within
        # A global `using lib::f` would only lead back here.
        return found + [each for each in used if not found or each.kind != "import"]

    def opened_prefix(self, entity: Entity) -> str:
        """That of the innermost namespace that a macro opens around a definition which seems to be global."""
        while entity.parent and entity.parent.parent:
            entity = entity.parent
        macros = _label(entity, terms.OPENED_BY)
        return (self._opened_by(entity.unit, macros) or "") if macros else ""

    @memoised
    def _opened_by(self, unit: Unit, macros: str) -> str:
        opened = (_label(each, terms.OPENS) for name in macros.split() for each in self.visible(unit, "", name))
        return next((f"{each}." for each in opened if each), "")

    @memoised
    def with_directives(self, viewer: Unit, prefix: str) -> tuple[str, ...]:
        """A namespace, and those that its `using namespace` directives lead to."""
        prefixes = [prefix]
        for each in prefixes:
            for directive in self.visible(viewer, each, "*") if len(prefixes) < 4 * CANDIDATES_MAX else ():
                prefixes += [new for new in self._nominated(directive, prefixes) if new not in prefixes]
        return tuple(prefixes)

    def _nominated(self, directive: Entity, used: list[str]) -> list[str]:
        """By spelling alone, since looking the name up would ask for these very directives."""
        spelled, expression = "", directive.unit.expressions[directive.definition.type]
        while expression[0] == terms.QUALIFIER:
            spelled = f"{expression[1]}.{spelled}"
            expression = directive.unit.expressions[expression[3][0] if expression[3] else 0]
        starts = [""] if expression[0] == terms.GLOBAL else prefixes_above(self.prefix_of(directive))
        return [start + spelled for start in starts]

    def visible(self, viewer: Unit, prefix: str, name: str) -> list[Entity]:
        found = [each for unit in self.own_units(viewer) or () for each in self.declared_at(unit, prefix, name)]
        if viewer.external:
            return found
        for path in self.seen_providers(viewer.path, terms.DECLARES + prefix + name):
            if path != viewer.path and (header := self.project.unit(path)):
                found += self.declared_at(header, prefix, name)
        if prefix.startswith("std.") and type(std := self.builtin("std")) is Module and std.entity:
            found[:0] = self.declared_at(std.entity.unit, prefix, name)
        return found

    def declared_at(self, unit: Unit, prefix: str, name: str) -> Sequence[Entity]:
        scopes = (self._blocks(unit, prefix) or ()) if prefix else (unit.module,)
        return [
            each
            for scope in scopes
            for each in self.project.declared(scope, name)[: NAMESAKES_MAX + 1]
            if each.kind != "namespace"
        ]

    @memoised
    def _blocks(self, unit: Unit, prefix: str) -> list[Entity]:
        scopes = [unit.module]
        for part in prefix.split(".")[:-1]:
            scopes = [
                each for scope in scopes for each in self.project.declared(scope, part) if each.kind == "namespace"
            ]
        return scopes


def _label(entity: Entity, operation: int) -> str:
    notes = (entity.unit.expressions[each] for each in entity.definition.bases)
    return next((label for kind, label, _, _ in notes if kind == operation), "")


def prefixes_above(prefix: str) -> list[str]:
    """`a.b.` gives itself, `a.` and the empty prefix."""
    parts = prefix.split(".")[:-1]
    return ["".join(f"{part}." for part in parts[:count]) for count in range(len(parts), -1, -1)]
