"""What the network is told about each function, as of any commit of the past."""

from typing import Any, NamedTuple

import numpy as np

from ..geometry.curvature import forman
from ..graphs.centrality import pagerank
from ..graphs.digraph import Digraph, Floats, Ints
from .tracking import BEFORE, Past, Touches

DEVIATIONS_MAX = 4.0

SIZE, COMPLEXITY, CHURN, FIXES, AGE, FILE, FOLDER = "size", "complexity", "churn", "fixes", "age", "file", "folder"
BLAST, CENTRALITY, CURVATURE, CALLS = "blast zone", "centrality", "curvature", "calls"
CALLERS, CALLEES, TWO_HOPS = "callers", "callees", "two hops"
GRAPH_GROUPS = frozenset({BLAST, CENTRALITY, CURVATURE, CALLS, CALLERS, CALLEES, TWO_HOPS})
"""Groups of features, each of which is explained as one. These need the call graph."""
_PROPAGATED = ("lines", "recent changes", "lasting changes", "lasting fixes")


class Code(NamedTuple):
    """The functions of one version, and the calls among them."""

    lines: Ints
    complexity: Ints
    files: Ints
    folders: Ints
    calls: Digraph


class Snapshot(NamedTuple):
    functions: Ints
    """Those that existed. Each has a row in `inputs` and in `measures`."""
    inputs: Floats
    """Standardised within the snapshot, so that periods with more and with less history can be compared."""
    names: list[str]
    groups: list[str]
    measures: dict[str, Floats]
    """As they were counted, for explanations."""

    def without_graph(self) -> "Snapshot":
        kept = [column for column, group in enumerate(self.groups) if group not in GRAPH_GROUPS]
        names, groups = ([each[column] for column in kept] for each in (self.names, self.groups))
        return self._replace(inputs=self.inputs[:, kept], names=names, groups=groups)


def snapshot(code: Code, past: Past, cut: int, period: int) -> Snapshot:
    """As things stood before the commit `cut`. Sizes are wound back; calls are today's, among what existed then."""
    functions = np.flatnonzero(past.births < cut)
    calls = code.calls.loopless.induced(functions)
    own = {key: values[functions] for key, values in _own(code, past, cut, period).items()}
    counted = own | _structure(calls)
    logarithms = {key: np.sign(values) * np.log1p(np.abs(values)) for key, values in counted.items()}
    signals = np.column_stack([values for (_, name), values in logarithms.items() if name in _PROPAGATED])
    columns = logarithms | {
        (group, f"{name} of {group}"): values
        for group, spread in _propagated(calls, _standardised(signals)).items()
        for name, values in zip(_PROPAGATED, spread.T, strict=True)
    }
    groups, names = map(list, zip(*columns, strict=True))
    measures = {name: values for (_, name), values in counted.items()}
    return Snapshot(functions, _standardised(np.column_stack(list(columns.values()))), names, groups, measures)


def _own(code: Code, past: Past, cut: int, period: int) -> dict[tuple[str, str], Floats]:
    count, touches = len(code.lines), past.touches.before(cut)
    ages = (cut - touches.commit) / period
    recent, lasting = 0.5 ** (2 * ages), 0.5 ** (ages / 3)
    lines = np.maximum(code.lines - past.growth_since(cut), 1)
    exists = past.births < cut

    def total(weights: Any) -> Floats:
        return np.bincount(touches.function, weights, count).astype(np.float64)

    def mean_within(places: Ints, values: Floats) -> Floats:
        return (np.bincount(places, values * exists) / np.maximum(np.bincount(places, exists), 1))[places]

    lasting_fixes = total(lasting * touches.is_fix)
    return {
        (SIZE, "lines"): lines.astype(np.float64),
        (COMPLEXITY, "complexity"): 1 + np.maximum(code.complexity - 1, 0) * lines / np.maximum(code.lines, 1),
        (CHURN, "changes"): total(None),
        (CHURN, "recent changes"): total(recent),
        (CHURN, "lasting changes"): total(lasting),
        (CHURN, "changed lines"): total(lasting * touches.lines),
        (CHURN, "authors"): total(_firsts(touches.function, touches.author)),
        (FIXES, "fixes"): total(touches.is_fix),
        (FIXES, "recent fixes"): total(recent * touches.is_fix),
        (FIXES, "lasting fixes"): lasting_fixes,
        (AGE, "youth"): (past.births != BEFORE) * 0.5 ** (np.maximum(cut - past.births, 0) / period),
        (FILE, "recent changes to the file"): _by_commit(code.files, touches, recent),
        (FILE, "fixes to the file"): _by_commit(code.files, touches, lasting * touches.is_fix),
        (FILE, "fix density of the file"): mean_within(code.files, lasting_fixes) * 10,
        (FILE, "functions in the file"): np.bincount(code.files, exists)[code.files].astype(np.float64),
        (FOLDER, "fix density of the folder"): mean_within(code.folders, lasting_fixes) * 10,
    }


def _firsts(one: Ints, other: Ints) -> Floats:
    """1 for the first row with each pair of values, and 0 for the others."""
    firsts = np.zeros(len(one))
    firsts[np.unique(one * (other.max(initial=0) + 1) + other, return_index=True)[1]] = 1
    return firsts


def _by_commit(files: Ints, touches: Touches, weights: Floats) -> Floats:
    """A commit counts once for a file, however many of its functions it changed."""
    touched, rows = files[touches.function][weights > 0], weights > 0
    once = weights[rows] * _firsts(touched, touches.commit[rows])
    return np.bincount(touched, once, files.max(initial=0) + 1).astype(np.float64)[files]


def _structure(calls: Digraph) -> dict[tuple[str, str], Floats]:
    callers, edges = calls.reversed.matrix(weighted=False), calls.undirected
    zones = callers + callers @ callers
    ends = np.hstack([edges.sources, edges.targets])
    curvatures = np.bincount(ends, np.tile(forman(calls), 2), calls.size)
    return {
        (BLAST, "callers"): calls.in_degrees.astype(np.float64),
        (BLAST, "blast zone"): np.diff(zones.indptr) - (zones.diagonal() > 0).astype(np.float64),
        (CALLS, "callees"): calls.out_degrees.astype(np.float64),
        # Rounded, or a graph without edges would have the last bits of equal numbers standardised into a signal.
        (CENTRALITY, "pagerank"): np.round(pagerank(calls) * calls.size, 6),
        (CURVATURE, "curvature"): curvatures / np.maximum(np.bincount(ends, minlength=calls.size), 1),
    }


def _propagated(calls: Digraph, signals: Floats) -> dict[str, Floats]:
    """The graph convolutions, which have no weights: means over callers, over callees, and two hops either way."""

    def mean(graph: Digraph, values: Floats) -> Floats:
        return graph.matrix(weighted=False) @ values / np.maximum(graph.out_degrees, 1)[:, None]

    return {
        CALLERS: mean(calls.reversed, signals),
        CALLEES: mean(calls, signals),
        TWO_HOPS: mean(calls.symmetric, mean(calls.symmetric, signals)),
    }


def _standardised(columns: Floats) -> Floats:
    if not len(columns):
        return columns
    deviations = columns.std(axis=0)
    scaled = (columns - columns.mean(axis=0)) / np.where(deviations > 1e-9, deviations, np.inf)
    return np.clip(scaled, -DEVIATIONS_MAX, DEVIATIONS_MAX)
