"""Findings from curvature: the bridges that couple subsystems, and how well each module holds together."""

from collections import Counter, defaultdict
from statistics import fmean

from ...events.geometry import Recipe
from ...projections.geometry.curving import Curving
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import subject
from .shape import Shape

JUDGED_EDGES_MIN = 5
"""A module with fewer inner edges is listed last, since their mean says little."""


def curvature(session: Session, recipe: Recipe) -> Answer:
    shape = Shape(session, recipe.scope)
    curving = curving_of(shape, recipe)
    rows = sorted(edge_rows(shape, curving), key=lambda row: row["curvature"])
    bridges = _bridges(rows)
    sections = [
        Section("bridges", bridges, _bridge_line, "bridges, by the pair of modules:"),
        Section("modules", _cohesion(rows), _module_line, "modules, the least cohesive first:"),
        Section("results", rows, _edge_line, "edges, the most negative first:"),
    ]
    fields = {"measure": recipe.measure, "capped": int(curving.is_capped.sum())}
    return shape.answer(*_finding(shape, rows, bridges), sections, fields, cap_notes(curving, recipe))


def curving_of(shape: Shape, recipe: Recipe) -> Curving:
    curving = shape.measured(recipe)
    assert isinstance(curving, Curving)
    return curving


def edge_rows(shape: Shape, curving: Curving) -> list[Row]:
    measured = zip(shape.graph.undirected.pairs, curving.values.tolist(), curving.is_capped.tolist(), strict=True)
    return [edge_row(shape, *pair, curvature=value, capped=is_capped) for pair, value, is_capped in measured]


def edge_row(shape: Shape, one: int, other: int, **more: object) -> Row:
    source, target = (one, other) if shape.graph.edge(one, other) is not None else (other, one)
    return shape.edge_row(
        source, target, source_module=shape.modules[source], target_module=shape.modules[target], **more
    )


def crosses(row: Row) -> bool:
    return row["source_module"] != row["target_module"]


def cap_notes(curving: Curving, recipe: Recipe) -> list[str]:
    capped = int(curving.is_capped.sum())
    text = f"{capped:,} edges at hubs are capped, so estimates (~): {recipe.cap} neighbours stood for all; see --cap"
    return [text] if capped else []


def _finding(shape: Shape, rows: list[Row], bridges: list[Row]) -> tuple[Row | None, str]:
    if not rows:
        return None, f"no two {shape.noun}s are joined, so nothing is curved"
    if bridges:
        top = bridges[0]
        others = f", the sharpest of {top['bridges']:,} between them" * (top["bridges"] > 1)
        modules = f"{top['source_module']} and {top['target_module']}"
        return top, f"couples {modules}, at curvature {_value(top)}{others}: put an interface here, or remove the use"
    if rows[0]["curvature"] < 0:
        return rows[
            0
        ], f"is a bridge inside {rows[0]['source_module']}, at curvature {_value(rows[0])}: a place to split it"
    return rows[0], f"is the loosest tie, at curvature {_value(rows[0])}; no edge is negative, so none is a bridge"


def _bridges(rows: list[Row]) -> list[Row]:
    """For each pair of modules its most negative edge. The pair with the most negative curvature in all is first."""
    pairs: dict[frozenset[str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["curvature"] < 0 and crosses(row):
            pairs[frozenset((row["source_module"], row["target_module"]))].append(row)
    bridges = [
        edges[0] | {"bridges": len(edges), "total_curvature": round(sum(edge["curvature"] for edge in edges), 6)}
        for edges in pairs.values()
    ]
    return sorted(bridges, key=lambda row: (_is_nested(row), row["total_curvature"]))


def _is_nested(row: Row) -> bool:
    """A folder and one inside it are hardly two subsystems."""
    outer, inner = sorted((row["source_module"], row["target_module"]), key=len)
    return inner.startswith(outer)


def _cohesion(rows: list[Row]) -> list[Row]:
    """Each at its most negative inner edge."""
    inner: dict[str, list[Row]] = defaultdict(list)
    outer = Counter(row[end] for row in rows if crosses(row) for end in ("source_module", "target_module"))
    for row in rows:
        if not crosses(row):
            inner[row["source_module"]].append(row)
    modules = [
        {key: edges[0][key] for key in ("path", "line", "symbol")}
        | {"module": module, "cohesion": round(fmean(edge["curvature"] for edge in edges), 6)}
        | {"inner_edges": len(edges), "outer_edges": outer[module]}
        for module, edges in inner.items()
    ]
    return sorted(modules, key=lambda row: (row["inner_edges"] < JUDGED_EDGES_MIN, row["cohesion"]))


def _value(row: Row) -> str:
    return f"{'~' * row['capped']}{row['curvature']:.2f}"


def _edge_line(row: Row) -> str:
    return f"{subject(row)}: {_value(row)}"


def _bridge_line(row: Row) -> str:
    between = f"{row['source_module']} and {row['target_module']}"
    return f"{_edge_line(row)}; {row['bridges']:,} between {between}, {row['total_curvature']:.2f} in all"


def _module_line(row: Row) -> str:
    text = "{path}:{line} {module}: cohesion {cohesion:.2f}; edges inside {inner_edges:,}, outside {outer_edges:,}"
    return text.format_map(row)
