"""Findings on components, cycles and the order of dependence."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ...kernels.graphs import cycles, order, paths
from ...kernels.graphs.digraph import Ints, Pair, groups, ranked
from ...kernels.graphs.order import Condensation
from ..answer import Row
from .study import Finding, Study


def components(study: Study) -> Finding:
    found = groups(order.weak_components(study.graph))
    rows = [study.group_row(members) for members in found if len(members) > 1]
    fields = {"components": len(found), "alone": len(found) - len(rows)}
    alone = f"; {fields['alone']:,} more with no edge to another" * bool(fields["alone"])
    if len(rows) < 2:
        text = f"one component holds {study.counted(len(found[0]))}" if rows else "no two nodes are joined"
        return Finding(None, text + alone, rows, study.group_detail, fields)
    text = (
        f"is the centre of an island of {study.counted(rows[1]['size'])}, with no edge to the main {rows[0]['size']:,}"
    )
    return Finding(rows[1], f"{text}; {len(rows):,} components in all{alone}", rows, study.group_detail, fields)


def tangles(study: Study) -> Finding:
    found = [members for members in groups(order.strong_components(study.graph)) if len(members) > 1]
    if not found:
        return Finding(None, f"no {study.noun}s depend on one another in a circle")
    rows = list(map(study.group_row, found))
    text = f"is the centre of {study.counted(rows[0]['size'])} that all depend on one another"
    return Finding(rows[0], f"{text}; `graph feedback` names the edges to remove", rows, study.group_detail)


def condensation(study: Study) -> Finding:
    condensed = order.condense(study.graph)
    members, dag, makers = groups(condensed.labels), condensed.dag, _makers(study, condensed)
    rows = [
        study.edge_row(*makers[one, other], source_tangle=one, target_tangle=other)
        | {"source_size": len(members[one]), "target_size": len(members[other])}
        for one, other in sorted(dag.pairs, key=lambda pair: (-len(members[pair[1]]), -len(members[pair[0]])))
    ]
    fields = {"tangles": dag.size}
    if not rows:
        return Finding(None, "no edge leads from one tangle to another", fields=fields)

    def detail(row: Row) -> str:
        sizes = (("from", row["source_size"]), ("to", row["target_size"]))
        return ", ".join(f"{side} a tangle of {size:,}" for side, size in sizes if size > 1)

    if (pulled := rows[0]["target_size"]) == 1:
        return Finding(None, "no edge leads into a tangle", rows, detail, fields)
    text = f"pulls in a tangle of {study.counted(pulled)}; with each tangle as one node, {dag.size:,} are left"
    return Finding(rows[0], text, rows, detail, fields)


def simple_cycles(study: Study) -> Finding:
    found = cycles.cycles(study.graph)
    if not found.walks:
        return Finding(None, f"no cycles among {study.options.level}")
    # That a function calls itself is seldom news.
    closed = sorted(([*walk, walk[0]] for walk in found.walks), key=lambda walk: len(walk) == 2)
    counts = Counter(pair for walk in closed for pair in pairwise(walk))
    edge = min(
        counts, key=lambda pair: (-counts[pair], pair[0] == pair[1], study.graph.weights[study.graph.edge(*pair)])
    )
    text = f"is on {counts[edge]:,} of {study.counted(len(closed), 'cycle')} found"
    bound = (
        f"{cycles.CYCLES_MAX:,} cycles or {paths.STEPS_MAX:,} steps; each of these is the shortest through some edge"
    )
    return Finding(
        study.edge_row(*edge), text, list(map(study.walk_row, closed)), bound="" if found.is_complete else bound
    )


def feedback(study: Study) -> Finding:
    pairs, is_minimal = cycles.feedback_edges(study.graph)
    if not pairs:
        return Finding(None, f"no {study.noun}s depend on one another in a circle")
    labels = order.strong_components(study.graph)
    sizes = np.bincount(labels)
    rows = [study.edge_row(*pair, tangle_size=int(sizes[labels[pair[0]]])) for pair in pairs]
    rows.sort(key=lambda row: (-row["tangle_size"], row["sites"]))
    sites = study.counted(sum(row["sites"] for row in rows), "site")
    text = f"is the lightest to remove in the largest tangle; without {study.counted(len(rows), 'edge')} ({sites})"
    bound = "" if is_minimal else "its checks, so some of these edges may not need to go"
    return Finding(
        rows[0], f"{text} no tangle is left", rows, lambda row: f"in a tangle of {row['tangle_size']:,}", {}, bound
    )


def topological(study: Study) -> Finding:
    condensed = order.condense(study.graph)
    layers, sizes = condensed.layers[condensed.labels], np.bincount(condensed.labels)[condensed.labels]
    nodes = np.lexsort(
        (condensed.labels, -np.bincount(condensed.dag.targets, None, condensed.dag.size)[condensed.labels], layers)
    )
    rows = [study.node_row(node, layer=int(layers[node]), tangle_size=int(sizes[node])) for node in nodes.tolist()]
    count = int(layers.max()) + 1
    text = f"comes first, as the most used of those that need nothing else; there are {study.counted(count, 'layer')}"
    text += f", and {(sizes > 1).sum():,} {study.noun}s in tangles have no order among themselves" * bool(
        sizes.max() > 1
    )

    def detail(row: Row) -> str:
        return f"layer {row['layer']}" + f", in a tangle of {row['tangle_size']:,}" * (row["tangle_size"] > 1)

    return Finding(rows[0], text, rows, detail, {"layers": count})


def critical_path(study: Study) -> Finding:
    condensed = order.condense(study.graph)
    chain, makers, sizes = order.critical_path(condensed), _makers(study, condensed), np.bincount(condensed.labels)
    rows = [study.edge_row(*makers[pair], target_size=int(sizes[pair[1]])) for pair in pairwise(chain)]
    held = int(sizes[chain].sum())
    at = rows[0] if rows else study.group_row(np.flatnonzero(condensed.labels == chain[0]))
    text = f"tops the longest chain of dependence: {study.counted(held)} in {study.counted(len(chain), 'layer')}"
    return Finding(at, text, rows, _into_tangle, {"length": held})


def closure(study: Study) -> Finding:
    above, below = order.closure_sizes(study.graph.reversed), order.closure_sizes(study.graph)
    nodes = ranked(below if study.options.reverse else above).tolist()
    rows = [study.node_row(node, dependents=int(above[node]), dependencies=int(below[node])) for node in nodes]
    if not rows:
        return Finding(None, "no two nodes are joined")
    share = float((above + 1).sum() / study.graph.size**2)
    most = "depends on {dependencies:,}" if study.options.reverse else "can break {dependents:,}"
    text = (
        f"{most.format(**rows[0])} of {study.counted(study.graph.size)} at some remove; the mean is {above.mean():,.1f}"
    )
    detail = "{dependents:,} depend on it, and it on {dependencies:,}".format_map
    return Finding(rows[0], text, rows, detail, {"propagation_cost": round(share, 6)})


def reduction(study: Study) -> Finding:
    condensed = order.condense(study.graph)
    implied, makers, layers = order.implied_edges(condensed), _makers(study, condensed), condensed.layers.tolist()
    rows = [
        study.edge_row(*makers[one, other], implied=is_implied, layers_skipped=layers[one] - layers[other] - 1)
        for (one, other), is_implied in zip(condensed.dag.pairs, implied.tolist(), strict=True)
    ]
    rows.sort(key=lambda row: (not row["implied"], -row["layers_skipped"] * row["implied"]))

    def detail(row: Row) -> str:
        return f"implied, skips {study.counted(row['layers_skipped'], 'layer')}" if row["implied"] else "essential"

    if not implied.any():
        return Finding(None, "no edge is implied by a longer path", rows, detail)
    text = f"reaches past {study.counted(rows[0]['layers_skipped'], 'layer')} to what it has by a longer path"
    return Finding(rows[0], f"{text}; {implied.sum():,} of {len(rows):,} edges are implied so", rows, detail)


def _makers(study: Study, condensed: Condensation) -> dict[Pair, Pair]:
    """For each edge between tangles, the heaviest edge between their nodes."""
    graph = study.graph
    edges: Ints = np.argsort(-graph.weights, kind="stable")[::-1]
    ends = np.stack([graph.sources[edges], graph.targets[edges]], axis=1)
    return dict(zip(map(tuple, condensed.labels[ends].tolist()), map(tuple, ends.tolist()), strict=True))


def _into_tangle(row: Row) -> str:
    return f"to a tangle of {row['target_size']:,}" if row["target_size"] > 1 else ""
