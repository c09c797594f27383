"""Every symbol of a graph, and every resolved site within the repository, as columns."""

from functools import cached_property

import msgspec
import numpy as np

from ...kernels import facts, links
from ...kernels.languages import is_test_path
from ..graph.graph import Graph
from ..graph.parts import leads_to_body

DECLARES = 10
"""A kind of site: from a prototype to its body, which is no use of it."""

SYMBOL = np.dtype([("file", "i4"), ("line", "i4"), ("kind", "i2"), ("is_test", "?")])
SITE = np.dtype([("source", "i4"), ("target", "i4"), ("kind", "i4"), ("line", "i4")])


class Table(msgspec.Struct, dict=True):
    """Symbols are numbered file by file, in the order of `graph.paths` and `graph.symbols`."""

    paths: list[str]
    keys: list[str]
    names: list[str]
    """Qualified, and empty for a file."""
    kinds: list[str]
    """What the `kind` of a symbol's record counts in."""
    symbol_bytes: bytes
    site_bytes: bytes

    @cached_property
    def symbols(self) -> np.ndarray:
        return np.frombuffer(self.symbol_bytes, SYMBOL)

    @cached_property
    def sites(self) -> np.ndarray:
        return np.frombuffer(self.site_bytes, SITE)

    @cached_property
    def file_symbols(self) -> np.ndarray:
        """For each file, the number of the symbol that stands for it."""
        return np.searchsorted(self.symbols["file"], np.arange(len(self.paths)))


def tabulate(graph: Graph) -> Table:
    keys: list[str] = []
    names: list[str] = []
    kinds: dict[str, int] = {}
    numbers: dict[links.Address, int] = {}
    symbols: list[tuple[int, int, int, bool]] = []
    declarations: dict[int, links.Symbol] = {}
    starts: list[int] = []
    for file, path in enumerate(graph.paths):
        # In Python only a name marks a test, so the path has the last word.
        start, in_tests, marks_count = len(keys), is_test_path(path), not path.endswith(".py")
        starts.append(start)
        own = graph.symbols(path)
        # A module within a file that has a test, such as Rust's `mod tests`, is there for its tests.
        suites = {each.parent for each in own if each.flags & facts.TEST and own[each.parent].kind == "module"} - {0}
        for number, symbol in enumerate(own, start):
            is_marked = marks_count and (bool(symbol.flags & facts.TEST) or number - start in suites)
            is_test = in_tests or is_marked or (number > start and symbols[start + symbol.parent][3])
            numbers[path, symbol.key] = number
            keys.append(symbol.key)
            names.append(symbol.qualified)
            symbols.append((file, symbol.line, kinds.setdefault(symbol.kind, len(kinds)), is_test))
            if symbol.flags & (facts.DECLARATION | facts.ABSTRACT):
                declarations[number] = symbol
    sites: list[int] = []
    for path, start in zip(graph.paths, starts, strict=True):
        file = graph.links(path)
        targets = [numbers.get(address) for address in file.targets]
        for edge in file.edges:
            if edge.target >= 0 and (target := targets[edge.target]) is not None:
                holder = declarations.get(source := start + edge.holder)
                sites += source, target, DECLARES if holder and leads_to_body(holder, edge) else edge.kind, edge.line
    columns = np.array(symbols, SYMBOL).tobytes(), np.array(sites, np.int32).tobytes()
    return Table(graph.paths, keys, names, list(kinds), *columns)
