"""The fifth layer of the extractor: what a template's head demands. `constraints` tests a call against that."""

import re

from tree_sitter import Node

from ... import facts as f
from . import terms
from .declarators import split_name, unwrap
from .locals import Locals

_ENABLE_IF = re.compile(rb"\benable_if(?:_t)?\s*<")
_MAY_FAIL = re.compile(rb"\bdecltype\s*\((?!auto\))|\brequires\b|ENABLE_IF|REQUIRES|Enable_?If|\bdisable_if")
_IMPLIES_TEMPLATE = re.compile(rb"auto|requires")
_QUALIFIER = re.compile(rb"(?<![\w:])(\w+)\s*::")
_WORD = re.compile(rb"\w+")
_CONNECTIVES = {"&&": "&&", "and": "&&", "||": "||", "or": "||", "!": "!", "not": "!"}
_WRAPPERS = frozenset({"parenthesized_expression", "type_descriptor", "requires_clause"})


class Templates(Locals):
    def define_type_parameters(self, owner: int, template: Node, head_end: int) -> None:
        # A `requires` clause may offer alternatives, so a `T::member` in or after one proves nothing.
        head = self.file.code[template.start_byte : head_end].partition(b"requires")[0]
        qualifiers = {each.decode() for each in _QUALIFIER.findall(head)}
        numbers = []
        for node in _parameters(template):
            name = self.text(_name_of(node)) or "_"
            flags = f.UNLISTED | terms.CLASS_ONLY * (name in qualifiers)
            number = self.define(name, "type_parameter", node, node, parent=owner, flags=flags)
            numbers.append(self.make(f.DEFINITION, "", number))
        self.definitions[owner].type_parameters = tuple(numbers)

    def constrain(self, definition: f.Definition, template: Node | None, node: Node, function: Node | None) -> None:
        """Note what may take a function out of its overload set. Call it from inside that function."""
        listed = function.child_by_field_name("parameters") if function else None
        if function is None or listed is None or self.is_c:
            return
        if template is None and not _IMPLIES_TEMPLATE.search(self.file.code, listed.start_byte, function.end_byte):
            return
        used = set(_WORD.findall(self.file.code, listed.start_byte, listed.end_byte))
        types = {each.name.removeprefix("const ").rstrip("&*") for each in definition.parameters}
        places = [each for each in (*(template.children if template else ()), *function.children) if _is_demand(each)]
        places += filter(None, [node.child_by_field_name("type")])
        demands = [each for place in (*places, listed) if (each := self._demand(place, is_sure=False))]
        for parameter in _parameters(template):
            name, default = self.text(_name_of(parameter)), _default_of(parameter)
            # In `Number T`, the first word is a concept only if `T` then serves as a type.
            has_concept = "type_param" not in parameter.type and name in types
            is_sure = has_concept or (default is not None and (not name or default.named_child_count > 0))
            demands += filter(None, [self._demand(parameter, is_sure)])
            if name and not default and "variadic" not in parameter.type and name.encode() not in used:
                definition.flags |= terms.NOT_DEDUCED
        for parameter in listed.named_children:
            type_ = parameter.child_by_field_name("type")
            if type_ and type_.type == "placeholder_type_specifier" and type_.named_child_count > 1:
                demands.append(self._demand(type_, is_sure=True))
        definition.bases += tuple(demands)

    def _demand(self, node: Node, is_sure: bool) -> int:
        """`is_sure` says that the node is a constraint, even if it is of no form that is known."""
        code, (start, end) = self.file.code, node.byte_range
        if node.type == "requires_clause":
            condition = self._condition(node)
        elif start in self.annotations.conditions:
            condition = self._condition(_default_of(node))
        elif match := _ENABLE_IF.search(code, start, end):
            enable_if = node.descendant_for_byte_range(*match.span())
            arguments = enable_if.child_by_field_name("arguments") if enable_if else None
            condition = self._condition(next(iter(arguments.named_children), None) if arguments else None)
        elif is_sure or _MAY_FAIL.search(self.source, start, end):
            condition = 0
        else:
            return 0
        spelling = b"".join(code[start:end].split()).decode(errors="replace")
        return self.make(terms.REQUIRES, spelling, 0, (condition,))

    def _condition(self, node: Node | None) -> int:
        while node and node.type in _WRAPPERS and node.named_child_count == 1:
            node = node.named_children[0]
        if node is None or node.has_error:
            return 0
        operator = node.child_by_field_name("operator")
        if operator and operator.type in _CONNECTIVES:
            operands = tuple(map(self._condition, node.named_children))
            return self.make(terms.CONNECTIVE, _CONNECTIVES[operator.type], 0, operands)
        name = split_name(node)
        if name.qualifiers and self.text(name.last) == "value":
            trait = split_name(name.qualifiers.pop())
            name.last, name.arguments = trait.last, trait.arguments
        if name.arguments is None:
            return 0
        trait = self.site(f.REFERS, name.last, self.named(name, terms.TYPE_NAME))
        return self.make(terms.TRAIT, operands=(trait, *map(self.type_in, name.arguments.named_children)))


def _is_demand(node: Node) -> bool:
    return node.type in ("requires_clause", "trailing_return_type")


def _parameters(template: Node | None) -> list[Node]:
    listed = template.child_by_field_name("parameters") if template else None
    return listed.named_children if listed else []


def _name_of(parameter: Node) -> Node | None:
    if "type_param" not in parameter.type:
        return unwrap(parameter.child_by_field_name("declarator")).name
    if _default_of(parameter):
        return parameter.child_by_field_name("name")
    return next((each for each in parameter.named_children if each.type == "type_identifier"), None)


def _default_of(parameter: Node) -> Node | None:
    return parameter.child_by_field_name("default_type") or parameter.child_by_field_name("default_value")
