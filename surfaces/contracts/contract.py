"""Showing and pinning one symbol's contract."""

import msgspec

from ...errors import NotFound, WakelineError
from ...events.contracts import ContractPinned, ContractUnpinned, contracts_stream
from ...events.event import Event
from ...events.prose import put_prose
from ...kernels.contracts.dialect import dialect_of
from ...projections.contracts.code import Code
from ...projections.contracts.conduct import FUNCTIONS_MAX, HOPS_MAX, Deed
from ...projections.contracts.derived import Served, derived
from ...projections.contracts.promises import Promises
from ...projections.contracts.types import Types
from ..answer import Answer, Row, Section
from ..intent.entry import intent_sections
from ..queries.impact import tests
from ..queries.rows import place, symbol_row
from ..session import Session


def contract(session: Session, symbol: str, pin: bool = False) -> Answer:
    nodes = session.symbol(symbol)
    node = nodes[0]
    if dialect_of(node.path) is None:
        raise WakelineError(f"{node.path} is in a language whose calls are not resolved, so it has no contracts")
    found = derived(Types(Code(session.graph, session.source)), nodes)
    if pin:
        promise = put_prose(session.log.blobs, msgspec.json.encode(found.promise()).decode())
        _append(session, ContractPinned(node.path, node.symbol.qualified, promise))
    pinned = promises_of(session).pins.get(f"{node.path}::{node.symbol.qualified}")
    signatures = [each.symbol.signature for each in nodes]
    fields = symbol_row(node, kind=node.symbol.kind, signatures=signatures, visibility=found.visibility)
    fields["pinned"] = {"agent": pinned.agent, "position": pinned.position} if pinned else None
    state = f", pinned by {pinned.agent} at @{pinned.position}" if pinned else ""
    covering = tests(session, symbol).sections[0]
    sections = [
        Section("errors", list(map(_deed_row, found.conduct.errors)), _error_line, "errors:"),
        Section("effects", list(map(_deed_row, found.conduct.effects)), _effect_line, "effects:"),
        Section("routes", list(map(_route_row, found.routes)), _route_line, "routes:"),
        Section("tests", covering.rows, covering.line, "tests:"),
    ]
    absent = [each.key for each in sections if not each.rows and each.key != "routes"]
    cut = f"callees are followed for {HOPS_MAX} hops and {FUNCTIONS_MAX} functions, and there are more"
    return Answer(
        fields,
        [f"{place(fields)} ({node.symbol.kind}, {found.visibility}{state})", *filter(None, signatures)],
        [*sections, *intent_sections(session, node.path, node.symbol.qualified)],
        [f"no {' or '.join(absent)} found through resolved calls"] if absent else [],
        [cut] * found.conduct.is_cut,
    )


def unpin(session: Session, symbol: str) -> Answer:
    """A symbol that is gone is named as it was pinned."""
    pins = promises_of(session).pins
    named = [pin for key, pin in pins.items() if symbol in (key, pin.symbol)]
    if len(named) != 1:
        node = session.symbol(symbol)[0]
        named = [pin for key, pin in pins.items() if key == f"{node.path}::{node.symbol.qualified}"]
    if not named:
        raise NotFound(f"{symbol} is not pinned")
    _append(session, ContractUnpinned(named[0].path, named[0].symbol))
    return Answer({"path": named[0].path, "symbol": named[0].symbol}, [f"{named[0].symbol} is no longer pinned"])


def promises_of(session: Session) -> Promises:
    return Promises.current(session.store, session.log, session.checkout.repository)


def _append(session: Session, event: Event) -> None:
    session.log.append([(contracts_stream(session.checkout.repository), event)], actor=session.actor)


def _deed_row(deed: Deed) -> Row:
    through = [{"path": node.path, "line": line, "symbol": node.label} for node, line in deed.through]
    place = {"path": deed.node.path, "line": deed.line, "symbol": deed.node.label}
    return place | {"name": deed.name, "by": deed.by, "through": through}


def _way(row: Row) -> str:
    return f" ({' > '.join(each['symbol'] for each in [*row['through'], row])})" if row["through"] else ""


def _error_line(row: Row) -> str:
    return f"{row['path']}:{row['line']} {row['name']}{_way(row)}"


def _effect_line(row: Row) -> str:
    return f"{row['path']}:{row['line']} {row['name']}: {row['by']}{_way(row)}"


def _route_row(served: Served) -> Row:
    route = served.route
    row = {"path": route.path, "line": route.line, "method": route.method, "url": route.url}
    row |= {"request": list(served.request.names), "response": list(served.response.names)}
    return row | {"response_is_complete": served.response.is_complete}


def _route_line(row: Row) -> str:
    response = row["response"] + ["..."] * (not row["response_is_complete"])
    fields = f"takes {{{', '.join(row['request'])}}} returns {{{', '.join(response)}}}"
    return f"{row['path']}:{row['line']} {row['method']} {row['url']} {fields}"
