"""Functions ranked by the flows from outside input that end in them, each with its path."""

from itertools import groupby

from ..kernels.exposure.trails import Flow, Hop
from ..projections.exposure import Exposure
from ..projections.graph.graph import Node
from ..projections.graph.routes import BoundRoute
from .answer import Answer, Row, Section
from .queries.rows import place, symbol_row
from .session import Session


def exposure(session: Session) -> Answer:
    traced = trace(session)
    rows = []
    for node, flows in by_function(traced):
        listed = [flow_row(traced, flow) for flow in flows]
        rows.append(symbol_row(node, score=listed[0]["score"], flows=listed))
    fields = {"functions": len(traced.places), "routes": len(traced.routes)}
    read = f"{len(traced.places):,} functions and {len(traced.routes):,} routes were read"
    header = f"outside input reaches a sink in {len(rows)}" if rows else "no flow was found, which proves none absent"
    notes = [f"{node.path}:{node.symbol.line} {node.label} is too large to be read" for node in traced.too_large]
    return Answer(fields, [f"{read}; {header}"], [Section("results", rows, _line)], notes=notes)


def trace(session: Session) -> Exposure:
    traced = Exposure(session.graph, session.source, session.progress)
    session.progress.clear()
    return traced


def by_function(traced: Exposure) -> list[tuple[Node, list[Flow]]]:
    """A flow belongs to the function that calls its sink. The gravest come first."""
    found: dict[object, tuple[Node, list[Flow]]] = {}
    for flow in traced.flows:
        node = traced.places[flow.danger.place.function].holder
        found.setdefault(node.address, (node, []))[1].append(flow)
    return list(found.values())


def flow_row(traced: Exposure, flow: Flow) -> Row:
    route = _route(traced, flow)
    return {
        "input": flow.input,
        "route": route and f"{route.method} {route.url}",
        "kind": flow.danger.kind,
        "sink": flow.danger.callee,
        "score": round(flow.score, 4),
        "doubts": sorted(flow.trail.doubts),
        "steps": [_step_row(traced, hop) for hop in flow.trail.hops],
    }


def headline(flow: Row) -> str:
    doubts = "".join(f", but {doubt}" for doubt in flow["doubts"])
    return f"{flow['route'] or 'the ' + flow['input']} reaches {flow['sink']} ({flow['kind']}){doubts}"


def _route(traced: Exposure, flow: Flow) -> BoundRoute | None:
    return next(filter(None, (traced.places[hop.function].route for hop in flow.trail.hops)), None)


def _step_row(traced: Exposure, hop: Hop) -> Row:
    holder = traced.places[hop.function].holder
    return symbol_row(holder, line=hop.line, text=traced.text_at(holder.path, hop.line))


def _line(row: Row) -> str:
    flow = row["flows"][0]
    files = groupby(flow["steps"], lambda step: step["path"])
    way = " > ".join(f"{path}:{','.join(str(step['line']) for step in steps)}" for path, steps in files)
    more = f" (1 of {len(row['flows'])} flows)" * (len(row["flows"]) > 1)
    return f"{place(row)} {row['score']:.2f}: {headline(flow)}; by {way}{more}"
