"""Findings from the spectral embedding: what sits near a symbol, and what sits far from its own module."""

from collections import Counter

import numpy as np

from ...events.geometry import Recipe, Scope
from ...kernels.geometry.spectral import Embedding, flattened
from ...kernels.graphs.digraph import Ints
from ...projections.geometry.view import Points
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import subject
from .shape import Shape

NEAREST = 100
VOTERS = 10
VOTES_MIN = 8
JUDGED_NODES_MAX = 2000
TIES_MIN = 3


def neighbours(session: Session, scope: Scope, typed: str) -> Answer:
    """Of a symbol, a file or a folder. Where that is several nodes, of the one with the most edges."""
    shape = Shape(session, scope)
    named, ties = shape.nodes(typed), shape.graph.symmetric
    node = max(named, key=lambda each: ties.out_degrees[each])
    embedding = _embedding(shape)
    others, cosines = (each[:NEAREST] for each in embedding.nearest(node))
    centre, *rows = _placed(shape, embedding, np.hstack([[node], others]))
    for row, other, cosine in zip(rows, others.tolist(), cosines.tolist(), strict=True):
        row |= {"similarity": cosine, "linked": ties.edge(node, other) is not None}
    name = shape.name(node)
    if hidden := next((row for row in rows[:VOTERS] if not row["linked"]), None):
        at, text = hidden, f"is nearest to {name} of all that have no edge to it: check it when you change {name}"
    elif rows:
        at, text = rows[0], f"is nearest to {name}"
    else:
        at, text = centre, "has no edge, so nothing is near it"
    notes = [f"{typed} is {shape.counted(len(named))}; this is for {name}, which has the most edges"] * (len(named) > 1)
    return shape.answer(at, text, [Section("results", rows, _near_line)], {"of": centre}, notes)


def misplaced(session: Session, scope: Scope) -> Answer:
    """Nodes whose nearest all but agree on another module, to which they have more edges than to their own."""
    shape = Shape(session, scope)
    embedding, ties = _embedding(shape), shape.graph.symmetric
    busiest = np.argsort(-ties.out_degrees, kind="stable")
    tied = busiest[ties.out_degrees[busiest] >= TIES_MIN]
    judged = tied[:JUDGED_NODES_MAX]
    points, rows = _placed(shape, embedding, judged), []
    for node, point in zip(judged.tolist(), points, strict=True):
        edges, own = Counter(shape.modules[other] for other in ties.successors(node).tolist()), shape.modules[node]
        module, count = edges.most_common(1)[0]
        # A member cannot leave its owner, and what several modules use belongs in none of them.
        is_member = scope.level == "calls" and "." in point["symbol"]
        if module != own and 2 * count > edges.total() and not is_member:
            votes = sum(shape.modules[other] == module for other in embedding.nearest(node)[0][:VOTERS].tolist())
            if votes >= VOTES_MIN:
                rows.append(point | {"sits_in": module, "votes": votes, "edges_there": count, "edges_home": edges[own]})
    rows.sort(key=lambda row: (row["edges_home"] > 0, -row["votes"], -row["edges_there"]))
    sections = [Section("results", rows, lambda row: f"{subject(row)} {_sits(row)}")]
    notes = [f"only the {len(judged):,} {shape.noun}s with the most edges were judged"] * (len(tied) > len(judged))
    finding = (
        (rows[0], f"{_sits(rows[0])}: consider moving it")
        if rows
        else (None, f"no {shape.noun} sits in another module")
    )
    modules = sorted({point["module"] for point in points})
    numbers = {module: number for number, module in enumerate(modules)}
    chart = {"modules": modules, "points": [[point["x"], point["y"], numbers[point["module"]]] for point in points]}
    return shape.answer(*finding, sections, {"map": chart}, notes)


def _embedding(shape: Shape) -> Embedding:
    points = shape.measured(Recipe("embedding", shape.scope))
    assert isinstance(points, Points)
    return points.embedding


def _placed(shape: Shape, embedding: Embedding, nodes: Ints) -> list[Row]:
    places = flattened(embedding.points[nodes]).round(4).tolist()
    return [
        shape.node_row(node, module=shape.modules[node], x=x, y=y)
        for node, (x, y) in zip(nodes.tolist(), places, strict=True)
    ]


def _near_line(row: Row) -> str:
    return f"{subject(row)}: {row['similarity']:.3f}" + ", linked" * row["linked"]


def _sits(row: Row) -> str:
    return (
        f"sits in {row['sits_in']}, with {row['votes']} of its {VOTERS} nearest; it has"
        f" {row['edges_there']:,} edges there and {row['edges_home']:,} in {row['module']}"
    )
