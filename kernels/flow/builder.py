"""Builds a function's graph from its syntax tree. Each language's `flow.py` has a subclass named `Flow`.

The subclass has a method `on_TYPE(node)` for each type of node that directs control. It may be a statement or an
expression: where its value is wanted, the last step of each way through it defines the variable `self.result`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from tree_sitter import Node

from ..extraction.grammars import parse
from ..languages import Language
from . import graph as g
from .draft import TEXT_CHARACTERS_MAX, Loose
from .graph import FlowGraph, NoGraph, Step
from .reader import Effects, Task, first, parts, run
from .wiring import RETURNED, Frame, Wiring

BREAK = "break"
CONTINUE = "continue"
YIELD = "yield"

_AND = frozenset({"&&", "and"})
_OR = frozenset({"||", "or", "??"})
_TRUTH = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}


class Builder(Wiring):
    logical: ClassVar[frozenset[str]] = frozenset({"binary_expression"})
    """The types of node whose operator may be a short circuit."""
    negations: ClassVar[frozenset[str]] = frozenset({"unary_expression"})
    wrappers: ClassVar[frozenset[str]] = frozenset({"parenthesized_expression", "expression_statement", "else_clause"})
    """They mean what their only child means."""
    throwing: ClassVar[frozenset[str]] = frozenset()
    """Callees, as written, that raise."""
    halting: ClassVar[frozenset[str]] = frozenset()
    """Those that end the process."""
    nothing: ClassVar[frozenset[str]] = frozenset()
    """The types of literal that a function also returns by running off its end."""
    has_macros: ClassVar[bool] = False
    may_fall_off: ClassVar[bool] = False
    """The language lets a function that returns a value run off its end."""

    @classmethod
    def parse(cls, source: bytes, language: Language) -> Node:
        """The root, with the offsets of `source`."""
        return parse(source, language.grammar).root_node

    @classmethod
    def is_function(cls, node: Node, outer: Node | None) -> bool:
        """`outer` is the innermost function around it."""
        return node.child_by_field_name("body") is not None

    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source, function)
        self.function = function
        self.result = ""
        self.sequences: list[list[tuple[int, int]]] = []
        """For each list of statements, the first and last line of each."""
        self._labels: tuple[str, ...] = ()

    def build(self) -> FlowGraph:
        run(self._function())
        return self.draft.finish(g.SYNTAX)

    def _function(self) -> Task:
        for parameter in self.parameters():
            yield self.declare_parameter(parameter)
            line = parameter.start_point[0] + 1
            self.draft.parameters += (Step(line, line, name, -1, g.PARAMETER, (name,)) for name in self.effects.defines)
            self.effects = Effects()
        body = self.function.child_by_field_name("body")
        gives_value = self.ends_in_value(body)
        yield self.statement(body, RETURNED if gives_value else "")
        if self.ends:
            line = self.function.end_point[0] + 1
            role = g.FALLS_OFF if self.may_fall_off else g.FORMALITY
            self._add(Step(line, line, "") if gives_value else Step(line, line, "(implicit return)", role=role))
            self.jump(g.RETURN)
        self.close()

    def parameters(self) -> list[Node]:
        return parts(self.function.child_by_field_name("parameters"))

    def declare_parameter(self, node: Node) -> Task:
        yield self.write(node, declares=True)

    def ends_in_value(self, body: Node | None) -> bool:
        """Whether the body is an expression, whose value the function returns."""
        return False

    # Statements and expressions

    def handler(self, node: Node) -> Callable[[Node], Task] | None:
        if node.type in self.logical and self._operator(node) in _AND | _OR:
            return self._short_circuit
        return getattr(self, f"on_{node.type}", None)

    def branching(self, node: Node) -> Callable[[Node], Task] | None:
        return self._value if self.handler(node) else None

    def _value(self, node: Node) -> Task:
        outer, self.effects, value = self.effects, Effects(), self.temporary()
        yield self.statement(node, value)
        self.effects = outer
        outer.uses.append(value)

    def unwrapped(self, node: Node) -> Node:
        while node.type in self.wrappers and len(inner := parts(node)) == 1:
            node = inner[0]
        return node

    def statement(self, node: Node | None, result: str = "") -> Task:
        if node is None or (node := self.unwrapped(node)).type in self.inert:
            return
        outer, self.result = self.result, result
        if handler := self.handler(node):
            yield handler(node)
        else:
            yield self.plain(node)
        self.result = outer

    def plain(self, node: Node) -> Task:
        was_live = bool(self.ends)
        yield self.read(node)
        ending = self.ending(node)
        if node.type in self.calls and not self.result and (receiver := self.callee(node))[0] != receiver[1]:
            # A method whose result is dropped is called for what it does to its object.
            self.change(receiver[0])
        if ending:
            self.finish_with(node, ending)
        else:
            is_formality = (was_live and not self.ends) or self.is_formality(node)
            self.emit(node, role=g.FORMALITY if is_formality else "", defines=self.result)

    def finish_with(self, node: Node, ending: str) -> None:
        """For a call that never returns."""
        self.emit(node, role=g.FORMALITY, defines=self.result)
        self.jump(ending)
        self._has_halted = True

    def ending(self, node: Node) -> str:
        """How a plain statement leaves the function, if it always does."""
        if node.type not in self.calls or not (callee := node.child_by_field_name(self.calls[node.type])):
            return ""
        name = self.text(callee) if callee.end_byte - callee.start_byte < TEXT_CHARACTERS_MAX else ""
        return g.THROW if name in self.throwing else g.HALT if name in self.halting else ""

    def is_formality(self, node: Node) -> bool:
        return False

    def sequence(self, nodes: Sequence[Node], result: str = "") -> Task:
        self.note_sequence(nodes)
        for number, node in enumerate(nodes, 1):
            self.before(node)
            yield self.statement(node, result if number == len(nodes) else "")

    def note_sequence(self, nodes: Sequence[Node]) -> None:
        self.sequences.append(sorted((node.start_point[0] + 1, node.end_point[0] + 1) for node in nodes))

    def before(self, statement: Node) -> None:
        """For the ways into a statement that the tree does not show."""

    def block(self, node: Node) -> Task:
        with self.scope():
            yield self.sequence(parts(node))

    def on_ERROR(self, node: Node) -> Task:
        yield self.sequence([each for each in parts(node) if each.named_child_count])

    # Conditions

    def test(self, node: Node | None, result: str = "") -> Task:
        """Go on where the condition holds, and return the ways on which it does not."""
        if node is None:
            return []
        node = self.unwrapped(node)
        operator = self._operator(node) if node.type in self.logical else ""
        if operator in _AND | _OR:
            settled = yield self._left_operand(node, result)
            failed = yield self.test(node.child_by_field_name("right"), result)
            return self._rejoin(operator, settled, failed)
        if node.type in self.negations and node.children[0].type in ("!", "not") and (operand := first(node)):
            inner = self.unwrapped(operand)
            if inner.type in self.logical and self.handler(inner):
                failed = yield self.test(inner, result)
                self.ends, failed = failed, self.ends
                return failed
        yield self.read(node)
        truth = None if node.named_child_count else _TRUTH.get(self.text(node))
        step = self.emit(node, defines=result, role="" if truth is None else g.FORMALITY)
        if truth is None:
            return self.fork(step)
        self.ends, failed = (self.ends, []) if truth else ([], self.ends)
        return failed

    def _left_operand(self, node: Node, result: str) -> Task:
        """Go on to the right operand, and return the ways that skip it."""
        other = yield self.test(node.child_by_field_name("left"), result)
        if self._operator(node) in _OR:
            self.ends, other = other, self.ends
        return other

    def _rejoin(self, operator: str, settled: list[Loose], failed: list[Loose]) -> list[Loose]:
        if operator in _AND:
            return settled + failed
        self.ends = settled + self.ends
        return failed

    def _short_circuit(self, node: Node) -> Task:
        settled = yield self._left_operand(node, self.result)
        yield self.statement(node.child_by_field_name("right"), self.result)
        self.ends += settled

    def _operator(self, node: Node) -> str:
        return operator.type if (operator := node.child_by_field_name("operator")) else ""

    def choose(self, condition: Node | None, then: Node | None, otherwise: Node | None) -> Task:
        with self.scope():
            failed = yield self.test(condition, "" if then else self.result)
            yield self.statement(then, self.result)
            done, self.ends = self.ends, failed
            self.note_sequence([otherwise] if otherwise else [])
            yield self.statement(otherwise, self.result)
        self.ends += done

    def conditional(self, node: Node) -> Task:
        """An `if` or a ternary, as most grammars name their parts."""
        yield self.choose(*map(node.child_by_field_name, ("condition", "consequence", "alternative")))

    # Loops

    @contextmanager
    def frame(self, *takes: str) -> Iterator[Frame]:
        """Whatever breaks out of it goes on after it."""
        self.frames.append(frame := Frame(takes, self._labels, self.result))
        self._labels = ()
        with self.scope():
            yield frame
        self.frames.pop()
        self.ends += frame.arrived(BREAK) + frame.arrived(YIELD)

    def loop(self, node: Node, test: Task, updates: Sequence[Node] = (), otherwise: Node | None = None) -> Task:
        with self.frame(BREAK, CONTINUE) as frame:
            head = self.junction(node)
            finished = yield test
            yield self.statement(node.child_by_field_name("body"))
            self.ends += frame.arrived(CONTINUE)
            for update in updates:
                is_live = bool(self.ends)
                yield self.statement(update)
                self.draft.steps[-1].role = self.draft.steps[-1].role if is_live else g.FORMALITY
            self.draft.link(self.ends, head)
            self.ends = []
        broken, self.ends = self.ends, finished
        yield self.statement(otherwise)
        self.ends += broken

    def while_loop(self, node: Node) -> Task:
        test = self.test(node.child_by_field_name("condition"))
        yield self.loop(node, test, otherwise=node.child_by_field_name("alternative"))

    def do_loop(self, node: Node) -> Task:
        with self.frame(BREAK, CONTINUE) as frame:
            head = self.junction(node)
            yield self.statement(node.child_by_field_name("body"))
            self.ends += frame.arrived(CONTINUE)
            finished = yield self.test(node.child_by_field_name("condition"))
            self.draft.link(self.ends, head)
            self.ends = finished

    def counting_loop(self, node: Node, header: Node, start: str, update: str) -> Task:
        labels, self._labels = self._labels, ()
        with self.scope():
            yield self.sequence(header.children_by_field_name(start))
            condition = header.child_by_field_name("condition")
            test = self.test(None if condition is None or condition.type in self.inert else condition)
            self._labels = labels
            yield self.loop(node, test, header.children_by_field_name(update))

    def each_loop(self, node: Node, target: Node | None, items: Node | None, declares: bool = True) -> Task:
        taking = yield self.iterate(node, target, items, declares)
        yield self.loop(node, taking, otherwise=node.child_by_field_name("alternative"))

    def iterate(self, node: Node, target: Node | None, items: Node | None, declares: bool) -> Task:
        """Evaluate the items, once. The result is the task that takes the next of them, as a test."""
        labels, self._labels, held = self._labels, (), self.temporary()
        yield self.statement(items, held)
        self._labels = labels
        return self._take(node, target, items, held, declares)

    def _take(self, node: Node, target: Node | None, items: Node | None, held: str, declares: bool) -> Task:
        self.effects.uses.append(held)
        yield self.write(target, declares=declares)
        return self.fork(self.emit(node, items))

    # Switches

    @contextmanager
    def switch(self, head: int, takes: str = BREAK, is_exhaustive: bool = False) -> Iterator[Frame]:
        """Inside it, `case` starts each arm."""
        self.ends = []
        with self.frame(takes) as frame:
            frame.head = head
            yield frame
            if not frame.has_default and not is_exhaustive:
                self.case(None)

    # Jumps

    def leave(self, node: Node, kind: str, label: str = "", defines: str = "", role: str = "") -> Task:
        has_halted, was_live = self._has_halted, bool(self.ends)
        yield self.read(*parts(node) if defines or kind == g.THROW else ())
        is_formality = has_halted or (was_live and not self.ends)
        self.emit(node, role=g.FORMALITY if is_formality else role, defines=defines)
        self.jump(kind, label)

    def returning(self, node: Node) -> Task:
        gives_value = any(each.type not in self.nothing for each in parts(node))
        yield self.leave(node, g.RETURN, defines=RETURNED if gives_value else "")

    def throw(self, node: Node) -> Task:
        yield self.leave(node, g.THROW, role=g.FORMALITY)

    def breaking(self, node: Node) -> Task:
        yield self.leave(node, BREAK, self.text(first(node)), role=g.FORMALITY)

    def continuing(self, node: Node) -> Task:
        yield self.leave(node, CONTINUE, self.text(first(node)))

    def labelled(self, label: Node | None, inner: Task) -> Task:
        """The label names what `inner` builds, for `break` and `continue`."""
        labels = (*self._labels, self.text(label))
        self._labels = labels
        with self.frame():
            self._labels = labels
            yield inner
            self._labels = ()

    def labelled_statement(self, node: Node) -> Task:
        label, *rest = parts(node)
        yield self.labelled(label, self.sequence(rest))

    # Exceptions

    def attempt(self, node: Node, body: Task, handlers: Sequence[Node], otherwise: Node | None = None) -> Task:
        if not handlers:
            yield body
            yield self.statement(otherwise)
            return
        with self.guarded() as guard:
            yield body
            if not guard.jumps:
                self.emit(node.children[0])
        yield self.statement(otherwise)
        done, self.ends = self.ends, guard.arrived(g.THROW)
        dispatch, catches_all = self.junction(handlers[0]), False
        for handler in handlers:
            self.ends = [Loose(dispatch, g.CATCH)]
            with self.scope():
                catches_all |= yield self.catch(handler)
                body_node = parts(handler)[-1]
                self.emit(handler, body_node.prev_sibling)
                yield self.statement(body_node)
            done += self.ends
        if not catches_all:
            self.raise_from([Loose(dispatch, g.EXCEPTION if self.guards else g.UNWIND)])
        self.ends = done

    def catch(self, handler: Node) -> Task:
        """Bind what the handler names. The result says whether it takes every exception."""
        raise NotImplementedError

    def with_cleanup(self, body: Task, cleanup: Node | None) -> Task:
        """Each way out gets its own copy of a `finally`, so that no path enters by one and leaves by another."""
        if cleanup is None:
            yield body
            return
        with self.guarded(cleans_up=True) as guard:
            yield body
        ways = {**({(g.NEXT, ""): self.ends} if self.ends else {}), **guard.jumps}
        start, last, done = self._origin, self._origin, []
        for (kind, label), self.ends in ways.items() or [((g.NEXT, ""), [])]:
            self._origin = start
            yield self.statement(parts(cleanup)[-1])
            last = max(last, self._origin)
            if kind == g.NEXT:
                done = self.ends
            elif self.ends:
                self.junction(cleanup)
                self.jump(kind, label)
        self.ends, self._origin = done, last + 1


def builder_of(language: Language) -> type[Builder]:
    if not has_flow(language):
        raise NoGraph(f"control flow is not modelled for {language.name}")
    return language.part("flow").Flow


def has_flow(language: Language | None) -> bool:
    return language is not None and language.is_code and language.has_part("flow")
