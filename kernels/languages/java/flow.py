"""Control flow of Java, from its syntax."""

import re
from typing import ClassVar

from tree_sitter import Node

from ...extraction.grammars import parse
from ...extraction.nodes import subtree
from ...flow.builder import BREAK, YIELD, Builder
from ...flow.draft import Loose
from ...flow.reader import Task, first, parts

_IMPORT = re.compile(rb"^[ \t]*import\s+(?!static\b|java\.)[\w.]+\.(\w+)\s*;", re.MULTILINE)


class Flow(Builder):
    names = frozenset({"identifier", "this"})
    members: ClassVar = {"field_access": ("object", "field")}
    elements = frozenset({"array_access"})
    calls: ClassVar = {
        "method_invocation": "name",
        "object_creation_expression": "type",
        "explicit_constructor_invocation": "constructor",
    }
    functions = frozenset(
        {"method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression"}
    )
    classes = frozenset({"class_body"})
    inert = frozenset(
        {"class_declaration", "record_declaration", "enum_declaration", "interface_declaration", "modifiers"}
    )

    on_block = on_constructor_body = Builder.block
    on_if_statement = on_ternary_expression = Builder.conditional
    on_while_statement = Builder.while_loop
    on_do_statement = Builder.do_loop
    on_labeled_statement = Builder.labelled_statement
    on_return_statement = Builder.returning
    on_throw_statement = Builder.throw
    on_break_statement = Builder.breaking
    on_continue_statement = Builder.continuing
    read_assignment_expression = Builder.assignment
    read_update_expression = Builder.increment

    def parameters(self) -> list[Node]:
        listed = self.function.child_by_field_name("parameters")
        return [listed] if listed and listed.type == "identifier" else parts(listed)

    def declare_parameter(self, node: Node) -> Task:
        named = first(node, "variable_declarator") or node
        yield self.write(named.child_by_field_name("name") or named, declares=True)

    def ends_in_value(self, body: Node | None) -> bool:
        return body is not None and body.type not in ("block", "constructor_body")

    def callee(self, call: Node) -> tuple[Node | None, Node | None]:
        name = call.child_by_field_name(self.calls[call.type])
        if name and name.type == "generic_type":
            name = first(name)
        if name and name.type == "scoped_type_identifier":
            name = parts(name)[-1]
        return call.child_by_field_name("object") or first(call, "class_body"), name

    # Bindings

    def read_variable_declarator(self, node: Node) -> Task:
        if name := node.child_by_field_name("name"):
            yield self.read(node.child_by_field_name("value") or node.child_by_field_name("left"))
            yield self.write(name, declares=True)
        else:
            yield self.read(*parts(node))

    read_resource = read_instanceof_expression = read_variable_declarator

    def read_assert_statement(self, node: Node) -> Task:
        yield self.read()
        self.mention(node)

    # Statements

    def on_for_statement(self, node: Node) -> Task:
        yield self.counting_loop(node, node, "init", "update")

    def on_enhanced_for_statement(self, node: Node) -> Task:
        yield self.each_loop(node, node.child_by_field_name("name"), node.child_by_field_name("value"))

    def on_synchronized_statement(self, node: Node) -> Task:
        yield self.read(lock := first(node))
        self.emit(node, lock)
        yield self.statement(node.child_by_field_name("body"))

    def on_switch_expression(self, node: Node) -> Task:
        subject, held = node.child_by_field_name("condition"), self.temporary()
        yield self.read(subject)
        head, leaving = self.emit(node, subject, defines=held), YIELD if self.result else BREAK
        refused: list[Loose] = []
        with self.switch(head, leaving, is_exhaustive=bool(self.result)):
            for arm in parts(node.child_by_field_name("body")):
                self.ends, refused = refused + self.ends, []
                for label in (each for each in parts(arm) if each.type == "switch_label"):
                    refused += yield self._label(label, held)
                statements = [each for each in parts(arm) if each.type != "switch_label"]
                is_rule = arm.type == "switch_rule"
                yield self.sequence(statements, self.result if is_rule else "")
                if is_rule:
                    self.jump(leaving)
        self.ends += refused

    def _label(self, label: Node, subject: str) -> Task:
        words = self.text(label)
        self.case(None if words.split()[-1:] == ["default"] else words.removeprefix("case").strip())
        if pattern := first(label, "pattern"):
            self.effects.uses.append(subject)
            yield self.write(pattern, declares=True)
            self.emit(pattern)
        return (yield self.test(first(first(label, "guard"))))

    def on_yield_statement(self, node: Node) -> Task:
        frame = self.aim(YIELD)
        yield self.leave(node, YIELD, defines=frame.result if frame else "")

    def on_try_statement(self, node: Node) -> Task:
        body = self.sequence([*parts(node.child_by_field_name("resources")), *node.children_by_field_name("body")])
        handlers = [each for each in parts(node) if each.type == "catch_clause"]
        with self.scope():
            yield self.with_cleanup(self.attempt(node, body, handlers), first(node, "finally_clause"))

    on_try_with_resources_statement = on_try_statement

    def catch(self, handler: Node) -> Task:
        parameter = first(handler, "catch_formal_parameter")
        yield self.write(parameter and parameter.child_by_field_name("name"), declares=True)
        return self.text(first(parameter, "catch_type")) == "Throwable"

    def is_formality(self, node: Node) -> bool:
        return node.type == "assert_statement"


def without_annotations(source: bytes) -> bytes:
    """Annotations direct no control, yet their libraries are often all that a file lacks to compile. Lines stay."""
    code = bytearray(source)
    spans = [each.byte_range for each in subtree(parse(source, "java").root_node) if _is_annotation(each)]
    for start, end in spans:
        code[start:end] = re.sub(rb"[^\r\n]", b" ", source[start:end])
    bare = bytes(code)
    return _IMPORT.sub(lambda line: line[0] if len(re.findall(rb"\b%s\b" % line[1], bare)) > 1 else b"", bare)


def _is_annotation(node: Node) -> bool:
    return node.type in ("annotation", "marker_annotation")
