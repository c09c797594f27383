"""Where a value comes from and where it goes, within one function."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..extraction.nodes import text_of
from .dialect import Dialect, ancestors, children, descendants, field

HOPS_MAX = 3
"""How many locals a value is followed through."""
NAMES = ("identifier", "shorthand_property_identifier")

# What becomes of a value. The comment says what `Sink.other` is.
PASSED = "passed"  # the call
RETURNED = "returned"  # the function
DECLARED = "declared"  # the type that it is said to have
STORED = "stored"  # the variable, or the key in a literal
SELECTED = "selected"  # the member's name
COMBINED = "combined"  # the other operand
LISTED = "listed"  # the literal that it is an element of
CALLED, TESTED, ITERATED, INDEXED = "called", "tested", "iterated", "indexed"

_LISTS = ("expression_list", "pattern_list", "tuple_pattern", "array_pattern")
_SUBSCRIPTS = ("subscript", "subscript_expression", "index_expression", "slice_expression", "array_access")
_OPERATIONS = ("binary_expression", "binary_operator", "comparison_operator")
_COMPOUNDS = ("augmented_assignment", "augmented_assignment_expression")
_BLOCKS = ("block", "statement_block", "statement_list", "if_statement", "for_statement", "for_in_statement")


class Local(NamedTuple):
    name: Node
    scope: Node
    type: Node | None = None
    value: Node | None = None
    result: int = 0
    """Which of the value's results it takes."""


class Sink(NamedTuple):
    kind: str
    value: Node
    other: Node
    position: int = 0


