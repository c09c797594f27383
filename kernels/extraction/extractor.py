"""The walk over a syntax tree that every language's extractor builds on.

A subclass has a method `on_TYPE(node)` for each type of node that matters to it. The method records
definitions and sites, and returns the expression for the node's value. Any other node is walked through.

Locals never reach the facts: `locals` maps each to the expression that it holds at this point.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, ClassVar

from tree_sitter import Node

from .. import facts as f
from ..facts import Definition, Expression, Facts, Route, Site
from .grammars import grammar, parse

EXPRESSION_HEIGHT_MAX = 150
UNION_MEMBERS_MAX = 12
SIGNATURE_CHARACTERS_MAX = 300
DOC_CHARACTERS_MAX = 400

_NAMING = frozenset({f.NAME, f.DEFINITION, f.MEMBER, f.MODULE, f.IMPORT})

Handler = Callable[[Any, Node], int]


class Extractor:
    leaves: ClassVar[frozenset[str]] = frozenset({"comment"})
    """Types of node with nothing in them to walk."""
    branches: ClassVar[frozenset[str]] = frozenset()
    """Types of node that add one to a function's cyclomatic complexity."""

    def __init__(self, source: bytes, grammar_name: str) -> None:
        self.source = source
        self.root = parse(source, grammar_name).root_node
        self.handlers = _handlers(type(self), grammar_name)
        lines = source.count(b"\n") + (not source.endswith(b"\n"))
        self.definitions = [Definition("", "module", 0, 1, 1, lines, 0, 0, len(source))]
        self.expressions: list[Expression] = [(f.UNKNOWN, "", 0, ())]
        self.sites: list[Site] = []
        self.routes: list[Route] = []
        self.provides: list[str] = []
        self.data: Any = None
        self.scope = 0
        """The definition that the walk is in."""
        self.locals: dict[Any, int] = {}
        self._numbers: dict[Expression, int] = {}
        self._heights = [0]

    def run(self) -> Facts:
        self.visit(self.root)
        self.sites.sort(key=lambda site: site[5])
        return Facts(
            self.provides, self.definitions, self.expressions, self.sites, self.routes, self.data, self.root.has_error
        )

    # Walking

    def visit(self, node: Node | None) -> int:
        if node is None:
            return 0
        return self.handlers[node.kind_id](self, node)

    def walk(self, node: Node) -> int:
        handlers = self.handlers
        for child in node.named_children:
            handlers[child.kind_id](self, child)
        return 0

    def field(self, node: Node, name: str) -> int:
        """Visit one field of a node. Broken source may lack any of them."""
        child = node.child_by_field_name(name)
        return 0 if child is None else self.handlers[child.kind_id](self, child)

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def inside(self, definition: int) -> "_Inside":
        """Walk the body of a definition. The locals around it stay visible, and its own end with it."""
        return _Inside(self, definition)

    # Definitions

    def define(self, name: str, kind: str, name_node: Node, whole: Node, **fields: Any) -> int:
        """Add a definition to the current scope, or to `parent`, and return its number."""
        end_row, end_column = whole.end_point
        first_row = whole.start_point[0]
        self.definitions.append(
            Definition(
                name,
                kind,
                fields.pop("parent", self.scope),
                name_node.start_point[0] + 1,
                first_row + 1,
                end_row + (end_column > 0 or end_row == first_row),
                name_node.start_byte,
                whole.start_byte,
                whole.end_byte,
                complexity=int(kind in f.FUNCTION_KINDS),
                **fields,
            )
        )
        return len(self.definitions) - 1

    def define_import(self, name: str, node: Node, imported: int, flags: int = 0) -> int:
        """Bind `name` in the current scope. The name `*` brings in every member of `imported`."""
        return self.define(name, "import", node, node, type=imported, flags=flags | f.UNLISTED)

    def header(self, whole: Node, body: Node | None = None) -> str:
        """The text of a definition up to its body, on one line."""
        end = min((body.start_byte if body else whole.end_byte), whole.start_byte + 4 * SIGNATURE_CHARACTERS_MAX)
        words = self.source[whole.start_byte : end].decode(errors="replace").split()
        return " ".join(words).rstrip(":;{ ")[:SIGNATURE_CHARACTERS_MAX]

    def comment_above(self, node: Node, passing: Iterable[str] = ()) -> str:
        """The comments that end on the lines just above a node, past siblings of the types `passing`."""
        lines: list[str] = []
        while (above := node.prev_sibling) and above.end_point[0] >= node.start_point[0] - 1:
            if "comment" in above.type:
                lines[:0] = self.text(above).splitlines()
            elif above.type not in passing:
                break
            node = above
        return summary(line.strip().removesuffix("*/").lstrip("/*!#") for line in lines)

    def count_branch(self) -> None:
        self.definitions[self.scope].complexity += 1

    # Expressions

    def make(self, operation: int, label: str = "", scope: int = 0, operands: tuple[int, ...] = ()) -> int:
        """The number of an expression. Equal ones share it, so each is stored and evaluated once."""
        expression = (operation, label, scope, operands)
        number = self._numbers.get(expression)
        if number is None:
            heights = self._heights
            height = 0
            for operand in operands:
                if heights[operand] > height:
                    height = heights[operand]
            if height >= EXPRESSION_HEIGHT_MAX:
                return 0
            number = self._numbers[expression] = len(heights)
            heights.append(height + 1)
            self.expressions.append(expression)
        return number

    def of(self, operation: int, operand: int, label: str = "") -> int:
        """An expression of one operand, which is unknown if the operand is."""
        if not operand:
            return 0
        return self._numbers.get((operation, label, 0, (operand,))) or self.make(operation, label, 0, (operand,))

    def instance(self, type_: int, *arguments: int) -> int:
        if arguments and type_ and any(arguments):
            type_ = self.make(f.APPLY, operands=(type_, *arguments))
        return self.of(f.INSTANCE, type_)

    def builtin(self, name: str, *arguments: int) -> int:
        return self.instance(self.make(f.BUILTIN, name), *arguments)

    def union(self, members: Iterable[int]) -> int:
        flat: dict[int, None] = {}
        for member in filter(None, members):
            expression = self.expressions[member]
            if expression[0] == f.UNION:
                flat.update(dict.fromkeys(expression[3]))
            else:
                flat[member] = None
        if len(flat) < 2:
            return next(iter(flat), 0)
        return self.make(f.UNION, operands=tuple(flat)[:UNION_MEMBERS_MAX])

    def held(self, expression: int) -> int:
        """What a variable holds once it is given `expression`: a value, and no longer a name."""
        return self.of(f.VALUE, expression) if self.expressions[expression][0] in _NAMING else expression

    # Sites

    def site(self, role: int, name_node: Node, expression: int, name: str | None = None) -> int:
        written = self.text(name_node) if name is None else name
        self.sites.append((role, written, expression, self.scope, name_node.start_point[0] + 1, name_node.start_byte))
        return expression

    def call(self, name_node: Node | None, callee: int, arguments: Iterable[int], through_local: bool = False) -> int:
        """The result of a call, which is a site if the callee has a name.

        A call through a local variable can only be a possible one, and says nothing of other symbols of its name.
        """
        if through_local:
            callee = self.of(f.VALUE, callee)
            if not callee:
                return 0
        result = self.make(f.CALL, operands=(callee, *arguments)) if callee else 0
        return result if name_node is None else self.site(f.CALLS, name_node, result)


