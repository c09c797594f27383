"""The fifth layer of the resolver: which overload a call picks, and where that one is defined."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from operator import ge

from ... import facts as f
from ...resolution.calls import CONVERTIBLE, EXACT, MISFIT, OVERLOADS_MAX, SUBTYPE, UNSURE, Arguments
from ...resolution.memo import memoised
from ...resolution.units import Entity, Unit
from ...resolution.values import Function, Instance, Signature, Value, Variable, is_open, substitute
from . import terms
from .constraints import Constraints, demands
from .values import Pointer, Primitive, may_be_same

# Between the engine's grades: a built-in conversion beats one that a class defines.
_STANDARD, _PROMOTION, _DEDUCED = 40, 60, 95
_VA_LIST = Primitive("va_list")
_SMALL_INTEGERS = frozenset({"0", "bool", "char", "signed char", "unsigned char", "short", "unsigned short"})


class Overloads(Constraints):
    def chosen(self, callee: Function, arguments: Arguments) -> Sequence[Entity]:
        overloads = callee.overloads
        if len(overloads) == 1:
            return overloads
        distinct = self._distinct(overloads) or overloads
        if callee.type_arguments:
            distinct = tuple(each for each in distinct if each.definition.type_parameters) or distinct
        else:
            distinct = tuple(each for each in distinct if not each.flags & terms.NOT_DEDUCED) or distinct
        if not 1 < len(distinct) <= OVERLOADS_MAX:
            return distinct
        return self._contenders(distinct, callee, arguments) or distinct

    def _contenders(self, overloads: Sequence[Entity], callee: Function, arguments: Arguments) -> list[Entity]:
        """An overload that may turn out not to apply shuts out no other: what would win without it stays possible."""
        left = [each for each in overloads if self.accepts(each, callee, arguments)]
        fits = {each: self.fits(each, callee, arguments) for each in left} if len(left) > 1 else {}
        left = [each for each in fits if MISFIT not in fits[each]] or left
        templates = list(filter(_is_template, left))
        given = self.exact_types(arguments) if templates else ()
        enabled = {each: self.is_enabled(each, callee, given) for each in templates}
        left = [each for each in left if enabled.get(each) is not False]
        found: list[Entity] = []
        while len(left) > 1:
            best = self._best(left, fits, arguments)
            found += best
            wanted = {each: [type_ for type_, _ in self.pairs(each, callee, arguments)] for each in left}
            doubtful = [e for e in best if not enabled.get(e, True) or _may_lose(fits[e], wanted[e], wanted.values())]
            left = [each for each in left if each not in doubtful] if doubtful else []
        return list(dict.fromkeys(found + left))

    def _best(self, overloads: list[Entity], fits: dict[Entity, list[int]], arguments: Arguments) -> Sequence[Entity]:
        grades = [fits[each] for each in overloads]
        best = [e for e in overloads if not any(g != fits[e] and all(map(ge, g, fits[e])) for g in grades)]
        best = self.most_specific(best, fits) if len(best) > 1 else best
        return self._by_value_category(best, arguments) if len(best) > 1 else best

    @memoised
    def _distinct(self, overloads: tuple[Entity, ...]) -> tuple[Entity, ...]:
        """One for each function, however often it is declared. Only a prototype has the default arguments."""
        if all(each.flags & (terms.PLAIN_C | terms.MACRO) for each in overloads):
            return overloads[:1]
        found: dict[object, Entity] = {}
        for each in overloads:
            if not each.flags & terms.MACRO or each is overloads[0]:
                # Each declaration of a template has type parameters of its own, so only the spellings compare.
                types = len(each.definition.type_parameters) or self.parameter_types(each)
                key = spelling(each), constraint(each), types
                if key not in found or _defaults(each) > _defaults(found[key]):
                    found[key] = each
        return overloads[:1] if overloads[0].flags & terms.MACRO else tuple(found.values())

    def most_specific(self, overloads: list[Entity], fits: dict[Entity, list[int]]) -> list[Entity]:
        fixed = [each for each in overloads if not any(p.variadic for p in each.definition.parameters)] or overloads
        if any(UNSURE in fits[each] for each in fixed):
            return fixed
        return [each for each in fixed if not each.definition.type_parameters] or fixed

    def _by_value_category(self, overloads: Sequence[Entity], arguments: Arguments) -> Sequence[Entity]:
        """Among overloads with the same types, a temporary takes `&&` and what is constant takes `const`."""
        if len({self.erased_parameters(each) for each in overloads}) > 1:
            return overloads
        scores = [self._category_score(each, arguments) for each in overloads]
        return [each for each, score in zip(overloads, scores, strict=True) if score == max(scores)]

    def _category_score(self, overload: Entity, arguments: Arguments) -> int:
        score = 0
        for parameter, argument in zip(overload.definition.parameters, arguments.expressions, strict=False):
            is_temporary = arguments.unit.expressions[argument][0] == f.CALL
            score += 2 * (parameter.name.endswith("&&") == is_temporary)
            score += parameter.name.startswith("const ") == self.is_constant(arguments.unit, argument)
        return score

    @abstractmethod
    def is_constant(self, unit: Unit, expression: int) -> bool:
        """Constness only ever picks between two overloads, so it is read off expressions and not kept in values."""

    def fit(self, given: Value | None, wanted: Value | None) -> int:
        grade = self._standard_fit(given, wanted)
        may_convert = grade == MISFIT and Instance in (type(given), type(wanted))
        return (self._conversion(given, wanted) or MISFIT) if may_convert else grade

    def _standard_fit(self, given: Value | None, wanted: Value | None) -> int:
        if _VA_LIST in (given, wanted):
            return EXACT if given == wanted else MISFIT
        if given is None or wanted is None or type(given) is Variable:
            return UNSURE
        match given, wanted:
            case _, Variable():
                return _DEDUCED
            case Primitive(name="nullptr" | "0"), Pointer():
                return _STANDARD
            case Primitive(), Primitive():
                if "nullptr" in (given.name, wanted.name) and given != wanted:
                    return MISFIT
                is_promoted = (given.name in _SMALL_INTEGERS and wanted.name == "int") or (given.name, wanted.name) == (
                    "float",
                    "double",
                )
                return (
                    EXACT
                    if given == wanted or (given.name, wanted.name) == ("0", "int")
                    else _PROMOTION
                    if is_promoted
                    else _STANDARD
                )
            case Instance(), Primitive() if given.entity.kind == "enum":
                return _PROMOTION if wanted.name == "int" else _STANDARD
            case Pointer(), Primitive(name="bool"):
                return _STANDARD - 1
            case Pointer(), Pointer():
                return self._pointer_fit(given.target, wanted.target)
            case Function() | Signature(), Pointer() | Signature():
                return _STANDARD if self.signature_of(wanted) else MISFIT
            case Function() | Signature(), Instance():
                return CONVERTIBLE if self.signature_of(wanted) else MISFIT
            case Instance(), Instance():
                return self._class_fit(given, wanted)
            case Primitive() | Pointer() | Instance() | Signature(), Primitive() | Pointer() | Instance():
                return MISFIT
        return UNSURE

    def _pointer_fit(self, given: Value | None, wanted: Value | None) -> int:
        if wanted == Primitive("void"):
            return EXACT if given == wanted else _STANDARD if given else UNSURE
        if type(given) is Primitive and type(wanted) is Primitive:
            return EXACT if given == wanted else MISFIT
        grade = self._standard_fit(given, wanted)
        return grade + 1 if grade == _DEDUCED else grade

    def _class_fit(self, given: Instance, wanted: Instance) -> int:
        grade = super().fit(given, wanted)
        if grade != EXACT or given == wanted:
            return min(grade, SUBTYPE) if grade != EXACT else grade
        if MISFIT in map(self._pointer_fit, given.arguments, wanted.arguments):
            return MISFIT
        return _DEDUCED + 2 if is_open(wanted) else EXACT

    @memoised
    def _conversion(self, given: Value | None, wanted: Value | None) -> int:
        grades = [MISFIT]
        conversions = self.member(given, terms.CONVERSION) if type(given) is Instance else None
        for each in conversions.overloads if type(conversions) is Function else ():
            if not each.flags & terms.EXPLICIT:
                result = substitute(self.declared_type(each), self.bindings(each, given))
                grades.append(self._standard_fit(result, wanted))
        constructors = self.member(wanted, terms.CONSTRUCTOR) if type(wanted) is Instance else None
        for each in constructors.overloads if type(constructors) is Function else ():
            types = self.parameter_types(each)
            takes_one = types and all(p.optional or p.variadic for p in each.definition.parameters[1:])
            if types and takes_one and not each.flags & terms.EXPLICIT:
                grade = self._standard_fit(given, substitute(types[0], self.bindings(each, wanted)))
                is_enabled = grade and self.is_enabled(each, Function((each,), wanted), (given,))
                grades.append(UNSURE if is_enabled is None else grade if is_enabled else MISFIT)
        return min(max(grades), CONVERTIBLE)

    def signature_of(self, value: Value | None) -> Signature | None:
        if type(value) is Instance and value.entity.unit.external and value.entity.name == "function":
            value = next(iter(value.arguments), None)
        return super().signature_of(value.target if type(value) is Pointer else value)

    # From a prototype to its definition

    @memoised
    def bodies(self, declaration: Entity) -> tuple[Entity, ...]:
        """The definitions that a declaration may link to."""
        found = self.definitions_of(declaration)
        if declaration.kind not in f.FUNCTION_KINDS:
            return tuple(each for each in found if each.kind in ("variable", "constant", "field"))
        found = [each for each in found if each.kind in f.FUNCTION_KINDS]
        if self.holder(declaration) is None:
            found = [each for each in found if _is_template(each) == _is_template(declaration)]
        same = [each for each in found if spelling(each) == spelling(declaration)]
        if len(same) > 1:
            same = [each for each in same if constraint(each) == constraint(declaration)] or same
            same = [e for e in same if self.parameter_types(e) == self.parameter_types(declaration)] or same
        if declaration.flags & terms.PLAIN_C and self.holder(declaration) is None:
            return tuple(
                each for each in found if each.flags & terms.PLAIN_C or self.has_same_parameters(declaration, each)
            )
        return tuple(same or [each for each in found if self.has_same_parameters(declaration, each)])

    def has_same_parameters(self, one: Entity, other: Entity) -> bool:
        """As far as is known, where they may be spelled through aliases."""
        mine, theirs = self.parameter_types(one) or (), self.parameter_types(other) or ()
        if len(mine) != len(theirs) or (one.flags ^ other.flags) & terms.CONST_METHOD:
            return False
        return all(map(may_be_same, mine, theirs))

    def body_of(self, function: Entity) -> Entity:
        best = self.linked(function.unit, self.bodies(function) or ()) if function.flags & f.DECLARATION else ()
        return best[0] if len(best) == 1 else function


def spelling(function: Entity) -> tuple[object, ...]:
    return function.flags & terms.CONST_METHOD, *[each.name for each in function.definition.parameters]


def _may_lose(grades: list[int], wanted: list[Value | None], rivals: Iterable[list[Value | None]]) -> bool:
    """Whether a type that is unknown may rule an overload out, or suit a rival better."""
    for rival in rivals:
        for grade, mine, theirs in zip(grades, wanted, rival, strict=True):
            may_misfit = grade == UNSURE and type(mine) is not Variable
            if mine != theirs and (may_misfit or (theirs is None and UNSURE < grade < _DEDUCED)):
                return True
    return False


def _is_template(function: Entity) -> bool:
    return bool(function.definition.type_parameters or demands(function))


def constraint(function: Entity) -> tuple[str, ...]:
    return tuple(function.unit.expressions[each][1] for each in demands(function))


def _defaults(function: Entity) -> int:
    return sum(each.optional for each in function.definition.parameters) - bool(function.flags & terms.NOT_DEDUCED)
