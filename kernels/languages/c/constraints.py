"""The fourth layer of the resolver: whether a call meets what a template's head demands. None means unknown."""

from collections.abc import Iterable

from ...resolution.calls import CONVERTIBLE, MISFIT, Arguments
from ...resolution.memo import memoised
from ...resolution.units import Entity, Unit
from ...resolution.values import Bindings, Function, Instance, Nominal, Type, Value, Values, substitute
from . import terms
from .names import Names
from .values import Pointer, Primitive, may_be_same

_CATEGORIES = frozenset({"is_class", "is_enum", "is_integral", "is_floating_point", "is_arithmetic"})
_FLOATING = frozenset({"float", "double", "long double"})
_NO_NUMBERS = frozenset({"void", "nullptr", "va_list"})


class Constraints(Names):
    def exact_types(self, arguments: Arguments) -> Values:
        """An iterator passes for a pointer elsewhere, so a pointer counts only where it is written as one."""
        found: list[Value | None] = []
        for each in arguments.expressions:
            value, is_written = self.value(arguments.unit, each), arguments.unit.expressions[each][0] == terms.POINTER
            found.append(value if type(value) in (Primitive, Instance) or is_written else None)
        return tuple(found)

    def is_enabled(self, function: Entity, callee: Function, given: Values) -> bool | None:
        bindings = self.bindings(function, callee.receiver)
        own = self.type_parameters(function) or ()
        names = {each.name for each in own}
        bindings.update(zip(own, callee.type_arguments, strict=False))
        types = self.parameter_types(function) or ()
        for parameter, wanted, value in zip(function.definition.parameters, types, given, strict=False):
            # Only a plain `T` is surely the argument's type: `T&&` may make it a reference, and an alias anything.
            is_plain = parameter.name.removeprefix("const ").removesuffix("&").rstrip("*") in names
            if is_plain and not parameter.variadic:
                self.unify(wanted, Primitive("int") if value == Primitive("0") else value, bindings)
        if _lacks_members(own, bindings):
            return False
        expressions = function.unit.expressions
        conditions = (expressions[each][3][0] for each in demands(function))
        return _all(self._holds(function.unit, each, bindings) for each in conditions)

    def _holds(self, unit: Unit, condition: int, bindings: Bindings) -> bool | None:
        operation, label, _, operands = unit.expressions[condition]
        if operation == terms.TRAIT:
            trait = self.meaning(unit, operands[0])
            arguments = tuple(substitute(self.value(unit, each), bindings) for each in operands[1:])
            return self._trait(trait.entity, arguments) if type(trait) is Type else None
        if operation != terms.CONNECTIVE:
            return None
        parts = [self._holds(unit, each, bindings) for each in operands]
        return _all(parts) if label == "&&" else _not(_all(map(_not, parts)) if label == "||" else _all(parts))

    @memoised
    def _trait(self, trait: Entity, arguments: Values) -> bool | None:
        """A project's own trait has the value of its base, where none of its specialisations can apply."""
        if trait.unit.external:
            return self._standard_trait(trait.name.removesuffix("_v"), arguments)
        bases = self.bases(trait) or ()
        if trait.definition.lookup or len(bases) != 1 or self.project.declared(trait, "value"):
            return None
        if any(path != trait.unit.path for path in self.project.providers(terms.SPECIALISES + trait.name)):
            return None
        if any(self._may_apply(each, arguments) for each in self.specialisations(trait.unit, trait)):
            return None
        base = substitute(bases[0], self.arguments_of(Instance(trait, arguments)))
        return self._trait(base.entity, base.arguments) if isinstance(base, Nominal) else None

    def _may_apply(self, specialisation: Entity, arguments: Values) -> bool:
        bindings: Bindings = {}
        pairs = list(zip(self.parameter_types(specialisation) or (), arguments, strict=False))
        for pattern, argument in pairs:
            self.unify(pattern, argument, bindings)
        is_shut_out = _lacks_members(self.type_parameters(specialisation) or (), bindings)
        return not is_shut_out and all(may_be_same(*pair) for pair in pairs)

    def _standard_trait(self, name: str, arguments: Values) -> bool | None:
        match name, arguments:
            case "true_type" | "false_type", _:
                return name == "true_type"
            case "is_same", (one, other):
                # Values keep neither `const` nor references, so equal ones prove little.
                return False if not may_be_same(one, other) else (type(one) is Primitive and one == other) or None
            case "is_convertible", (given, wanted):
                return self._is_convertible(given, wanted)
            case "is_base_of", (Instance(entity=base), Instance(entity=entity) as derived):
                return True if self.as_ancestor(derived, base) else False if _has_no_bases(entity) else None
            case "is_base_of", (_, Primitive() | Pointer()):
                return False
            case _, (Primitive() | Pointer() | Instance() as value,):
                return name in _categories(value) if name in _CATEGORIES else None
        return None

    def _is_convertible(self, given: Value | None, wanted: Value | None) -> bool | None:
        grade = self.fit(given, wanted)
        if grade == MISFIT:
            # The prelude lists only some constructors.
            return None if type(wanted) is Instance and wanted.entity.unit.external else False
        # A fit overlooks `const` and whether an enum is scoped.
        return grade == CONVERTIBLE or type(given) is type(wanted) is Primitive or None

    def specialisations(self, viewer: Unit, template: Entity) -> list[Entity]:
        name, holder = template.name + terms.SPECIALISED, self.holder(template)
        if holder:
            return list(self.project.declared(holder, name))
        return self.visible(viewer, self.prefix_of(template), name)


def _categories(value: Value) -> tuple[str, ...]:
    if type(value) is Instance:
        return {"enum": ("is_enum",), "union": ()}.get(value.entity.kind, ("is_class",))
    if type(value) is not Primitive or value.name in _NO_NUMBERS:
        return ()
    return "is_arithmetic", "is_floating_point" if value.name in _FLOATING else "is_integral"


def _has_no_bases(type_: Entity) -> bool:
    if type_.unit.external or type_.flags & terms.FORWARD:
        return False
    return all(type_.unit.expressions[each][0] in (terms.OWNER, terms.OPENED_BY) for each in type_.definition.bases)


def demands(function: Entity) -> list[int]:
    return [each for each in function.definition.bases if function.unit.expressions[each][0] == terms.REQUIRES]


def _lacks_members(type_parameters: Iterable[Entity], bindings: Bindings) -> bool:
    return any(
        each.flags & terms.CLASS_ONLY and type(bindings.get(each)) in (Primitive, Pointer) for each in type_parameters
    )


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _all(truths: Iterable[bool | None]) -> bool | None:
    found = set(truths)
    return False if False in found else None if None in found else True