class Values:
    """Of one file."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._locals: dict[int, dict[str, list[Local]]] = {}

    def function_around(self, node: Node) -> Node | None:
        return next((each for each in ancestors(node) if each.type in self._dialect.functions), None)

    def local(self, name: Node) -> Local | None:
        """One that is bound several times has no one value, and keeps only a type that it is declared with."""
        function = self.function_around(name)
        while function:
            known = self._locals_of(function).get(text_of(name), ())
            if visible := [each for each in known if each.scope.start_byte <= name.start_byte < each.scope.end_byte]:
                if not self._dialect.has_block_scope:
                    return visible[0] if len(visible) == 1 else visible[0]._replace(value=None)
                before = [each for each in visible if (each.value or each.name).end_byte <= name.start_byte]
                if before or function == visible[0].scope:
                    return (before or visible)[-1]
            function = self.function_around(function)
        return None

    def namesakes(self, local: Local) -> Iterator[Node]:
        """The later mentions of its name in its scope, some of which may mean another local."""
        for each in descendants(local.scope):
            is_later = each.type in NAMES and each.start_byte > local.name.start_byte
            if is_later and each.text == local.name.text and not self._dialect.receiver(each):
                yield each

    def is_as_given(self, name: Node) -> bool:
        """Whether this is the first mention of a parameter, so that no test can have narrowed it."""
        local = self.local(name) if name.type in NAMES else None
        is_parameter = local and local.name.parent and "parameter" in local.name.parent.type
        has_default = is_parameter and local and local.name.parent and field(local.name.parent, "value")
        return bool(local and is_parameter and not has_default and next(self.namesakes(local), None) == name)

    def uses(self, local: Local) -> Iterator[Node]:
        return (each for each in self.namesakes(local) if self.local(each) == local)

    def sinks(self, value: Node, result: int = 0, hops: int = HOPS_MAX) -> Iterator[Sink]:
        dialect, around, position = self._dialect, value.parent, 0
        if around and around.type == "expression_list":
            position = children(around).index(value) + result
            around, whole = around.parent, around
        else:
            whole = value
        if around is None:
            return
        kind = around.type
        if (
            kind in dialect.transparent
            or kind == "literal_element"
            or (text_of(field(around, "operator")) == "&" and (kind == "unary_expression"))
        ):
            yield from self.sinks(around, result, hops)
        elif kind == "keyword_argument" or kind.startswith("argument"):
            call = around.parent.parent if kind == "keyword_argument" and around.parent else around.parent
            if call and call.type in dialect.calls and value in (listed := dialect.call(call).arguments):
                yield Sink(PASSED, value, call, listed.index(value))
        elif kind.startswith("return_") or (kind in dialect.functions and field(around, "body") == value):
            if function := self.function_around(value):
                yield Sink(RETURNED, value, function, position)
        elif kind in dialect.assignments and field(around, dialect.assignments[kind][1]) == whole:
            yield from self._assigned(value, around, position, hops)
        elif kind in dialect.pairs and field(around, dialect.pairs[kind][1]) == value:
            yield Sink(STORED, value, field(around, dialect.pairs[kind][0]) or around)
        elif (
            value.type == "shorthand_property_identifier_pattern" and hops and (function := self.function_around(value))
        ):
            for local in self._locals_of(function).get(text_of(value), ()):
                for use in self.uses(local) if local.name == value else ():
                    yield from self.sinks(use, 0, hops - 1)
        elif value.type == "shorthand_property_identifier":
            yield Sink(STORED, value, value)
        elif kind in dialect.members and field(around, dialect.members[kind][0]) == value:
            yield Sink(SELECTED, value, field(around, dialect.members[kind][1]) or around)
        elif kind in dialect.calls and field(around, dialect.calls[kind]) == value:
            yield Sink(CALLED, value, around)
        elif kind in dialect.spreads or field(around, dialect.loops.get(kind, "")) == value:
            yield Sink(ITERATED, value, around)
        elif kind in _SUBSCRIPTS:
            yield Sink(INDEXED if children(around)[0] == value else COMBINED, value, around)
        elif field(around, "condition") == value or text_of(field(around, "operator")) in ("!", "&&", "||"):
            yield Sink(TESTED, value, around)
        elif kind in _OPERATIONS + _COMPOUNDS or kind in ("inc_statement", "dec_statement", "update_expression"):
            yield Sink(COMBINED, value, next((each for each in children(around) if each != value), around))
        elif kind == "literal_value" and around.parent:
            yield Sink(LISTED, value, around.parent)
        elif kind == "expression_switch_statement":
            cases = (field(each, "value") for each in children(around) if each.type == "expression_case")
            yield from (Sink(COMBINED, value, children(each)[0]) for each in cases if each)

    def written(self, place: Node) -> Node | None:
        """What is stored, if this is the left side of an assignment or a key in a literal."""
        whole = place.parent if place.parent and place.parent.type in ("expression_list", "literal_element") else place
        around = whole.parent
        pairs = self._dialect.pairs if self._dialect.has_block_scope else {}
        fields = around and (self._dialect.assignments.get(around.type) or pairs.get(around.type))
        if place.type == "shorthand_property_identifier":
            return place
        value = field(around, fields[1]) if around and fields and field(around, fields[0]) == whole else None
        if value and value.type in ("expression_list", "literal_element") and whole != place:
            values, places = children(value), children(whole)
            return values[places.index(place)] if len(values) == len(places) else value
        return value

    def _assigned(self, value: Node, assignment: Node, position: int, hops: int) -> Iterator[Sink]:
        if declared := field(assignment, "type"):
            yield Sink(DECLARED, value, declared)
            return
        sides = assignment.children_by_field_name(self._dialect.assignments[assignment.type][0])
        places = children(sides[0]) if sides and sides[0].type == "expression_list" else sides
        for place in places[position : position + 1]:
            function = self.function_around(place)
            own = (
                [each for each in self._locals_of(function).get(text_of(place), ()) if each.name == place]
                if function
                else []
            )
            if place.type in _LISTS:
                yield Sink(ITERATED, value, place)
            elif place.type == "object_pattern":
                yield from (Sink(SELECTED, value, field(each, "key", "left") or each) for each in children(place))
            elif not own or ((self.local(place) or own[0]).type and not self._dialect.has_block_scope):
                yield Sink(STORED, value, place)
            elif hops:
                for use in self.uses(own[0]):
                    yield from self.sinks(use, 0, hops - 1)

    def _locals_of(self, function: Node) -> dict[str, list[Local]]:
        if function.id not in self._locals:
            self._locals[function.id] = found = {}
            for each in (*self._parameters(function), *self._bound(function)):
                found.setdefault(text_of(each.name), []).append(each)
        return self._locals[function.id]

    def _parameters(self, function: Node) -> Iterator[Local]:
        if only := field(function, "parameter"):
            yield Local(only, function)
        lists = filter(None, map(function.child_by_field_name, ("receiver", "parameters", "result")))
        for each in (each for listed in lists if "parameter" in listed.type for each in children(listed)):
            names = each.children_by_field_name("name") or each.children_by_field_name("pattern")
            for name in names or children(each)[:1] or [each]:
                if name.type == "identifier" and "variadic" not in each.type:
                    yield Local(name, function, field(each, "type"))
                else:
                    yield from (Local(inner, function) for inner in _names_in(name))

    def _bound(self, function: Node) -> Iterator[Local]:
        dialect = self._dialect
        for each in descendants(function, dialect.functions):
            if each.type in dialect.binders:
                scope = each.parent if each.type == "range_clause" else each if dialect.has_block_scope else function
                names = field(each, dialect.binders[each.type])
                yield from (Local(name, scope or each) for name in (_names_in(names) if names else ()))
            elif each.type in dialect.declarations:
                blocks = (around for around in ancestors(each) if around.type in _BLOCKS and dialect.has_block_scope)
                yield from self._declared(each, next(blocks, function))

    def _declared(self, declaration: Node, scope: Node) -> Iterator[Local]:
        left, right = self._dialect.assignments[declaration.type]
        sides, value = declaration.children_by_field_name(left), field(declaration, right)
        places = children(sides[0]) if sides and sides[0].type == "expression_list" else sides
        values = children(value) if value and value.type == "expression_list" else [value]
        for position, place in enumerate(places):
            if place.type == "identifier":
                own = (values[position], 0) if len(values) == len(places) else (values[0], position)
                yield Local(place, scope, field(declaration, "type"), *own)
            elif "pattern" in place.type:
                yield from (Local(name, scope) for name in _names_in(place))


def _names_in(pattern: Node) -> list[Node]:
    kinds = ("identifier", "shorthand_property_identifier_pattern")
    return [each for each in (pattern, *descendants(pattern)) if each.type in kinds]
