"""Resolve whole files: from the sites of each to its symbols and edges."""

import sys
from collections.abc import Iterable, Sequence

import msgspec

from .. import facts as f
from .. import links
from ..languages import Language, language_of
from ..links import NO_TARGET, Address, Edge, Links, RouteLink, Symbol
from .calls import Arguments
from .project import Project, Sources
from .resolver import Reach, Resolver, Target, as_possible
from .units import Entity, Unit

RECURSION_LIMIT = 12_000
"""Room for the deepest chain of questions that `memo` allows."""

_Outcome = Iterable[tuple[int, int]]
"""The kind of each edge that a site makes, and the number of its target."""


class Linked(msgspec.Struct):
    symbols: list[Symbol]
    links: Links
    reads: set[int]
    """The file must be resolved again if any of these keys changes."""


class Linker:
    """It caches what it learns, so use a new one after any file changes."""

    def __init__(self, sources: Sources) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self._sources = sources
        self._project = Project(sources)
        self._resolvers: dict[str, Resolver] = {}

    @property
    def size_bytes(self) -> int:
        return self._project.memo.size_bytes

    def link(self, path: str) -> Linked:
        language = language_of(path)
        if language is None:
            raise ValueError(f"{path} is in no known language")
        self._project.memo.begin_file()
        file = _FileLinker(self._sources.unit(path), self._resolver(language))
        return Linked(file.symbols, file.links(self._sources.sites(path)), self._project.memo.keys_read())

    def _resolver(self, language: Language) -> Resolver:
        if language.family not in self._resolvers:
            self._resolvers[language.family] = language.part("resolve").Rules(self._project)
        return self._resolvers[language.family]


class _FileLinker:
    def __init__(self, unit: Unit, resolver: Resolver) -> None:
        self.unit = unit
        self.resolver = resolver
        self.symbols, self.symbol_numbers = symbols_of(unit)
        self.targets: dict[Address, int] = {}

    def links(self, sites: Sequence[f.Site]) -> Links:
        edges: list[Edge] = []
        outcomes: dict[int, _Outcome] = {}
        holders = self.symbol_numbers
        for role, name, expression, holder, line, byte in sites:
            outcome = outcomes.get(key := expression << 2 | role)
            if outcome is None:
                outcome = outcomes[key] = self._outcome(role, expression)
            for kind, target in outcome:
                edges.append(Edge(kind, name, target, holders[holder], line, byte))
        for entity, holder in zip(self.unit.entities, self.symbol_numbers, strict=True):
            if not entity.flags & f.UNLISTED and (implied := self.resolver.implied(entity)):
                at = entity.definition
                for kind, target in self._numbered(implied):
                    edges.append(Edge(kind, entity.name, target, holder, at.line, at.name_byte))
        routes = [
            RouteLink(route.method, route.path, self._router(route.router), self._router(route.target), route.line)
            for route in self.unit.facts.routes
        ]
        return Links(list(self.targets), edges, routes)

    def _outcome(self, role: int, expression: int) -> _Outcome:
        unit, resolver = self.unit, self.resolver
        if role != f.CALLS:
            meaning = resolver.meaning(unit, expression)
            if meaning is None:
                return [(f.IMPORTS if role == f.IMPORTS else links.UNRESOLVED_USE, NO_TARGET)]
            return self._numbered([(role, target) for target in resolver.named(meaning)])
        if not expression:
            return [(links.UNRESOLVED_CALL, NO_TARGET)]
        operands = unit.expressions[expression][3]
        reached = resolver.callees(resolver.meaning(unit, operands[0]), Arguments(unit, operands[1:]))
        if unit.expressions[operands[0]][0] == f.VALUE:
            return self._numbered(as_possible(reached))
        return self._numbered(reached) if reached else [(links.UNRESOLVED_CALL, NO_TARGET)]

    def _numbered(self, reached: Iterable[Reach]) -> _Outcome:
        numbered: dict[tuple[int, int], None] = {}
        for kind, target in reached:
            if (number := self._number(target)) != NO_TARGET:
                numbered[kind, number] = None
        return numbered

    def _number(self, target: Target | None) -> int:
        if isinstance(target, str):
            address = ("", target)
        elif target is None or target.flags & f.UNLISTED:
            return NO_TARGET
        else:
            address = ("", target.qualified) if target.unit.external else (target.unit.path, target.key)
        return self.targets.setdefault(address, len(self.targets))

    def _router(self, expression: int) -> int:
        return self._number(self.resolver.router(self.resolver.meaning(self.unit, expression)))


def symbols_of(unit: Unit) -> tuple[list[Symbol], list[int]]:
    """The listed definitions, and for each definition the number of the nearest listed one around it."""
    symbols: list[Symbol] = []
    numbers: list[int] = []
    for entity in unit.entities:
        parent = numbers[entity.parent.index] if entity.parent else 0
        numbers.append(parent if entity.flags & f.UNLISTED else len(symbols))
        if not entity.flags & f.UNLISTED:
            symbols.append(_symbol(entity, parent))
    return symbols, numbers


def _symbol(entity: Entity, parent: int) -> Symbol:
    d = entity.definition
    return Symbol(
        entity.key, d.name, entity.qualified, d.kind, parent, d.line, d.first_line, d.end_line,
        d.name_byte, d.start_byte, d.end_byte, d.flags, d.signature, d.doc, d.complexity,
    )  # fmt: skip
