"""Python's expressions and annotations."""

import re
from abc import ABC, abstractmethod

from tree_sitter import Node, Parser, Range

from ... import facts as f
from ...extraction.extractor import Extractor
from ...extraction.grammars import grammar
from . import terms
from .routes import Routing

_TESTS_A_TYPE = re.compile(rb"isinstance|type\(")
_DIRECT = frozenset({f.DEFINITION, f.IMPORT, f.MODULE})
_OPERATORS = {
    "+": "__add__",
    "-": "__sub__",
    "*": "__mul__",
    "/": "__truediv__",
    "%": "__mod__",
    "&": "__and__",
    "|": "__or__",
    "^": "__xor__",
    "@": "__matmul__",
    "<<": "__lshift__",
    ">>": "__rshift__",
}
# `await` is read as doing nothing, so an awaitable is the same as its result.
_FIRST_ARGUMENT = frozenset({"Annotated", "ClassVar", "Final", "Required", "NotRequired", "InitVar", "Awaitable"})
_SPECIAL_FORMS = _FIRST_ARGUMENT | {"Optional", "Union", "Callable", "Type", "Tuple", "Literal", "Coroutine"}
_HEADED = frozenset({"call", "subscript", "generic_type", "type", "decorator"})
_UNDERSTOOD = frozenset({"super", "type", "cast", "getattr"})
_SAYS_NOTHING = _SPECIAL_FORMS - {"Tuple"} | {"Any", "object", "type", "TypeAlias", "NoReturn", "Never"}


