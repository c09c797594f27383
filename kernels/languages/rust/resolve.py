"""The last layer of Rust's resolver: its operations, its calls, and the edges that no site spells out."""

from collections.abc import Iterable, Sequence
from functools import reduce

from ... import facts as f
from ... import links
from ...facts import Expression
from ...resolution.calls import Arguments, item
from ...resolution.memo import memoised
from ...resolution.project import Project
from ...resolution.resolver import Reach, Target
from ...resolution.units import Entity, Unit
from ...resolution.values import (
    Bindings,
    External,
    Function,
    Instance,
    Module,
    Nominal,
    Signature,
    Slot,
    Tuple,
    Type,
    Value,
    Values,
    bounded,
    instance_of,
    is_open,
)
from . import terms
from .methods import Methods
from .traits import is_outside
from .values import Binding, ByPath, argument, filed_as, identity, is_prelude, may_be, merge

_CONVERSIONS = frozenset({"from", "try_from"})


class Rules(Methods):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.evaluators |= {
            f.MEMBER: lambda unit, e: self._path(self.operand(unit, e), e[1], unit.entities[e[2]]),
            terms.FILE_MODULE: lambda unit, e: self.module(unit, e[1]),
            terms.RELATIVE: lambda unit, e: self.relative(unit.entities[e[2]], e[1]),
            terms.USE_START: lambda unit, e: self.use_start(unit.entities[e[2]], e[1]),
            terms.CRATE: lambda unit, e: self.absolute(unit.module, e[1], is_extern=False),
            terms.EXTERN: lambda unit, e: self.absolute(unit.module, e[1], is_extern=True),
            terms.USED: lambda unit, e: self.used(unit.entities[e[2]], e[1], *self._owner(unit, e)),
            terms.METHOD: self._method,
            terms.FORWARDED: lambda unit, e: _forwarded(self.meaning(unit, e[3][0]), unit.entities[e[2]]),
            terms.FIELD: lambda unit, e: self._field(self.operand(unit, e), e[1]),
            terms.PART: lambda unit, e: self._part(e[1], self.operand(unit, e), self.value(unit, e[3][1])),
            terms.QUALIFIED: self._qualified,
            terms.BINDING: lambda unit, e: Binding(e[1], self.operand(unit, e)),
            terms.TRY: lambda unit, e: self._tried(self.operand(unit, e)),
            terms.AWAIT: lambda unit, e: self._awaited(self.operand(unit, e)),
            terms.ELEMENT: lambda unit, e: self.projected(self.operand(unit, e), "Item"),
            terms.INDEX: lambda unit, e: self._indexed(self.operand(unit, e), bool(e[1])),
            terms.DEREFERENCE: lambda unit, e: self._starred(self.operand(unit, e), bool(e[1])),
            terms.MERGE: self._merged,
            terms.FILLED: self._filled,
        }

    def _owner(self, unit: Unit, expression: Expression) -> tuple[Value | None, bool]:
        return (self.operand(unit, expression), True) if expression[3] else (None, False)

    # Paths and members

    def member(self, owner: Value | None, name: str) -> Value | None:
        """What a `use` can name, which leaves out the items of impls."""
        if type(owner) is Module:
            return self.module_member(owner, name)
        if type(owner) is External:
            return self.outside_member(owner, name)
        return self.declared_in(owner.entity, name) if isinstance(owner, Nominal) else None

    def _path(self, owner: Value | None, label: str, scope: Entity) -> Value | None:
        if owner is None or type(owner) is Module:
            return self.member(owner, label)
        if type(owner) is not External:
            return self.associated_item(owner, label, scope)
        if label.endswith(terms.VALUES) and filed_as(owner)[:1].isupper():
            found = self.associated_item(owner, label, scope)
            if type(found) is not External:
                return found
        return self.outside_member(External(owner.name), label)

    def _method(self, unit: Unit, expression: Expression) -> Value | None:
        _, name, scope, _ = expression
        receiver = self._as_value(self.operand(unit, expression))
        return self._method_of(receiver, name, unit.entities[scope]) if receiver else None

    @memoised
    def _method_of(self, receiver: Value, name: str, scope: Entity) -> Value | None:
        return self.method(receiver, name, scope)

    def _as_value(self, value: Value | None) -> Value | None:
        """A unit struct or variant is its own value."""
        if type(value) is Type and not value.entity.flags & terms.HAS_TUPLE_FIELDS:
            return Instance(_type_made_by(value.entity), value.arguments, value.is_self)
        return value

    def values(self, unit: Unit, expressions: tuple[int, ...]) -> Values:
        return tuple([self._as_value(self.value(unit, each)) for each in expressions])

    def _qualified(self, unit: Unit, expression: Expression) -> Value | None:
        subject, trait = self.values(unit, expression[3])
        label, scope = expression[1], unit.entities[expression[2]]
        if subject and (found := self._implementation(subject, trait, label, scope)):
            return Function(found, ByPath(subject)) if found[0].kind == "method" else Slot(found[0], subject)
        declared = self._path(trait, label, scope)
        if subject and type(declared) is Function:
            return Function(declared.overloads, ByPath(subject))
        return Slot(declared.entity, subject) if type(declared) is Slot else declared

    def _implementation(self, subject: Value, trait: Value | None, label: str, scope: Entity) -> tuple[Entity, ...]:
        """The items of a name in the impls of one trait for one type."""
        impls = [
            impl
            for impl in self.trait_impls(subject, scope.unit)
            if identity(implemented := self.trait_of(impl)) == identity(trait)
            and may_be(self.declared_type(impl), subject)
            and all(map(may_be, implemented.parts() if implemented else (), trait.parts() if trait else ()))
        ]
        return tuple([each for impl in impls for each in self.named_in(impl, label)])

    def _field(self, owner: Value | None, name: str) -> Value | None:
        for each in self.dereferenced(owner):
            if type(each) is Tuple:
                return item(each, int(name)) if _is_number(name) else None
            if type(each) is Instance and (found := self._field_in(each.entity, name, each)):
                return found
        return None

    def _field_in(self, shape: Entity, name: str, subject: Value | None) -> Value | None:
        if not _is_number(name):
            fields = self.project.declared(shape, terms.FIELD_MARK + name)
            return Slot(min(fields, key=lambda each: each.flags & terms.DORMANT), subject) if fields else None
        declared = item(Tuple(self.parameter_types(shape) or ()), int(name))
        if isinstance(subject, Nominal) and is_open(declared):
            return self.bound(declared, {**self.arguments_of(subject), None: subject})
        return declared

    def _part(self, name: str, shape: Value | None, subject: Value | None) -> Value | None:
        if not isinstance(shape, Nominal):
            return None
        if is_prelude(subject, "Locked"):
            return self._tried(subject) if shape.entity.name != "Err" else None
        made = _type_made_by(shape.entity)
        same = (each for each in self.dereferenced(subject) if identity(each) is made)
        return self._field_in(shape.entity, name, next(same, None) or Instance(made, shape.arguments))

    # Operators

    def _tried(self, value: Value | None) -> Value | None:
        if is_prelude(value, "Poll") and is_prelude(argument(value, 0), "Result"):
            return self._made("Poll", self._tried(argument(value, 0)))
        if is_prelude(value, "Locked"):
            return self._made("Guard", argument(value, 0))
        return self._unwrapped(value)

    def _unwrapped(self, value: Value | None) -> Value | None:
        return argument(value, 0) if is_prelude(value, "Option", "Result", "Poll") else None

    def _awaited(self, value: Value | None) -> Value | None:
        """An `async fn` is taken to return its output, so only a type that is a future is opened."""
        outputs = (self.associated(each, "Output", "Future") for each in self.dereferenced(value))
        return next(filter(None, outputs), value)

    def _indexed(self, value: Value | None, by_range: bool) -> Value | None:
        for each in self.dereferenced(value):
            if by_range and is_prelude(each, "Slice", "str"):
                return each
            if found := self.associated(each, "Output", "Index"):
                return found
        return None

    def _starred(self, value: Value | None, is_twice: bool) -> Value | None:
        """`*a` is most often on a reference, and the methods of a target are found from its wrapper anyway."""
        if value and (is_twice or is_prelude(value, "Box", "Guard", "Locked")):
            return self.target_of(value) or value
        return value

    def _merged(self, unit: Unit, expression: Expression) -> Value | None:
        return bounded(reduce(self._merge, self.values(unit, expression[3])))

    def _merge(self, one: Value | None, other: Value | None) -> Value | None:
        return self._collected(one, argument(other, 0)) if one and is_prelude(other, "Collected") else merge(one, other)

    def _collected(self, collection: Value | None, element: Value | None) -> Value | None:
        """What `collect` makes of such elements, given the outline of its type."""
        if type(collection) is not Instance or not is_outside(collection):
            return collection or self._made("Collected", element)
        if is_prelude(collection, "Result", "Option"):
            given = (self._collected(argument(collection, 0), argument(element, 0)), argument(element, 1))
            return Instance(collection.entity, (given[0], merge(argument(collection, 1), given[1])))
        is_map = len(collection.entity.definition.type_parameters) == 2 and type(element) is Tuple
        return merge(collection, Instance(collection.entity, element.parts() if element and is_map else (element,)))

    def _made(self, name: str, *arguments: Value | None) -> Value | None:
        return instance_of(self.applied(self.builtin(name), arguments))

    def _filled(self, unit: Unit, expression: Expression) -> Value | None:
        collection = self.operand(unit, expression)
        if type(collection) is not Instance or not is_outside(collection):
            return collection
        count = len(collection.entity.definition.type_parameters)
        given = self.values(unit, expression[3][1:][-count:]) if count else ()
        return bounded(merge(collection, Instance(collection.entity, given))) if len(given) == count else collection

    def applied(self, generic: Value | None, arguments: Values) -> Value | None:
        if type(generic) is Slot and generic.entity.kind == "type":
            bindings = self.arguments_of(Instance(generic.entity, arguments))
            return bounded(self.bound(self.load(generic), bindings))
        if type(generic) is External and any(each and not is_outside(each) for each in arguments):
            # It may dereference to one of ours, so a call on it stays a possible one.
            return External(generic.name + terms.WRAPS_OURS)
        return super().applied(generic, arguments)

    # Calls

    def receivers_passed(self, overload: Entity, callee: Function) -> int:
        return int(type(callee.receiver) is ByPath and not overload.flags & f.STATIC)

    def _dispatched(self, callee: Value | None, arguments: Arguments) -> Value | None:
        """`Trait::method(a)` reaches the impl for the type of `a`."""
        if type(callee) is not Function or type(callee.receiver) is not ByPath or not arguments.expressions:
            return callee
        declared, trait = callee.overloads[0], callee.receiver.type
        if type(trait) is not Instance or trait.entity.kind != "trait" or trait.is_self or declared.flags & f.STATIC:
            return callee
        subject = self.values(arguments.unit, arguments.expressions[:1])[0]
        if subject is None:
            return callee
        found = self._implementation(subject, trait, declared.name + terms.VALUES, arguments.unit.module)
        return Function(found or callee.overloads, ByPath(subject), callee.type_arguments)

    def chosen(self, callee: Function, arguments: Arguments) -> Sequence[Entity]:
        overloads = callee.overloads
        first = overloads[0]
        if len(overloads) > 1:
            overloads = [each for each in overloads if not self.is_dormant(each)] or overloads
            if all(each.parent is overloads[0].parent for each in overloads):
                return overloads
        elif first.name not in _CONVERSIONS or first.unit.external:
            return overloads
        # Even a lone `From` has rivals: those that macros derive, and that of every type from itself.
        fitting = [each for each in overloads[:64] if self._takes(each, callee, arguments)]
        if len(fitting) > 1:
            exact = [each for each in fitting if self._takes(each, callee, arguments, exactly=True)]
            return exact if len(exact) == 1 else fitting
        return fitting

    def _takes(self, overload: Entity, callee: Function, arguments: Arguments, exactly: bool = False) -> bool:
        if not self.accepts(overload, callee, arguments):
            return False
        if not (exactly or (overload.parent and overload.parent.definition.bases)):
            return True
        for wanted, expression in self.pairs(overload, callee, arguments):
            given = self._as_value(self.value(arguments.unit, expression))
            if wanted and exactly and not (filed_as(given) and identity(wanted) == identity(given)):
                return False
            if not any(may_be(wanted, each) for each in [given, *self.dereferenced(given)]):
                return False
        return True

    def result(self, callee: Value | None, arguments: Arguments) -> Value | None:
        callee = self._dispatched(callee, arguments)
        if type(callee) is Function:
            chosen = self.chosen(callee, arguments) or callee.overloads
            results = [self.returned(each, callee, arguments) for each in chosen[:8]]
            return results[0] if all(identity(each) == identity(results[0]) for each in results) else None
        if isinstance(callee, Nominal) and callee.entity.kind in ("struct", "variant", "union") and _is_made(callee):
            return self._built(callee, arguments)
        if type(callee) is External:
            owner, _, name = callee.name.rpartition(".")
            if name.removesuffix(terms.MACROS) == "ready" and arguments.expressions:
                return self._unwrapped(self.value(arguments.unit, arguments.expressions[0]))
            return External(owner, is_instance=True) if name == "new" and not callee.is_instance else None
        signature = self.signature_of(callee)
        return signature.result if signature else None

    def _built(self, shape: Nominal, arguments: Arguments) -> Value | None:
        made = _type_made_by(shape.entity)
        parameters = self.type_parameters(made)
        if not parameters or shape.is_self:
            return Instance(made, shape.arguments, shape.is_self)
        bindings: Bindings = {each: argument(shape, n) for n, each in enumerate(parameters)}
        for position, (name, expression) in enumerate(zip(arguments.keywords(), arguments.expressions, strict=True)):
            if is_open(wanted := self.load(self._field_in(shape.entity, name or str(position), None))):
                self.unify(wanted, self._as_value(self.value(arguments.unit, expression)), bindings)
        return bounded(Instance(made, tuple(bindings.values())))

    def returned(self, overload: Entity, callee: Function, arguments: Arguments) -> Value | None:
        if overload.flags & terms.UNWRAPS and arguments.expressions:
            return self._unwrapped(self.value(arguments.unit, arguments.expressions[0]))
        declared = self.declared_type(overload)
        if not is_open(declared):
            return declared
        found = bounded(self.bound(declared, self.inferred(overload, callee, arguments)))
        if callee.type_arguments and is_prelude(found, "Collected"):
            return self._collected(callee.type_arguments[0], argument(found, 0))
        if overload.unit.external and overload.name in ("as_mut", "as_ref") and _is_pinned_box(callee.receiver):
            # They turn `Pin<Box<T>>` into `Pin<&T>`, which the prelude cannot say, having no references.
            return self._made("Pin", argument(argument(found, 0), 0))
        return found

    def inferred(self, overload: Entity, callee: Function, arguments: Arguments) -> Bindings:
        receiver = callee.receiver
        if type(receiver) is ByPath and arguments.expressions and not overload.flags & f.STATIC:
            receiver = merge(receiver.type, self.value(arguments.unit, arguments.expressions[0]))
        bindings = self.bindings(overload, receiver)
        for position, parameter in enumerate(self.type_parameters(overload) or ()):
            bindings[parameter] = callee.type_arguments[position] if position < len(callee.type_arguments) else None
        for wanted, expression in self.pairs(overload, callee, arguments) if None in bindings.values() else ():
            if is_open(wanted):
                self.unify(wanted, self._as_value(self.value(arguments.unit, expression)), bindings)
        return bindings

    def signature_of(self, value: Value | None) -> Signature | None:
        if type(value) is Function:
            first = value.overloads[0]
            passed = (None,) * self.receivers_passed(first, value)
            declared = Signature(self.declared_type(first), (*passed, *(self.parameter_types(first) or ())))
            found = self.bound(declared, self.inferred(first, value, Arguments(first.unit)))
            return found if type(found) is Signature else None
        if type(value) is Type:
            return Signature(Instance(_type_made_by(value.entity), value.arguments))
        candidates = (each for layer in self.dereferenced(value) for each in (layer, *self.bounds_of(layer)))
        return next((each for each in candidates if type(each) is Signature), None)

    def expected(self, callee: Value | None, arguments: Arguments, position: int) -> Value | None:
        if type(callee) is not Function:
            return super().expected(callee, arguments, position) if type(callee) is not Type else None
        for overload in self.chosen(callee, arguments):
            if wanted := self.signature_of(self.pairs(overload, callee, arguments)[position][0]):
                return bounded(self.bound(wanted, self.inferred(overload, callee, arguments)))
        return None

    def callees(self, meaning: Value | None, arguments: Arguments) -> list[Reach]:
        meaning = self._dispatched(meaning, arguments)
        if type(meaning) is Function:
            chosen = self.chosen(meaning, arguments)
            if len(chosen) != 1:
                return [(links.MAY_CALL, each) for each in chosen]
            dormant = [each for each in meaning.overloads if each is not chosen[0] and self.is_dormant(each)]
            return [(f.CALLS, chosen[0]), *((links.MAY_CALL, each) for each in dormant)]
        if isinstance(meaning, Nominal):
            return [(f.CALLS, meaning.entity)] if _is_made(meaning) else []
        if type(meaning) is Slot:
            return [(f.REFERS, meaning.entity)]
        return [(f.CALLS, meaning.name)] if type(meaning) is External else []

    # Edges with no site

    def implied(self, entity: Entity) -> Iterable[Reach]:
        if entity.kind in ("struct", "enum", "union"):
            elsewhere = [each for each in self.trait_impls(Instance(entity)) if each.parent is not entity.parent]
            traits = [self.trait_of(each) for each in elsewhere]
            return [(f.INHERITS, _target(each)) for each in traits if isinstance(each, Nominal | External)]
        holder = entity.parent
        trait = self.trait_of(holder) if holder and holder.kind == "impl" and holder.definition.bases else None
        if type(trait) is not Instance or trait.entity.unit.external:
            return []
        return [(links.OVERRIDES, each) for each in self.project.declared(trait.entity, entity.name)[:1]]


