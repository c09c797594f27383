"""The third layer of the resolver: what a name means in a scope, a namespace or a class."""

from collections.abc import Sequence

from ... import facts as f
from ...resolution.memo import memoised
from ...resolution.project import folders_above
from ...resolution.scopes import with_receiver
from ...resolution.units import Entity, Unit
from ...resolution.values import (
    External,
    Function,
    Instance,
    Nominal,
    Slot,
    Type,
    Value,
    Variable,
)
from . import terms
from .includes import CANDIDATES_MAX, platform_rank
from .namespaces import NAMESAKES_MAX, Namespaces, prefixes_above
from .values import Namespace

_TYPE_LIKE = f.TYPE_KINDS | {"type", "type_parameter", "import"}


class Names(Namespaces):
    prelude = ("cpp", "prelude.txt")
    constructor_name = terms.CONSTRUCTOR
    call_operator = "operator()"

    def find(self, scope: Entity, name: str, sort: int) -> Value | None:
        """An unqualified name. `sort` is the operation that asks, since a type may share a function's name."""
        while scope.parent and scope.kind not in f.TYPE_KINDS and scope.kind != "namespace":
            # The many small scopes are not worth remembering.
            if found := self._in_small_scope(scope, name, sort):
                return found
            scope = scope.parent
        found = self._find_from(scope, name, sort)
        # A header may rest on what is included before it, and `struct node *` needs no declaration at all.
        if found or scope.unit.external or (sort != terms.TAG_NAME and scope.unit.path.endswith(terms.SOURCE_SUFFIXES)):
            return found
        return self._unseen(self.prefix_of(scope), name, sort)

    def _in_small_scope(self, scope: Entity, name: str, sort: int) -> Value | None:
        found = self.meant(self.project.declared(scope, name), sort)
        for wildcard in () if found else self.project.declared(scope, "*"):
            found = found or self._declared_inside(self.imported(wildcard), name, sort)
        return found or (self._in_owner(scope, name, sort) if scope.definition.bases else None)

    def _in_owner(self, entity: Entity, name: str, sort: int) -> Value | None:
        owner = self.owner(entity)
        if isinstance(owner, Nominal):
            return self._find_from(owner.entity, name, sort, entity.unit)
        return self._declared_inside(owner, name, sort)

    def _declared_inside(self, outer: Value | None, name: str, sort: int) -> Value | None:
        """`inside` takes any qualifier for a namespace, which would hide those of the scopes further out."""
        if type(outer) is not Namespace or sort != terms.QUALIFIER:
            return self.inside(outer, name, sort)
        return next(filter(None, (self.in_namespace(outer.viewer, each, name, sort) for each in outer.prefixes)), None)

    @memoised
    def _find_from(self, scope: Entity, name: str, sort: int, viewer: Unit | None = None) -> Value | None:
        """`viewer` is the file that asks, where that is not the scope's own."""
        unit = viewer or scope.unit
        if scope.kind in f.TYPE_KINDS:
            if name == scope.name and not scope.flags & f.UNLISTED:
                return Type(scope)
            found = self.inside(self.self_in(scope), name, sort)
            if found and type(found) is not External:
                return found
            found = self._in_owner(scope, name, sort) if scope.definition.qualifier else None
        elif scope.parent is None or scope.kind == "namespace":
            found = self.in_namespace(unit, self.prefix_of(scope), name, sort)
        else:
            found = self._in_small_scope(scope, name, sort)
        if found or scope.parent is None:
            return found
        return self._find_from(scope.parent, name, sort, unit) if viewer else self._find_from(scope.parent, name, sort)

    @memoised
    def _unseen(self, prefix: str, name: str, sort: int) -> Value | None:
        """What just one header declares under a name, whether or not it is included."""
        for each in prefixes_above(prefix):
            providers = self.project.providers(terms.DECLARES + each + name)
            headers = filter(None, map(self.project.unit, providers if len(providers) <= CANDIDATES_MAX else ()))
            found = [entity for header in headers for entity in self.declared_at(header, each, name)]
            if len({entity.unit for entity in found if not entity.flags & terms.FORWARD}) == 1:
                return self.meant(found, sort)
        return None

    def inside(self, outer: Value | None, name: str, sort: int) -> Value | None:
        if type(outer) is Namespace:
            for prefix in outer.prefixes:
                if found := self.in_namespace(outer.viewer, prefix, name, sort):
                    return found
            if sort == terms.QUALIFIER:
                used = [each for prefix in outer.prefixes for each in self.with_directives(outer.viewer, prefix) or ()]
                # The last one stays last, since it says whether this is the standard library.
                prefixes = *[each for each in dict.fromkeys(used) if each != outer.prefixes[-1]], outer.prefixes[-1]
                return Namespace(outer.viewer, tuple(f"{prefix}{name}." for prefix in prefixes))
            return External(outer.prefixes[-1] + name) if outer.prefixes[-1].startswith("std.") else None
        found = self.member(outer, name)
        if sort != terms.VALUE_NAME and (type(found) is Function or (type(found) is Slot and not is_alias(found))):
            return None
        if found is None and isinstance(outer, Nominal) and outer.entity.name == name:
            return Type(outer.entity, outer.arguments)
        return found

    def qualifier(self, scope: Entity, name: str) -> Value | None:
        if found := self.find(scope, name, terms.QUALIFIER):
            return found
        prefixes: list[str] = []
        around: Entity | None = scope
        while around:
            if around.kind == "namespace" or around.parent is None:
                prefixes += self.with_directives(scope.unit, self.prefix_of(around)) or ()
            else:
                owner = self.owner(around) if around.definition.bases else None
                prefixes += prefixes_above(self.prefix_of(owner.entity))[:-1] if isinstance(owner, Nominal) else ()
                for each in (*map(self.imported, self.project.declared(around, "*")), owner):
                    prefixes += each.prefixes if type(each) is Namespace else ()
            around = around.parent
        ordered = [each for each in dict.fromkeys(prefixes) if each]
        return Namespace(scope.unit, tuple(f"{prefix}{name}." for prefix in (*ordered, "")))

    @memoised
    def in_namespace(self, viewer: Unit, prefix: str, name: str, sort: int) -> Value | None:
        return self.meant(self.declared_or_used(viewer, prefix, name), sort)

    # From declarations to a meaning

    def meant(self, declarations: Sequence[Entity], sort: int) -> Value | None:
        if not declarations:
            return None
        if sort != terms.VALUE_NAME:
            kinds = f.TYPE_KINDS if sort == terms.TAG_NAME else _TYPE_LIKE
            macros = sort == terms.TYPE_NAME
            declarations = [e for e in declarations if e.kind in kinds or (macros and e.flags & terms.MACRO)]
        found = self.denoted(sorted(declarations, key=_precedence) if len(declarations) > 1 else declarations)
        if type(found) is Function and sort != terms.VALUE_NAME and not found.overloads[0].flags & terms.MACRO:
            return None
        return None if type(found) is Namespace and sort != terms.QUALIFIER else found

    def denoted(self, declarations: Sequence[Entity]) -> Value | None:
        functions: list[Entity] = []
        for entity in declarations:
            if entity.kind in f.FUNCTION_KINDS:
                functions.append(entity)
            elif entity.kind == "import":
                imported = self.imported(entity)
                if type(imported) is Function:
                    functions += imported.overloads
                elif imported and not functions:
                    return imported
            elif not functions:
                if entity.flags & terms.FORWARD:
                    entity = self._completed(entity) or entity
                return super().denoted([entity])
        return Function(tuple(dict.fromkeys(functions))) if 0 < len(functions) <= NAMESAKES_MAX else None

    def own_member(self, type_: Entity, name: str) -> Value | None:
        declarations = self.project.declared(type_, name)
        return self.denoted(sorted(declarations, key=_precedence)) if declarations else None

    def member(self, owner: Value | None, name: str) -> Value | None:
        if type(owner) is Namespace:
            return self.inside(owner, name, terms.VALUE_NAME)
        if name == terms.CONSTRUCTOR and isinstance(owner, Nominal):
            return with_receiver(self.own_member(owner.entity, name), owner)
        return super().member(owner, name)

    # Definitions that are written apart from their declarations

    @memoised
    def owner(self, entity: Entity) -> Value | None:
        """The class or namespace before the `::` of a definition, a test's fixture, or a friend's class."""
        bases = entity.definition.bases
        expression = entity.unit.expressions[bases[0] if bases else 0]
        return self.operand(entity.unit, expression) if expression[0] == terms.OWNER else None

    def holder(self, entity: Entity) -> Entity | None:
        owner = self.owner(entity) if entity.definition.qualifier else None
        return owner.entity if isinstance(owner, Nominal) else super().holder(entity)

    @memoised
    def _completed(self, forward: Entity) -> Entity | None:
        scope = forward.parent or forward
        own = [
            e
            for e in self.project.declared(scope, forward.name)
            if e.kind in f.TYPE_KINDS and not e.flags & terms.FORWARD
        ]
        found = own or [each for each in self.definitions_of(forward) if each.kind in f.TYPE_KINDS]
        best = self.linked(forward.unit, found)
        return best[0] if len({each.unit for each in best}) == 1 else None

    def definitions_of(self, declaration: Entity) -> list[Entity]:
        """What is defined under a declaration's qualified name, whatever its kind or parameters."""
        found = self._defined_at(declaration, prefix := self.prefix_of(declaration))
        if prefix or not (opened := self.opened_prefix(declaration)):
            return found
        # What is declared where a macro opens a namespace may be defined where that is spelled out.
        found = [each for each in found if each.definition.qualifier or self.opened_prefix(each) in (opened, "")]
        return list(dict.fromkeys(found + self._defined_at(declaration, opened)))

    def _defined_at(self, declaration: Entity, prefix: str) -> list[Entity]:
        holder, name = self.holder(declaration), declaration.name
        units = list(self.own_units(declaration.unit) or ())
        if not declaration.flags & terms.INTERNAL:
            is_plain = declaration.flags & terms.PLAIN_C and holder is None
            key = terms.DEFINES + (
                name if is_plain else terms.last_two((f"{holder.name}." if holder else prefix) + name)
            )
            units += filter(None, map(self.project.unit, self._nearest_providers(declaration.unit.path, key)))
        found: list[Entity] = []
        is_type = declaration.kind in f.TYPE_KINDS
        for unit in dict.fromkeys(units):
            for each in prefixes_above(prefix):
                apart = self.declared_at(unit, each, terms.OUT_OF_LINE + name)
                found += [
                    entity
                    for entity in apart
                    if (entity.kind in f.TYPE_KINDS) == is_type and self._belongs(entity, holder, prefix)
                ]
            if holder is None:
                found += self.declared_at(unit, prefix, name)
        is_linkable = [e for e in found if e.unit is declaration.unit or not e.flags & terms.INTERNAL]
        return [each for each in is_linkable if not each.flags & (f.DECLARATION | f.UNLISTED | terms.MACRO)]

    def _nearest_providers(self, path: str, key: str) -> Sequence[str]:
        providers = self.project.providers(key)
        if len(providers) <= 2 * CANDIDATES_MAX:
            return providers
        by_folder = self.by_folder(key, "") or {}
        nearest = next(by_folder[each] for each in folders_above(path) if each in by_folder)
        return nearest[: 2 * CANDIDATES_MAX]

    def _belongs(self, entity: Entity, holder: Entity | None, prefix: str) -> bool:
        owner = self.owner(entity)
        if holder is None:
            return type(owner) is Namespace and prefix in owner.prefixes
        return type(owner) in (Type, Instance) and isinstance(owner, Nominal) and owner.entity is holder

    def linked(self, viewer: Unit, definitions: Sequence[Entity]) -> list[Entity]:
        """Of several definitions of one symbol, those most likely to be in the same program as a file."""
        if len(definitions) < 2:
            return list(definitions)
        ranks = [self._closeness(viewer, each) for each in definitions]
        best = max(ranks)
        return [each for each, rank in zip(definitions, ranks, strict=True) if rank == best]

    def _closeness(self, viewer: Unit, entity: Entity) -> tuple[int, ...]:
        path = entity.unit.path
        shared = len(set(folders_above(path)) & set(folders_above(viewer.path)))
        platform = platform_rank(path)
        is_same_platform = (platform < 0) == (platform_rank(viewer.path) < 0)
        is_likely = not entity.flags & terms.UNLIKELY
        is_here = entity.unit is viewer
        return (is_here and is_likely, self.is_built(path), is_same_platform, shared, is_likely, is_here, platform)


def is_alias(meaning: Value | None) -> bool:
    return type(meaning) is Variable or (type(meaning) is Slot and meaning.entity.kind == "type")


def _precedence(entity: Entity) -> tuple[int, ...]:
    """A function or a variable hides a struct of its name, and a definition says more than a declaration."""
    flags, is_type = entity.flags, entity.kind in f.TYPE_KINDS
    is_elsewhere = platform_rank(entity.unit.path) < 0
    return (
        flags & terms.FORWARD,
        flags & terms.UNLIKELY,
        is_elsewhere,
        flags & terms.MACRO,
        is_type == (entity.kind != "type"),
    )
