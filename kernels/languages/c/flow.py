"""Control flow of C, C++ and CUDA, from their syntax. Macros are not expanded."""

import re
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

from tree_sitter import Node

from ...extraction.nodes import subtree
from ...flow import graph as g
from ...flow.builder import Builder
from ...flow.draft import Loose, excerpt
from ...flow.graph import Step
from ...flow.reader import Task, first, parts
from .. import Language
from .directives import Directives

_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|else|elif|endif).*", re.MULTILINE)
_COMPUTED_GOTO = re.compile(rb"goto\s*\*")
_ADDRESSED_LABEL = re.compile(rb"[=,{(?:]\s*&&\s*(\w+)")
# A macro that heads a block is known by its name.
_CASE_MACRO = re.compile(r"case|default", re.IGNORECASE)
_SWITCH_MACRO = re.compile(r"switch|dispatch", re.IGNORECASE)
_LOOP_MACRO = re.compile(r"for|each|loop|while|iterate", re.IGNORECASE)
_WORD = re.compile(rb"\w*")
_JUMPING_MACRO = re.compile(rb"#[ \t]*define[ \t]+(\w+)(?:[^\n\\]|\\\r?\n?)*?\b(?:break|goto)\b")
_BREAKABLE = frozenset({"switch_statement", "for_statement", "while_statement", "do_statement"})
_ENDS_THE_PROCESS = (
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "abort",
    "longjmp",
    "siglongjmp",
)


