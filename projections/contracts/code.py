"""One version of a repository, read as closely as a contract needs. A file is parsed when it is first asked about."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from ...kernels import facts, links
from ...kernels.contracts.dialect import Dialect, dialect_of
from ...kernels.contracts.shapes import EITHER, FILE, POSITIONAL, Parameter, Shape
from ...kernels.contracts.values import Values
from ...kernels.extraction.grammars import parse
from ...kernels.languages import language_of
from ...kernels.links import Address, Edge
from ..graph import parts
from ..graph.calls import outgoing
from ..graph.graph import Graph, Node, Use

Source = Callable[[str], bytes]

_IMPLIED = (links.OVERRIDES, links.NEEDS, links.CONSTRUCTS, links.MAY_CALL)


class File:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        self.dialect = dialect_of(path) or Dialect()
        self.values = Values(self.dialect)

    @cached_property
    def root(self) -> Syntax:
        language = language_of(self.path)
        return parse(self.source, language.grammar if language else "").root_node

    @cached_property
    def lines(self) -> list[bytes]:
        return self.source.split(b"\n")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def at(self, byte: int) -> Syntax:
        return self.root.descendant_for_byte_range(byte, byte + 1) or self.root

    def line_at(self, byte: int) -> int:
        return bisect_right(self._starts, byte)

    def from_end(self, line: int) -> int:
        """Where a line's text ends. Places are measured from there, so that indenting moves none."""
        return self._starts[line - 1] + len(self.lines[line - 1].rstrip())


