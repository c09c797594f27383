"""Control flow of TypeScript and JavaScript."""

from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node

from ...flow import graph as g
from ...flow.builder import Builder
from ...flow.reader import Task, first, parts
from .. import Language
from .repairs import repaired

_LINKS = {"member_expression": "object", "subscript_expression": "object", "call_expression": "function"}
_HOISTED = frozenset({"function_declaration", "generator_function_declaration"})


class Flow(Builder):
    names = frozenset({"identifier", "this", "shorthand_property_identifier", "shorthand_property_identifier_pattern"})
    members: ClassVar = {"member_expression": ("object", "property")}
    elements = frozenset({"subscript_expression", "non_null_expression"})
    calls: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    functions = _HOISTED | {"function_expression", "generator_function", "arrow_function", "method_definition"}
    classes = frozenset({"class", "class_declaration", "abstract_class_declaration"})
    inert = frozenset(
        {"comment", "empty_statement", "type_alias_declaration", "interface_declaration", "function_signature"}
        | {"type_annotation", "type_arguments", "ambient_declaration"}
    )
    read_in_patterns = frozenset({"right", "key", "decorator"})
    nothing = frozenset({"undefined"})
    may_fall_off = True

    on_if_statement = on_ternary_expression = Builder.conditional
    on_while_statement = Builder.while_loop
    on_do_statement = Builder.do_loop
    on_labeled_statement = Builder.labelled_statement
    on_return_statement = Builder.returning
    on_throw_statement = Builder.throw
    on_break_statement = Builder.breaking
    on_continue_statement = Builder.continuing
    read_assignment_expression = read_augmented_assignment_expression = Builder.assignment
    read_update_expression = Builder.increment

    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source, function)
        self._entered: set[int] = set()
        """The nodes whose short circuits are being built, so that they now read as plain expressions."""
        self._held: dict[int, str] = {}
        """The nodes that an earlier step has evaluated, each with the variable that holds its value."""

    @classmethod
    def parse(cls, source: bytes, language: Language) -> Node:
        root = super().parse(source, language)
        return super().parse(repaired(source), language) if root.has_error and language.name != "javascript" else root

    def parameters(self) -> list[Node]:
        return self.function.children_by_field_name("parameter") or super().parameters()

    def declare_parameter(self, node: Node) -> Task:
        yield self.write(node.child_by_field_name("pattern") or node, declares=True)

    def ends_in_value(self, body: Node | None) -> bool:
        return body is not None and body.type != "statement_block"

    def is_formality(self, node: Node) -> bool:
        is_bare = not any(each.child_by_field_name("value") for each in parts(node))
        return node.type == "variable_declaration" and is_bare

    # Bindings

    def read_lexical_declaration(self, node: Node) -> Task:
        for declarator in parts(node):
            yield self.read(declarator.child_by_field_name("value"))
            yield self.write(declarator.child_by_field_name("name"), declares=node.type == "lexical_declaration")

    read_variable_declaration = read_lexical_declaration

    def on_statement_block(self, node: Node) -> Task:
        with self.scope():
            yield self.sequence(sorted(parts(node), key=lambda each: each.type not in _HOISTED))

    def on_function_declaration(self, node: Node) -> Task:
        self.mention(node)
        yield self.write(name := node.child_by_field_name("name"))
        self.emit(node, name, role=g.FORMALITY)

    on_generator_function_declaration = on_class_declaration = on_function_declaration

    # `a?.b` and `a ??= b`

    def handler(self, node: Node) -> Callable[[Node], Task] | None:
        if node.id in self._entered:
            return None
        if node.type in _LINKS:
            is_optional = self.source.find(b"?.", *node.byte_range) >= 0 and self._tested(node)
            return self._optional_chain if is_optional else None
        if node.type == "augmented_assignment_expression" and self._operator(node) in ("&&=", "||=", "??="):
            return self._logical_assignment
        return super().handler(node)

    def branching(self, node: Node) -> Callable[[Node], Task] | None:
        return self._read_held if node.id in self._held else super().branching(node)

    def _read_held(self, node: Node) -> Task:
        yield self.read()
        self.effects.uses.append(self._held[node.id])

    def _chain(self, node: Node | None) -> list[Node]:
        links = []
        while node and node.type in _LINKS:
            links.append(node)
            node = node.child_by_field_name(_LINKS[node.type])
        return links

    def _tested(self, node: Node) -> list[Node]:
        """What stands before each `?.` of a chain, from the left."""
        optional = [
            link for link in self._chain(node) if any(c.type in ("optional_chain", "?.") for c in link.children)
        ]
        return [owner for link in reversed(optional) if (owner := link.child_by_field_name(_LINKS[link.type]))]

    def _optional_chain(self, node: Node) -> Task:
        tested, links, skips = self._tested(node), {link.id for link in self._chain(node)}, []
        self._entered |= links
        for owner in tested:
            yield self.read(owner)
            # A plain variable is read again, so that the member that follows it is known.
            if not self.path(owner):
                self._held[owner.id] = self.temporary()
                self.effects.defines.append(self._held[owner.id])
            skips += self.fork(self.emit(owner, owner.next_sibling, defines=self.result))
        yield self.plain(node)
        self.ends += skips
        self._entered -= links
        for owner in tested:
            self._held.pop(owner.id, None)

    def _logical_assignment(self, node: Node) -> Task:
        other = yield self.test(node.child_by_field_name("left"), self.result)
        if self._operator(node) != "&&=":
            self.ends, other = other, self.ends
        self._entered.add(node.id)
        yield self.plain(node)
        self._entered.remove(node.id)
        self.ends += other

    # Statements

    def on_for_statement(self, node: Node) -> Task:
        yield self.counting_loop(node, node, "initializer", "increment")

    def on_for_in_statement(self, node: Node) -> Task:
        target, items, kind = map(node.child_by_field_name, ("left", "right", "kind"))
        yield self.each_loop(node, target, items, declares=kind is not None and kind.type != "var")

    def on_with_statement(self, node: Node) -> Task:
        yield self.sequence(parts(node))

    def on_switch_statement(self, node: Node) -> Task:
        subject, arms = node.child_by_field_name("value"), parts(node.child_by_field_name("body"))
        yield self.read(subject, *(arm.child_by_field_name("value") for arm in arms))
        with self.switch(self.emit(node, subject)):
            for arm in arms:
                value = arm.child_by_field_name("value")
                self.case(self.text(value) if value else None)
                yield self.sequence(arm.children_by_field_name("body"))

    def on_try_statement(self, node: Node) -> Task:
        attempt = self.attempt(node, self.statement(first(node)), node.children_by_field_name("handler"))
        yield self.with_cleanup(attempt, node.child_by_field_name("finalizer"))

    def catch(self, handler: Node) -> Task:
        yield self.write(handler.child_by_field_name("parameter"), declares=True)
        return True
