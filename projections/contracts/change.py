"""Two versions of a repository side by side: what became of each symbol, and of each place that names one."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ...events.log import Log
from ...kernels import facts
from ...kernels.contracts.dialect import dialect_of
from ...kernels.line_diff import earlier, hunks
from ...kernels.links import Address, Edge
from ..graph.graph import Graph, Node
from ..graph.hierarchy import implementations
from ..temporal.symbols import Outlines
from .code import Code, is_type
from .findings import Finding, cause
from .types import Types


class Site(NamedTuple):
    """A name in the new version, and what the same place named in the old one."""

    path: str
    byte: int
    name: str
    edge: Edge | None
    """None where the name now makes no edge, as the key of a field that is gone."""
    target: Node | None
    old_edge: Edge | None
    old_target: Node | None
    is_edited: bool
    """Whether its line is new or was changed."""


class Change:
    def __init__(self, log: Log, old: Code, new: Code) -> None:
        self.log, self.old, self.new = log, old, new
        self.old_types, self.types = Types(old), Types(new)
        before, after = old.graph.files, new.graph.files
        self.paths = sorted({path for path, _ in before.items() ^ after.items()})
        self.comparison = Outlines(log).changes((path, before.get(path), after.get(path)) for path in self.paths)
        self._pairs = list(self.comparison.pairs())
        self._successors = {was.address: now for was, now in self._pairs}
        self._predecessors = {now.address: was for was, now in self._pairs}
        self._compared = set(self.paths).difference(self.comparison.unknown)
        self.sites = cache(self._sites)
        self._matched = cache(self._places)

    def successor(self, node: Node) -> Node | None:
        is_compared = node.path in self._compared
        return self._successors.get(node.address) if is_compared else self.new.graph.node(node.address)

    def predecessor(self, node: Node) -> Node | None:
        is_compared = node.path in self._compared
        return self._predecessors.get(node.address) if is_compared else self.old.graph.node(node.address)

    @cached_property
    def reshaped(self) -> dict[Address, Node]:
        """The symbols whose interface differs, as they are now."""
        pairs = ((was, now) for was, now in self._pairs if dialect_of(now.path) and self._may_differ(was, now))
        found = {now.address: now for was, now in pairs if self.old.shape(was) != self.new.shape(now)}
        # Calls lead to the body, whichever of its overloads changed, came or went.
        overloads = (each.node for each in self.comparison.changes if each.node.symbol.flags & facts.DECLARATION)
        names = {(node.path, node.symbol.qualified) for node in overloads}
        bodies = (now for _, now in self._pairs if (now.path, now.symbol.qualified) in names)
        return found | {each.address: each for each in bodies}

    @cached_property
    def retyped(self) -> dict[Address, Node]:
        """The types that gained, lost or changed a member or a supertype, and their subtypes."""
        moves = [each for each in self.comparison.changes if each.change != "changed" and dialect_of(each.node.path)]
        owners = [self.new.owner(node) for node in (*self.reshaped.values(), *(e.new for e in moves if e.new))]
        owners += (self.successor(was) for each in moves if each.old and (was := self.old.owner(each.old)))
        edited = (each for each in self.comparison.changes if each.old and each.new and is_type(each.new))
        owners += (
            e.new for e in edited if e.old and e.new and self._bases(self.old, e.old) != self._bases(self.new, e.new)
        )
        found = {each.address: each for each in owners if each}
        heirs = (each.node for each in implementations(self.new.graph, set(found)) if not each.anonymous_line)
        return found | {each.address: each for each in heirs}

    @cached_property
    def relinked(self) -> list[str]:
        """The files that changed, or in which a name leads elsewhere than it did."""
        old, new = self.old.graph, self.new.graph
        shared = {segment.path for segment in old.segments} & {segment.path for segment in new.segments}
        apart = {path for graph in (old, new) for path in _outside(graph, shared)}
        differing = (path for path in sorted(apart) if new.has(path) and dialect_of(path))
        return [path for path in differing if path in self._compared or old.links(path) != new.links(path)]

    def uses(self, nodes: Iterable[Node]) -> Iterator[Site]:
        """Of these symbols of the new version."""
        addresses = {node.address for node in nodes}
        for path in dict.fromkeys(use.holder.path for _, use in self.new.graph.uses_of(addresses)):
            yield from (each for each in self.sites(path) if each.target and each.target.address in addresses)

    def is_untouched(self, path: str, byte: int) -> bool:
        """Whether the function around a place is as it was; outside functions, whether its line is."""
        if path not in self._compared:
            return True
        holder = self.new.holder_at(path, byte)
        if holder.symbol.kind not in facts.FUNCTION_KINDS:
            return self.new.file(path).line_at(byte) not in self._matched(path)[1]
        was = self.predecessor(holder)
        return bool(was) and self.old.text(was).split() == self.new.text(holder).split()

    def finding(self, kind: str, path: str, byte: int, source: Node, message: str, doubt: str = "") -> Finding:
        """`source` is the symbol whose change is the cause, in either version."""
        now = self.new.graph.node(source.address)
        was = self.predecessor(now) if now else source
        now = now or self.successor(source)
        change = " => ".join(each.symbol.signature if each else "" for each in (was, now))
        line, holder = self.new.file(path).line_at(byte), self.new.holder_at(path, byte)
        if not doubt and (file := self.new.file(path)).dialect.expects_failure(file.at(byte)):
            doubt = "the code expects this to fail"
        return Finding(kind, path, line, holder.label, message, cause(now or source), f"{change}; {message}", doubt)

    def _may_differ(self, was: Node, now: Node) -> bool:
        """This spares the parser when only a body changed. In C++, visibility stands apart from the member."""
        old, new = was.symbol, now.symbol
        if is_type(now) or now.symbol.kind == "module":
            return (is_type(now) and self.old.text(was) != self.new.text(now)) or old.flags != new.flags
        return (
            old.flags != new.flags
            or self.old.text(was) != self.new.text(now)
            or self.new.file(now.path).dialect.has_overloads
        )

    @staticmethod
    def _bases(code: Code, type_: Node) -> tuple[list[str], list[str]]:
        ours, outside = code.lineage(type_)
        return [each.symbol.name for each in ours[1:]], outside

    def _sites(self, path: str) -> list[Site]:
        new, old = self.new, self.old
        now, before = new.sites(path), old.sites(path)
        if path in self._compared:
            places, edited = self._matched(path)
        else:
            places, edited = before, set[int]()
        lost: dict[str, list[Edge]] = {}
        for byte in before.keys() - {edge.byte for edge in places.values()}:
            lost.setdefault(before[byte].name, []).append(before[byte])
        found = []
        for byte in sorted(now.keys() | places.keys()):
            edge, was = now.get(byte), places.get(byte)
            if edge and not was and edge.name in lost:
                holder = new.graph.symbols(path)[edge.holder].qualified
                near = (e for e in lost[edge.name] if old.graph.symbols(path)[e.holder].qualified == holder)
                distances = {(each.kind != edge.kind, abs(each.line - edge.line)): each for each in near}
                was = distances[min(distances)] if distances else None
            name = edge.name if edge else places[byte].name
            is_edited = bool(edge and edge.line in edited)
            found.append(Site(path, byte, name, edge, new.target(path, edge), was, old.target(path, was), is_edited))
        return found

    def _places(self, path: str) -> tuple[dict[int, Edge], set[int]]:
        """The old edges on lines that are as they were, by their new place; and the other lines."""
        new = self.new.file(path)
        if not self.old.graph.has(path):
            return {}, set(range(1, len(new.lines) + 1))
        old = self.old.file(path)
        changes = hunks(*([line.strip() for line in each.lines] for each in (old, new)))
        origins = [earlier(changes, number) for number in range(len(new.lines))]
        went = {was + 1: now for now, (was, is_edited) in enumerate(origins, 1) if was is not None and not is_edited}
        places = {
            byte - old.from_end(edge.line) + new.from_end(went[edge.line]): edge
            for byte, edge in self.old.sites(path).items()
            if edge.line in went
        }
        return places, set(range(1, len(new.lines) + 1)) - set(went.values())


def _outside(graph: Graph, shared: set[Path]) -> Iterator[str]:
    """The files whose records are not in a segment that both graphs have."""
    return (path for segment in graph.segments if segment.path not in shared for path in segment.entries)