class Code:
    def __init__(self, graph: Graph, source: Source) -> None:
        self.graph = graph
        self.file = cache(lambda path: File(path, source(path)))
        self.sites = cache(self._sites)
        self._shapes: dict[Address, Shape] = {}
        self._members: dict[Address, dict[str, Node]] = {}
        self._lineages: dict[Address, tuple[list[Node], list[str]]] = {}

    def shape(self, node: Node) -> Shape:
        if node.address not in self._shapes:
            is_read = dialect_of(node.path) and node.symbol.kind != "module"
            file = self.file(node.path) if is_read else None
            self._shapes[node.address] = (
                file.dialect.shape(file.at(node.symbol.name_byte), node.symbol) if file else Shape()
            )
        return self._shapes[node.address]

    def text(self, node: Node) -> bytes:
        return self.file(node.path).source[node.symbol.start_byte : node.symbol.end_byte]

    def syntax(self, node: Node) -> Syntax:
        root = self.file(node.path).root
        return root.descendant_for_byte_range(node.symbol.start_byte, node.symbol.end_byte) or root

    def address(self, path: str, edge: Edge | None) -> Address | None:
        return self.graph.links(path).targets[edge.target] if edge and edge.target >= 0 else None

    def target(self, path: str, edge: Edge | None) -> Node | None:
        address = self.address(path, edge)
        return self.graph.node(address) if address else None

    def named_by(self, path: str, expression: Syntax) -> Node | None:
        """What a name, a member or a call leads to."""
        return self.target(path, self.sites(path).get(self.file(path).dialect.last_name(expression).start_byte))

    def holder_at(self, path: str, byte: int) -> Node:
        around = (each for each in self.graph.nodes(path)[1:] if each.symbol.start_byte <= byte < each.symbol.end_byte)
        named = [each for each in around if each.symbol.kind in facts.FUNCTION_KINDS | facts.TYPE_KINDS]
        return max(named, key=lambda each: each.symbol.start_byte, default=self.graph.nodes(path)[0])

    def owner(self, node: Node) -> Node | None:
        """The type of a member."""
        found = parts.owner(self.graph, node)
        return found if is_type(found) and found != node else None

    def members(self, type_: Node) -> dict[str, Node]:
        """Its own, in order. A static one is marked, since it cannot stand in for any other."""
        if type_.address not in self._members:
            inside = (each for each in parts.with_all_members(self.graph, [type_]) if self.owner(each) == type_)
            self._members[type_.address] = found = {}
            for each in inside:
                found.setdefault("static " * self.shape(each).is_static + each.symbol.name, each)
        return self._members[type_.address]

    def lineage(self, type_: Node) -> tuple[list[Node], list[str]]:
        """A type and its supertypes, nearest first; and the names of those outside the repository."""
        if type_.address not in self._lineages:
            ours, outside = self._lineages[type_.address] = [type_], list[str]()
            for each in ours:
                for use, address in self.bases(each):
                    if (base := address and self.graph.node(address)) and is_type(base):
                        ours += [] if base in ours else [base]
                    else:
                        outside.append(address[1] if address else use.edge.name)
        return self._lineages[type_.address]

    def bases(self, type_: Node) -> list[tuple[Use, Address | None]]:
        """Those that it names. An interface that it only satisfies has an edge at the type's own name."""
        found = outgoing(self.graph, type_, (facts.INHERITS,))
        is_go = type_.path.endswith(".go")
        return [each for each in found if not is_go or each[0].edge.byte != type_.symbol.name_byte]

    def all_members(self, type_: Node) -> dict[str, Node]:
        return {name: node for each in self.lineage(type_)[0][::-1] for name, node in self.members(each).items()}

    def signatures(self, target: Node) -> list[tuple[Node, Shape]]:
        """The ways to call a function or to construct a type. Empty if they are not known."""
        if is_type(target):
            return self._constructors(target)
        dialect, symbol = self.file(target.path).dialect, target.symbol
        near = self.graph.named(symbol.name) if dialect.has_overloads else self.graph.nodes(target.path)
        namesakes = [each for each in near if each.symbol.qualified == symbol.qualified]
        declared = [each for each in namesakes if each.symbol.flags & facts.DECLARATION]
        chosen = declared or namesakes
        if dialect.has_overloads:
            chosen = [each for each in namesakes if self._is_beside(each, target)]
            # C has no overloads, so a prototype that disagrees with the body is only out of date.
            chosen = [each for each in chosen if each.path.endswith(".c") and each not in declared] or chosen
        return [(each, self.shape(each)) for each in chosen if self.shape(each).parameters is not None]

    def _is_beside(self, other: Node, target: Node) -> bool:
        if other.path == target.path or target.path.endswith(".java"):
            return other.path == target.path
        is_same_language = dialect_of(other.path) and type(dialect_of(other.path)) is type(dialect_of(target.path))
        return bool(is_same_language) and FILE not in (self.shape(other).visibility, self.shape(target).visibility)

    def _constructors(self, type_: Node) -> list[tuple[Node, Shape]]:
        dialect, (ours, outside) = self.file(type_.path).dialect, self.lineage(type_)
        for each in ours[:1] if dialect.has_overloads else ours:
            members = self.members(each)
            made = [members[name] for name in dialect.constructors if name in members]
            if made := made or [member for member in members.values() if member.symbol.kind == "constructor"]:
                return self.signatures(made[0])
            if self.shape(each).is_record:
                return [(each, self.record(each))] if dialect.constructors else []
        is_bare = type_.symbol.kind == "class" and not dialect.has_overloads and not self.shape(type_).wrappers
        is_open = any(base.rpartition(".")[2] not in dialect.empty_bases for base in outside)
        return [(type_, Shape(()))] if is_bare and not is_open else []

    def record(self, type_: Node) -> Shape:
        """The constructor that a type's fields make."""
        dialect, fields = self.file(type_.path).dialect, {}
        for each in self.lineage(type_)[0][::-1] if dialect.constructors else [type_]:
            for name, member in self.members(each).items() if self.shape(each).is_record else ():
                shape = self.shape(member)
                is_declared = member.symbol.kind == "field" and not member.symbol.signature.startswith("self.")
                if is_declared and shape.results and "ClassVar" not in shape.results[0]:
                    passing = EITHER if dialect.constructors else POSITIONAL
                    fields[name] = Parameter(name, shape.results[0], shape.is_optional, passing)
        return replace(self.shape(type_), parameters=tuple(fields.values()))

    def _sites(self, path: str) -> dict[int, Edge]:
        """By its place, the edge that each written name makes."""
        return {edge.byte: edge for edge in reversed(self.graph.links(path).edges) if edge.kind not in _IMPLIED}


def is_type(node: Node) -> bool:
    return node.symbol.kind in facts.TYPE_KINDS or node.symbol.kind == "type"