class _Inside:
    """`contextmanager` would cost three times as much, at every function."""

    def __init__(self, extractor: Extractor, definition: int) -> None:
        self._extractor = extractor
        self._definition = definition

    def __enter__(self) -> None:
        walk = self._extractor
        self._outer = walk.scope, walk.locals
        walk.scope, walk.locals = self._definition, walk.locals.copy()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._extractor.scope, self._extractor.locals = self._outer


def summary(lines: Iterable[str]) -> str:
    """The first paragraph of a doc comment, on one line."""
    words: list[str] = []
    for line in lines:
        if words and not line.strip():
            break
        words += line.split()
    return " ".join(words)[:DOC_CHARACTERS_MAX]


@cache
def _handlers(extractor: type[Extractor], grammar_name: str) -> list[Handler]:
    language = grammar(grammar_name)
    # The id of an ERROR node is the largest that 16 bits hold.
    table: list[Handler] = [Extractor.walk] * (1 << 16)
    for kind_id in filter(language.node_kind_is_named, range(language.node_kind_count)):
        kind = language.node_kind_for_id(kind_id)
        handler = getattr(extractor, f"on_{kind}", _nothing if kind in extractor.leaves else Extractor.walk)
        table[kind_id] = counting(handler) if kind in extractor.branches else handler
    return table


def _nothing(extractor: Extractor, node: Node) -> int:
    return 0


def counting(handler: Handler) -> Handler:
    """The handler of a node that is also a branch."""

    def counted(extractor: Extractor, node: Node) -> int:
        extractor.count_branch()
        return handler(extractor, node)

    return counted
