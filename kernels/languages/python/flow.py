"""Control flow of Python."""

import re
from collections.abc import Iterable
from typing import ClassVar

from tree_sitter import Node

from ...extraction.nodes import subtree
from ...flow import graph as g
from ...flow.builder import Builder
from ...flow.draft import Loose
from ...flow.reader import Task, first, parts

# Whether a context manager swallows exceptions is not written where it is used, except in its name.
_SWALLOWS = re.compile(r"suppress|ignore|raises", re.IGNORECASE)


class Flow(Builder):
    members: ClassVar = {"attribute": ("object", "attribute")}
    elements = frozenset({"subscript"})
    calls: ClassVar = {"call": "function"}
    functions = frozenset({"function_definition", "lambda"})
    classes = frozenset({"class_definition"})
    inert = frozenset({"comment", "global_statement", "nonlocal_statement", "type"})
    read_in_patterns = frozenset({"value"})
    logical = frozenset({"boolean_operator"})
    negations = frozenset({"not_operator"})
    throwing = frozenset({"sys.exit", "assert_never", "typing.assert_never"})
    halting = frozenset({"os._exit", "os.abort"})
    nothing = frozenset({"none"})
    may_fall_off = True

    on_while_statement = Builder.while_loop
    on_return_statement = Builder.returning
    on_raise_statement = Builder.throw
    on_break_statement = Builder.breaking
    on_continue_statement = Builder.continuing
    read_assignment = read_augmented_assignment = Builder.assignment

    def ends_in_value(self, body: Node | None) -> bool:
        return self.function.type == "lambda"

    def ending(self, node: Node) -> str:
        is_sure_to_fail = node.type == "assert_statement" and self.text(first(node)) in ("False", "0")
        return g.THROW if is_sure_to_fail else super().ending(node)

    def is_formality(self, node: Node) -> bool:
        """A `yield` that never runs still makes its function a generator."""
        return node.type in ("yield", "pass_statement", "string")

    def arguments(self, call: Node) -> Iterable[tuple[str, Node | None]]:
        listed = call.child_by_field_name("arguments")
        for each in [listed] if listed and listed.type == "generator_expression" else parts(listed):
            if each.type == "keyword_argument":
                yield self.text(each.child_by_field_name("name")), each.child_by_field_name("value")
            else:
                yield {"list_splat": "*", "dictionary_splat": "**"}.get(each.type, ""), each

    # Bindings

    def read_named_expression(self, node: Node) -> Task:
        yield self.read(node.child_by_field_name("value"))
        yield self.write(node.child_by_field_name("name"))

    def read_as_pattern(self, node: Node) -> Task:
        yield self.read(first(node))
        yield self.write(node.child_by_field_name("alias"))

    def read_delete_statement(self, node: Node) -> Task:
        yield self.write(*parts(node))

    def read_import_statement(self, node: Node) -> Task:
        names = node.children_by_field_name("name")
        yield self.write(*(each.child_by_field_name("alias") or first(each) for each in names))

    read_import_from_statement = read_import_statement

    def read_assert_statement(self, node: Node) -> Task:
        yield self.read()
        self.mention(node)

    def on_function_definition(self, node: Node) -> Task:
        definition = node.child_by_field_name("definition") or node
        self.mention(node)
        yield self.write(name := definition.child_by_field_name("name"))
        self.emit(node, name)

    on_class_definition = on_decorated_definition = on_function_definition

    # Branches and loops

    def on_block(self, node: Node) -> Task:
        statements = parts(node)
        has_docstring = len(statements) > 1 and self.unwrapped(statements[0]).type == "string"
        yield self.sequence(statements[has_docstring:])

    def on_if_statement(self, node: Node) -> Task:
        done: list[Loose] = []
        for clause in [node, *node.children_by_field_name("alternative")]:
            failed = yield self.test(clause.child_by_field_name("condition"))
            yield self.statement(clause.child_by_field_name("consequence") or clause.child_by_field_name("body"))
            done += self.ends
            self.ends = failed
        self.ends += done

    def on_conditional_expression(self, node: Node) -> Task:
        then, condition, otherwise = [*parts(node), None, None][:3]
        yield self.choose(condition, then, otherwise)

    def on_for_statement(self, node: Node) -> Task:
        yield self.each_loop(node, node.child_by_field_name("left"), node.child_by_field_name("right"), declares=False)

    def on_list_comprehension(self, node: Node) -> Task:
        element, *clauses = parts(node)
        loops: list[tuple[int, list[Loose]]] = []
        with self.scope():
            for clause in clauses:
                if clause.type == "for_in_clause":
                    target, items = map(clause.child_by_field_name, ("left", "right"))
                    taking = yield self.iterate(clause, target, items, declares=True)
                    head = self.junction(clause)
                    loops.append((head, (yield taking)))
                elif loops:
                    self.draft.link((yield self.test(first(clause))), loops[-1][0])
            yield self.read(element)
            self.effects.uses += filter(None, [self.result])
            self.emit(element, defines=self.result)
        for head, finished in reversed(loops):
            self.draft.link(self.ends, head)
            self.ends = finished

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_match_statement(self, node: Node) -> Task:
        subjects, subject = node.children_by_field_name("subject"), self.temporary()
        yield self.read(*subjects)
        self.emit(node, subjects[-1] if subjects else None, defines=subject)
        done: list[Loose] = []
        for clause in parts(node.child_by_field_name("body")):
            patterns = [each for each in parts(clause) if each.type == "case_pattern"]
            self.effects.uses.append(subject)
            yield self.write(*(name for pattern in patterns for name in self._captures(pattern)))
            step = self.emit(clause, patterns[-1] if patterns else None)
            always_matches = len(patterns) == 1 and self._is_irrefutable(patterns[0])
            failed = [] if always_matches else self.fork(step)
            failed += yield self.test(first(clause.child_by_field_name("guard")))
            yield self.statement(clause.child_by_field_name("consequence"))
            done += self.ends
            self.ends = failed
        self.ends += done

    def _captures(self, pattern: Node) -> Iterable[Node]:
        for node in subtree(pattern):
            inner = parts(node)
            if node.type in ("splat_pattern", "as_pattern"):
                yield from (each for each in inner if each.type == "identifier")
            elif node.type != "class_pattern":
                yield from (each for each in inner if each.type == "dotted_name" and each.named_child_count == 1)

    def _is_irrefutable(self, pattern: Node) -> bool:
        words = self.text(pattern).split(" as ")[0].strip()
        return words.isidentifier() and words not in ("None", "True", "False")

    # Exceptions

    def on_try_statement(self, node: Node) -> Task:
        handlers = [each for each in parts(node) if each.type in ("except_clause", "except_group_clause")]
        body = self.statement(node.child_by_field_name("body"))
        attempt = self.attempt(node, body, handlers, first(node, "else_clause"))
        yield self.with_cleanup(attempt, first(node, "finally_clause"))

    def catch(self, handler: Node) -> Task:
        caught = parts(handler)[:-1]
        yield self.read(*caught)
        return not caught or self.text(caught[0]).split()[0] == "BaseException"

    def on_with_statement(self, node: Node) -> Task:
        clause, body = first(node, "with_clause"), node.child_by_field_name("body")
        yield self.read(clause)
        names = [call.name for call in self.effects.calls]
        head = self.emit(node, clause)
        if any(map(_SWALLOWS.search, names)):
            with self.guarded() as guard:
                yield self.statement(body)
            self.ends += guard.arrived(g.THROW)
            return
        yield self.statement(body)
        following = node.next_named_sibling
        while following and following.is_extra:
            following = following.next_named_sibling
        if following and not self.ends:
            # The author expects to get there, and only the manager can make that so.
            self.ends = [Loose(head, g.EXCEPTION)]
