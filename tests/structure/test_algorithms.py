"""Each kernel against NetworkX, on seeded random graphs; and each on graphs that are deep or that explode."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest
from networkx.algorithms.isomorphism import DiGraphMatcher

from wakeline.errors import WakelineError
from wakeline.kernels.graphs import centrality, clusters, cuts, cycles, likeness, order, paths, patterns, traversal
from wakeline.kernels.graphs.digraph import Digraph, groups, ranked

SEEDS = range(40)


def drawn(seed, size_max=24):
    """A graph that may have loops, parallel sites and lone nodes; the same for NetworkX; and two sets of its nodes."""
    chance = random.Random(seed)
    size = chance.randint(4, size_max)
    sites = [(chance.randrange(size), chance.randrange(size)) for _ in range(int(size * chance.uniform(0, 2.6)))]
    oracle = nx.DiGraph()
    oracle.add_nodes_from(range(size))
    oracle.add_weighted_edges_from((*pair, sites.count(pair)) for pair in sorted(set(sites)))
    ends = chance.sample(range(size), 4)
    graph = Digraph.of(size, [one for one, _ in sites], [other for _, other in sites])
    return graph, oracle, sorted(ends[: chance.randint(1, 2)]), sorted(ends[chance.randint(2, 3) :])


def loopless(oracle):
    return nx.restricted_view(oracle, [], list(nx.selfloop_edges(oracle)))


def undirected(oracle):
    plain = nx.empty_graph(oracle)
    for one, other, weight in loopless(oracle).edges(data="weight"):
        plain.add_edge(one, other, weight=weight + plain.get_edge_data(one, other, {"weight": 0})["weight"])
    return plain


def sets(labels):
    return {frozenset(group.tolist()) for group in groups(labels)}


def of_pairs(size, pairs):
    return Digraph.of(size, *np.array(list(pairs)).T)


@pytest.mark.parametrize("seed", SEEDS)
def test_traversals_and_dominators(seed):
    graph, oracle, sources, targets = drawn(seed)
    distances = nx.multi_source_dijkstra_path_length(oracle, sources, weight=lambda *_: 1)
    tree = traversal.breadth_first(graph, sources, 2)
    assert {node: tree.depths[node] for node in tree.order} == {n: far for n, far in distances.items() if far <= 2}
    assert traversal.depth_first(graph, sources[:1]).order == list(nx.dfs_preorder_nodes(oracle, sources[0]))
    reaching = {node for node in distances if any(nx.has_path(oracle, node, target) for target in targets)}
    assert set(traversal.between(graph, sources, targets)) == reaching
    oracle.add_edges_from((-1, source) for source in sources)
    tree = traversal.dominator_tree(graph, sources)
    assert {node: tree.parents[node] for node in tree.order} == nx.immediate_dominators(oracle, -1)


@pytest.mark.parametrize("seed", range(120))
def test_paths(seed):
    graph, oracle, sources, targets = drawn(seed, 12)
    every = (path for source in sources for path in nx.all_simple_paths(oracle, source, targets))
    expected = paths.shortest_first([path for path in every if not {*sources, *targets} & set(path[1:-1])])
    assert paths.simple_paths(graph, sources, targets) == (expected, True)
    assert paths.simple_paths(graph, sources, targets, 2).walks == [path for path in expected if len(path) <= 3]
    shortest = paths.shortest_path(graph, sources, targets)
    assert shortest in [path for path in expected if len(path) == len(expected[0])] or shortest == expected == []
    best, is_complete = paths.shortest_paths(graph, sources, targets, 4)
    assert is_complete and list(map(len, best)) == list(map(len, expected[:4]))
    assert all(path in expected for path in best) and len(set(map(tuple, best))) == len(best)


@pytest.mark.parametrize("seed", SEEDS)
def test_components_and_order(seed):
    graph, oracle, _, _ = drawn(seed)
    assert sets(order.weak_components(graph)) == set(map(frozenset, nx.weakly_connected_components(oracle)))
    condensed = order.condense(graph)
    assert sets(condensed.labels) == set(map(frozenset, nx.strongly_connected_components(oracle)))
    dag = nx.condensation(oracle, [set(group.tolist()) for group in groups(condensed.labels)])
    assert set(condensed.dag.pairs) == set(dag.edges)
    assert [group.tolist() for group in groups(condensed.layers)] == list(
        map(sorted, nx.topological_generations(dag.reverse()))
    )
    assert order.closure_sizes(graph).tolist() == [len(nx.descendants(oracle, node)) for node in oracle]
    reduced = condensed.dag.with_edges(~order.implied_edges(condensed))
    assert set(reduced.pairs) == set(nx.transitive_reduction(dag).edges)
    chain, sizes = order.critical_path(condensed), np.bincount(condensed.labels)
    assert nx.is_path(dag, chain)
    dag.add_edges_from([("top", tangle) for tangle in dag])
    nx.set_edge_attributes(dag, {edge: sizes[edge[1]] for edge in dag.edges}, "weight")
    assert sizes[chain].sum() == nx.dag_longest_path_length(dag)


@pytest.mark.parametrize("seed", SEEDS)
def test_cycles_and_feedback(seed):
    graph, oracle, _, _ = drawn(seed)
    expected = [each[each.index(min(each)) :] + each[: each.index(min(each))] for each in nx.simple_cycles(oracle)]
    assert cycles.cycles(graph) == (paths.shortest_first(expected), True)
    removed, is_minimal = cycles.feedback_edges(graph)
    assert is_minimal and nx.is_directed_acyclic_graph(rest := nx.restricted_view(loopless(oracle), [], removed))
    assert all(nx.has_path(rest, target, source) for source, target in removed)


@pytest.mark.parametrize("seed", SEEDS)
def test_centrality(seed):
    graph, oracle, _, _ = drawn(seed)
    plain = nx.DiGraph(loopless(oracle))
    nx.set_edge_attributes(plain, 1, "weight")

    def near(scores, keys=oracle):
        return pytest.approx([scores.get(key, 0) for key in keys], abs=1e-6)

    assert centrality.pagerank(graph) == near(nx.pagerank(plain, tol=1e-12, max_iter=1000))
    assert centrality.betweenness(graph) == near(nx.betweenness_centrality(plain, normalized=False))
    by_edge = nx.edge_betweenness_centrality(plain, normalized=False)
    assert centrality.edge_betweenness(graph) == near(by_edge, graph.pairs)
    assert centrality.closeness(graph) == near(nx.harmonic_centrality(plain))
    assert centrality.instability(graph) == near({n: plain.out_degree(n) / (plain.degree(n) or 1) for n in plain})
    first, second = np.linalg.svd(nx.to_numpy_array(plain), compute_uv=False)[:2]
    # HITS has one answer only where the greatest singular value stands alone.
    if first > 1.02 * second:
        for ours, theirs in zip(centrality.hubs_and_authorities(graph), nx.hits(plain, tol=1e-12), strict=True):
            assert ours == near(theirs)


@pytest.mark.parametrize("seed", SEEDS)
def test_cuts(seed):
    graph, oracle, sources, targets = drawn(seed)
    plain, found = undirected(oracle), cuts.weak_points(graph)
    assert found.bridges.keys() == {tuple(sorted(edge)) for edge in nx.bridges(plain)}
    assert found.nodes.keys() == set(nx.articulation_points(plain))
    for edge, lost in found.bridges.items():
        assert lost == min(len(nx.node_connected_component(nx.restricted_view(plain, [], [edge]), end)) for end in edge)
    for node, lost in found.nodes.items():
        rest = plain.subgraph(nx.node_connected_component(plain, node) - {node})
        assert lost == len(rest) - max(map(len, nx.connected_components(rest)))
    forest, heaviest = nx.Graph(plain.edge_subgraph(cuts.backbone(graph))), nx.maximum_spanning_tree(plain)
    assert (forest.size(), forest.size("weight"), nx.cycle_basis(forest)) == (
        heaviest.size(),
        heaviest.size("weight"),
        [],
    )
    cut = cuts.minimum_cut(graph, sources, targets)
    oracle.add_edges_from([*(("in", source) for source in sources), *((target, "out") for target in targets)])
    assert graph.weights[cut].sum() == nx.minimum_cut_value(oracle, "in", "out", capacity="weight")
    assert not nx.has_path(nx.restricted_view(oracle, [], [graph.pairs[edge] for edge in cut]), "in", "out")


@pytest.mark.parametrize("seed", SEEDS)
def test_clusters_and_likeness(seed):
    graph, oracle, sources, _ = drawn(seed)
    plain, labels = undirected(oracle), clusters.communities(graph)
    assert dict(enumerate(clusters.core_numbers(graph))) == nx.core_number(plain)
    assert labels.tolist() == clusters.communities(graph).tolist()
    assert all(nx.is_connected(plain.subgraph(group)) for group in sets(labels))
    if plain.size():
        assert clusters.modularity(graph, labels) == pytest.approx(nx.community.modularity(plain, sets(labels)))
        louvain = nx.community.modularity(plain, nx.community.louvain_communities(plain, seed=seed))
        assert clusters.modularity(graph, labels) > louvain - 0.05
    assert len(sets(clusters.partition(graph, 3))) == 3
    uses = {node: set(loopless(oracle)[node]) for node in oracle}
    expected = {
        frozenset((one, other)): len(uses[one] & uses[other]) / len(uses[one] | uses[other])
        for one, other in itertools.combinations(oracle, 2)
        if uses[one] & uses[other] and (one in sources or other in sources)
    }
    found = likeness.likenesses(graph, np.array(sources), 1)
    assert len(found.ones) == len(expected)
    assert {frozenset((one, other)): score for one, other, _, score in zip(*found, strict=True)} == expected


@pytest.mark.parametrize("size", [20, 200])
def test_planted_groups_are_found(size):
    planted = nx.planted_partition_graph(4, size, 12 / size, 0.1 / size, seed=size)
    graph, expected = of_pairs(4 * size, planted.edges), set(map(frozenset, planted.graph["partition"]))
    assert sets(clusters.communities(graph)) == expected
    assert sets(clusters.partition(graph, 4)) == expected


@pytest.mark.parametrize("text", ["a->b->a", "a->b->c->a", "a->b->d, a->c->d", "a -> b -> c, a !-> c", "a->a->b"])
def test_patterns(text):
    pattern, seen = patterns.Pattern.parse(text), 0
    for seed in SEEDS:
        graph, oracle, sources, _ = drawn(seed, 12)
        for allowed in ({}, {0: sources}):
            expected = set()
            for found in DiGraphMatcher(oracle, nx.DiGraph(pattern.required)).subgraph_monomorphisms_iter():
                node = {variable: each for each, variable in found.items()}
                is_free = not any(oracle.has_edge(node[one], node[other]) for one, other in pattern.forbidden)
                if is_free and node[0] in allowed.get(0, oracle):
                    expected.add(frozenset((node[one], node[other]) for one, other in pattern.required))
            walks = patterns.matches(graph, pattern, allowed).walks
            assert len(walks) == len(expected)
            assert {frozenset((walk[a], walk[b]) for a, b in pattern.required) for walk in walks} == expected
            seen += len(walks)
    assert seen


def test_a_variable_with_only_forbidden_edges_means_none_of_its_nodes():
    graph = of_pairs(5, [(0, 2), (0, 3), (1, 2)])
    found = patterns.matches(graph, patterns.Pattern.parse("f -> opens, f !-> closes"), {1: [2], 2: [3, 4]})
    assert found.walks == [[1, 2]]


def test_depth_overflows_no_stack():
    size = 60_000
    chain = of_pairs(size, zip(range(size - 1), range(1, size), strict=True))
    ring = of_pairs(size, ((node, (node + 1) % size) for node in range(size)))
    whole = list(range(size))
    assert traversal.depth_first(chain, [0]).order == traversal.dominator_tree(chain, [0]).order == whole
    assert paths.simple_paths(chain, [0], [size - 1]) == ([whole], True)
    assert paths.shortest_paths(chain, [0], [size - 1], 3) == ([whole], False)
    assert order.critical_path(order.condense(chain)) == whole
    assert cycles.cycles(ring) == ([whole], True)
    assert len(cycles.feedback_edges(ring)[0]) == len(cuts.minimum_cut(chain, [0], [size - 1])) == 1
    assert len(cuts.weak_points(chain).bridges) == size - 1
    assert ranked(centrality.pagerank(chain))[-1] == 0


def test_explosions_stop_at_their_bounds(monkeypatch):
    complete = of_pairs(60, itertools.permutations(range(60), 2))
    found = cycles.cycles(complete)
    assert not found.is_complete and list(map(len, found.walks)) == [2] * cycles.CYCLES_MAX
    found = paths.simple_paths(complete, [0], [1])
    assert not found.is_complete and len(found.walks) == paths.PATHS_MAX and found.walks[0] == [0, 1]
    found = patterns.matches(complete, patterns.Pattern.parse("a->b->c"), {})
    assert not found.is_complete and len(found.walks) == patterns.MATCHES_MAX
    # Every way on from this clique leads back through a node that the path has used, so the search finds nothing.
    monkeypatch.setattr(paths, "STEPS_MAX", 10_000)
    trap = of_pairs(32, [*itertools.permutations(range(30), 2), (30, 0), (0, 31)])
    assert paths.simple_paths(trap, [30], [31]) == ([[30, 0, 31]], False)
    star = of_pairs(6001, ((node, 6000) for node in range(6000)))
    with pytest.raises(WakelineError, match="the limit is 30,000,000"):
        likeness.likenesses(star, np.arange(6000), 1)