class Flow(Builder):
    names = frozenset({"identifier", "this"})
    members: ClassVar = {"field_expression": ("argument", "field")}
    elements = frozenset({"subscript_expression", "pointer_expression"})
    calls: ClassVar = {"call_expression": "function", "new_expression": "type"}
    functions = frozenset({"function_definition", "lambda_expression"})
    classes = frozenset({"field_declaration_list"})
    inert = frozenset(
        {"type_definition", "alias_declaration", "using_declaration", "static_assert_declaration"}
        | {"sizeof_expression", "decltype", "attribute_declaration", "template_argument_list"}
    )
    wrappers = Builder.wrappers | {"condition_clause", "init_statement"}
    halting = frozenset(
        {prefix + name for name in _ENDS_THE_PROCESS for prefix in ("", "std::", "::")}
        | {"__builtin_unreachable", "__builtin_trap", "std::terminate", "std::unreachable"}
    )

    on_conditional_expression = Builder.conditional
    on_while_statement = Builder.while_loop
    on_do_statement = Builder.do_loop
    on_return_statement = on_co_return_statement = Builder.returning
    on_throw_statement = Builder.throw
    on_break_statement = Builder.breaking
    on_continue_statement = Builder.continuing
    read_assignment_expression = Builder.assignment
    read_update_expression = Builder.increment

    @classmethod
    def parse(cls, source: bytes, language: Language) -> Node:
        return Directives(source, "" if language.name == "c-header" else language.grammar).root

    @classmethod
    def is_function(cls, node: Node, outer: Node | None) -> bool:
        is_macro = outer and node.type == "function_definition" and node.parent and node.parent.type not in cls.classes
        return super().is_function(node, outer) and not (is_macro and outer and not outer.has_error)

    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source, function)
        body = function.child_by_field_name("body") or function
        self._directives = deque(_CONDITIONAL.finditer(source, *body.byte_range))
        self._conditionals: list[tuple[list[Loose], list[Loose]]] = []
        """For each open `#if`, the way that skips its branches so far, and the ends of those."""
        self._macro_steps: list[int] = []
        """Those of the statements that may be a macro with a jump in it."""

    def parameters(self) -> list[Node]:
        declarator = self.function.child_by_field_name("declarator")
        found = None
        while declarator:
            found = declarator.child_by_field_name("parameters") or found
            declarator = _inner(declarator)
        return parts(found)

    def declare_parameter(self, node: Node) -> Task:
        yield self._declare(node.child_by_field_name("declarator") if node.named_child_count else node)

    def is_formality(self, node: Node) -> bool:
        return node.type == "declaration" and not first(node, "init_declarator")

    # Bindings

    def _declare(self, declarator: Node | None) -> Task:
        while declarator and declarator.type not in ("identifier", "structured_binding_declarator"):
            # `Lock lock(mutex);` parses as a prototype, and an array's size may be a variable.
            for inner in (declarator.child_by_field_name("parameters"), declarator.child_by_field_name("size")):
                words = [each for each in subtree(inner) if "identifier" in each.type] if inner else []
                self.effects.uses += (self.variable(self.text(each)) for each in words)
            declarator = _inner(declarator)
        yield self.write(declarator, declares=True)

    def read_declaration(self, node: Node) -> Task:
        for declarator in node.children_by_field_name("declarator"):
            yield self.read(declarator.child_by_field_name("value") or node.child_by_field_name("value"))
            yield self._declare(declarator)

    def read_pointer_expression(self, node: Node) -> Task:
        yield self.read(operand := node.child_by_field_name("argument"))
        if self._operator(node) == "&":
            self.change(operand)

    def read_call_expression(self, node: Node) -> Task:
        if self.text(node.child_by_field_name("function")) == "assert":
            self.mention(node)
        else:
            yield self.call(node)

    # Blocks, and the directives in them

    def statement(self, node: Node | None, result: str = "") -> Task:
        if node and node == self.function.child_by_field_name("body"):
            yield self.sequence(parts(first(self.function, "field_initializer_list")))
        if node and (node.type != "expression_statement" or parts(node)):
            yield super().statement(node, result)

    def on_compound_statement(self, node: Node) -> Task:
        with self.scope():
            yield self.sequence(parts(node), self.result)
        self._follow_directives(node.end_byte, node)

    def note_sequence(self, nodes: Sequence[Node]) -> None:
        super().note_sequence([node for node in nodes if node.type != "case_statement"])

    def before(self, statement: Node) -> None:
        self._follow_directives(statement.start_byte, statement)
        if self.ends or not self._macro_steps:
            return
        # The author expects to get here, and a macro's `goto` or `break` may be how.
        macro, previous = self._macro_steps[-1], statement.prev_named_sibling
        if statement.type == "labeled_statement":
            label = self._word(statement).encode()
            is_hidden = not re.search(rb"goto\s+%s\b" % label, self.source[slice(*self.function.byte_range)])
        else:
            is_hidden = (
                previous and previous.type in _BREAKABLE and self.draft.steps[macro].line > previous.start_point[0]
            )
        self.ends = [Loose(macro, g.BUILD)] if is_hidden else []

    def plain(self, node: Node) -> Task:
        yield super().plain(node)
        name = self._word(node) if node.type in ("call_expression", "identifier") else ""
        if self.ends and (name.isupper() or name in _jumping_macros(self.source)):
            self._macro_steps.append(self.ends[0].source)

    def _word(self, node: Node) -> str:
        word = _WORD.match(self.source, node.start_byte)
        return word[0].decode() if word else ""

    def _follow_directives(self, until_byte: int, near: Node) -> None:
        while self._directives and self._directives[0].start() < until_byte:
            directive = self._directives.popleft()
            if directive[1] == b"if":
                line = near.start_point[0] + 1 + self.source.count(b"\n", near.start_byte, directive.start())
                line -= self.source.count(b"\n", directive.start(), near.start_byte)
                step = self._add(Step(line, line, excerpt(directive[0]), role=g.FORMALITY))
                self._conditionals.append(([Loose(step, g.BUILD)], []))
            elif self._conditionals and directive[1] == b"endif":
                bypass, done = self._conditionals.pop()
                self.ends = bypass + done + self.ends
            elif self._conditionals:
                bypass, done = self._conditionals[-1]
                done += self.ends
                self.ends = bypass.copy()
                if directive[1] == b"else":
                    bypass.clear()

    def on_function_definition(self, node: Node) -> Task:
        """Inside a function, this is a macro that heads a block, such as `list_for_each(item, list) { ... }`."""
        header, name = node.child_by_field_name("declarator") or node, self._word(node)
        body = self.statement(node.child_by_field_name("body"))
        if _SWITCH_MACRO.search(name):
            with self.switch(self.emit(node, header)):
                yield body
        elif _LOOP_MACRO.search(name) and not _CASE_MACRO.search(name):
            yield self.loop(node, self._macro_test(node, header))
        else:
            if _CASE_MACRO.search(name):
                self.case(self.text(header))
            bypass = Loose(self.emit(node, header), g.BUILD)
            yield body
            self.ends = self.ends or [bypass]

    def _macro_test(self, node: Node, header: Node) -> Task:
        yield self._declare(header)
        return self.fork(self.emit(node, header))

    def on_attributed_statement(self, node: Node) -> Task:
        yield self.sequence(parts(node))

    on_seh_try_statement = on_seh_finally_clause = on_seh_except_clause = on_attributed_statement

    # Branches and loops

    def _condition(self, node: Node) -> Task:
        """Run what comes before the `;` in `if (int n = f(); n)`, and return the rest."""
        condition = node.child_by_field_name("condition")
        if condition is None or condition.type != "condition_clause":
            return condition
        yield self.statement(condition.child_by_field_name("initializer"))
        return condition.child_by_field_name("value")

    def on_if_statement(self, node: Node) -> Task:
        with self.scope():
            condition = yield self._condition(node)
            yield self.choose(condition, *map(node.child_by_field_name, ("consequence", "alternative")))

    def on_for_statement(self, node: Node) -> Task:
        yield self.counting_loop(node, node, "initializer", "update")

    def on_for_range_loop(self, node: Node) -> Task:
        yield self.statement(node.child_by_field_name("initializer"))
        yield self.each_loop(node, node.child_by_field_name("declarator"), node.child_by_field_name("right"))

    def on_switch_statement(self, node: Node) -> Task:
        yield self.read((yield self._condition(node)))
        with self.switch(self.emit(node, node.child_by_field_name("condition"))):
            yield self.statement(node.child_by_field_name("body"))

    def on_case_statement(self, node: Node) -> Task:
        value = node.child_by_field_name("value")
        self.case(self.text(value) if value else None)
        yield self.sequence([each for each in parts(node) if each != value])

    def on_labeled_statement(self, node: Node) -> Task:
        label, *rest = parts(node)
        self.mark(label)
        yield self.sequence(rest)

    def on_goto_statement(self, node: Node) -> Task:
        yield self.read()
        self.goto(node, node.child_by_field_name("label"))

    def goto(self, node: Node, label: Node | None) -> None:
        if not _COMPUTED_GOTO.match(self.source, node.start_byte):
            super().goto(node, label)
            return
        addressed = {name.decode() for name in _ADDRESSED_LABEL.findall(self.source, *self.function.byte_range)}
        labels = [parts(each)[0] for each in subtree(self.function) if each.type == "labeled_statement"]
        step, self.ends = self.emit(node), []
        for each in labels:
            if self.text(each) in addressed or not addressed:
                self.draft.link([Loose(step, g.CASE, self.text(each))], self.place(each))

    def on_try_statement(self, node: Node) -> Task:
        handlers = [each for each in parts(node) if each.type == "catch_clause"]
        yield self.attempt(node, self.statement(node.child_by_field_name("body")), handlers)

    def catch(self, handler: Node) -> Task:
        caught = parts(handler.child_by_field_name("parameters"))
        for parameter in caught:
            yield self.declare_parameter(parameter)
        return not caught


@lru_cache(1)
def _jumping_macros(source: bytes) -> frozenset[str]:
    return frozenset(name.decode() for name in _JUMPING_MACRO.findall(source))


def _inner(declarator: Node) -> Node | None:
    if declarator.type in ("reference_declarator", "parenthesized_declarator", "variadic_declarator"):
        return first(declarator)
    return declarator.child_by_field_name("declarator")


def is_cpp(source: bytes, language: Language) -> bool:
    """A `.h` file may be either."""
    return not Directives(source, "").is_c if language.name == "c-header" else language.grammar != "c"
