"""Which calls, imports and routes differ between two graphs. An edge that only followed a move is no change."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from ...kernels import facts
from ...kernels.links import MODULE_KEY, Address
from ..graph.graph import Graph, Node, Use
from ..graph.imports import imports_of
from ..graph.routes import BoundRoute, routes
from ..graph.segment import LINKS
from .symbols import ADDED, REMOVED, Comparison

Item = TypeVar("Item")
Renaming = Callable[[Address], Address]


class EdgeChange(NamedTuple):
    change: str
    use: Use
    target: Address
    """Like `use`, in the old graph if it was removed. Outside the repository its path is empty."""


class EdgeDifference:
    def __init__(self, old: Graph, new: Graph, comparison: Comparison) -> None:
        self._old, self._new = old, new
        self._went = {before.address: after.address for before, after in comparison.pairs()}
        self._went |= _moved_files(old, new, self._went)
        self._paths = sorted(_relinked(old, new) - set(comparison.unknown))

    def calls(self) -> list[EdgeChange]:
        """Resolved ones, once for each caller and callee."""
        return self._edges(_calls)

    def imports(self) -> list[EdgeChange]:
        """Once for each file and what it imports: a file, or a name from outside."""
        return self._edges(_imports)

    def routes(self) -> list[tuple[str, BoundRoute]]:
        """A route that has another handler is both removed and added."""

        def keyed(graph: Graph, renamed: Renaming) -> dict[Hashable, BoundRoute]:
            return {
                (each.method, each.url, renamed(each.handler.address) if each.handler else each.outside): each
                for each in routes(graph)
            }

        return list(_one_sided(keyed(self._old, self._renamed), keyed(self._new, _same)))

    def _renamed(self, address: Address) -> Address:
        return self._went.get(address, address)

    def _edges(self, of: Callable[[Graph, str], Iterator[tuple[Address, Use, Address]]]) -> list[EdgeChange]:
        def keyed(graph: Graph, renamed: Renaming) -> dict[Hashable, tuple[Use, Address]]:
            found: dict[Hashable, tuple[Use, Address]] = {}
            for path in self._paths:
                for source, use, target in of(graph, path):
                    found.setdefault((renamed(source), renamed(target)), (use, target))
            return found

        sides = _one_sided(keyed(self._old, self._renamed), keyed(self._new, _same))
        changes = (EdgeChange(change, *edge) for change, edge in sides)
        return sorted(changes, key=lambda each: (each.use.holder.path, each.use.edge.line))


def _same(address: Address) -> Address:
    return address


def _one_sided(old: Mapping[Hashable, Item], new: Mapping[Hashable, Item]) -> Iterator[tuple[str, Item]]:
    yield from ((REMOVED, item) for key, item in old.items() if key not in new)
    yield from ((ADDED, item) for key, item in new.items() if key not in old)


def _calls(graph: Graph, path: str) -> Iterator[tuple[Address, Use, Address]]:
    file, symbols = graph.links(path), graph.symbols(path)
    for edge in file.edges:
        if edge.kind == facts.CALLS and edge.target >= 0 and (target := file.targets[edge.target])[0]:
            holder = Node(path, symbols[edge.holder])
            yield holder.address, Use(holder, edge), target


def _imports(graph: Graph, path: str) -> Iterator[tuple[Address, Use, Address]]:
    for use, address in imports_of(graph, path):
        if address and address[0] != path:
            yield (path, MODULE_KEY), use, (address[0], MODULE_KEY) if address[0] else address


def _relinked(old: Graph, new: Graph) -> set[str]:
    """The paths whose edges may differ. This decodes none."""
    before, after = ({path: each for each in graph.segments for path in each.entries} for graph in (old, new))
    return set(old.paths).symmetric_difference(new.paths) | {
        path
        for path in set(old.paths).intersection(new.paths)
        if old.files[path] != new.files[path] or before[path].part(path, LINKS) != after[path].part(path, LINKS)
    }


def _moved_files(old: Graph, new: Graph, went: Mapping[Address, Address]) -> dict[Address, Address]:
    """A file that is gone has moved to the new one that has most of its symbols."""
    flows = Counter((was, now) for (was, _), (now, _) in went.items() if not new.has(was) and not old.has(now))
    return {
        (was, MODULE_KEY): (now, MODULE_KEY)
        for (was, now), count in flows.items()
        if 2 * count > old.entries[was].symbols
    }
