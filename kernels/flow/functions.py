"""The functions of one file, named or not, and the syntax graph of each."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from .. import facts
from ..extraction.nodes import subtree
from ..languages import Language
from ..links import Symbol
from .builder import builder_of
from .graph import FlowGraph

ANONYMOUS = "<anonymous>"
_HOLDS_NO_BODY = facts.TYPE_KINDS | facts.MODULE_KINDS | {"macro"}


class Function(NamedTuple):
    node: Node
    label: str
    line: int
    symbol: Symbol | None
    """None for a function without a name."""

    @property
    def end_line(self) -> int:
        return self.node.end_point[0] + 1


class Outline(NamedTuple):
    graph: FlowGraph
    sequences: list[list[tuple[int, int]]]
    """For each list of statements, the first and last line of each."""


class SourceFile:
    def __init__(self, source: bytes, language: Language, symbols: Iterable[Symbol] = ()) -> None:
        """`source` is UTF-8, and `symbols` are those that were extracted from it."""
        self.source, self.language = source, language
        self._builder = builder_of(language)
        self.functions = self._named(self._nodes(source), list(symbols))
        """In the order of the source."""

    def outline(self, function: Function) -> Outline:
        builder = self._builder(self.source, function.node)
        return Outline(builder.build(), builder.sequences)

    def graph(self, function: Function) -> FlowGraph:
        return self.outline(function).graph

    def function_of(self, symbol: Symbol) -> Function | None:
        return next((each for each in self.functions if each.symbol and each.symbol.key == symbol.key), None)

    def _nodes(self, source: bytes) -> list[Node]:
        found: list[Node] = []
        around: list[Node] = []
        for node in subtree(self._builder.parse(source, self.language)):
            if node.type in self._builder.functions:
                while around and around[-1].end_byte <= node.start_byte:
                    around.pop()
                if self._builder.is_function(node, around[-1] if around else None):
                    found.append(node)
                    around.append(node)
        return found

    def _named(self, nodes: list[Node], symbols: list[Symbol]) -> list[Function]:
        starts = [node.start_byte for node in nodes]
        owners: dict[Node, Symbol] = {}
        for symbol in symbols:
            if symbol.kind in _HOLDS_NO_BODY or symbol.flags & facts.DECLARATION:
                continue
            node = _own_node(
                symbol, nodes[bisect_left(starts, symbol.start_byte) : bisect_left(starts, symbol.end_byte)]
            )
            if node is None and symbol.kind in facts.FUNCTION_KINDS and self._builder.has_macros:
                # The parser takes what a macro wraps for mere tokens, but can read it alone.
                lines_before = re.sub(rb"[^\n]", b" ", self.source[: symbol.start_byte])
                inner = self._nodes(lines_before + self.source[symbol.start_byte : symbol.end_byte])
                nodes, node = nodes + inner, _own_node(symbol, inner)
            if node:
                owners[node] = symbol
        functions, around = [], []
        for node in sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte)):
            while around and around[-1].node.end_byte <= node.start_byte:
                around.pop()
            if symbol := owners.get(node):
                around.append(function := Function(node, symbol.qualified, symbol.line, symbol))
            else:
                name = node.child_by_field_name("name")
                word = self.source[name.start_byte : name.end_byte].decode(errors="replace") if name else ANONYMOUS
                function = Function(
                    node, f"{around[-1].label}.{word}" if around else word, node.start_point[0] + 1, None
                )
            functions.append(function)
        return functions


def _own_node(symbol: Symbol, inside: list[Node]) -> Node | None:
    """A decorator may hold a function before the name. A variable is a function only if its value is just that."""
    after = [node for node in inside if node.end_byte > symbol.name_byte]
    if symbol.kind in facts.FUNCTION_KINDS:
        return after[0] if after else None
    return after[0] if after and all(node.end_byte <= after[0].end_byte for node in after) else None
