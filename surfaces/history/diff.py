"""How the graph changed between two points."""

from collections import Counter

from ...kernels.links import Symbol
from ...projections.graph.graph import Graph
from ...projections.temporal.edges import EdgeChange, EdgeDifference
from ...projections.temporal.symbols import REMOVED, Outlines, SymbolChange
from ..answer import Answer, Row, Section
from ..queries.routes import route_line, route_row
from ..queries.rows import place, site_row, symbol_row
from ..session import Session


def diff(session: Session, start: str, end: str | None = None) -> Answer:
    """Both are whatever `--at` takes. With no `end`, it is the session's own graph."""
    with session.as_of(start) as first:
        if end is None:
            return first.ask(lambda _: _between(first, session))
        with session.as_of(end) as second:
            return first.ask(lambda _: second.ask(lambda _: _between(first, second)))


def change_row(change: SymbolChange) -> Row:
    node, old = change.node, change.old if change.new else None
    row = symbol_row(node, change=change.change, kind=node.symbol.kind, signature=node.symbol.signature)
    if old and (old.path, old.label) != (node.path, node.label):
        row |= {"from": symbol_row(old), "edited": change.is_edited}
    if old and _has_new_signature(old.symbol, node.symbol):
        row["old_signature"] = old.symbol.signature
    return row


def change_words(row: Row) -> str:
    words = row["change"]
    if was := row.get("from"):
        origin = was["symbol"] if was["path"] == row["path"] else f"{was['path']}::{was['symbol']}"
        words += f" from {origin}" + ", and changed" * row["edited"]
    return words


def _has_new_signature(old: Symbol, new: Symbol) -> bool:
    """A new name alone is none."""
    return new.signature not in (old.signature, old.signature.replace(old.name, new.name, 1))


def _between(first: Session, second: Session) -> Answer:
    old, new = first.graph, second.graph
    versions = ((path, old.files.get(path), new.files.get(path)) for path in sorted(old.files | new.files))
    comparison = Outlines(first.log).changes(versions)
    edges = EdgeDifference(old, new, comparison)
    symbols = [change_row(each) for each in comparison.changes if not each.went_with_owner]
    routes = [route_row(each) | {"change": change} for change, each in edges.routes()]
    sections = [
        Section("results", symbols, _symbol_line),
        Section("calls", [_edge_row(each, old, new) for each in edges.calls()], _call_line, "calls:"),
        Section("imports", [_edge_row(each, old, new) for each in edges.imports()], _import_line, "imports:"),
        Section("routes", routes, _route_line, "routes:"),
    ]
    counts = Counter(row["change"] for row in symbols)
    summary = [", ".join(f"{counts[change]} {change}" for change in sorted(counts))] if counts else []
    summary += (f"{len(each.rows)} in {each.key}" for each in sections[1:] if each.rows)
    footer = ["; ".join(summary) or "no difference in the graph"]
    notes = [*uncompared(comparison.unknown), *first.notes, *(second.notes if second.at else ())]
    return Answer({"from": first.at, "to": second.at}, [], sections, footer, list(dict.fromkeys(notes)))


def uncompared(paths: list[str]) -> list[str]:
    note = "{} changed files could not be compared, being skipped, erased or pruned, such as {}"
    return [note.format(len(paths), paths[0])] if paths else []


def _edge_row(edge: EdgeChange, old: Graph, new: Graph) -> Row:
    path, key = edge.target
    node = (old if edge.change == REMOVED else new).node(edge.target)
    return site_row(edge.use, change=edge.change, target_path=path or None, target=node.label if node else key)


def _symbol_line(row: Row) -> str:
    signatures = f": {row['old_signature']} => {row['signature']}" if "old_signature" in row else ""
    return f"{place(row)} ({row['kind']}, {change_words(row)}){signatures}"


def _call_line(row: Row) -> str:
    return f"{place(row)} -> {row['target_path']}::{row['target']} ({row['change']})"


def _import_line(row: Row) -> str:
    return f"{row['path']}:{row['line']} -> {row['target_path'] or row['target']} ({row['change']})"


def _route_line(row: Row) -> str:
    return f"{route_line(row)} ({row['change']})"
