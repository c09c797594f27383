"""What the sites of C, C++ and CUDA point at."""

from collections.abc import Iterable, Sequence

from ... import facts as f
from ... import links
from ...resolution.calls import Arguments
from ...resolution.memo import memoised
from ...resolution.resolver import Reach, Target, as_possible
from ...resolution.units import Entity, Unit
from ...resolution.values import External, Function, Instance, Nominal, Slot, Type, Value, Variable
from . import terms
from .includes import platform_rank
from .names import is_alias
from .operations import Operations
from .overloads import constraint, spelling
from .values import Declared, Handed

STORING_FILES_MAX = 200

_NO_CALL: list[Reach] = [(f.REFERS, None)]
_FIXTURE_METHODS = (terms.CONSTRUCTOR, "SetUp", "TearDown", "SetUpTestSuite", "TearDownTestSuite")


class Rules(Operations):
    def reached(self, callee: Value, arguments: Arguments) -> list[Reach]:
        if type(callee) is Declared:
            return self._constructed(callee.meaning, arguments)
        if type(callee) is Handed:
            return self.reached(callee.called, arguments) if callee.called else _NO_CALL
        if type(callee) is Function:
            return self._functions_reached(callee, arguments)
        if type(callee) is Variable:
            return [(f.REFERS, callee.entity)]
        if type(callee) is Slot and is_alias(callee):
            aliased = self.load(callee)
            is_class = type(aliased) is Instance and aliased.entity.kind != "enum"
            inner = (
                self.reached(Type(aliased.entity, aliased.arguments), arguments)
                if type(aliased) is Instance and is_class
                else []
            )
            return [(f.REFERS, callee.entity), *inner]
        if type(callee) is Slot and callee.entity.flags & terms.MACRO:
            # `#define open_file open_file_v2`
            renamed = self.load(callee)
            inner = self.reached(renamed, arguments) if type(renamed) is Function else []
            if _is_stand_in(callee.entity, arguments.unit):
                return [(links.MAY_CALL, callee.entity), *as_possible(inner)]
            return [(f.REFERS if inner else f.CALLS, callee.entity), *inner]
        if type(callee) is Slot:
            stored = [(links.MAY_CALL, each) for each in self._stored_in(callee.entity) or ()]
            held = as_possible(self.callees(self.load(callee), arguments))
            return [(f.REFERS, self.body_of(callee.entity)), *stored, *held]
        return super().reached(callee, arguments)

    def _constructed(self, named: Value, arguments: Arguments) -> list[Reach]:
        type_ = self.load(named) if is_alias(named) else named
        if type(named) is Function or (isinstance(type_, Nominal) and self.own_member(type_.entity, terms.CONSTRUCTOR)):
            return self.reached(named, arguments)
        return [(f.REFERS, each) for each in self.named(named)]

    def _functions_reached(self, callee: Function, arguments: Arguments) -> list[Reach]:
        """Where a build decides between definitions, the likeliest takes the call, and the others may."""
        likely: dict[Entity, None] = {}
        others: list[Entity] = []
        for overload in self.chosen(callee, arguments):
            definitions = self._definitions(arguments.unit, overload, callee.overloads)
            likely.update(dict.fromkeys(self.linked(arguments.unit, definitions)))
            others += definitions
        if next(iter(likely)).unit.external:
            return [(f.CALLS, next(iter(likely)))]
        is_sure = len(likely) == 1 and not _is_stand_in(next(iter(likely)), arguments.unit)
        kind = f.CALLS if is_sure and self._takes_so_many(callee, arguments) else links.MAY_CALL
        return [(kind if each in likely else links.MAY_CALL, each) for each in dict.fromkeys(others)]

    def _takes_so_many(self, callee: Function, arguments: Arguments) -> bool:
        """If no overload does, the call means a function that is out of sight. In C, `f()` takes any number."""
        is_unchecked = callee.overloads[0].flags & (terms.PLAIN_C | terms.MACRO)
        return bool(is_unchecked) or any(self.accepts(each, callee, arguments) for each in callee.overloads)

    def _definitions(self, viewer: Unit, function: Entity, overloads: Sequence[Entity]) -> list[Entity]:
        if len(overloads) > 1:
            is_plain = function.flags & (terms.PLAIN_C | terms.MACRO)
            same = [each for each in overloads[:64] if is_plain or self._is_same_function(function, each)]
        else:
            same = overloads
        defined = [each for each in same if not each.flags & terms.BODY_ELSEWHERE]
        if function.flags & terms.BODY_ELSEWHERE and not any(
            e.unit is viewer and e.flags & terms.INTERNAL and not e.flags & terms.MACRO for e in defined
        ):
            defined += self.bodies(function) or ()
        return list(dict.fromkeys(defined)) or [function]

    def _is_same_function(self, one: Entity, other: Entity) -> bool:
        if one is other or spelling(one) != spelling(other) or constraint(one) != constraint(other):
            return one is other
        return bool(one.definition.type_parameters) or self.parameter_types(one) == self.parameter_types(other)

    @memoised
    def _stored_in(self, field: Entity) -> tuple[Entity, ...]:
        """The functions that any file puts in a field: by its name, or by its place in braces."""
        found: list[Target] = []
        for key, is_sure in self._store_keys(field).items():
            for path in self.project.providers(terms.STORES + key)[:STORING_FILES_MAX]:
                unit = self.project.unit(path)
                for store in self.project.declared(unit.module, terms.STORED + key) if unit else ():
                    place = None if is_sure else self.meaning(store.unit, store.definition.bases[0])
                    if is_sure or (type(place) is Slot and place.entity is field):
                        value = self.meaning(store.unit, store.definition.type)
                        found += self.named(value) if type(value) is Function else ()
        return tuple(each for each in dict.fromkeys(found) if isinstance(each, Entity) and not each.unit.external)

    def _store_keys(self, field: Entity) -> dict[str, bool]:
        """With each, whether it can mean no other field. That saves following the includes of every storing file."""
        if field.kind != "field" or field.parent is None:
            return {}
        struct = field.parent
        is_only_one = list(self.project.providers(terms.DEFINES + struct.name)) == [field.unit.path]
        is_only_field = len(self.project.declared(struct, field.name)) == 1
        return {f"{struct.name}.{field.name}": is_only_one and is_only_field, field.name: False, struct.name: False}

    def named(self, meaning: Value | None) -> list[Target]:
        if type(meaning) is Function:
            return [body for each in meaning.overloads[:8] for body in self._bodies_or_self(each)]
        if type(meaning) is Slot:
            return list(self._bodies_or_self(meaning.entity))
        return [] if type(meaning) is External and meaning.holds_unknown else super().named(meaning)

    def _bodies_or_self(self, entity: Entity) -> Sequence[Entity]:
        return (self.bodies(entity) if entity.flags & terms.BODY_ELSEWHERE else None) or (entity,)

    def implied(self, entity: Entity) -> Iterable[Reach]:
        if entity.kind not in f.TYPE_KINDS and entity.flags & terms.BODY_ELSEWHERE and (bodies := self.bodies(entity)):
            return [(f.REFERS, each) for each in bodies]
        if entity.flags & f.TEST and isinstance(fixture := self.owner(entity), Nominal):
            methods = (self.member(fixture, name) for name in _FIXTURE_METHODS)
            return [(links.NEEDS, each) for method in methods for each in self.named(method)]
        return super().implied(entity)

    def overridden(self, entity: Entity) -> list[Entity]:
        return [body for each in self._virtual_above(entity) or () for body in self._bodies_or_self(each)]

    @memoised
    def _virtual_above(self, method: Entity) -> list[Entity]:
        """A method that only hides a non-virtual one overrides nothing."""
        holder = self.holder(method) if method.kind == "method" else None
        found: list[Entity] = []
        for base in (self.bases(holder) or ()) if holder else ():
            inherited = self.member(base, method.name)
            for each in inherited.overloads if type(inherited) is Function else ():
                is_same = each is not method and self.has_same_parameters(method, each)
                if is_same and (each.flags & terms.VIRTUAL or self._virtual_above(each)):
                    found.append(each)
        return found


def _is_stand_in(entity: Entity, viewer: Unit) -> bool:
    """Whether it serves another platform, where a plain build would call the system's function of this name."""
    if entity.flags & terms.MACRO and entity.flags & terms.UNLIKELY:
        return True
    return platform_rank(entity.unit.path) < 0 <= platform_rank(viewer.path)
