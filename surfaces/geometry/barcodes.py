"""Findings from persistence: groups that stand apart, and loops that nothing fills in."""

import numpy as np

from ...events.geometry import Recipe, Scope
from ...kernels.geometry.persistence import LOOPS_TRACED, Bar
from ...projections.geometry.view import Barcode
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import listed, subject
from .shape import Shape

GROUP_NODES_MIN = 3
"""A pair is too small to lead with."""


def barcodes(session: Session, scope: Scope) -> Answer:
    shape = Shape(session, scope)
    barcode = shape.measured(Recipe("barcodes", scope))
    assert isinstance(barcode, Barcode)
    rows = [_row(shape, bar) for bar in barcode.bars]
    loops = sum(row["dimension"] for row in rows)
    notes = [f"only the {LOOPS_TRACED} longest loops have their members traced"] * (loops > LOOPS_TRACED)
    fields = {"components": len(rows) - loops, "loops": loops}
    return shape.answer(*_finding(shape, rows), [Section("results", rows, _line)], fields, notes)


def _row(shape: Shape, bar: Bar) -> Row:
    members = bar.members
    if not bar.dimension:
        degrees = shape.graph.symmetric.out_degrees[members]
        members = [members[place] for place in np.argsort(-degrees, kind="stable")]
    return shape.link_row(*bar.born_by, dimension=bar.dimension, birth=bar.birth, death=bar.death or None) | {
        "members": list(map(shape.name, members)),
        "ended_by": bar.ended_by and shape.link_row(*bar.ended_by),
    }


def _finding(shape: Shape, rows: list[Row]) -> tuple[Row | None, str]:
    if not rows:
        return None, f"no two {shape.noun}s are joined, so there is no bar"
    merged = [row for row in rows if not row["dimension"] and row["death"]]
    if group := next((row for row in merged if len(row["members"]) >= GROUP_NODES_MIN), merged[0] if merged else None):
        return group["ended_by"], (
            f"is as strong as any tie from {listed(group['members'])} to the rest, at {group['death']:,} against up to"
            f" {group['birth']:,} sites among them: a seam along which to split"
        )
    if loop := next((row for row in rows if row["dimension"]), None):
        return loop, f"closes the longest-lived loop, {listed(loop['members'])}: these are tied in two separate ways"
    return rows[0], "is the strongest tie; no group stands apart from the rest of its component, and no loop lasts"


def _line(row: Row) -> str:
    members = listed(row["members"])
    if row["dimension"]:
        fate = f"filled at {row['death']:,}" if row["death"] else "never filled"
        return f"{subject(row)}: loop from strength {row['birth']:,}, {fate}" + f": {members}" * bool(members)
    fate = f"merged at {row['death']:,}" if row["death"] else "never merged"
    return f"{subject(row)}: component from strength {row['birth']:,}, {fate}: {members}"
