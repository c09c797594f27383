"""Control flow of Go."""

from typing import ClassVar

from tree_sitter import Node

from ...flow import graph as g
from ...flow.builder import BREAK, Builder
from ...flow.draft import EXIT, Loose
from ...flow.graph import Step
from ...flow.reader import Task, first, parts
from ...flow.wiring import RETURNED


class Flow(Builder):
    members: ClassVar = {"selector_expression": ("operand", "field")}
    elements = frozenset({"index_expression", "unary_expression", "slice_expression"})
    calls: ClassVar = {"call_expression": "function"}
    functions = frozenset({"function_declaration", "method_declaration", "func_literal"})
    inert = frozenset({"comment", "empty_statement", "type_declaration", "fallthrough_statement"})
    wrappers = Builder.wrappers | {"expression_list"}
    throwing = frozenset({"panic", "log.Panic", "log.Panicf", "log.Panicln", "runtime.Goexit"})
    halting = frozenset({"os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln"})

    on_block = Builder.block
    on_break_statement = Builder.breaking
    on_continue_statement = Builder.continuing
    read_assignment_statement = Builder.assignment
    read_inc_statement = read_dec_statement = Builder.increment

    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source, function)
        self._deferred: dict[int, Step] = {}
        """For the step of each `defer`, the one that makes its call."""
        result = function.child_by_field_name("result")
        self._results = [name for each in parts(result) for name in each.children_by_field_name("name")]

    def parameters(self) -> list[Node]:
        return parts(self.function.child_by_field_name("receiver")) + super().parameters()

    # Bindings

    def read_short_var_declaration(self, node: Node) -> Task:
        yield self.read(node.child_by_field_name("right"))
        yield self.write(node.child_by_field_name("left"), declares=_declares(node))

    read_receive_statement = read_short_var_declaration

    def read_var_spec(self, node: Node) -> Task:
        yield self.read(node.child_by_field_name("value"))
        yield self.write(*node.children_by_field_name("name"), declares=True)

    read_const_spec = read_var_spec

    def read_unary_expression(self, node: Node) -> Task:
        yield self.read(operand := node.child_by_field_name("operand"))
        if self._operator(node) == "&":
            self.change(operand)

    # Statements

    def on_statement_list(self, node: Node) -> Task:
        if len(self._scopes) == 2:
            for name in self._results:
                self.declare(self.text(name))
            self.effects.defines.clear()
        yield self.sequence(parts(node))

    def on_return_statement(self, node: Node) -> Task:
        yield self.read(*() if parts(node) else self._results)
        yield self.leave(node, g.RETURN, defines=RETURNED if parts(node) or self._results else "")

    def on_if_statement(self, node: Node) -> Task:
        with self.scope():
            yield self.statement(node.child_by_field_name("initializer"))
            yield self.conditional(node)

    def on_for_statement(self, node: Node) -> Task:
        header = first(node) if len(parts(node)) > 1 else None
        if header and header.type == "for_clause":
            yield self.counting_loop(node, header, "initializer", "update")
        elif header and header.type == "range_clause":
            target, items = map(header.child_by_field_name, ("left", "right"))
            yield self.each_loop(node, target, items, _declares(header))
        else:
            yield self.loop(node, self.test(header))

    def on_labeled_statement(self, node: Node) -> Task:
        self.mark(parts(node)[0])
        yield self.labelled_statement(node)

    def on_goto_statement(self, node: Node) -> Task:
        yield self.read()
        self.goto(node, first(node))

    # Switches

    def on_expression_switch_statement(self, node: Node) -> Task:
        arms, subject = _arms(node), node.child_by_field_name("value")
        with self.scope():
            yield self.statement(node.child_by_field_name("initializer"))
            if subject is None:
                yield self._conditions(arms)
                return
            yield self.read(subject, *(arm.child_by_field_name("value") for arm in arms))
            yield self.write(node.child_by_field_name("alias"), declares=True)
            with self.switch(self.emit(node, subject)):
                for arm in arms:
                    labels = arm.children_by_field_name("value") or arm.children_by_field_name("type")
                    self.case(", ".join(self.text(each) for each in labels if each.is_named) if labels else None)
                    yield self._arm(arm)

    on_type_switch_statement = on_expression_switch_statement

    def _conditions(self, arms: list[Node]) -> Task:
        """A switch with no subject tests each case in turn, and the default last, wherever that stands."""
        with self.frame(BREAK):
            entries: list[list[Loose]] = [[] for _ in arms]
            for arm, entry in zip(arms, entries, strict=True):
                for condition in parts(arm.child_by_field_name("value")):
                    failed = yield self.test(condition)
                    entry += self.ends
                    self.ends = failed
            unmatched, self.ends = self.ends, []
            for arm, entry in zip(arms, entries, strict=True):
                if arm.type == "default_case":
                    entry, unmatched = unmatched, []
                self.ends += entry
                yield self._arm(arm)
            self.ends += unmatched

    def on_select_statement(self, node: Node) -> Task:
        arms = _arms(node)
        for arm in arms:
            yield self.read(*parts(arm.child_by_field_name("communication"))[-1:])
        with self.switch(self.emit(node.children[0]), is_exhaustive=True):
            for arm in arms:
                communication = arm.child_by_field_name("communication")
                self.case(self.text(communication) if communication else None)
                with self.scope():
                    yield self.statement(communication)
                    yield self._arm(arm)

    def _arm(self, arm: Node) -> Task:
        statements = parts(first(arm, "statement_list"))
        with self.scope():
            yield self.sequence(statements)
        if not statements or statements[-1].type != "fallthrough_statement":
            self.jump(BREAK)

    # `defer`

    def on_defer_statement(self, node: Node) -> Task:
        yield self.read(*parts(node))
        step = self.draft.steps[number := self.emit(node)]
        text = "(deferred)" + step.text.removeprefix("defer")
        self._deferred[number] = Step(step.line, step.end_line, text, step.origin, uses=step.uses)

    def close(self) -> None:
        """A way out leads to the last call deferred on the way there, and that to the one before it."""
        if self._deferred:
            last = self._last_deferred()
            calls = {g.ENTRY: EXIT} | {number: self.draft.add(step) for number, step in self._deferred.items()}
            exits, self.exits = self.exits, []
            for end in exits:
                latest = {end.source} if end.source in self._deferred else last.get(end.source, {g.ENTRY})
                for each in [g.ENTRY] if end.kind == g.HALT else sorted(latest):
                    self.draft.link([end], calls[each])
            for number in self._deferred:
                for each in sorted(each for each in last.get(number, ()) if each < number):
                    self.draft.link([Loose(calls[number], g.DEFER)], calls[each])
        super().close()

    def _last_deferred(self) -> dict[int, set[int]]:
        """For each step, the `defer`s that may be the latest as it starts. The entry stands for none."""
        last: dict[int, set[int]] = {}
        for start in (g.ENTRY, *self._deferred):
            waiting = [start]
            while waiting:
                for edge in self.draft.leaving[waiting.pop()]:
                    if start not in (known := last.setdefault(edge.target, set())):
                        known.add(start)
                        waiting += [] if edge.target in self._deferred else [edge.target]
        return last


def _arms(node: Node) -> list[Node]:
    return [each for each in parts(node) if each.type.endswith("_case")]


def _declares(node: Node) -> bool:
    return any(child.type == ":=" for child in node.children)
