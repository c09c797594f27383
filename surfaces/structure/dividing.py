"""Findings on what holds together, and where it comes apart."""

import posixpath
from collections import Counter

import numpy as np

from ...kernels.graphs import clusters, cuts, order
from ...kernels.graphs.digraph import Ints, groups
from ..answer import Row
from .study import Finding, Study, listed

PARTS_MAX = 64
TIES_MIN = 3
"""Fewer neighbours than this in another place are no reason to move there."""


def communities(study: Study) -> Finding:
    labels = clusters.communities(study.graph)
    rows = _group_rows(study, [members for members in groups(labels) if len(members) > 1])
    if not rows:
        return Finding(None, "no two nodes are joined")
    strays = _strays(study, labels)
    fields = {"modularity": round(clusters.modularity(study.graph, labels), 4), "strays": strays}
    if not strays:
        text = f"is the centre of the largest of {len(rows):,} communities; nothing is plainly in the wrong place"
        return Finding(rows[0], text, rows, lambda row: _homes(study, row), fields)
    text = "may belong in {belongs_in}, where it has {ties_there} neighbours against {ties_here} beside it"
    text = f"{text.format_map(strays[0])}; {len(strays):,} such, among {len(rows):,} communities"
    return Finding(strays[0], text, rows, lambda row: _homes(study, row), fields)


def partition(study: Study) -> Finding:
    nodes = np.flatnonzero(order.weak_components(study.graph) == 0)
    count, graph = min(study.options.count or 2, PARTS_MAX), study.graph.induced(nodes)
    labels = clusters.partition(graph, count)
    crossing = graph.with_edges(labels[graph.sources] != labels[graph.targets])
    rows = _group_rows(study, [nodes[members] for members in groups(labels)])
    if not crossing.pairs:
        return Finding(None, "there is nothing to divide", rows, lambda row: _homes(study, row))
    seam = [study.edge_row(int(nodes[source]), int(nodes[target])) for source, target in crossing.pairs]
    seam.sort(key=lambda row: -row["sites"])
    text = f"is the heaviest of {study.counted(len(seam), 'edge')} to cut, of {len(graph.sources):,},"
    text += f" to divide the main component into {len(rows)} parts"
    bound = f"{PARTS_MAX} parts" * (study.options.count > PARTS_MAX)
    return Finding(seam[0], text, rows, lambda row: _homes(study, row), {"cut": seam}, bound)


def cores(study: Study) -> Finding:
    numbers, degrees = clusters.core_numbers(study.graph), study.graph.symmetric.out_degrees
    nodes = np.lexsort((-degrees, -numbers))[: np.count_nonzero(numbers)].tolist()
    rows = [study.node_row(node, core=int(numbers[node]), neighbours=int(degrees[node])) for node in nodes]
    if not rows:
        return Finding(None, "no two nodes are joined")
    inner = study.counted(int((numbers == numbers.max()).sum()))
    text = f"is the centre of the densest core: {inner}, each tied to at least {numbers.max()} of the others"
    return Finding(rows[0], text, rows, "core {core}, {neighbours:,} neighbours".format_map)


def bridges(study: Study) -> Finding:
    found = sorted(cuts.weak_points(study.graph).bridges.items(), key=lambda each: (-each[1], each[0]))
    rows = [study.link_row(*pair, cuts_off=count) for pair, count in found]
    if not rows:
        return Finding(None, "no one edge holds two parts together")
    text = f"is the only tie between {study.counted(rows[0]['cuts_off'])} and the rest"
    return Finding(rows[0], text, rows, "cuts off {cuts_off:,}".format_map)


def articulation(study: Study) -> Finding:
    found = sorted(cuts.weak_points(study.graph).nodes.items(), key=lambda each: (-each[1], each[0]))
    rows = [study.node_row(node, cuts_off=count) for node, count in found]
    if not rows:
        return Finding(None, f"no one {study.noun} holds two parts together")
    text = f"is all that ties {study.counted(rows[0]['cuts_off'])} to the rest"
    return Finding(rows[0], text, rows, "cuts off {cuts_off:,}".format_map)


def minimum_cut(study: Study, source: str, target: str) -> Finding:
    pairs = study.graph.pairs
    rows = [study.edge_row(*pairs[edge]) for edge in cuts.minimum_cut(study.graph, *study.ends(source, target))]
    rows.sort(key=lambda row: -row["sites"])
    sites = sum(row["sites"] for row in rows)
    if not rows:
        return Finding(None, f"{source} does not reach {target}, so there is nothing to cut", fields={"sites": 0})
    text = f"is in the lightest cut from {source} to {target}: {study.counted(len(rows), 'edge')}"
    return Finding(rows[0], f"{text}, with {study.counted(sites, 'site')}", rows, fields={"sites": sites})


def backbone(study: Study) -> Finding:
    edges = study.graph.undirected
    weights = dict(zip(edges.pairs, edges.weights.tolist(), strict=True))
    rows = [study.link_row(*pair, both_ways=weights[pair]) for pair in cuts.backbone(study.graph)]
    rows.sort(key=lambda row: -row["both_ways"])
    if not rows:
        return Finding(None, "no two nodes are joined")
    share = sum(row["both_ways"] for row in rows) / edges.weights.sum()
    text = f"is the tightest coupling; {len(rows):,} of {len(weights):,} ties keep all joined"
    text += f", and have {share:.0%} of the sites"
    return Finding(
        rows[0], text, rows, lambda row: f"{row['both_ways']:,} both ways" * (row["both_ways"] > row["sites"])
    )


def _home(study: Study, node: int) -> str:
    """A symbol's file, a file's folder, or the folder above a module."""
    path, _, name = study.network.places[node]
    return path if study.options.level == "calls" else f"{posixpath.dirname(name.rstrip('/')) or '.'}/"


def _group_rows(study: Study, found: list[Ints]) -> list[Row]:
    counts = (Counter(_home(study, node) for node in members.tolist()) for members in found)
    return [
        study.group_row(members, homes=dict(each.most_common())) for members, each in zip(found, counts, strict=True)
    ]


def _homes(study: Study, row: Row) -> str:
    return f"{study.counted(row['size'])} in {listed(f'{home} ({count})' for home, count in row['homes'].items())}"


def _can_move(study: Study, node: int) -> bool:
    """A member stays with its owner, and a file's top level with the file."""
    name = study.network.places[node].symbol
    return study.options.level != "calls" or not ("." in name or name == "<module>")


def _strays(study: Study, labels: Ints) -> list[Row]:
    """Nodes whose every tie beyond their own place leads to one other, of their community. The plainest come first."""
    homes, edges, found = [_home(study, node) for node in range(study.graph.size)], study.graph.symmetric, []
    for node in np.flatnonzero(edges.out_degrees >= TIES_MIN).tolist():
        if not _can_move(study, node):
            continue
        away = [other for other in edges.successors(node).tolist() if homes[other] != homes[node]]
        there, here = len(away), int(edges.out_degrees[node]) - len(away)
        is_drawn = there >= TIES_MIN and there > 2 * here and 2 * (labels[away] == labels[node]).sum() > there
        # That a subfolder draws on the folder above it is the usual shape of a package.
        if is_drawn and len({homes[other] for other in away}) == 1 and not homes[node].startswith(homes[away[0]]):
            found.append(study.node_row(node, belongs_in=homes[away[0]], ties_there=there, ties_here=here))
    return sorted(found, key=lambda row: row["ties_here"] - row["ties_there"])
