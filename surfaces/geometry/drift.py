"""How far the structure has moved: the Wasserstein distance between two versions' curvatures, and what moved it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...events.geometry import Recipe
from ...kernels.geometry.curvature import wasserstein
from ...projections.geometry.curving import Curving, curve
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import subject
from .curvature import cap_notes, crosses, curving_of, edge_row
from .shape import Shape
from .versions import COMMITS, latest_commits, new_names, rewirings, subject_of

QUANTILES = np.linspace(0, 1, 101)
_ORDER = ("added", "removed", "bent")


class _Curved(NamedTuple):
    shape: Shape
    curving: Curving

    def edges(self, renamed: dict[int, int]) -> dict[frozenset[int], tuple[tuple[int, int], float]]:
        """By the names of their ends."""
        names = [renamed.get(name, name) for name in self.shape.names]
        measured = zip(self.shape.graph.undirected.pairs, self.curving.values.tolist(), strict=True)
        return {frozenset((names[pair[0]], names[pair[1]])): (pair, value) for pair, value in measured}

    def by_module(self) -> dict[str, list[float]]:
        """The curvatures of the edges that touch each."""
        values = defaultdict(list)
        for pair, value in zip(self.shape.graph.undirected.pairs, self.curving.values.tolist(), strict=True):
            for module in {self.shape.modules[node] for node in pair}:
                values[module].append(value)
        return values


def drift(session: Session, recipe: Recipe, start: str) -> Answer:
    """From the point `start` to the session's own."""
    with session.as_of(start) as past:
        old = past.ask(lambda _: _curved(past, recipe))
        session.notes += (note for note in past.notes if note not in session.notes)
    new = _curved(session, recipe)
    rows = _changes(old, new, new_names(session, past.graph, session.graph, old.shape, new.shape))
    distance = wasserstein(old.curving.values, new.curving.values)
    counts = {change: sum(row["change"] == change for row in rows) for change in _ORDER}
    fields = {"measure": recipe.measure, "distance": distance, "from": past.at, **counts}
    fields["quantiles"] = {"from": _quantiles(old.curving), "to": _quantiles(new.curving)}
    sections = [
        Section("results", rows, _change_line),
        Section("modules", _modules(old, new), _module_line, "modules, by how far each moved:"),
    ]
    tally = "drift {distance:.4f}: {added:,} edges added, {removed:,} removed and {bent:,} bent".format_map(fields)
    finding = (rows[0], f"{_told(rows[0])}; {tally}") if rows else (None, f"no edge has changed since {start}")
    return new.shape.answer(*finding, sections, fields, cap_notes(new.curving, recipe))


def drift_history(session: Session, recipe: Recipe, count: int = COMMITS) -> Answer:
    ids, rows = latest_commits(session, count), []
    numbers = {id: number for number, id in enumerate(ids)}
    first = last = None
    for commit, graph, before in rewirings(session, recipe.scope, ids):
        shape = Shape(session, recipe.scope, graph)
        new = _Curved(shape, curve(shape.network, recipe, last and last.curving, session.progress))
        if first and last and before:
            changes = _changes(last, new, new_names(session, before, graph, last.shape, shape), with_bent=False)
            step, total = (wasserstein(old.curving.values, new.curving.values) for old in (last, first))
            if changes:
                row = {"commit": commit and commit.id, "subject": commit and subject_of(commit)}
                row |= {"step": numbers[commit.id] if commit else len(ids), "distance": step, "since_first": total}
                row |= {change: sum(each["change"] == change for each in changes) for change in _ORDER[:2]}
                rows.append(changes[0] | row)
        first, last = first or new, new
    assert first and last
    rows.sort(key=lambda row: -row["distance"])
    distance = wasserstein(first.curving.values, last.curving.values)
    fields = {"measure": recipe.measure, "distance": distance, "commits": len(ids), "first": ids[0], "last": ids[-1]}
    period = last.shape.counted(len(ids), "commit")
    if rows:
        text = f"{_told(rows[0])} {_when(rows[0])}, which moved the structure most: {rows[0]['distance']:.4f}"
        finding = rows[0], f"{text}, against {distance:.4f} over {period}"
    else:
        finding = None, f"no edge changed in {period}"
    return last.shape.answer(
        *finding, [Section("results", rows, _commit_line)], fields, cap_notes(last.curving, recipe)
    )


def _curved(session: Session, recipe: Recipe) -> _Curved:
    shape = Shape(session, recipe.scope)
    return _Curved(shape, curving_of(shape, recipe))


def _changes(old: _Curved, new: _Curved, renamed: dict[int, int], with_bent: bool = True) -> list[Row]:
    """New bridges between modules come first. A removed edge is placed as it was."""
    was, now, rows = old.edges(renamed), new.edges({}), []
    for ends, (pair, value) in now.items():
        if ends not in was:
            rows.append(edge_row(new.shape, *pair, change="added", curvature=value, was=None))
        elif with_bent and was[ends][1] != value:
            rows.append(edge_row(new.shape, *pair, change="bent", curvature=value, was=was[ends][1]))
    gone = (each for ends, each in was.items() if ends not in now)
    rows += (edge_row(old.shape, *pair, change="removed", curvature=None, was=value) for pair, value in gone)

    def weight(row: Row) -> tuple[int, bool, float]:
        value = row["was"] if row["curvature"] is None else row["curvature"] - (row["was"] or 0)
        return _ORDER.index(row["change"]), not (value < 0 and crosses(row)), value

    return sorted(rows, key=weight)


def _modules(old: _Curved, new: _Curved) -> list[Row]:
    """Those of both versions. A module's distance is weighed by its edges, or the smallest would always lead."""
    was, now = old.by_module(), new.by_module()
    nodes = {module: node for node, module in reversed(list(enumerate(new.shape.modules)))}
    rows = [
        new.shape.node_row(nodes[module], module=module, edges=len(now[module]), distance=distance)
        for module in sorted(was.keys() & now.keys())
        if (distance := wasserstein(np.array(was[module]), np.array(now[module])))
    ]
    return sorted(rows, key=lambda row: -row["distance"] * row["edges"])


def _quantiles(curving: Curving) -> list[float]:
    return np.quantile(curving.values, QUANTILES).round(4).tolist() if len(curving.values) else []


def _told(row: Row) -> str:
    if row["change"] == "bent":
        return f"went from curvature {row['was']:.2f} to {row['curvature']:.2f}"
    if row["change"] == "removed":
        return f"was removed, at curvature {row['was']:.2f}"
    if row["curvature"] < 0 and crosses(row):
        return "is a new bridge from {source_module} to {target_module}, at curvature {curvature:.2f}".format_map(row)
    return f"is new, at curvature {row['curvature']:.2f}"


def _when(row: Row) -> str:
    return f"in {row['commit'][:12]} ({row['subject']})" if row["commit"] else "in the working tree"


def _change_line(row: Row) -> str:
    return f"{subject(row)} {_told(row)}"


def _module_line(row: Row) -> str:
    return "{path}:{line} {module}: {distance:.4f} over {edges:,} edges".format_map(row)


def _commit_line(row: Row) -> str:
    return f"{subject(row)}: {row['distance']:.4f} {_when(row)}, edges +{row['added']:,} -{row['removed']:,}"
