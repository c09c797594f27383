"""The rows of the tables about code."""

from bisect import bisect_left

import numpy as np

from ...kernels import facts, links
from ...kernels.languages import is_test_path, language_of
from ..graph.graph import Graph, Node
from ..graph.routes import routes
from ..network.table import Table
from .schema import Rows, key_of

_SITE_KINDS = {
    "CALLS": (facts.CALLS, links.CONSTRUCTS),
    "MAY_CALL": (links.MAY_CALL,),
    "REFERS_TO": (facts.REFERS,),
    "INHERITS": (facts.INHERITS,),
    "OVERRIDES": (links.OVERRIDES,),
}


def code_rows(graph: Graph, table: Table) -> Rows:
    rows: Rows = {key_of(name): [] for name in ("Symbol", "File", "Route", "HAS_MEMBER", "DEFINES", "HANDLED_BY")}
    symbols, files, served, members, defined, handlers = rows.values()
    is_test = table.symbols["is_test"].tolist()
    for path, start in zip(table.paths, table.file_symbols.tolist(), strict=True):
        language, own = language_of(path), graph.symbols(path)
        files.append((path, language.name if language else "", own[0].end_line, is_test_path(path)))
        for number, symbol in enumerate(own, start):
            names = (symbol.name, symbol.qualified) if number > start else ("<module>", "<module>")
            place = (path, symbol.line, symbol.end_line)
            symbols.append((number, *names, *place, symbol.kind, symbol.signature, symbol.complexity, is_test[number]))
            defined.append((path, number))
            if number > start:
                members.append((start + symbol.parent, number))
    for number, route in enumerate(routes(graph)):
        served.append((number, route.method, route.url, route.path, route.line))
        if route.handler:
            handlers.append((number, symbol_id(table, route.handler)))
    for name, kinds in _SITE_KINDS.items():
        sites = table.sites[np.isin(table.sites["kind"], kinds)]
        rows[key_of(name)] = _edges(sites["source"], sites["target"], sites["line"])
    sites, file_of = table.sites[table.sites["kind"] == facts.IMPORTS], table.symbols["file"]
    imports = _edges(file_of[sites["source"]], file_of[sites["target"]], sites["line"])
    rows[key_of("IMPORTS")] = [
        (table.paths[source], table.paths[target], *rest) for source, target, *rest in imports if source != target
    ]
    return rows


def symbol_id(table: Table, node: Node) -> int:
    return table.keys.index(node.symbol.key, table.file_symbols[bisect_left(table.paths, node.path)])


def _edges(sources: np.ndarray, targets: np.ndarray, lines: np.ndarray) -> list[tuple]:
    """One for each pair, with its first line and the number of its sites."""
    order = np.argsort(lines, kind="stable")
    pairs, firsts, counts = np.unique(
        sources[order].astype(np.int64) << 32 | targets[order], return_index=True, return_counts=True
    )
    columns = (pairs >> 32, pairs & 0xFFFFFFFF, lines[order][firsts], counts)
    return list(zip(*(column.tolist() for column in columns), strict=True))