class Expressions(Extractor, ABC):
    leaves = frozenset({"comment", "none", "true", "false", "ellipsis", "string_content", "string_start", "string_end"})

    def __init__(self, source: bytes) -> None:
        super().__init__(source, "python")
        self.class_names: dict[str, int] | None = None
        """Directly in a class body, the names that it has bound so far."""
        self.enclosing_class = 0
        self.yields: list[int] = []
        self.routing = Routing(self)
        self._module_names: dict[str, int] = {}
        self._text_type = self.builtin("str")
        self._number_type = self.builtin("int")

    @abstractmethod
    def assign(self, target: Node, value: int, local: bool = False) -> None: ...

    @abstractmethod
    def bind_parameters(self, parameters: Node | None, function: int) -> None: ...

    # Names

    def on_identifier(self, node: Node, role: int = f.REFERS) -> int:
        name = self.text(node)
        expression, is_local = self.look_up(name)
        return expression if is_local else self.site(role, node, expression, name)

    def look_up(self, name: str) -> tuple[int, bool]:
        """The expression for a name here, and whether it is a local variable."""
        if self.class_names and name in self.class_names:
            return self.make(f.NAME, name, self.enclosing_class), False
        held = self.locals.get(name)
        if held is None:
            return self._module_names.get(name) or self._module_names.setdefault(name, self.make(f.NAME, name)), False
        return held, self.expressions[held][0] not in _DIRECT

    def on_attribute(self, node: Node, role: int = f.REFERS) -> int:
        name_node = node.child_by_field_name("attribute")
        name = self.text(name_node)
        member = self.of(f.MEMBER, self.field(node, "object"), name)
        if name_node:
            self.site(role, name_node, member, name)
        # What this function has just assigned to it, or tested it for, is the more exact.
        return self.locals.get(member, member)

    def member(self, attribute: Node) -> tuple[int, Node | None]:
        name = attribute.child_by_field_name("attribute")
        return self.of(f.MEMBER, self.field(attribute, "object"), self.text(name)), name

    def last_name(self, node: Node | None) -> str:
        """`c` for `c`, `a.b.c`, `a.c(x)` and `c[T]`."""
        while node and node.type != "identifier":
            if node.type == "attribute":
                node = node.child_by_field_name("attribute")
            else:
                node = node.named_child(0) if node.type in _HEADED and node.named_child_count else None
        return self.text(node)

    def names_a_class(self, node: Node | None) -> bool:
        """Going by its capitals."""
        name = self.last_name(node) if node and node.type in ("identifier", "attribute") else ""
        return name[:1].isupper() and not name.isupper()

    def string_value(self, node: Node | None) -> str | None:
        """The text of a plain string literal, with its escapes as written."""
        if node is None or node.type != "string":
            return None
        inner = node.named_children[1:-1]
        return "".join(map(self.text, inner)) if all(each.type == "string_content" for each in inner) else None

    # Calls

    def on_call(self, node: Node, is_used: bool = True) -> int:
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or listed is None:
            return self.walk(node)
        nodes = listed.named_children if listed.type == "argument_list" else [listed]
        is_typed = is_used or self.source.find(b"lambda", listed.start_byte, listed.end_byte) >= 0
        return self.called(function, nodes and [each for each in nodes if not each.is_extra], is_typed)

    def called(self, function: Node, argument_nodes: list[Node], is_typed: bool = True) -> int:
        """The arguments decide only the type of the result, and of a lambda's parameters."""
        kind, name_node, name, is_local = function.type, None, "", False
        if kind == "attribute":
            name_node = function.child_by_field_name("attribute")
            name = self.text(name_node)
            # Like `cls`, `__class__` may be any subclass.
            callee, is_local = self.of(f.MEMBER, self.field(function, "object"), name), name == "__class__"
        elif kind == "identifier":
            name_node, name = function, self.text(function)
            callee, is_local = self.look_up(name)
        elif kind == "subscript" and self.names_a_class(function.child_by_field_name("value")):
            callee = self.on_subscript(function, may_quote_types=True)
        else:
            callee = self.visit(function)
        callee = self.of(f.VALUE, callee) if is_local else callee
        if name_node and (callee or not is_local):
            # Every overload leads to one body, so all the calls of one callee share a site's expression.
            self.site(f.CALLS, name_node, self.of(f.CALL, callee), name)
        if name == "cast" and len(argument_nodes) == 2:
            arguments = [self.annotation(argument_nodes[0]), self.visit(argument_nodes[1])]
        elif is_typed:
            arguments = self._arguments(callee, argument_nodes) if argument_nodes else []
        else:
            arguments = [self.handlers[node.kind_id](self, node) for node in argument_nodes]
        if name in self.routing.calls:
            self.routing.called(name, function, argument_nodes)
        result = self.make(f.CALL, "", 0, (callee, *arguments)) if callee and is_typed else 0
        if name == "__new__" and arguments:
            return self.of(f.INSTANCE, arguments[0]) or result
        if name in _UNDERSTOOD and not is_local and (kind == "identifier" or name == "cast"):
            return self._understood(name, argument_nodes, arguments) or result
        return result

    def _arguments(self, callee: int, nodes: list[Node]) -> list[int]:
        arguments, lambdas = [], []
        for node in nodes:
            keyword, kind = "", node.type
            if kind == "keyword_argument":
                keyword = self.text(node.child_by_field_name("name"))
                node = node.child_by_field_name("value") or node
                kind = node.type
            if kind == "lambda":
                lambdas.append((len(arguments), keyword, node))
                value = self.make(f.SIGNATURE, operands=(0,))
            else:
                value = self.handlers[node.kind_id](self, node)
            arguments.append(self.make(f.KEYWORD, keyword, 0, (value,)) if keyword else value)
        for position, keyword, node in lambdas:
            so_far = self.make(f.CALL, operands=(callee, *arguments)) if callee else 0
            value = self.on_lambda(node, self.of(f.EXPECTED, so_far, str(position)))
            arguments[position] = self.make(f.KEYWORD, keyword, 0, (value,)) if keyword else value
        return arguments

    def _understood(self, name: str, nodes: list[Node], arguments: list[int]) -> int:
        """Built-in functions whose result no signature can describe."""
        if name == "super":
            return self.make(f.SUPER, "", self.enclosing_class) if self.enclosing_class else 0
        if name == "type" and len(arguments) == 1:
            return self.of(f.TYPE_OF, arguments[0])
        if name == "cast" and len(arguments) == 2:
            return arguments[0]
        if name == "getattr" and len(nodes) > 1 and (attribute := self.string_value(nodes[1])):
            member = self.of(f.MEMBER, arguments[0], attribute)
            return self.held(self.site(f.REFERS, nodes[1].named_children[1], member))
        return 0

    def on_list_splat(self, node: Node) -> int:
        self.walk(node)
        return self.make(f.KEYWORD, "*", 0, (0,))

    on_dictionary_splat = on_list_splat

    def on_keyword_argument(self, node: Node) -> int:
        return self.field(node, "value")

    def on_lambda(self, node: Node, expected: int = 0) -> int:
        parameters = node.child_by_field_name("parameters")
        with self.inside(self.scope):
            self.bind_parameters(parameters, 0)
            for position, parameter in enumerate(parameters.named_children if parameters and expected else ()):
                if parameter.type == "identifier":
                    self.locals[self.text(parameter)] = self.of(f.PARAMETER, expected, str(position))
            return self.make(f.SIGNATURE, operands=(self.field(node, "body"),))

    def method_result(self, receiver: int, method: str, *arguments: int) -> int:
        return self.call(None, self.of(f.MEMBER, receiver, method), arguments)

    # Operators

    def on_parenthesized_expression(self, node: Node) -> int:
        values = [self.handlers[child.kind_id](self, child) for child in node.named_children]
        return values[0] if len(values) == 1 else self.union(values)

    on_await = on_parenthesized_expression

    def on_binary_operator(self, node: Node) -> int:
        left, right = self.field(node, "left"), self.field(node, "right")
        if left in (self._text_type, self._number_type):
            return left if left == self._text_type else 0
        method = _OPERATORS.get(self.text(node.child_by_field_name("operator")))
        return self.method_result(left, method, right) if method else 0

    def on_boolean_operator(self, node: Node) -> int:
        left = node.child_by_field_name("left")
        first = self.visit(left)
        is_and = self.text(node.child_by_field_name("operator")) == "and"
        second = self.visit_assuming(left, is_and, node.child_by_field_name("right"))
        return second if is_and else self.union((first, second))

    def on_conditional_expression(self, node: Node) -> int:
        parts = [child for child in node.named_children if not child.is_extra]
        if len(parts) != 3:
            return self.walk(node)
        self.visit(parts[1])
        return self.union(
            [self.visit_assuming(parts[1], True, parts[0]), self.visit_assuming(parts[1], False, parts[2])]
        )

    def on_named_expression(self, node: Node) -> int:
        value = self.field(node, "value")
        if name := node.child_by_field_name("name"):
            self.assign(name, value)
        return value

    def on_subscript(self, node: Node, may_quote_types: bool = False) -> int:
        generic = node.child_by_field_name("value")
        if generic and generic.type != "call" and self.last_name(generic) in _SPECIAL_FORMS:
            return self.annotation(node)
        owner = self.visit(generic)
        indexes = node.children_by_field_name("subscript")
        values = [
            self.annotation(each) if may_quote_types and each.type == "string" else self.visit(each) for each in indexes
        ]
        if not owner or not indexes:
            return 0
        position = self.text(indexes[0]) if indexes[0].end_byte - indexes[0].start_byte < 3 else ""
        label = ":" if indexes[0].type == "slice" else position if re.fullmatch("-?[0-9]", position) else ""
        return self.make(terms.SUBSCRIPT, label, 0, (owner, *values))

    def on_yield(self, node: Node) -> int:
        value = self.on_parenthesized_expression(node)
        delegates = node.child_count > 1 and node.children[1].type == "from"
        self.yields.append(self.of(terms.ELEMENT, value) if delegates else value)
        return 0 if delegates else self._sent_type()

    def _sent_type(self) -> int:
        """The `S` of this function's annotation `Generator[Y, S, R]`."""
        operation, _, _, operands = self.expressions[self.definitions[self.scope].type]
        operation, _, _, applied = self.expressions[operands[0] if operation == f.INSTANCE else 0]
        return applied[2] if operation == f.APPLY and len(applied) > 2 else 0

    # Narrowing

    def visit_assuming(self, condition: Node | None, holds: bool, node: Node | None) -> int:
        narrowed = self.narrowing(condition, holds)
        if not narrowed:
            return self.visit(node)
        with self.inside(self.scope):
            self.locals.update(narrowed)
            return self.visit(node)

    def narrowing(self, condition: Node | None, holds: bool) -> dict[str | int, int]:
        """What tests of their types say of locals and attributes, if a condition comes out this way."""
        if condition is None or not _TESTS_A_TYPE.search(self.source, condition.start_byte, condition.end_byte):
            return {}
        kind, parts = condition.type, condition.named_children
        if kind in ("not_operator", "parenthesized_expression"):
            return self.narrowing(parts[-1], holds != (kind == "not_operator"))
        if kind == "boolean_operator":
            decides_both = (self.text(condition.child_by_field_name("operator")) == "and") == holds
            return self.narrowing(parts[0], holds) | self.narrowing(parts[-1], holds) if decides_both else {}
        if kind == "comparison_operator" and len(parts) == 2 and parts[0].type == "call":
            function, listed = parts[0].named_children[0], parts[0].named_children[-1]
            is_same = self.text(condition.children[1]) in (("is", "==") if holds else ("is not", "!="))
            if is_same and self.text(function) == "type" and listed.named_child_count == 1:
                return self._narrowed(listed.named_children[0], parts[1])
        if not holds or kind != "call" or self.text(parts[0]) != "isinstance" or parts[-1].named_child_count != 2:
            return {}
        return self._narrowed(*parts[-1].named_children)

    def _narrowed(self, subject: Node, classes: Node) -> dict[str | int, int]:
        if subject.type not in ("identifier", "attribute") or classes.type == "call":
            return {}
        sites = len(self.sites)
        key = self.text(subject) if subject.type == "identifier" else self.member(subject)[0]
        wide = self.visit(subject)
        narrow = self.union(map(self.annotation, classes.named_children if classes.type == "tuple" else [classes]))
        # The condition has been visited for its own sake, so these sites are repeats.
        del self.sites[sites:]
        is_tracked = key in self.locals if isinstance(key, str) else bool(key)
        return {key: self.make(f.NARROW, operands=(wide, narrow))} if is_tracked and narrow else {}

    # Literals

    def on_string(self, node: Node) -> int:
        if self.source[node.start_byte] not in b"\"'":
            self.walk(node)
        return self._text_type

    def on_concatenated_string(self, node: Node) -> int:
        self.walk(node)
        return self._text_type

    def on_integer(self, node: Node) -> int:
        return self._number_type

    on_float = on_integer

    def on_list(self, node: Node) -> int:
        return self.builtin(node.type, self.on_parenthesized_expression(node))

    on_set = on_list

    def on_tuple(self, node: Node) -> int:
        nodes = [child for child in node.named_children if not child.is_extra]
        items = tuple([self.visit(child) for child in nodes])
        if len(items) > 8 or any(child.type == "list_splat" for child in nodes):
            return self.builtin("tuple", self.union(items))
        return self.make(f.TUPLE, operands=items)

    on_expression_list = on_tuple

    def on_dictionary(self, node: Node) -> int:
        pairs = [self._pair(child) for child in node.named_children]
        return self.builtin("dict", self.union(key for key, _ in pairs), self.union(value for _, value in pairs))

    def _pair(self, node: Node) -> tuple[int, int]:
        return (self.field(node, "key"), self.field(node, "value")) if node.type == "pair" else (self.walk(node), 0)

    def on_list_comprehension(self, node: Node) -> int:
        body = node.child_by_field_name("body")
        with self.inside(self.scope):
            for clause in node.named_children:
                if clause.type == "for_in_clause" and (target := clause.child_by_field_name("left")):
                    self.count_branch()
                    self.assign(target, self.of(terms.ELEMENT, self.field(clause, "right")), local=True)
                elif clause.type == "if_clause":
                    self.count_branch()
                    self.walk(clause)
                    self.locals.update(self.narrowing(clause.named_children[-1], True))
            if body and body.type == "pair":
                return self.builtin("dict", *self._pair(body))
            container = {"list_comprehension": "list", "set_comprehension": "set"}.get(node.type, "Iterator")
            return self.builtin(container, self.visit(body))

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    # Annotations

    def annotation(self, node: Node | None, role: int = f.REFERS) -> int:
        """The value that an annotation describes: for `Foo`, an instance of it."""
        if node is None:
            return 0
        kind = node.type
        if kind in ("identifier", "attribute"):
            named = self.on_identifier(node, role) if kind == "identifier" else self.on_attribute(node, role)
            name = self.last_name(node)
            if name == "Self" and self.enclosing_class:
                return self.make(f.SELF, "", self.enclosing_class)
            return 0 if name in _SAYS_NOTHING else self.instance(named)
        if kind in ("type", "parenthesized_expression", "binary_operator", "union_type"):
            return self.union([self.annotation(child, role) for child in node.named_children])
        if kind == "generic_type":
            return self._generic(node.named_children[0], node.named_children[-1].named_children, role)
        if kind == "subscript":
            return self._generic(node.named_children[0], node.children_by_field_name("subscript"), role)
        if kind == "string":
            return self._quoted(node)
        return self.instance(self.visit(node))

    def _generic(self, head: Node, nodes: list[Node], role: int) -> int:
        name, generic = self.last_name(head), self.annotation(head, role)
        nodes = [node.named_children[0] if node.type == "type" else node for node in nodes if not node.is_extra]
        if name == "Callable" and len(nodes) == 2:
            parameters = nodes[0].named_children if nodes[0].type == "list" else []
            return self.make(f.SIGNATURE, operands=tuple(map(self.annotation, [nodes[1], *parameters])))
        typed = 0 if name == "Literal" else 1 if name in _FIRST_ARGUMENT else len(nodes)
        arguments = [self.annotation(node) for node in nodes[:typed]]
        for node in nodes[typed:]:
            self.visit(node)
        if name in _FIRST_ARGUMENT or name in ("Optional", "Union", "Literal"):
            return self.union(arguments)
        if name == "Coroutine":
            return self.union(arguments[-1:])
        if name in ("type", "Type"):
            return self.of(f.TYPE_OF, self.union(arguments))
        if name in ("tuple", "Tuple") and nodes and nodes[-1].type != "ellipsis":
            return self.make(f.TUPLE, operands=tuple(arguments))
        operation, _, _, operands = self.expressions[generic]
        return self.instance(operands[0], *arguments) if operation == f.INSTANCE else 0

    def _quoted(self, node: Node) -> int:
        """A forward reference. The grammar sees only a string, so the text is parsed by itself."""
        text = self.string_value(node)
        if not text or "\n" in text:
            return 0
        content = node.named_children[1]
        span = Range(content.start_point, content.end_point, content.start_byte, content.end_byte)
        parsed = Parser(grammar("python"), included_ranges=[span]).parse(self.source).root_node
        return self.annotation(parsed.named_child(0)) if parsed.named_child_count == 1 and not parsed.has_error else 0
