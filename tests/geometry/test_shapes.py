"""Barcodes against Betti numbers from ranks, the lives of cycles against each version, and the embedding."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.kernels.geometry import lifelines, persistence, spectral
from wakeline.kernels.graphs.digraph import Digraph


def weighted(size, weights):
    return Digraph.of(size, [edge[0] for edge in weights], [edge[1] for edge in weights], list(weights.values()))


def rank(vectors):
    basis = []
    for vector in vectors:
        for other in basis:
            vector = min(vector, vector ^ other)
        basis += [vector] * bool(vector)
    return len(basis)


def lasting(weights, early, late):
    """How many components and loops of the complex at one strength are still apart, or open, at a weaker one."""
    first, second = (nx.Graph([edge for edge in weights if weights[edge] >= least]) for least in (early, late))
    bits = {frozenset(edge): 1 << number for number, edge in enumerate(weights)}

    def chain(nodes):
        return sum(bits[frozenset(edge)] for edge in zip(nodes, [*nodes[1:], nodes[0]], strict=True))

    triangles = (
        each for each in combinations(second, 3) if all(second.has_edge(*side) for side in combinations(each, 2))
    )
    filled = list(map(chain, triangles))
    components = sum(bool(nodes & set(first)) for nodes in nx.connected_components(second))
    return [components, rank([*filled, *map(chain, nx.cycle_basis(first))]) - rank(filled)]


@pytest.mark.parametrize("seed", range(40))
def test_bars_give_every_persistent_betti_number(seed):
    chance = random.Random(seed)
    weights = {edge: chance.randint(1, 6) for edge in nx.gnm_random_graph(12, 8 + seed, seed).edges}
    bars = persistence.barcodes(weighted(12, weights))
    for late, early in [*combinations(range(1, 7), 2), *((each, each) for each in range(1, 7))]:
        spanning = [bar.dimension for bar in bars if bar.birth >= early and bar.death < late]
        assert [spanning.count(0), spanning.count(1)] == lasting(weights, early, late)
    for bar in bars:
        above = nx.Graph([edge for edge in weights if weights[edge] >= (bar.birth if bar.dimension else bar.death + 1)])
        assert bar.birth == weights[bar.born_by] > bar.death == weights.get(bar.ended_by, 0)
        if bar.dimension:
            assert nx.is_simple_path(above, bar.members) and (bar.members[0], bar.members[-1]) == bar.born_by
        else:
            assert set(bar.members) == nx.node_connected_component(above, bar.born_by[0])


def test_a_square_is_a_loop_until_its_diagonal_comes():
    bars = persistence.barcodes(weighted(4, {(0, 1): 9, (1, 2): 9, (2, 3): 9, (0, 3): 7, (0, 2): 2}))
    assert [bar[:3] for bar in bars] == [(0, 9, 0), (1, 7, 2)]


def test_a_ring_of_thousands_overflows_no_stack():
    edges = [(node, (node + 1) % 5000) for node in range(5000)]
    assert [len(bar.members) for bar in persistence.barcodes(weighted(5000, dict.fromkeys(edges, 1)))] == [5000] * 2
    lives = lifelines.Lifelines()
    lives.advance(0, edges, edges)
    assert [life.edges for life in lives.living] == [edges]


def test_the_limits_are_said(monkeypatch):
    monkeypatch.setattr(persistence, "TRIANGLES_MAX", 9)
    monkeypatch.setattr(lifelines, "SEARCH_STEPS_MAX", 3)
    with pytest.raises(WakelineError, match="has 10 triangles, and the limit is 9"):
        persistence.barcodes(weighted(5, dict.fromkeys(combinations(range(5), 2), 1)))
    ring = list(nx.cycle_graph(9, nx.DiGraph).edges)
    with pytest.raises(WakelineError, match="stops at 3 steps"):
        lifelines.Lifelines().advance(0, ring, ring)


@pytest.mark.parametrize("seed", range(30))
def test_a_cycle_lives_exactly_while_all_its_edges_do(seed):
    chance, lives, versions, ended, edges = random.Random(seed), lifelines.Lifelines(), [], [], set()
    for version in range(30):
        edges = edges ^ {tuple(chance.sample(range(6), 2)) for _ in range(2)}
        graph = nx.DiGraph(edges)
        tangled = sorted(edge for edge in edges if nx.has_path(graph, *edge[::-1]))
        ended += lives.advance(version, edges, tangled)
        versions.append(edges)
        assert {edge for life in lives.living for edge in life.edges} == set(tangled)
    for life in ended + lives.living:
        has = [set(life.edges) <= each for each in [*versions, set()]]
        assert all(has[life.birth : life.death or 30]) and not has[life.death or 30] and not has[life.birth - 1]
        assert not life.birth or life.edges[0] not in versions[life.birth - 1]
        assert len(set(life.nodes)) == len(life.nodes)


@pytest.mark.parametrize("size", [15, 110])
def test_the_nearest_are_of_the_same_planted_group(size):
    planted = nx.planted_partition_graph(4, size, 10 / size, 0.1 / size, seed=1)
    graph = weighted(4 * size + 3, dict.fromkeys([*planted.edges, (4 * size, 4 * size + 1)], 1))
    embedding = spectral.embed(graph)
    hits = [embedding.nearest(node)[0][:5] // size == node // size for node in planted]
    assert np.mean(hits) > 0.95
    assert [embedding.nearest(4 * size + extra)[0].tolist() for extra in (0, 2)] == [[4 * size + 1], []]
    assert np.array_equal(spectral.embed(graph).points, embedding.points)


def test_a_long_chain_is_embedded_in_bounded_time():
    embedding = spectral.embed(weighted(4000, {(node, node + 1): 1 for node in range(3999)}))
    assert set(embedding.nearest(2000)[0][:2].tolist()) == {1999, 2001}
