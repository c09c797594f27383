"""Dominators, post-dominators and frontiers, by the iteration of Cooper, Harvey and Kennedy."""

from .graph import ENTRY, RAISING, FlowGraph, Successors, check_pairs, depth_first, reached, reversed_graph

Tree = dict[int, int]
"""Each node's immediate dominator. The root's is itself, and a node that it does not reach has none."""


def dominators(successors: Successors, root: int = ENTRY) -> Tree:
    postorder = depth_first(successors, root)[1]
    rank = {node: number for number, node in enumerate(postorder)}
    # Deepest first, so that the many ways into one node share a single climb of the tree.
    predecessors = [
        sorted(filter(rank.__contains__, each), key=rank.__getitem__) for each in reversed_graph(successors)
    ]
    tree, has_changed = {root: root}, True
    while has_changed:
        has_changed = False
        for node in reversed(postorder[:-1]):
            common, *others = (each for each in predecessors[node] if each in tree)
            for other in others:
                while common != other:
                    common, other = (tree[common], other) if rank[common] < rank[other] else (common, tree[other])
            has_changed |= tree.get(node) != common
            tree[node] = common
    return tree


def frontiers(successors: Successors, tree: Tree) -> dict[int, set[int]]:
    """For each node, the first nodes after it that it does not strictly dominate."""
    found: dict[int, set[int]] = {node: set() for node in tree}
    count = 0
    for source in tree:
        for target in successors[source]:
            node, stop = source, tree[target] if tree[target] != target else None
            while node != stop and target not in found[node]:
                found[node].add(target)
                node, count = tree[node], count + 1
        check_pairs(count, "blocks in its frontiers")
    return found


def ways_back(graph: FlowGraph) -> list[list[int]]:
    """The graph reversed, for post-dominance. It is taken that nothing raises unasked, or no block would be sure to
    follow another; and that an endless loop leaves from its last block, so that every block is covered."""
    backwards = reversed_graph(graph.successors(without=RAISING))
    leaves = reached(backwards, [graph.exit])
    for block in [*depth_first(graph.successors(), ENTRY)[1], *range(graph.exit)]:
        if block not in leaves:
            backwards[graph.exit].append(block)
            reached(backwards, [block], leaves)
    return backwards


def chain(tree: Tree, node: int) -> list[int]:
    """The node, then its dominators up to the root."""
    nodes = [node]
    while tree[nodes[-1]] != nodes[-1]:
        nodes.append(tree[nodes[-1]])
    return nodes
