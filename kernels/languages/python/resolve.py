"""Where Python differs from the shared resolver."""

import builtins
from collections.abc import Iterable, Sequence

from ... import facts as f
from ... import links
from ...facts import Expression
from ...resolution.calls import MISFIT, Arguments
from ...resolution.memo import memoised
from ...resolution.project import Project, folders_above, joined
from ...resolution.resolver import Reach, Resolver, Target
from ...resolution.scopes import identity
from ...resolution.units import Entity, Unit
from ...resolution.values import (
    Bindings,
    External,
    Function,
    Instance,
    Module,
    Nominal,
    Slot,
    Tuple,
    Type,
    Value,
    Variable,
    instance_of,
    members,
    type_of,
    union,
)
from . import routers, terms
from .modules import Modules

_DESCRIBED_BY_PRELUDE = frozenset(
    {"builtins", "typing", "typing_extensions", "collections", "collections.abc", "contextlib", "copy", "functools"}
)
_PRELUDE_ALIASES = {
    "List": "list",
    "Dict": "dict",
    "Set": "set",
    "FrozenSet": "frozenset",
    "Tuple": "tuple",
    "Deque": "deque",
    "DefaultDict": "defaultdict",
    "AbstractContextManager": "ContextManager",
    "AsyncContextManager": "ContextManager",
    "AsyncIterable": "Iterable",
    "AsyncIterator": "Iterator",
    "AsyncGenerator": "Generator",
}
_BUILTIN_NAMES = frozenset(dir(builtins)) | {"__file__", "__path__"}
_SET_UP_METHODS = ("setUp", "asyncSetUp", "setUpClass", "setUpTestData", "setup_method", "setup_class", "tearDown")


