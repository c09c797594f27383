"""The fourth layer of Rust's resolver: which item `a.name()` and `Type::name` reach."""

from ... import facts as f
from ...resolution.units import Entity
from ...resolution.values import External, Function, Instance, Nominal, Slot, Type, Value, instance_of, is_open
from . import terms
from .names import split
from .traits import Traits, is_outside
from .values import ByPath, Projection, filed_as, identity, is_prelude

_SELF_POINTERS = ("Pin", "Box", "Rc", "Arc")


class Methods(Traits):
    def method(self, receiver: Value, name: str, scope: Entity) -> Value | None:
        label, last = name + terms.VALUES, receiver
        passed: list[Entity | str] = [""]
        for last in self.dereferenced(receiver):
            found = _methods(self.items(last, label, scope))
            inner = self.target_of(last) if found and is_prelude(last, *_SELF_POINTERS) else None
            # A method that takes the pointer as its `self` comes before those of the pointer's own type.
            if inner and (taking := self._methods_taking(identity(last), inner, label, scope)):
                return Function(tuple(taking), inner)
            if found := self._callable_through(passed, found, last, label, scope):
                return Function(tuple(found), last)
            passed.append(identity(last))
        if common := self._of_every_type(label):
            return Function(common, receiver)
        return self.outside_item(last, name)

    def _self_pointer(self, method: Entity) -> Entity | str:
        """`Pin` for `self: Pin<&mut Self>`, and nothing for a plain `self`."""
        declared = next(iter(self.bases(method) or ()), None) if method.definition.bases else None
        is_plain = method.parent is None or declared == self.declared_type(method.parent)
        return identity(declared) if is_prelude(declared, *_SELF_POINTERS) and not is_plain else ""

    def _methods_taking(self, pointer: Entity | str, owner: Value, label: str, scope: Entity) -> list[Entity]:
        """An extension trait may have a namesake with a plain `self`, which hides nothing."""
        of_bounds = [self.named_in(each.entity, label) for each in self.bounds_of(owner) if type(each) is Instance]
        for items in (self.items(owner, label, scope), *of_bounds):
            if taking := [each for each in _methods(items) if self._self_pointer(each) is pointer]:
                return taking
        return []

    def _callable_through(
        self, pointers: list[Entity | str], methods: list[Entity], owner: Value, label: str, scope: Entity
    ) -> list[Entity]:
        """The methods whose `self` the receiver can be, given the pointers around `owner`."""
        fitting = [each for each in methods if self._self_pointer(each) in pointers]
        if fitting or not methods:
            return fitting
        # A macro such as `pin!` adds a pointer unseen, so a method with no rival stays.
        unseen = [each for each in methods if self._self_pointer(each) is not identity(owner)]
        return _methods(self.from_blankets(owner, label, scope)) or unseen

    def outside_item(self, owner: Value, name: str) -> Value | None:
        """What is not found is outside the repository only if none of our types may be behind it."""
        if type(owner) is External and not owner.name.endswith(terms.WRAPS_OURS):
            return External(f"{owner.name}.{name}", holds_unknown=True)
        if isinstance(owner, Nominal) and self.is_closed(owner.entity):
            is_wrapper = self.own_associated(owner.entity, "Target", "Deref") is not None
            return None if is_wrapper else External(f"{owner.entity.name}.{name}", holds_unknown=True)
        return None

    def _of_every_type(self, label: str) -> tuple[Entity, ...]:
        everything = self.builtin("EveryType")
        return tuple(everything.entity.children.get(split(label)[0], ())) if type(everything) is Type else ()

    def associated_item(self, owner: Value, label: str, scope: Entity) -> Value | None:
        """`Owner::name`."""
        name, space = split(label)
        if isinstance(owner, Nominal) and owner.entity.kind == "enum":
            for variant in self.project.declared(owner.entity, name):
                return Type(variant, owner.arguments)
        subject = instance_of(owner)
        if subject is None or space == terms.MACROS:
            return None
        found = self.items(subject, label, scope)
        if found and found[0].kind == "method":
            return Function(tuple(found), ByPath(subject))
        if found:
            return Slot(found[0], subject)
        if not space:
            return Projection(subject, name) if is_open(subject) else None
        common = self._of_every_type(label)
        if common:
            return Function(common, ByPath(subject))
        return External(f"{filed_as(subject)}.{name}") if is_outside(subject) else None


def _methods(items: list[Entity]) -> list[Entity]:
    return [each for each in items if not each.flags & f.STATIC]
