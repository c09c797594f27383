"""The sixth layer of the resolver: the meaning of this family's own operations."""

from ... import facts as f
from ...facts import Expression
from ...resolution.calls import Arguments
from ...resolution.project import Project
from ...resolution.units import Entity, Unit
from ...resolution.values import (
    Bindings,
    Function,
    Instance,
    Nominal,
    Slot,
    Type,
    Value,
    bounded,
    substitute,
)
from . import terms
from .names import is_alias
from .overloads import Overloads
from .values import Declared, Handed, Namespace, Pointer, Primitive

ARROWS_MAX = 4
"""How many `operator->` may lead to one another."""
HANDINGS_MAX = 4
"""Through how many macros a function's name is followed to where it is called."""

_PASSES_CONSTNESS = frozenset({terms.POINTER, terms.ARROW, terms.POINTEE, terms.INDEXED, terms.ELEMENT})


class Operations(Overloads):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.evaluators |= {
            terms.VALUE_NAME: self._name,
            terms.TYPE_NAME: self._name,
            terms.TAG_NAME: self._name,
            terms.QUALIFIER: self._name,
            terms.GLOBAL: lambda unit, e: Namespace(unit, ("",)),
            terms.CALLEE: self._callee,
            terms.ACCESS: self._access,
            terms.ARROW: lambda unit, e: self._arrow(unit, self.operand(unit, e)),
            terms.POINTEE: lambda unit, e: self._through(unit, self.operand(unit, e), "operator*"),
            terms.INDEXED: lambda unit, e: self._through(unit, self.operand(unit, e), "operator[]"),
            terms.ELEMENT: self._element,
            terms.POINTER: lambda unit, e: bounded(Pointer(self.operand(unit, e))),
            terms.PRIMITIVE: lambda unit, e: Primitive(e[1]),
            terms.CONST: self.operand,
            terms.DECLARED: lambda unit, e: Declared(found) if (found := self.meaning(unit, e[3][0])) else None,
            terms.FIELD_AT: self._field_at,
            terms.ARITHMETIC: self._arithmetic,
            terms.OWNER: lambda unit, e: None,
            terms.HANDED: self._handed,
            terms.HANDS: lambda unit, e: None,
            terms.REQUIRES: lambda unit, e: None,
            terms.OPENED_BY: lambda unit, e: None,
            f.SELF: lambda unit, e: self._this(unit.entities[e[2]]),
            f.CALL: self._call,
            f.APPLY: self._apply,
        }

    def _name(self, unit: Unit, expression: Expression) -> Value | None:
        sort, name, scope, operands = expression
        if operands:
            return self.inside(self.operand(unit, expression), name, sort)
        if sort == terms.QUALIFIER:
            return self.qualifier(unit.entities[scope], name)
        return self.find(unit.entities[scope], name, sort)

    def _handed(self, unit: Unit, expression: Expression) -> Value | None:
        function = self.meaning(unit, expression[3][1])
        is_called = type(function) is Function and self._calls_argument(unit, expression, HANDINGS_MAX)
        return Handed(function if is_called else None)

    def _calls_argument(self, unit: Unit, handed: Expression, depth: int) -> bool:
        callee = self.meaning(unit, handed[3][0])
        macro = callee.overloads[0] if type(callee) is Function and callee.overloads else None
        if macro is None or not macro.flags & terms.MACRO or not depth:
            return False
        expressions = macro.unit.expressions
        uses = (expressions[each][3] for each in macro.definition.bases if expressions[each][1] == handed[1])
        return any(not use or self._calls_argument(macro.unit, expressions[use[0]], depth - 1) for use in uses)

    def _callee(self, unit: Unit, expression: Expression) -> Value | None:
        _, name, number, arguments = expression
        scope = unit.entities[number]
        found = self.find(scope, name, terms.VALUE_NAME)
        if found is not None and type(found) is not Function:
            return found
        if found and (found.receiver or found.overloads[0].flags & (terms.MACRO | terms.PLAIN_C)):
            return _for_receiver(found, bool(scope.flags & terms.CONST_METHOD))
        overloads = found.overloads if found else ()
        for argument in arguments:
            value = self.value(unit, argument)
            value = value.target if type(value) is Pointer else value
            if type(value) is Instance:
                more = self.in_namespace(unit, self.prefix_of(value.entity), name, terms.VALUE_NAME)
                overloads += more.overloads if type(more) is Function else ()
        return Function(tuple(dict.fromkeys(overloads))) if overloads else None

    def _access(self, unit: Unit, expression: Expression) -> Value | None:
        found = self.member(self.operand(unit, expression), expression[1])
        if type(found) is Function and len(found.overloads) > 1:
            return _for_receiver(found, self.is_constant(unit, expression[3][0]))
        return found

    def is_constant(self, unit: Unit, expression: int) -> bool:
        operation, _, scope, operands = unit.expressions[expression]
        if operation in _PASSES_CONSTNESS:
            return self.is_constant(unit, operands[0])
        if operation == f.SELF:
            return bool(unit.entities[scope].flags & terms.CONST_METHOD)
        if operation not in (terms.VALUE_NAME, terms.ACCESS, f.CALL):
            return operation == terms.CONST
        named = self.meaning(unit, operands[0] if operation == f.CALL else expression)
        entity = named.entity if type(named) is Slot else named.overloads[0] if type(named) is Function else None
        if entity is None:
            return False
        declared = entity.unit.expressions[entity.definition.type]
        if declared[0] == terms.POINTER:
            return entity.unit.expressions[declared[3][0]][0] == terms.CONST
        if declared[0] == terms.CONST or entity.kind != "field":
            return declared[0] == terms.CONST
        if operation == terms.ACCESS:
            return self.is_constant(unit, operands[0])
        return bool(unit.entities[scope].flags & terms.CONST_METHOD)

    def _this(self, scope: Entity | None) -> Value | None:
        while scope and scope.kind not in f.TYPE_KINDS:
            if isinstance(owner := self.owner(scope), Nominal):
                return self.self_in(owner.entity)
            scope = scope.parent
        return self.self_in(self.project.entity(scope.unit, scope.index)) if scope else None

    def _call(self, unit: Unit, expression: Expression) -> Value | None:
        callee = self.meaning(unit, expression[3][0])
        callee = callee.meaning if type(callee) is Declared else callee
        if is_alias(callee):
            return self.load(callee)
        return self.result(self.load(callee), Arguments(unit, expression[3][1:]))

    def result(self, callee: Value | None, arguments: Arguments) -> Value | None:
        if type(callee) is Instance and (signature := self.signature_of(callee)) and callee.entity.unit.external:
            return signature.result
        return super().result(callee, arguments)

    def _apply(self, unit: Unit, expression: Expression) -> Value | None:
        generic, arguments = self.meaning(unit, expression[3][0]), self.values(unit, expression[3][1:])
        if type(generic) is Type and not generic.entity.unit.external:
            special = self.specialisations(unit, generic.entity)
            for each in sorted(special, key=lambda each: len(each.definition.type_parameters)):
                bindings: Bindings = {}
                patterns = self.parameter_types(each) or ()
                for pattern, argument in zip(patterns, arguments, strict=False):
                    self.unify(pattern, argument, bindings)
                filled = [substitute(pattern, bindings) for pattern in patterns][: len(arguments)]
                if None not in filled and tuple(filled) == arguments:
                    return bounded(Type(each, tuple(map(bindings.get, self.type_parameters(each) or ()))))
        return self.applied(generic, arguments)

    def _through(self, unit: Unit, value: Value | None, operator: str) -> Value | None:
        if type(value) is Pointer:
            return value.target
        method = self.member(value, operator) if type(value) is Instance else None
        if type(method) is not Function:
            return None
        unary = [each for each in method.overloads if not each.definition.parameters] or method.overloads
        return self.returned(unary[0], method, Arguments(unit))

    def _arrow(self, unit: Unit, value: Value | None) -> Value | None:
        for _ in range(ARROWS_MAX):
            if type(value) is Pointer:
                return value.target
            value = self._through(unit, value, "operator->")
        return None

    def _element(self, unit: Unit, expression: Expression) -> Value | None:
        range_ = self.operand(unit, expression)
        return self._through(
            unit, range_ if type(range_) is Pointer else self._through(unit, range_, "begin"), "operator*"
        )

    def _field_at(self, unit: Unit, expression: Expression) -> Value | None:
        owner, position = self.operand(unit, expression), int(expression[1])
        children = self.project.children(owner.entity) if type(owner) is Instance else ()
        fields = [each for each in children if each.kind == "field" and not each.flags & f.STATIC]
        return Slot(fields[position], owner) if position < len(fields) else None

    def _arithmetic(self, unit: Unit, expression: Expression) -> Value | None:
        left = self.operand(unit, expression)
        if type(left) is Instance:
            operator = self.member(left, f"operator{expression[1]}")
            if type(operator) is not Function:
                operator = self.in_namespace(
                    unit, self.prefix_of(left.entity), f"operator{expression[1]}", terms.VALUE_NAME
                )
                return self.result(operator, Arguments(unit, expression[3])) if type(operator) is Function else None
            return self.result(operator, Arguments(unit, expression[3][1:]))
        right = self.value(unit, expression[3][1])
        if type(left) is Pointer and type(right) is Pointer:
            return Primitive("long")
        is_wider = type(right) in (Instance, Pointer) or right == Primitive("double")
        return right if is_wider else left if type(left) in (Pointer, Primitive) else None


def _for_receiver(method: Function, is_constant: bool) -> Function:
    """Of two methods that differ only in `const`, keep the one that this receiver calls."""
    if len(method.overloads) == 1:
        return method
    wanted = [each for each in method.overloads if bool(each.flags & terms.CONST_METHOD) == is_constant]
    taken = {_types(each) for each in wanted}
    kept = tuple(each for each in method.overloads if each in wanted or _types(each) not in taken)
    return Function(kept, method.receiver, method.type_arguments)


def _types(method: Entity) -> tuple[str, ...]:
    return tuple(each.name for each in method.definition.parameters)
