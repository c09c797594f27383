"""Callers, callees and references."""

from ...kernels import links
from ...projections.graph import calls
from ...projections.graph.graph import Use
from ...projections.graph.parts import leads_to_body
from ..answer import Answer, Row, Section
from ..session import Session
from .rows import place, site_row, symbol_row, with_detail
from .symbols import crossing, elsewhere, subject


@crossing
def callers(session: Session, symbol: str, depth: int = 1) -> Answer:
    nodes = subject(session, symbol)
    far = elsewhere(session, nodes, calls_only=True)
    graph = far.graph if far else session.graph
    certain = calls.callers(graph, nodes, depth)
    possible = [site_row(each.use, reason=each.reason) for each in calls.possible_callers(graph, nodes, certain)]
    possible += far.doubtful(calls.CALL_KINDS) if far else []
    sections = [
        Section("results", [site_row(each.use, depth=each.depth) for each in certain], with_detail),
        Section("possible", possible, with_detail, "possible:"),
    ]
    found = Answer({"target": symbol_row(nodes[0])}, sections=sections)
    if not certain:
        others = sum(_kind(use) != "declaration" for use in calls.references(session.graph, nodes)[0])
        found.header = ["no resolved calls" + (f"; `refs` lists {others} other uses" if others else "")]
        found.notes = ["calls by reflection, from a framework or from a repository that is not indexed are not seen"]
    return far.labelled(found) if far else found


def callees(session: Session, symbol: str, depth: int = 1) -> Answer:
    nodes = subject(session, symbol)
    resolved: dict[object, Row] = {}
    possible: dict[object, Row] = {}
    outside: dict[str, None] = {}
    for call in calls.callees(session.graph, nodes, depth):
        edge = call.use.edge
        if call.outside:
            outside[call.outside] = None
        elif call.target is None:
            possible.setdefault(edge.name, site_row(call.use, symbol=edge.name, reason="unresolved"))
        elif edge.kind == links.MAY_CALL:
            possible.setdefault(call.target.address, symbol_row(call.target, reason="through a variable"))
        else:
            row = symbol_row(call.target, depth=call.depth, caller=call.use.holder.label, call_line=edge.line)
            resolved.setdefault(call.target.address, row)
    sections = [
        Section("results", list(resolved.values()), with_detail),
        Section("possible", list(possible.values()), with_detail, "possible:"),
    ]
    footer = [f"outside the repository: {', '.join(outside)}"] if outside else []
    return Answer({"external": list(outside)}, [] if resolved else ["no resolved calls"], sections, footer)


def refs(session: Session, symbol: str) -> Answer:
    nodes = subject(session, symbol)
    certain, possible = calls.references(session.graph, nodes)
    sections = [
        Section("results", [site_row(use, kind=_kind(use)) for use in certain], with_detail),
        Section("possible", [site_row(use) for use in possible], place, "possible:"),
    ]
    return Answer({"target": symbol_row(nodes[0])}, [] if certain else ["no resolved uses"], sections)


def _kind(use: Use) -> str:
    return "declaration" if leads_to_body(use.holder.symbol, use.edge) else links.KIND_NAMES[use.edge.kind]
