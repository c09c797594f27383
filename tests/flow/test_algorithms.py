"""The analyses against NetworkX, or against their definitions, on seeded random graphs."""

import random

import networkx as nx
import pytest

from wakeline.kernels.flow import graph as g
from wakeline.kernels.flow.dependence import control_dependences, data_dependences, steps_of
from wakeline.kernels.flow.dominance import chain, dominators, frontiers, ways_back
from wakeline.kernels.flow.loops import Paths, loops

SEEDS = range(0, 400, 50)


def random_graphs(first_seed):
    """Often irreducible, with self-loops and parts that cannot be reached or cannot end."""
    for seed in range(first_seed, first_seed + 50):
        chance = random.Random(seed)
        size = chance.randint(3, 24)
        pairs = {(a, chance.randrange(1, size)) for a in range(size - 1) for _ in range(chance.randint(1, 3))}

        def variables(chance=chance):
            return tuple(chance.sample("abc", chance.randint(0, 2)))

        blocks = [[g.Step(n, n, "x", n, defines=variables(), uses=variables())] for n in range(size)]
        graph = g.FlowGraph(g.SYNTAX, blocks, [g.Edge(a, b, g.CASE) for a, b in sorted(pairs)])
        peer = nx.DiGraph(sorted(pairs))
        peer.add_nodes_from(range(size))
        yield graph, peer


@pytest.mark.parametrize("seed", SEEDS)
def test_dominators_and_frontiers_agree_with_networkx(seed):
    for graph, peer in random_graphs(seed):
        for successors, other, root in (
            (graph.successors(), peer, g.ENTRY),
            (g.reversed_graph(graph.successors()), peer.reverse(), graph.exit),
            (graph.successors(), peer, 1),
        ):
            tree = dominators(successors, root)
            assert tree == {**nx.immediate_dominators(other, root), root: root}
            assert frontiers(successors, tree) == nx.dominance_frontiers(other, root)


@pytest.mark.parametrize("seed", SEEDS)
def test_post_dominators_and_control_dependence_fit_their_definitions(seed):
    for graph, peer in random_graphs(seed):
        tree = dominators(ways_back(graph), graph.exit)
        assert tree.keys() == set(peer)
        if len(nx.ancestors(peer, graph.exit)) == graph.exit:
            assert tree == {**nx.immediate_dominators(peer.reverse(), graph.exit), graph.exit: graph.exit}
            expected = {
                (a, each)
                for a, b in peer.edges
                for each in chain(tree, b)
                if a in graph.reachable() and each not in chain(tree, a)[1:]
            }
            assert {each[:2] for each in control_dependences(graph)} == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_definition_reaches_a_use_if_a_path_has_no_other(seed):
    for graph, peer in random_graphs(seed):
        steps, expected = steps_of(graph), set()
        for source in graph.reachable():
            for variable in steps[source].defines:
                onward = [[] if variable in step.defines else list(peer[n]) for n, step in enumerate(steps)]
                reached = g.reached(onward, peer[source])
                expected |= {(source, each, "data", variable) for each in reached if variable in steps[each].uses}
        assert set(data_dependences(graph)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_outermost_loops_are_the_strong_components(seed):
    for graph, peer in random_graphs(seed):
        found, tree = loops(graph.successors()), dominators(graph.successors())
        members = {loop.header: set(loop.blocks) for loop in found}
        for loop in reversed(found):
            assert loop.has_side_entry == any(loop.header not in chain(tree, each) for each in members[loop.header])
            if loop.parent is not None:
                members[loop.parent] |= members[loop.header]
        live = peer.subgraph(graph.reachable())
        cyclic = [each for each in nx.strongly_connected_components(live) if live.subgraph(each).number_of_edges()]
        assert sorted(sorted(members[each.header]) for each in found if each.depth == 1) == sorted(map(sorted, cyclic))


@pytest.mark.parametrize("seed", SEEDS)
def test_paths_are_distinct_counted_exactly_and_cover_every_edge(seed):
    for graph, _ in random_graphs(seed):
        paths = Paths(graph)
        listed = [tuple(path) for path in paths]
        assert len(listed) == len(set(listed)) == paths.count
        reachable = graph.reachable()
        assert {edge for path in listed for edge in path} == {edge for edge in graph.edges if edge.source in reachable}
