"""Curvature, cycles, barcodes and the ranking. Each is a quick page around a part that may take minutes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import cos, degrees, pi, sin

from markupsafe import Markup

from ....events.geometry import Recipe, Scope
from ...answer import Answer, Row, as_json
from ...session import Session
from ..visit import Visit

MEASURES = ("curvature", "cycles", "barcodes", "ranking")
LEVELS = {"symbols": Scope("calls"), "files": Scope("files"), "folders": Scope("modules")}
ROWS, RANKED, MODULES, CHORDS, COMMITS = 12, 40, 28, 70, 50
RADIUS = 150


async def geometry(visit: Visit) -> Row:
    measure = visit.choice("measure", MEASURES)
    return {"measure": measure, "measures": MEASURES, "level": visit.choice("level", LEVELS), "levels": LEVELS}


async def measured(visit: Visit) -> Row:
    chosen = await geometry(visit)
    question = _QUESTIONS[chosen["measure"]]
    return chosen | await visit.ask_slowly(lambda session: question(session, LEVELS[chosen["level"]]))


# These import NumPy and more, which a server that is never asked for geometry should not pay for.
def _curvature(session: Session, scope: Scope) -> Row:
    from ...geometry.curvature import curvature
    from ...geometry.plots import curvature_plot

    found = curvature(session, Recipe("ollivier", scope))
    edges = next(section.rows for section in found.sections if section.key == "results")
    return _plotted(found, curvature_plot) | {"map": _chord_map(edges)}


def _cycles(session: Session, scope: Scope) -> Row:
    from ...geometry.cycles import cycle_history, cycles
    from ...geometry.plots import cycles_plot

    has_history = session.tree.git_folder is not None
    return _plotted(cycle_history(session, scope, COMMITS) if has_history else cycles(session, scope), cycles_plot)


def _barcodes(session: Session, scope: Scope) -> Row:
    from ...geometry.barcodes import barcodes
    from ...geometry.plots import barcodes_plot

    return _plotted(barcodes(session, scope), barcodes_plot)


def _ranking(session: Session, _: Scope) -> Row:
    from ...ranking.listing import rank

    found = rank(session)
    return {"found": as_json(found, RANKED), "method": found.header[0]}


_QUESTIONS = {"curvature": _curvature, "cycles": _cycles, "barcodes": _barcodes, "ranking": _ranking}


def _plotted(found: Answer, plot: Callable[[Answer], str]) -> Row:
    """An XML writer made the plot, so its texts are escaped. Its style suits a file; the policy forbids it here."""
    return {"found": as_json(found, ROWS), "plot": Markup(re.sub("<style>.*?</style>", "", plot(found), count=1))}


def _chord_map(edges: Sequence[Row]) -> Row:
    """The most coupled folders on a circle, and between two of them a chord with the mean curvature of their edges."""
    pairs: dict[tuple[str, ...], list[float]] = {}
    weights: Counter[str] = Counter()
    for row in edges:
        if len(ends := tuple(sorted({row["source_module"], row["target_module"]}))) == 2:
            pairs.setdefault(ends, []).append(row["curvature"])
            weights.update(ends)
    names = sorted(name for name, _ in weights.most_common(MODULES))
    angles = {name: 2 * pi * (number + 0.5) / len(names) for number, name in enumerate(names)}
    places = {name: (round(RADIUS * sin(at), 1), round(-RADIUS * cos(at), 1)) for name, at in angles.items()}
    drawn = sorted((ends for ends in pairs if places.keys() >= set(ends)), key=lambda ends: -len(pairs[ends]))[:CHORDS]
    chords = [
        {"ends": ends, "from": places[ends[0]], "to": places[ends[1]], "edges": len(pairs[ends])}
        | {"curvature": sum(pairs[ends]) / len(pairs[ends])}
        | {"width": round(1 + 4 * (len(pairs[ends]) / max(len(pairs[drawn[0]]), 10)) ** 0.5, 1)}
        for ends in reversed(drawn)
    ]
    nodes = [{"name": name, "at": places[name], "degrees": round(degrees(angles[name]))} for name in names]
    return {"nodes": nodes, "chords": chords, "folders": len(weights)}
