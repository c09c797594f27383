"""The questions that contracts ask of a syntax tree. A language's `contract.py` answers them in its class `Syntax`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from .. import facts
from ..extraction.nodes import text_of
from ..languages import CALL_GRAPH, Language, language_of
from ..links import Symbol
from .shapes import PUBLIC, SPREAD, Parameter, Shape
from .terms import ANY, NAMED, Term, Type, generic

FILES, NETWORK, DATABASE, PROCESSES, ENVIRONMENT = "files", "network", "database", "processes", "environment"
EVERYTHING = "*"


class Call(NamedTuple):
    node: Node
    arguments: list[Node]
    keywords: list[str]


class Dialect:
    # Types of node.
    functions: ClassVar[frozenset[str]] = frozenset()
    calls: ClassVar[dict[str, str]] = {"call_expression": "function"}
    """With the field of the callee."""
    members: ClassVar[dict[str, tuple[str, str]]] = {}
    """With the fields of the receiver and the name."""
    assignments: ClassVar[dict[str, tuple[str, str]]] = {}
    """With the fields of the two sides."""
    declarations: ClassVar[frozenset[str]] = frozenset()
    """The assignments that make a local."""
    binders: ClassVar[dict[str, str]] = {}
    """What else makes locals, with the field that names them."""
    pairs: ClassVar[dict[str, tuple[str, str]]] = {}
    """The entries of a literal, with the fields of the key and the value."""
    loops: ClassVar[dict[str, str]] = {}
    """With the field of what is iterated over."""
    literals: ClassVar[dict[str, Term]] = {}
    spreads: ClassVar[frozenset[str]] = frozenset()
    transparent: ClassVar[frozenset[str]] = frozenset({"parenthesized_expression"})
    """What has the value of its first child."""
    throws: ClassVar[frozenset[str]] = frozenset({"throw_statement"})

    # The type system.
    plain_types: ClassVar[dict[str, str]] = {}
    """The sort of each of the language's own types."""
    standard_interfaces: ClassVar[dict[str, dict[str, tuple[int, int]]]] = {}
    """The methods of those that a type satisfies without naming them, with their numbers of parameters and results."""
    standard_parameters: ClassVar[dict[str, tuple[str, ...]]] = {}
    """For a pattern of the standard library's functions, the interfaces that they take."""
    is_exact: ClassVar[bool] = False
    """A variable has the type that it is declared with, where elsewhere a test may narrow it."""
    converts: ClassVar[bool] = True
    """Types of one sort, such as two sizes of number, stand in for each other."""
    is_structural: ClassVar[bool] = False
    has_overloads: ClassVar[bool] = False
    has_truthiness: ClassVar[bool] = False
    has_block_scope: ClassVar[bool] = True
    passes_receivers: ClassVar[bool] = False
    """A method that is named through its type takes the receiver as its first argument."""
    starts_unawaited: ClassVar[bool] = True
    """An asynchronous call runs even if nothing awaits it."""
    empty_bases: ClassVar[frozenset[str]] = frozenset()
    """Outside supertypes that add no member and no constructor."""
    constructors: ClassVar[tuple[str, ...]] = ()
    """Their names, where the kind does not tell."""

    effects: ClassVar[dict[str, str]] = {}
    """For each effect, a pattern for the dotted names outside the repository that have it."""
    effects_by_name: ClassVar[dict[str, str]] = {}
    """The same for calls that are not resolved, by the text of the callee."""

    def shape(self, name: Node, symbol: Symbol) -> Shape:
        declaration = self.declaration(name)
        function = self.function_of(declaration)
        listed = function and function.child_by_field_name("parameters")
        return Shape(
            tuple(self.parameters(listed)) if listed else None,
            self.results_of(function or declaration),
            self.visibility(declaration, symbol),
            is_async=bool(function) and bool(re.search(r"\basync\b", symbol.signature.partition("(")[0])),
            is_static=bool(symbol.flags & facts.STATIC),
            is_abstract=bool(symbol.flags & facts.ABSTRACT),
        )

    def declaration(self, name: Node) -> Node:
        return name.parent or name

    def results_of(self, function: Node) -> tuple[str, ...]:
        result = field(function, "return_type", "type")
        return (self.type_text(result),) if result else ()

    def function_of(self, declaration: Node) -> Node | None:
        return declaration if declaration.child_by_field_name("parameters") else None

    def parameters(self, listed: Node) -> Iterator[Parameter]:
        for each in children(listed):
            yield Parameter(text_of(field(each, "name", "pattern")), self.type_text(field(each, "type")))

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        return PUBLIC

    def type_text(self, node: Node | None) -> str:
        return " ".join(text_of(node).split())

    def type(self, written: str) -> Type:
        name, _ = generic(written, "<")
        return (Term(self.plain_types.get(name, NAMED if name.isidentifier() else ANY), name),)

    def has_member(self, term: Term, name: str) -> bool:
        """Whether one of the language's own types may have it."""
        return True

    def may_inherit(self, outside_base: str, name: str) -> bool:
        """Whether a supertype from outside the repository may supply this member."""
        return True

    def receiver(self, name: Node) -> Node | None:
        around = name.parent
        if around and (fields := self.members.get(around.type)) and around.child_by_field_name(fields[1]) == name:
            return around.child_by_field_name(fields[0])
        return None

    def mention(self, name: Node) -> Node:
        """A name with its receiver."""
        return name.parent if name.parent and self.receiver(name) and name.parent.type not in self.calls else name

    def last_name(self, expression: Node) -> Node:
        """The `c` of `a.b.c` and of `a.b.c()`."""
        fields = self.members.get(expression.type)
        inner = field(expression, fields[1] if fields else self.calls.get(expression.type, ""))
        return self.last_name(inner) if inner else expression

    def call_of(self, name: Node) -> Call | None:
        callee = self.mention(name)
        while callee.parent and callee.parent.type in ("generic_type", "generic_function", "non_null_expression"):
            callee = callee.parent
        around = callee.parent
        is_called = around and around.type in self.calls and field(around, self.calls[around.type]) == callee
        return self.call(around) if around and is_called else None

    def call(self, node: Node) -> Call:
        found, listed = Call(node, [], []), node.child_by_field_name("arguments")
        for each in (children(listed) if listed.type.startswith("argument") else [listed]) if listed else ():
            keyword = each.child_by_field_name("name") if each.type == "keyword_argument" else None
            found.arguments.append((keyword and field(each, "value")) or each)
            found.keywords.append(SPREAD if each.type in self.spreads else text_of(keyword))
        return found

    def is_awaited(self, call: Node) -> bool:
        around = call.parent
        return bool(around) and (
            around.type.startswith("await") or (around.type in self.transparent and self.is_awaited(around))
        )

    def is_guarded(self, name: Node) -> bool:
        """Whether the code here is prepared for the name to be missing."""
        return False

    def expects_failure(self, node: Node) -> bool:
        """Whether this is a test that misuses something on purpose."""
        return False

    def raised(self, node: Node) -> str | None:
        """The name of the error, if this node raises one."""
        thrown = next(iter(children(node)), None) if node.type in self.throws else None
        name = text_of(self.last_name(thrown)) if thrown else ""
        return name if name[:1].isupper() or (thrown and name.isidentifier() and thrown.type in self.calls) else None

    def caught(self, statement: Node) -> Iterator[str]:
        """The errors that a `try` statement ends."""
        for clause in statement.children:
            if clause.type == "catch_clause":
                head = text_of(clause).partition("{")[0]
                names = re.findall(r"\b[A-Z]\w*|\w+_error", head)
                yield from [EVERYTHING] if not names or {"Exception", "Throwable"} & set(names) else names

    def error_bases(self, name: str) -> list[str]:
        """The supertypes of one of the language's own errors."""
        return []


def dialect_of(path: str) -> Dialect | None:
    language = language_of(path)
    return _dialect(language) if language and language.depth == CALL_GRAPH else None


@cache
def _dialect(language: Language) -> Dialect:
    return language.part("contract").Syntax()


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, (node.child_by_field_name(name) for name in names if name)), None)


def children(node: Node) -> list[Node]:
    return [each for each in node.named_children if not each.is_extra]


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def descendants(node: Node, skipped: frozenset[str] = frozenset()) -> Iterator[Node]:
    """In the order of the source, without what is inside a node of the `skipped` types."""
    pending = node.named_children[::-1]
    while pending:
        yield (each := pending.pop())
        if each.type not in skipped:
            pending += each.named_children[::-1]


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
