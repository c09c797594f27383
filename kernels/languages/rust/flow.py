"""Control flow of Rust, where every statement is an expression."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from tree_sitter import Node

from ...flow import graph as g
from ...flow.builder import BREAK, Builder
from ...flow.draft import Loose
from ...flow.graph import Argument, Call
from ...flow.reader import Task, first, parts

_LEAVES = dict.fromkeys(("panic", "unreachable", "todo", "unimplemented"), g.THROW) | {"bail": g.RETURN}
_MAY_RETURN = frozenset({"try", "ensure", "ready"})
_INTERPOLATED = re.compile(r"(?<!\{)\{([a-z_]\w*)[:}]")
_ITEMS = ("function", "struct", "enum", "union", "trait", "impl", "type", "mod", "const", "static", "foreign_mod")


class Flow(Builder):
    names = frozenset({"identifier", "self", "shorthand_field_identifier"})
    members: ClassVar = {"field_expression": ("value", "field")}
    elements = frozenset({"index_expression", "unary_expression"})
    calls: ClassVar = {"call_expression": "function"}
    functions = frozenset({"function_item", "closure_expression"})
    # `return` and `?` leave only the block, which runs later.
    classes = frozenset({"async_block", "gen_block", "try_block"})
    inert = frozenset(
        {f"{kind}_item" for kind in (*_ITEMS, "attribute", "inner_attribute")}
        | {"empty_statement", "use_declaration", "macro_definition", "extern_crate_declaration"}
        | {"scoped_identifier", "type_arguments", "label", "lifetime"}
    )
    wrappers = Builder.wrappers | {"unsafe_block", "const_block"}
    halting = frozenset({"std::process::exit", "process::exit", "std::process::abort", "process::abort"})
    has_macros = True

    on_if_expression = Builder.conditional
    on_return_expression = Builder.returning
    on_continue_expression = Builder.continuing
    read_assignment_expression = read_compound_assignment_expr = Builder.assignment

    def ends_in_value(self, body: Node | None) -> bool:
        return self.function.type == "closure_expression" or bool(self.function.child_by_field_name("return_type"))

    def binds(self, name: Node) -> bool:
        """A capital marks a constant or a variant."""
        return not self.text(name)[:1].isupper()

    def statement(self, node: Node | None, result: str = "") -> Task:
        if node and node.type == "scoped_identifier":
            self.emit(node, defines=result)
        else:
            yield super().statement(node, result)

    def read_reference_expression(self, node: Node) -> Task:
        yield self.read(value := node.child_by_field_name("value"))
        if first(node, "mutable_specifier"):
            self.change(value)

    def read_let_condition(self, node: Node) -> Task:
        yield self.read(node.child_by_field_name("value"))
        yield self.write(node.child_by_field_name("pattern"), declares=True)

    # Macros

    def _macro_name(self, node: Node) -> str:
        is_macro = node.type == "macro_invocation"
        return self.text(node.child_by_field_name("macro")).rpartition("::")[2].removeprefix("r#") if is_macro else ""

    def handler(self, node: Node) -> Callable[[Node], Task] | None:
        if (name := self._macro_name(node)) in _LEAVES:
            return self._leaving_macro
        return self.on_try_expression if name in _MAY_RETURN else super().handler(node)

    def _leaving_macro(self, node: Node) -> Task:
        yield self.read_macro_invocation(node)
        self.finish_with(node, _LEAVES[self._macro_name(node)])

    def read_macro_invocation(self, node: Node) -> Task:
        yield self.read()
        before, tokens = len(self.effects.uses), first(node, "token_tree")
        if tokens:
            self.mention(tokens)
            self.effects.uses += map(self.variable, _INTERPOLATED.findall(self.text(tokens)))
        argument = Argument("*", tuple(dict.fromkeys(self.effects.uses[before:])))
        self.effects.calls.append(Call(f"{self._macro_name(node)}!", node.start_byte, (), (argument,)))

    # Blocks and branches

    def on_block(self, node: Node) -> Task:
        body = self._statements([each for each in parts(node) if each.type != "label"], self.result)
        with self.scope():
            yield self._under_label(node, body)

    def _under_label(self, node: Node, inner: Task) -> Task:
        label = first(node, "label")
        yield self.labelled(label, inner) if label else inner

    def _statements(self, nodes: Sequence[Node], result: str) -> Task:
        self.note_sequence(nodes)
        bypass: list[Loose] = []
        for node in nodes:
            if node.type == "attribute_item" and self.text(node).startswith("#[cfg(") and not bypass:
                bypass = [Loose(self.emit(node, role=g.FORMALITY), g.BUILD)]
            elif node.type != "attribute_item":
                is_value = (node == nodes[-1] or bypass) and not self.source.endswith(b";", 0, node.end_byte)
                yield self.statement(node, result if is_value else "")
                self.ends, bypass = self.ends + bypass, []

    def on_let_declaration(self, node: Node) -> Task:
        was_live, otherwise = bool(self.ends), node.child_by_field_name("alternative")
        yield self.read(value := node.child_by_field_name("value"))
        if otherwise:
            held = self.temporary()
            failed = self.fork(self.emit(node, value, defines=held))
            matched, self.ends = self.ends, failed
            yield self.statement(otherwise)
            # The compiler has checked that the block never ends, even if only a call's type says so.
            self.jump(g.THROW)
            self.ends = matched
            self.effects.uses.append(held)
        yield self.write(pattern := node.child_by_field_name("pattern"), declares=True)
        role = g.FORMALITY if was_live and not self.ends else ""
        self.emit(node, pattern if otherwise else None, role=role)

    def test(self, node: Node | None, result: str = "") -> Task:
        if node is None or node.type != "let_chain":
            return (yield super().test(node, result))
        failed: list[Loose] = []
        for condition in parts(node):
            failed += yield self.test(condition)
        return failed

    def on_try_expression(self, node: Node) -> Task:
        yield self.read_macro_invocation(node) if node.type == "macro_invocation" else self.read(first(node))
        step = self.emit(node, defines=self.result)
        self.ends = [Loose(step, g.FALSE, "returns early")]
        self.jump(g.RETURN)
        self.ends = [Loose(step, g.TRUE)]

    def on_match_expression(self, node: Node) -> Task:
        subject, value = self.temporary(), node.child_by_field_name("value")
        yield self.read(value)
        self.emit(node, value, defines=subject)
        arms = [each for each in parts(node.child_by_field_name("body")) if each.type == "match_arm"]
        done: list[Loose] = []
        for arm in arms:
            if (pattern := arm.child_by_field_name("pattern")) is None:
                continue
            guard = pattern.child_by_field_name("condition")
            with self.scope():
                self.effects.uses.append(subject)
                yield self.write(*(each for each in parts(pattern) if each != guard), declares=True)
                step = self.emit(pattern.children[0])
                # A match is exhaustive, so what reaches the last arm fits it.
                fits = arm == arms[-1] or (guard and self._is_irrefutable(pattern.children[0]))
                failed = [] if fits else self.fork(step)
                failed += yield self.test(guard)
                yield self.statement(arm.child_by_field_name("value"), self.result)
            done += self.ends
            self.ends = failed
        self.jump(g.THROW)
        self.ends = done

    def _is_irrefutable(self, pattern: Node) -> bool:
        return pattern.type == "_" or (pattern.type == "identifier" and self.binds(pattern))

    # Loops

    def on_loop_expression(self, node: Node) -> Task:
        yield self._under_label(node, self.while_loop(node))

    on_while_expression = on_loop_expression

    def on_for_expression(self, node: Node) -> Task:
        target, items = map(node.child_by_field_name, ("pattern", "value"))
        yield self._under_label(node, self.each_loop(node, target, items))

    def on_break_expression(self, node: Node) -> Task:
        label = self.text(first(node, "label"))
        frame = self.aim(BREAK, label)
        value = (frame and frame.result) or self.temporary() if len(parts(node)) > bool(label) else ""
        yield self.leave(node, BREAK, label, value, g.FORMALITY)
