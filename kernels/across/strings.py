"""What string an expression gives, as far as one file's literals tell. The same walk serves every grammar."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from ..extraction.nodes import text_of
from .terms import NAMED
from .urls import HOLE

CALLS = frozenset({"call", "call_expression", "method_invocation", "new_expression", "object_creation_expression"})
STRINGS = frozenset(
    {"string", "template_string", "string_literal", "raw_string_literal", "interpreted_string_literal", "text_block"}
)
_MEMBERS = frozenset(
    {"attribute", "member_expression", "selector_expression", "field_access", "field_expression", "scoped_identifier"}
)
_WRAPPERS = frozenset(
    {"parenthesized_expression", "reference_expression", "await", "await_expression", "as_expression"}
    | {"non_null_expression", "expression_list", "literal_element", "unary_expression", "try_expression"}
)
_BINDINGS = {
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "assignment_statement": ("left", "right"),
    "short_var_declaration": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
    "field_definition": ("property", "value"),
    "const_spec": ("name", "value"),
    "var_spec": ("name", "value"),
    "const_item": ("name", "value"),
    "static_item": ("name", "value"),
    "let_declaration": ("pattern", "value"),
}
_FUNCTION = re.compile(r"function|method_de|constructor_declaration|func_literal|lambda|closure")
_FORMATS = re.compile(r"%(?:\(\w+\))?[-+#0-9.]*[sdvqrix]|\{[^{}]*\}")
_KEEPS_ITS_RECEIVER = frozenset({"rstrip", "strip", "to_string", "to_owned", "as_str", "toString", "into", "encode"})
_KEEPS_ITS_ARGUMENT = frozenset({"str", "String", "create", "URI", "text", "dedent", "from", "parse", "Parse", "SQL"})
_JOINS = frozenset({"urljoin", "JoinPath", "urlJoin"})
_DEPTH_MAX = 24


class Call:
    def __init__(self, node: Node) -> None:
        self.node = node
        field = node.child_by_field_name
        callee = field("function") or field("name") or field("constructor") or field("type") or node
        # TypeScript's grammar takes `await client.get<T>(url)` for a call of what is awaited.
        callee = callee.named_children[0] if callee.type in ("await_expression", "generic_function") else callee
        parts = callee.named_children if callee.type in _MEMBERS else [callee]
        self.name_node = parts[-1]
        self.name = text_of(self.name_node)
        self.receiver = parts[0] if len(parts) > 1 else field("object")

    @cached_property
    def arguments(self) -> list[Node]:
        listed = self.node.child_by_field_name("arguments")
        unnamed = ("keyword_argument", "comment", "line_comment", "block_comment")
        return [each for each in listed.named_children if each.type not in unnamed] if listed else []

    def option(self, *names: str) -> Node | None:
        """A keyword argument, or a field of an object or struct that is passed."""
        listed = self.node.child_by_field_name("arguments")
        for argument in listed.named_children if listed else ():
            fields = unwrapped(argument).child_by_field_name("body") or argument
            for each in fields.named_children if fields.type in ("object", "literal_value") else [argument]:
                parts = each.named_children or [each]
                is_entry = each.type in ("keyword_argument", "pair", "keyed_element", "shorthand_property_identifier")
                if is_entry and text_of(parts[0]).strip("\"'") in names:
                    return parts[-1]
        return None


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[0]
    return node


class Strings:
    def __init__(self, nodes: list[Node]) -> None:
        """`nodes` are all of one file's."""
        self._bound: dict[str, list[Node]] = {}
        for node in nodes:
            if fields := _BINDINGS.get(node.type):
                name, value = map(node.child_by_field_name, fields)
                if name and value:
                    self._bound.setdefault(_binding_name(unwrapped(name)), []).append(value)
            elif node.type == "as_pattern" and len(parts := node.named_children) == 2:
                self._bound.setdefault(text_of(parts[1]), []).append(parts[0])

    def held(self, node: Node) -> Node | None:
        """What a name was last given: before this place in a function around it, or else once in the file."""
        node = unwrapped(node)
        name = _binding_name(node)
        values = self._bound.get(name) or self._bound.get(name.removeprefix("."), [])
        values = values or self._bound.get(f".{name}", [])
        for function in _functions_around(node):
            if local := [
                each for each in values if function.start_byte <= each.start_byte and each.end_byte <= node.start_byte
            ]:
                return local[-1]
            parameters = function.child_by_field_name("parameters")
            if name in re.findall(r"\w+", text_of(parameters or function.child_by_field_name("parameter"))):
                return None
        shared = [each for each in values if name[0] == "." or not any(_functions_around(each))]
        return shared[0] if len(shared) == 1 else None

    def value(self, node: Node, depth: int = 0) -> str:
        node, depth = unwrapped(node), depth + 1
        parts = node.named_children
        if depth > _DEPTH_MAX:
            return HOLE
        if node.type in STRINGS:
            return self._literal(node, depth)
        if node.type == "concatenated_string":
            return "".join(self.value(each, depth) for each in parts if each.type in STRINGS)
        if node.type in ("binary_operator", "binary_expression", "boolean_operator"):
            return self._operation(text_of(node.child_by_field_name("operator")), parts[0], parts[-1], depth)
        if node.type in CALLS:
            return self._result(Call(node), depth)
        if node.type == "macro_invocation" and text_of(parts[0]) == "format" and (tokens := parts[-1].named_children):
            plain = (
                tokens[1:]
                if all(each.type == "identifier" for each in tokens[1:])
                and "." not in text_of(parts[-1]).rpartition('"')[2]
                else []
            )
            return self._formatted(self.value(tokens[0], depth), plain, depth)
        if node.type.endswith("identifier") or node.type in _MEMBERS:
            name = re.split(r"\W+", text_of(node))[-1]
            found = self.value(held, depth) if (held := self.held(node)) else ""
            return found if found.strip(HOLE) else f"{NAMED}{name}{NAMED}"
        return HOLE

    def _literal(self, node: Node, depth: int) -> str:
        source, text, at = node.text or b"", "", 0
        for part in node.named_children:
            if part.type in ("interpolation", "template_substitution") and part.named_children:
                text += source[at : part.start_byte - node.start_byte].decode(errors="replace")
                text += self.value(part.named_children[0], depth)
                at = part.end_byte - node.start_byte
        text += source[at:].decode(errors="replace")
        quoted = re.fullmatch(r"""[a-zA-Z]*#*("{3}|'{3}|["'`])(.*)\1#*""", text, re.DOTALL)
        return re.sub(r"\\[nt]", " ", quoted[2]) if quoted else HOLE

    def _operation(self, operator: str, left: Node, right: Node, depth: int) -> str:
        if operator == "+":
            return self.value(left, depth) + self.value(right, depth)
        if operator == "%":
            return self._formatted(
                self.value(left, depth), right.named_children if right.type == "tuple" else [right], depth
            )
        # `setting or "default"`: the default shows the shape of what the setting holds.
        return self.value(right, depth) if operator in ("or", "||", "??") else HOLE

    def _result(self, call: Call, depth: int) -> str:
        arguments, receiver = call.arguments, call.receiver
        if call.name in ("format", "formatted", "Sprintf"):
            if receiver and text_of(receiver) not in ("String", "fmt"):
                arguments = [receiver, *arguments]
            return self._formatted(self.value(arguments[0], depth), arguments[1:], depth) if arguments else HOLE
        if receiver and call.name in _KEEPS_ITS_RECEIVER:
            return self.value(receiver, depth)
        if call.name == "URL" and arguments:
            return "/".join(self.value(each, depth) for each in reversed(arguments))
        if call.name in _JOINS:
            return "/".join(self.value(each, depth) for each in arguments)
        if len(arguments) == 2 and re.search(
            r"environ\.get$|getenv$", f"{text_of(receiver)}.{call.name}", re.IGNORECASE
        ):
            return self.value(arguments[1], depth)
        return self.value(arguments[0], depth) if call.name in _KEEPS_ITS_ARGUMENT and len(arguments) == 1 else HOLE

    def _formatted(self, template: str, arguments: list[Node], depth: int) -> str:
        values = (self.value(each, depth) for each in arguments)

        def filled(slot: re.Match[str]) -> str:
            return (
                f"{NAMED}{slot[0][1:-1]}{NAMED}"
                if slot[0][1:-1].isidentifier() and slot[0][0] == "{"
                else next(values, HOLE)
            )

        return _FORMATS.sub(filled, template)


def _binding_name(node: Node) -> str:
    """A field of the receiver starts with a dot, so that it is not taken for a local."""
    return re.sub(r"^(?:self|this|cls)\.", ".", text_of(node))


def _functions_around(node: Node) -> Iterator[Node]:
    above = node.parent
    while above:
        if _FUNCTION.search(above.type):
            yield above
        above = above.parent
