"""The third layer of Rust's resolver: what impls, traits and `Deref` give a type."""

from collections.abc import Iterator, Sequence

from ...resolution.memo import memoised
from ...resolution.units import Entity, Unit
from ...resolution.values import (
    Bindings,
    Instance,
    Nominal,
    Signature,
    Slot,
    Union,
    Value,
    Variable,
    bounded,
    is_open,
    members,
)
from . import terms
from .crates import NAMESAKES_MAX
from .names import Names, split
from .values import Binding, ByPath, Projection, argument, filed_as, identity, may_be

_DEREFERENCES_MAX = 8
_TRAITS_MAX = 32
_IMPLS_MAX = 400


def is_outside(value: Value | None) -> bool:
    return value.entity.unit.external if isinstance(value, Nominal) else bool(filed_as(value))


class Traits(Names):
    # Impls

    def trait_of(self, impl: Entity) -> Value | None:
        return next(iter(self.bases(impl) or ()), None)

    def _impls_in(self, unit: Unit, name: str) -> list[Entity]:
        return [*self._impls_in_scope(unit.module, name), *self.filed(unit, terms.impls_below(name))]

    def _impls_in_scope(self, scope: Entity, name: str) -> Sequence[Entity]:
        return self.project.declared(scope, terms.impls_in_scope(name))[:_IMPLS_MAX]

    def _impls(self, type_: Entity | str, near: Unit, *key: str) -> list[Entity]:
        """The impls for a type beside it, and those in the files that offer a key."""
        name = type_ if isinstance(type_, str) else type_.name
        found: list[Entity] = []
        if isinstance(type_, Entity) and type_.parent:
            near = near if type_.unit.external else type_.unit
            found += self._impls_in_scope(type_.parent, name)
        for unit in self.offering(near, *key):
            found += self._impls_in(unit, name)
        mine = [each for each in dict.fromkeys(found) if identity(self.declared_type(each)) == type_]
        return sorted(mine, key=self.is_dormant)

    @memoised
    def _trait_impls(self, type_: Entity | str, near: Unit) -> list[Entity]:
        name = type_ if isinstance(type_, str) else type_.name
        return [each for each in self._impls(type_, near, "traits", name) if each.definition.bases]

    def trait_impls(self, value: Value, near: Unit | None = None) -> list[Entity]:
        """Those of an outside type depend on who asks, since any crate may have one."""
        type_ = identity(value)
        home = type_.unit if isinstance(type_, Entity) else None
        near = near if near and is_outside(value) else home
        return (self._trait_impls(type_, near) or []) if type_ and near else []

    @memoised
    def _items(self, type_: Entity | str, label: str, near: Unit) -> list[Entity]:
        """The items of a name in a type's impls, inherent ones first."""
        name = split(label)[0]
        impls = self._impls(type_, near, "member", type_ if isinstance(type_, str) else type_.name, name)
        found = [each for impl in impls for each in self.named_in(impl, label)]
        return sorted(found, key=lambda each: (_is_of_trait(each), self.is_dormant(each)))

    def named_in(self, holder: Entity, label: str) -> list[Entity]:
        name, space = split(label)
        declared = self.project.declared(holder, name)
        return [each for each in declared if (each.kind == "type") != (space == terms.VALUES) and each.kind != "macro"]

    @memoised
    def _provided(self, type_: Entity | str, label: str, near: Unit) -> list[tuple[Entity, Entity]]:
        """The items that a type's traits provide and their impls leave alone, each with that impl."""
        found = []
        for impl in self._trait_impls(type_, near) or ():
            trait = self.trait_of(impl)
            if type(trait) is Instance and not self.named_in(impl, label):
                found += [(each, impl) for each in self.named_in(trait.entity, label)]
        for derived in (self.bases(type_) or ()) if isinstance(type_, Entity) and type_.kind != "trait" else ():
            if type(derived) is Instance:
                found += [(each, type_) for each in self.named_in(derived.entity, label)]
        return found

    # Bounds

    def bounds_of(self, value: Value | None) -> tuple[Value, ...]:
        """The traits, supertraits too, of a type that is known only by them."""
        match value:
            case Variable():
                direct = self.bases(value.entity) or ()
            case Instance() if value.entity.kind == "trait":
                direct = (value,)
            case Union():
                direct = value.members
            case Projection():
                declared = self._in_bounds(value.base, value.name)
                direct = [each for item in declared for each in self.bases(item) or ()]
            case _:
                return ()
        found = list(direct)
        for bound in direct:
            if type(bound) is Instance and (above := self.ancestors(bound.entity)):
                bindings = self.arguments_of(bound)
                found += filter(None, [self.bound(each, bindings) for each in above])
        return tuple(found[:_TRAITS_MAX])

    def _in_bounds(self, value: Value | None, label: str) -> list[Entity]:
        for bound in self.bounds_of(value):
            if type(bound) is Instance and (found := self.named_in(bound.entity, label)):
                return found
        return []

    def as_trait(self, value: Value | None, trait: Entity) -> Value | None:
        """The trait with its arguments, if `value` is known to implement it."""
        if value is None:
            return None
        for bound in self.bounds_of(value):
            if identity(bound) is trait:
                return bound
        for impl in self.trait_impls(value, trait.unit):
            implemented = self.trait_of(impl)
            if identity(implemented) is trait and may_be(self.declared_type(impl), value):
                return self.bound(implemented, self._impl_bindings(impl, value))
        return None

    # Members

    def items(self, value: Value, label: str, scope: Entity) -> list[Entity]:
        """The associated items of one type, with no dereferencing. Several are rivals from different impls."""
        type_ = identity(value)
        if not type_:
            return self._in_bounds(value, label) or self.from_blankets(value, label, scope)
        near = type_.unit if isinstance(type_, Entity) and not is_outside(value) else scope.unit
        if isinstance(type_, Entity) and type_.kind == "trait" and (declared := self._in_bounds(value, label)):
            return declared
        found = [each for each in self._items(type_, label, near) or () if self._applies(each.parent, value, scope)]
        if found and not _is_of_trait(found[0]):
            return [each for each in found if not _is_of_trait(each)]
        found += [each for each, impl in self._provided(type_, label, near) or () if self._applies(impl, value, scope)]
        if len(found) > 1:
            found = list(dict.fromkeys(found))
            found = [each for each in found if self._sees(scope, self.declaring_trait(each))] or found
        return found or self.from_blankets(value, label, scope)

    def _applies(self, impl: Entity | None, value: Value, scope: Entity) -> bool:
        if impl is None or impl.kind != "impl" or impl.unit.external:
            return True
        if is_outside(value) and impl.definition.bases and not self._sees(scope, self.trait_of(impl)):
            return False
        return not value.parts() or may_be(self.declared_type(impl), value)

    def declaring_trait(self, item: Entity) -> Value | None:
        holder = item.parent
        return None if holder is None else Instance(holder) if holder.kind == "trait" else self.trait_of(holder)

    def _sees(self, scope: Entity, trait: Value | None) -> bool:
        return bool(self._is_in_scope(scope, identity(trait))) if trait else False

    @memoised
    def _is_in_scope(self, scope: Entity, trait: Entity | str) -> bool:
        """A trait's methods can be called only where it is imported, or inside an impl of it."""
        name = trait if isinstance(trait, str) else trait.name
        if identity(self.load(self.lookup(scope, name))) == trait:
            if isinstance(trait, str) or not trait.unit.external or trait.flags & terms.PUBLIC:
                return True
            return identity(self.visible_in(scope, name)) is trait
        if trait in map(identity, self.renamed_imports(scope)):
            return True
        return scope.parent is not None and scope.kind != "module" and bool(self._is_in_scope(scope.parent, trait))

    def from_blankets(self, value: Value, label: str, scope: Entity) -> list[Entity]:
        candidates = self._blanket_items(scope, label) or ()
        return [item for item, impl in candidates if self._meets_bounds(value, impl)][:1]

    @memoised
    def _blanket_items(self, scope: Entity, label: str) -> list[tuple[Entity, Entity]]:
        """What `impl<T> Trait for T` offers under a name, from the traits that a scope sees."""
        found = []
        for unit in self.offering(scope.unit, "trait", split(label)[0]):
            for trait in self.filed(unit, terms.traits_with(split(label)[0])):
                if not self._is_in_scope(scope, trait):
                    continue
                for holder in self.offering(trait.unit, "blanket", trait.name):
                    for impl in self._impls_in(holder, terms.ANY_TYPE)[:NAMESAKES_MAX]:
                        if identity(self.trait_of(impl)) is trait:
                            items = self.named_in(impl, label) or self.named_in(trait, label)
                            found += [(each, impl) for each in items]
        return found

    def _meets_bounds(self, value: Value, impl: Entity) -> bool:
        """Only the repository's own traits can be checked."""
        ours = [each for each in self.bounds_of(self.declared_type(impl)) if not is_outside(each)]
        return all(self.as_trait(value, each.entity) for each in ours if type(each) is Instance)

    def dereferenced(self, value: Value | None) -> Iterator[Value]:
        """A type, and then each that `Deref` leads to."""
        for _ in range(_DEREFERENCES_MAX):
            if value is None:
                return
            yield value
            value = self.target_of(value)

    def target_of(self, value: Value) -> Value | None:
        return self.associated(value, "Target", "Deref")

    # Associated types

    @memoised
    def own_associated(self, type_: Entity, name: str, trait_name: str) -> Entity | None:
        for each in self._items(type_, name, type_.unit) or ():
            if not trait_name or filed_as(self.declaring_trait(each)) in (trait_name, f"{trait_name}Mut"):
                return each
        return None

    def associated(self, value: Value | None, name: str, trait_name: str = "") -> Value | None:
        """The associated type of a name, which stays a projection while only bounds are known."""
        if type(value) is Instance and value.entity.kind != "trait":
            item = self.own_associated(value.entity, name, trait_name)
            return self._type_in(item, value) if item else None
        for bound in self.bounds_of(value):
            for each in bound.parts() if type(bound) is Instance else ():
                if type(each) is Binding and each.name == name:
                    return each.value
            if type(bound) is Signature and name == "Output":
                return bound.result
        return Projection(value, name) if self._in_bounds(value, name) else None

    @memoised
    def _type_in(self, item: Entity, value: Value) -> Value | None:
        declared = self.declared_type(item)
        return bounded(self.bound(declared, self.bindings(item, value))) if is_open(declared) else declared

    def held_in(self, slot: Slot) -> Value | None:
        entity = slot.entity
        if entity.kind == "type" and entity.parent and entity.parent.kind == "trait":
            return self.associated(slot.receiver, entity.name)
        held = self.declared_type(entity)
        return self.bound(held, self.bindings(entity, slot.receiver)) if slot.receiver and is_open(held) else held

    # Type parameters

    def arguments_of(self, value: Nominal) -> Bindings:
        """A parameter with no argument becomes unknown, so that it cannot pass for one of the caller's."""
        found: Bindings = {}
        for position, parameter in enumerate(self.type_parameters(value.entity) or ()):
            given = argument(value, position)
            is_left_out = position >= len(value.arguments) or type(given) is Binding
            found[parameter] = self._default_of(parameter, found) if is_left_out else given
        return found

    def _default_of(self, parameter: Entity, earlier: Bindings) -> Value | None:
        return self.bound(self.declared_type(parameter), earlier) if parameter.definition.type else None

    def bindings(self, entity: Entity, receiver: Value | None) -> Bindings:
        holder, subject = entity.parent, receiver.type if type(receiver) is ByPath else receiver
        if holder is None:
            return {}
        if holder.kind == "impl":
            return self._impl_bindings(holder, subject)
        if holder.kind == "trait":
            seen = self.as_trait(subject, holder) if holder.definition.type_parameters else None
            return {**self.arguments_of(seen if type(seen) is Instance else Instance(holder)), None: subject}
        return {**self.arguments_of(subject), None: subject} if isinstance(subject, Nominal) else {}

    def _impl_bindings(self, impl: Entity, subject: Value | None) -> Bindings:
        bindings: Bindings = dict.fromkeys(self.type_parameters(impl) or ())
        if bindings:
            if type(subject) is Instance and len(subject.arguments) < len(subject.entity.definition.type_parameters):
                subject = subject.with_parts(tuple(self.arguments_of(subject).values()))
            self.unify(self.declared_type(impl), subject, bindings)
        return bindings

    def bound(self, value: Value | None, bindings: Bindings) -> Value | None:
        """`substitute`, which also settles each projection whose type becomes known."""
        if value is None:
            return None
        if type(value) is Variable:
            return bindings.get(value.entity, value)
        if isinstance(value, Nominal) and value.is_self and None in bindings:
            return bindings[None]
        parts = value.parts()
        if not parts:
            return value
        changed = tuple([self.bound(each, bindings) for each in parts])
        if type(value) is Projection:
            return self.projected(changed[0], value.name)
        return value.with_parts(changed)

    def projected(self, base: Value | None, name: str) -> Value | None:
        found = (self.associated(each, name) for each in self.dereferenced(base))
        return next(filter(None, found), None)

    def unify(self, wanted: Value | None, given: Value | None, bindings: Bindings) -> None:
        if given is None or wanted is None or not is_open(wanted):
            return
        if type(wanted) is Variable:
            if wanted.entity in bindings and bindings[wanted.entity] is None:
                bindings[wanted.entity] = given
                for bound in self.bases(wanted.entity) or ():
                    self.unify(bound, given, bindings)
        elif type(wanted) is Signature:
            self._unify_parts(wanted, self.signature_of(given), bindings)
        elif type(wanted) is Union:
            for each in members(wanted):
                self.unify(each, given, bindings)
        elif type(wanted) is Instance and wanted.entity.kind == "trait":
            self._unify_bound(wanted, given, bindings)
        elif filed_as(wanted):
            same = (each for each in self.dereferenced(given) if identity(each) == identity(wanted))
            self._unify_parts(wanted, next(same, None), bindings)

    def _unify_bound(self, trait: Instance, given: Value, bindings: Bindings) -> None:
        for position, each in enumerate(trait.arguments):
            if type(each) is Binding:
                self.unify(each.value, self.projected(given, each.name), bindings)
            elif is_open(each):
                self.unify(each, argument(self.as_trait(given, trait.entity), position), bindings)


def _is_of_trait(item: Entity) -> bool:
    return item.parent is not None and (item.parent.kind == "trait" or bool(item.parent.definition.bases))