class Rules(Resolver):
    prelude = ("python", "prelude.txt")
    constructor_name = "__init__"
    call_operator = "__call__"

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.modules = Modules(project)
        self.evaluators |= {
            f.IMPORT: self._import,
            terms.ELEMENT: lambda unit, e: union([self.element(each) for each in members(self.operand(unit, e))]),
            terms.SUBSCRIPT: self._subscript,
            terms.ASSIGNED: self._assigned,
            terms.FIXTURE: lambda unit, e: self._fixture(unit.entities[e[2]], e[1]),
            terms.ROUTER: lambda unit, e: routers.router(self, unit, e[3][0]),
            terms.HANDLER: lambda unit, e: routers.handler(self, unit, e[3][0]),
        }

    # Modules and names

    def module(self, unit: Unit, spelling: str) -> Value | None:
        return self.modules.find(unit.path, spelling)

    def module_member(self, module: Module, name: str) -> Value | None:
        return super().module_member(module, name) or self.modules.submodule(module, name)

    def _import(self, unit: Unit, expression: Expression) -> Value | None:
        source = self.operand(unit, expression)
        if type(source) is Module and source.entity is unit.module:
            # In `__init__.py`, `from . import x` would find its own binding.
            return self.modules.submodule(source, expression[1]) or self.member(source, expression[1])
        return self.member(source, expression[1])

    def from_wildcards(self, scope: Entity, name: str) -> Value | None:
        for wildcard in reversed(self.project.declared(scope, "*")):
            source = self.imported(wildcard)
            module = source.entity if type(source) is Module else None
            if module and self._offers(module, name) and (found := self.scope_member(module, name)):
                return found
        return None

    def _offers(self, module: Entity, name: str) -> bool:
        data = self.project.data(module.unit.path) or {}
        listed = name in data.get("all", ())
        return listed or (not name.startswith("_") and ("all" not in data or "all_is_open" in data))

    def visible_in(self, scope: Entity, name: str) -> Value | None:
        return super().visible_in(scope, name) if scope.kind in ("module", "class") else None

    def global_name(self, unit: Unit, name: str) -> Value | None:
        return self.builtin(name) or External(name) if name in _BUILTIN_NAMES or unit.external else None

    def denoted(self, declarations: Sequence[Entity]) -> Value | None:
        """A later `def` or `class` replaces an earlier one, and an import of ours is tried before a fallback."""
        if len(declarations) < 2:
            return super().denoted(declarations)
        if overloads := tuple(each for each in declarations if each.flags & f.DECLARATION):
            return Function(overloads)
        defined = [each for each in declarations if each.kind in ("function", "method", "class", "property")]
        imported = [self.imported(each) for each in declarations if each.kind == "import" and not defined]
        ours = [each for each in imported if each and type(each) is not External]
        return ours[0] if ours else super().denoted(defined[-1:] or declarations)

    # Members

    def member(self, owner: Value | None, name: str) -> Value | None:
        if type(owner) is External and owner.name in _DESCRIBED_BY_PRELUDE:
            return self.builtin(_PRELUDE_ALIASES.get(name, name)) or super().member(owner, name)
        if name == "__class__" and type(owner) is Instance:
            return type_of(owner)
        if type(owner) is Tuple:
            return External(f"tuple.{name}", holds_unknown=True)
        found = super().member(owner, name)
        return self.member(self._metaclass(owner.entity), name) if found is None and type(owner) is Type else found

    @memoised
    def _metaclass(self, class_: Entity) -> Value | None:
        """As an instance, which is what the class is to it."""
        declared = (self.declared_type(each) for each in self._lineage(class_) if each.definition.type)
        return next((instance_of(each) for each in declared if type(each) is Type), None)

    def _lineage(self, class_: Entity) -> list[Entity]:
        return [class_, *(each.entity for each in self.ancestors(class_) or () if type(each) is Instance)]

    def own_member(self, type_: Entity, name: str) -> Value | None:
        found = self.declared_in(type_, name)
        if type(found) is Slot and found.entity.flags & terms.ON_INSTANCE:
            # `self.x = ...` may only be setting what a base class has: a property, a method or a field.
            return next(self.inherited_members(type_, name), found) if self._is_inherited(type_, name) else found
        return found

    def _is_inherited(self, type_: Entity, name: str) -> bool:
        for ancestor in self.ancestors(type_) or ():
            for entity in self.project.declared(ancestor.entity, name) if type(ancestor) is Instance else ():
                return entity.kind in ("method", "property")
        return False

    def linearised(self, lines: list[list[Value]]) -> list[Value]:
        """C3. Where it has no answer, Python would refuse the class, and the shared order will do."""
        if len(lines) == 1:
            return super().linearised(lines)
        pending = [[identity(each) for each in line] for line in lines if line]
        pending.append([line[0] for line in pending])
        values = {identity(each): each for line in reversed(lines) for each in line}
        order: list[Value] = []
        while pending := [line for line in pending if line]:
            free = (line[0] for line in pending if not any(line[0] in other[1:] for other in pending))
            if (head := next(free, None)) is None:
                return super().linearised(lines)
            order.append(values[head])
            pending = [line[1:] if line[0] == head else line for line in pending]
        return order

    def bases(self, entity: Entity) -> tuple[Value, ...]:
        found = super().bases(entity) or ()
        return tuple(each for each in found if not _only_lists_parameters(each))

    @memoised
    def type_parameters(self, entity: Entity) -> tuple[Entity, ...]:
        """Without the bracket syntax, they are those of `Generic[...]`, or else those in the bases."""
        if entity.definition.type_parameters or entity.kind != "class":
            return super().type_parameters(entity) or ()
        bases = super().bases(entity) or ()
        listed = [base for base in bases if _only_lists_parameters(base) and base.parts()]
        return tuple(dict.fromkeys(each for base in listed or bases for each in _variables_in(base)))

    def bindings(self, entity: Entity, receiver: Value | None) -> Bindings:
        bindings = super().bindings(entity, receiver)
        for annotation in entity.definition.bases if entity.kind != "class" else ():
            declared = self.value(entity.unit, annotation)
            if type(declared) is Variable:
                bindings[declared.entity] = instance_of(receiver)
        return bindings

    def held_in(self, slot: Slot) -> Value | None:
        entity, holder = slot.entity, self.holder(slot.entity)
        if holder is None or entity.kind != "field":
            return super().held_in(slot)
        if entity.flags & f.INFERRED:
            if not entity.flags & terms.ON_INSTANCE and self._is_enum(holder):
                return Instance(holder)
            if declaring := self._declaring_field(entity):
                return self.held_in(Slot(declaring, slot.receiver))
        held = super().held_in(slot) or self._inherited_value(slot, holder)
        return held if entity.flags & terms.ON_INSTANCE else union([self._got(each, slot) for each in members(held)])

    def _inherited_value(self, slot: Slot, holder: Entity) -> Value | None:
        inherited = self.inherited_member(holder, slot.entity.name)
        return super().held_in(Slot(inherited.entity, slot.receiver)) if type(inherited) is Slot else None

    @memoised
    def _declaring_field(self, field: Entity) -> Entity | None:
        """The annotation that a base class gives a field holds in its subclasses."""
        inherited = self.inherited_members(field.parent, field.name) if field.parent else ()
        declared = (each.entity for each in inherited if type(each) is Slot and not each.entity.flags & f.INFERRED)
        return next(declared, None) if field.flags & terms.ON_INSTANCE else None

    def _is_enum(self, class_: Entity) -> bool:
        return any(type(each) is External and each.name.startswith("enum.") for each in self.ancestors(class_) or ())

    def _got(self, held: Value, slot: Slot) -> Value | None:
        """A descriptor stands for what its `__get__` returns."""
        getter = self.member(held, "__get__") if type(held) is Instance and type(slot.receiver) is Instance else None
        if type(getter) is not Function:
            return held
        # By convention the first overload is for access through the class.
        for_instances = Function(getter.overloads[-1:], held)
        results = members(self.result(for_instances, Arguments(slot.entity.unit)))
        return union(each for each in results if each != held)

    # Calls

    def receivers_passed(self, overload: Entity, callee: Function) -> int:
        is_plain_method = overload.kind == "method" and not overload.flags & (f.STATIC | terms.CLASS_METHOD)
        return int(is_plain_method and type(callee.receiver) is Type)

    def chosen(self, callee: Function, arguments: Arguments) -> Sequence[Entity]:
        """The first overload that fits is the one."""
        if len(callee.overloads) == 1:
            return callee.overloads
        viable = [each for each in callee.overloads if self.accepts(each, callee, arguments)] or callee.overloads
        return [next((each for each in viable if MISFIT not in self.fits(each, callee, arguments)), viable[0])]

    def body_of(self, function: Entity) -> Entity:
        if function.flags & f.DECLARATION and function.parent:
            return [function, *self.project.declared(function.parent, function.name)][-1]
        return function

    # Containers

    def element(self, iterable: Value) -> Value | None:
        if type(iterable) is Tuple:
            return union(iterable.items)
        if type(iterable) is Type:
            return instance_of(iterable) if self._is_enum(iterable.entity) else None
        iterator = self._answer(iterable, "__iter__") or self._answer(iterable, "__aiter__")
        return self._answer(iterator, "__next__") or self._answer(iterator, "__anext__")

    def _answer(self, receiver: Value | None, method: str) -> Value | None:
        found = [each for each in members(self.member(receiver, method)) if type(each) is Function]
        return union([self.result(each, Arguments(each.overloads[0].unit)) for each in found])

    def item(self, value: Value, position: int) -> Value | None:
        return super().item(value, position) if type(value) is Tuple else self.element(value)

    def as_ancestor(self, value: Value | None, ancestor: Entity) -> Instance | None:
        """Whatever has `__iter__` is an `Iterable`, whether or not it says so."""
        seen = super().as_ancestor(value, ancestor)
        if seen is None and value and ancestor.unit.external and ancestor.name == "Iterable":
            element = self.element(value)
            return Instance(ancestor, (element,)) if element else None
        return seen

    def _subscript(self, unit: Unit, expression: Expression) -> Value | None:
        _, index, _, (owner, *indexes) = expression
        found = []
        for each in members(self.value(unit, owner)):
            if type(each) is Type:
                found.append(self.applied(each, tuple(map(instance_of, self.values(unit, tuple(indexes))))))
            elif index == ":":
                found.append(each if isinstance(each, Nominal) and self._is_container(each.entity) else None)
            elif type(each) is Tuple:
                found.append(self.item(each, int(index)) if index else union(each.items))
            else:
                found.append(self.result(self.member(each, "__getitem__"), Arguments(unit, tuple(indexes[:1]))))
        return union(found)

    def _is_container(self, class_: Entity) -> bool:
        """A standard type or a subclass of one, whose slices hold the same items."""
        return any(each.unit.external for each in self._lineage(class_))

    def _assigned(self, unit: Unit, expression: Expression) -> Value | None:
        """A literal such as `[]` says less than the annotation. One of our own classes says more."""
        declared, given = self.values(unit, expression[3])
        is_ours = any(isinstance(each, Nominal) and not each.entity.unit.external for each in members(given))
        if not is_ours:
            return declared or given
        same = [each for each in members(declared) if identity(each) in map(identity, members(given))]
        return union(same) if len(same) == len(members(given)) else given

    # Tests

    def _fixture(self, asker: Entity, name: str) -> Value | None:
        holder = self.holder(asker)
        places = [self.type_member(holder, name)] if holder else []
        for found in [
            *places,
            *(self.scope_member(module, name) for module in self._fixture_modules(asker.unit) or ()),
        ]:
            if type(found) is Function and found.overloads[0].flags & terms.IS_FIXTURE and asker not in found.overloads:
                return found
        return None

    @memoised
    def _fixture_modules(self, unit: Unit) -> list[Entity]:
        conftests = (self.project.unit(joined(folder, "conftest.py")) for folder in folders_above(unit.path))
        return [unit.module, *(conftest.module for conftest in conftests if conftest)]

    def implied(self, entity: Entity) -> Iterable[Reach]:
        found = super().implied(entity)
        if not entity.flags & f.TEST:
            return found
        holder = self.holder(entity)
        needed: list[Target] = list((self._set_up(holder) if holder else None) or ())
        for name in self._autouse_fixtures(entity.unit) or ():
            needed += self.named(self._fixture(entity, name))
        return [*found, *[(links.NEEDS, each) for each in needed]]

    @memoised
    def _autouse_fixtures(self, unit: Unit) -> list[str]:
        data = [self.project.data(module.unit.path) or {} for module in self._fixture_modules(unit) or ()]
        return [name for each in data for name in each.get("autouse", ())]

    @memoised
    def _set_up(self, class_: Entity) -> list[Entity]:
        found = (self.type_member(class_, name) for name in _SET_UP_METHODS)
        return [each.overloads[0] for each in found if type(each) is Function]

    def overridden(self, entity: Entity) -> list[Entity]:
        """A constructor is never reached through its base class's."""
        holder = self.holder(entity)
        if holder is None or entity.kind == "field" or entity.name in ("__init__", "__new__"):
            return []
        # Few methods override one, and a full lookup for each of the others would fill the memo with misses.
        for ancestor in self.ancestors(holder) or ():
            if type(ancestor) is Instance and self.project.declared(ancestor.entity, entity.name):
                return super().overridden(entity)
        return []


def _only_lists_parameters(base: Value) -> bool:
    return type(base) is Instance and base.entity.unit.external and base.entity.name in ("Generic", "Protocol")


def _variables_in(value: Value | None) -> list[Entity]:
    if type(value) is Variable:
        return [value.entity]
    return [each for part in (value.parts() if value else ()) for each in _variables_in(part)]