def _forwarded(callee: Value | None, caller: Entity) -> Value | None:
    """In `impl A for Vec<T> { fn len(&self) { self.len() } }`, an inherent method is meant, which we cannot see."""
    if type(callee) is not Function or caller not in callee.overloads:
        return callee
    subject = callee.receiver.type if type(callee.receiver) is ByPath else callee.receiver
    if not is_outside(subject):
        return callee
    others = tuple(each for each in callee.overloads if each is not caller)
    return Function(others, callee.receiver) if others else External(f"{filed_as(subject)}.{caller.name}")


def _target(trait: Nominal | External) -> Target:
    return trait.name if isinstance(trait, External) else trait.entity


def _type_made_by(shape: Entity) -> Entity:
    return shape.parent if shape.kind == "variant" and shape.parent else shape


def _is_made(callee: Nominal) -> bool:
    """An instance of ours is no function, so it stands for `Self` or an alias. A `Box` may well be one."""
    return type(callee) is Type or not (callee.entity.unit.external or callee.entity.kind == "trait")


def _is_pinned_box(value: Value | None) -> bool:
    return is_prelude(value, "Pin") and is_prelude(argument(value, 0), "Box")


def _is_number(name: str) -> bool:
    return name.removeprefix("-").isdecimal() and len(name) < 6
