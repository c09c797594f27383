"""Where a symbol is, what a file holds, and a definition's source."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from ...actors.registration import checkouts_of
from ...kernels.languages import OUTLINE, language_of
from ...projections.graph import lookup
from ...projections.graph.graph import Node
from ...projections.graph.segment import DamagedView
from ..answer import Answer, Row, Section
from ..session import Session
from .rows import definition_row, place

if TYPE_CHECKING:
    from ..across.answers import Elsewhere

_Words = ParamSpec("_Words")
_Query = Callable[Concatenate[Session, _Words], Answer]


def subject(session: Session, symbol: str) -> list[Node]:
    """The definitions that a question about `symbol` is asked of."""
    return lookup.one_subject(session.graph, symbol, session.tree.relative)


def is_alone(session: Session) -> bool:
    """Whether there is no other repository to cross into. Opening the session has already read all that this needs."""
    return session.is_confined or session.at is not None or len(checkouts_of(session.log).remotes) < 2


def elsewhere(session: Session, seeds: list[Node], calls_only: bool = False) -> "Elsewhere | None":
    if is_alone(session):
        return None
    from ..across.answers import Elsewhere

    return Elsewhere(session, seeds, calls_only)


def crossing(query: _Query[_Words]) -> _Query[_Words]:
    """Marks a query that reads other repositories. The session mends only its own graph before it asks again."""

    @wraps(query)
    def ask(session: Session, /, *words: _Words.args, **options: _Words.kwargs) -> Answer:
        try:
            return query(session, *words, **options)
        except DamagedView:
            if session.log.writable and (far := elsewhere(session, [])):
                far.graph.neighbours.mend()
            raise

    return ask


def depth_notes(paths: Iterable[str]) -> list[str]:
    """An empty answer about a language that is only outlined must not pass for an exact one."""
    names = sorted({each.name for each in map(language_of, paths) if each and each.depth == OUTLINE})
    return [f"{name} is only outlined, so its calls, imports and supertypes are not followed" for name in names]


def find(session: Session, symbol: str) -> Answer:
    nodes = lookup.matching(session.graph, symbol, session.tree.relative)
    rows = [definition_row(node) for node in sorted(nodes, key=lambda node: (node.path, node.symbol.line))]
    return Answer(sections=[Section("results", rows, lambda row: f"{place(row)} ({row['kind']})")])


def outline(session: Session, typed_path: str) -> Answer:
    graph = session.graph
    path = lookup.indexed_path(graph, typed_path, session.tree.relative)
    nodes = sorted(graph.nodes(path)[1:], key=lambda node: node.symbol.name_byte)
    rows = [definition_row(node, doc=node.symbol.doc) for node in nodes]
    problem = graph.entries[path].problem
    return Answer(sections=[Section("results", rows, _outline_line)], notes=[f"{path} {problem}"] if problem else [])


def _outline_line(row: Row) -> str:
    """The signature stands in for the name, unless it would say less."""
    owner, _, name = row["symbol"].rpartition(".")
    before, found, after = row["signature"].partition(f"{name}(")
    described = f"{before}{row['symbol']}({after}" if found else f"{row['kind']} {row['symbol']}"
    # A receiver in Go, or a qualifier in C++, already says whose it is.
    is_enough = not owner or (found and (before.endswith("::") or before.startswith("func (")))
    return f"{row['path']}:{row['line']} {row['signature'] if is_enough and row['signature'] else described}"


def show(session: Session, symbol: str) -> Answer:
    nodes = subject(session, symbol)
    sources = {path: source_lines(session, path) for path in {node.path for node in nodes}}
    rows, header = [], []
    for node in nodes:
        lines = sources[node.path]
        span = range(node.symbol.first_line, node.symbol.end_line + 1)
        rows.append(definition_row(node, first_line=span.start, source="\n".join(lines[n - 1] for n in span)))
        header += [f"{place(rows[-1])} ({node.symbol.kind})", *(f"{n} {lines[n - 1]}" for n in span)]
    return Answer({"results": rows, "total": len(rows), "truncated": False}, header)


def source_lines(session: Session, path: str) -> list[str]:
    """Split as the parser counts lines, which `splitlines` does not: it also breaks at a form feed."""
    return [line.removesuffix("\r") for line in session.source(path).decode(errors="replace").split("\n")]
