"""Findings on what looks alike, and on shapes."""

import numpy as np

from ...errors import WakelineError
from ...kernels.graphs import likeness, paths, patterns
from ..answer import Row
from .study import Finding, Study, listed, subject

SHARED_MIN = 3
"""For a pair that nobody asked about. Less in common than this is mostly chance."""
PAIRS_MAX = 1000


def similar(study: Study, *typed: str) -> Finding:
    nodes = np.array(study.nodes(*typed)) if typed else np.arange(study.graph.size)
    graph, rows = study.walked.loopless, list[Row]()
    found = likeness.likenesses(graph, nodes, 1 if typed else SHARED_MIN)
    for one, other, _, score in zip(*(column[:PAIRS_MAX].tolist() for column in found), strict=True):
        shared = np.intersect1d(graph.successors(one), graph.successors(other)).tolist()
        rows.append(
            study.node_row(other, like=study.node_row(one), score=round(score, 3), shared=[*map(study.name, shared)])
        )
    what = "dependents" if study.options.reverse else "dependencies"
    if not rows:
        return Finding(
            None, f"none share {what} with {listed(typed)}" if typed else f"no two share {SHARED_MIN} {what}"
        )
    advice = "they may belong together" if study.options.reverse else "one may repeat the other"
    text = f"shares {rows[0]['score']:.0%} of its {what} ({len(rows[0]['shared']):,}) with"
    text += f" {study.located(int(found.ones[0]))}, so {advice}"

    def detail(row: Row) -> str:
        return f"{row['score']:.0%} like {subject(row['like'])}, sharing {listed(row['shared'])}"

    return Finding(rows[0], text, rows, detail, bound=f"the likest {PAIRS_MAX:,} pairs" * (len(found.ones) > PAIRS_MAX))


def match(study: Study, text: str) -> Finding:
    pattern, allowed = patterns.Pattern.parse(text), dict[int, list[int]]()
    for binding in study.options.where:
        name, equals, typed = (word.strip() for word in binding.partition("="))
        if not equals or name not in pattern.names:
            raise WakelineError(f"--where takes VARIABLE=NODE, and the variables are {', '.join(pattern.names)}")
        allowed.setdefault(pattern.names.index(name), []).extend(study.nodes(typed))
    found, rows = patterns.matches(study.graph, pattern, allowed), list[Row]()
    for walk in found.walks:
        nodes = dict(zip(patterns.joined_variables(pattern), walk, strict=True))
        edges = [study.edge_row(nodes[source], nodes[target]) for source, target in pattern.required]
        bindings = {pattern.names[variable]: study.node_row(node) for variable, node in nodes.items()}
        rows.append(edges[0] | {"nodes": bindings, "edges": edges})
    bound = (
        ""
        if found.is_complete
        else f"{patterns.MATCHES_MAX:,} matches or {paths.STEPS_MAX:,} steps; --where narrows it"
    )
    if not rows:
        return Finding(None, "no match was found", bound=bound)
    text = f"starts the first of {len(rows):,} {'match' if len(rows) == 1 else 'matches'}"
    return Finding(rows[0], text, rows, lambda row: "; ".join(map(subject, row["edges"][1:])), bound=bound)
