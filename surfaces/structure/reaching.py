"""Findings on what leads where."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ...kernels.graphs import paths, traversal
from ...kernels.graphs.traversal import NONE, Tree
from ..answer import Row
from .study import Finding, Study, listed

PATHS_SHOWN = 5


def breadth_first(study: Study, *typed: str) -> Finding:
    return _walked(study, typed, traversal.breadth_first(study.walked, study.nodes(*typed), study.options.depth))


def depth_first(study: Study, *typed: str) -> Finding:
    return _walked(study, typed, traversal.depth_first(study.walked, study.nodes(*typed), study.options.depth))


def shortest_path(study: Study, source: str, target: str) -> Finding:
    walk = paths.shortest_path(study.graph, *study.ends(source, target))
    if not walk:
        return _no_path(study, source, target)
    rows = [study.edge_row(*pair) for pair in pairwise(walk)]
    return Finding(rows[0], f"starts the shortest path to {target}, of {study.counted(len(rows), 'step')}", rows)


def shortest_paths(study: Study, source: str, target: str) -> Finding:
    count = study.options.count or PATHS_SHOWN
    found = paths.shortest_paths(study.graph, *study.ends(source, target), count)
    bound = f"{paths.PATHS_MAX:,} paths, or fewer where many nodes lie between the ends"
    return _many_paths(study, source, target, found, bound)


def simple_paths(study: Study, source: str, target: str) -> Finding:
    found = paths.simple_paths(study.graph, *study.ends(source, target), study.options.depth)
    bound = f"{paths.PATHS_MAX:,} paths or {paths.STEPS_MAX:,} steps; --depth narrows it"
    return _many_paths(study, source, target, found, bound)


def reach(study: Study, source: str, target: str) -> Finding:
    sources, targets = study.ends(source, target)
    tree, wanted = traversal.breadth_first(study.graph, sources), set(targets)
    entered = [node for node in tree.order if node in wanted and tree.parents[node] not in wanted]
    rows = [study.edge_row(tree.parents[node], node, depth=tree.depths[node]) for node in entered]
    if not rows:
        return Finding(None, _no_path(study, source, target).text, fields={"reachable": False}, exit_code=1)
    count = sum(tree.depths[node] != NONE for node in targets)
    text = f"is the nearest way in: {source} reaches {count:,} of {study.counted(len(targets))} in {target}"
    return Finding(rows[0], text, rows, _depth, {"reachable": True})


def unreached(study: Study, *typed: str) -> Finding:
    graph = study.graph.loopless
    missed = np.flatnonzero(np.array(traversal.breadth_first(graph, study.nodes(*typed)).depths) == NONE)
    if not len(missed):
        return Finding(None, f"{listed(typed)} reaches every {study.noun}")
    part = graph.induced(missed)
    tree = traversal.depth_first(part, np.argsort(part.in_degrees > 0, kind="stable").tolist())
    sizes = tree.sizes()
    heads = sorted(tree.order, key=lambda node: (tree.parents[node] != NONE, -sizes[node], node))
    rows = [
        study.node_row(int(missed[node]), heads=sizes[node] - 1 if tree.parents[node] == NONE else 0) for node in heads
    ]
    text = f"heads the largest part that {listed(typed)} does not reach; {study.counted(len(rows))} in all"
    return Finding(rows[0], text, rows, lambda row: f"leads to {row['heads']:,} more" if row["heads"] else "")


def dominators(study: Study, *typed: str) -> Finding:
    roots = study.nodes(*typed)
    tree = traversal.dominator_tree(study.walked, roots)
    sizes = tree.sizes()
    gates = sorted(set(tree.order) - set(roots), key=lambda node: (-sizes[node], node))
    rows = [
        study.node_row(node, behind=sizes[node] - 1, dominator=study.name(parent) if parent != NONE else None)
        for node in gates
        for parent in [tree.parents[node]]
    ]
    if not rows or not rows[0]["behind"]:
        return Finding(None, f"no {study.noun} is the only way from {listed(typed)} to another", rows)
    text = f"is the only way from {listed(typed)} to {study.counted(rows[0]['behind'])}, of {len(rows):,} reached"
    return Finding(rows[0], text, rows, lambda row: f"the only way to {row['behind']:,}" if row["behind"] else "")


def _walked(study: Study, typed: tuple[str, ...], tree: Tree) -> Finding:
    reached, way = [node for node in tree.order if tree.parents[node] != NONE], -1 if study.options.reverse else 1
    if not reached:
        nothing = "no other {1} leads to {0}" if study.options.reverse else "{0} leads to no other {1}"
        return Finding(None, nothing.format(listed(typed), study.noun))
    rows = [study.edge_row(*(tree.parents[node], node)[::way], depth=tree.depths[node]) for node in reached]
    sizes = tree.sizes()
    widest = max(range(len(reached)), key=lambda number: sizes[reached[number]])
    whole = f"that lead to {listed(typed)}" if study.options.reverse else f"that {listed(typed)} leads to"
    return Finding(
        rows[widest], f"brings in {sizes[reached[widest]]:,} of {study.counted(len(rows))} {whole}", rows, _depth
    )


def _many_paths(study: Study, source: str, target: str, found: paths.Walks, bound: str) -> Finding:
    bound = "" if found.is_complete else bound
    if not found.walks:
        return Finding(None, "no path was found", bound=bound) if bound else _no_path(study, source, target)
    rows = list(map(study.walk_row, found.walks))
    # A search that was stopped has seen only one corner, where any edge looks common.
    if bound:
        return Finding(rows[0]["steps"][0], f"starts the shortest of the paths to {target}", rows, bound=bound)
    pair, count = Counter(pair for walk in found.walks for pair in pairwise(walk)).most_common(1)[0]
    share = "the only path" if len(rows) == 1 else f"{count:,} of {len(rows):,} paths"
    return Finding(study.edge_row(*pair), f"is on {share} found from {source} to {target}", rows)


def _no_path(study: Study, source: str, target: str) -> Finding:
    sources, targets = study.ends(source, target)
    within = f" of at most {study.counted(study.options.depth, 'step')}" * bool(study.options.depth)
    back = "; there is one the other way" * bool(paths.shortest_path(study.graph, targets, sources))
    along = "resolved edges"
    if study.options.level == "calls" and not study.options.kinds:
        along = "resolved calls (`--edges call --edges dispatch` adds overrides, and `--level files` imports)"
    return Finding(None, f"no path{within} from {source} to {target} along {along}{back}")


def _depth(row: Row) -> str:
    return f"depth {row['depth']}" if row["depth"] > 1 else ""
