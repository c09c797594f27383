"""Curvature against closed forms and a slow oracle, and its incremental update against a fresh one."""

import random

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from wakeline.errors import WakelineError
from wakeline.kernels.geometry import curvature
from wakeline.kernels.graphs.digraph import Digraph


def digraph(graph):
    return Digraph.of(len(graph), [edge[0] for edge in graph.edges], [edge[1] for edge in graph.edges])


def ollivier(graph, stay=0.5, cap=64):
    arrays = digraph(graph)
    return dict(zip(arrays.undirected.pairs, curvature.ollivier(arrays, stay, cap).values, strict=True))


def by_definition(graph, one, other, stay):
    supply, demand = ({end: stay} | dict.fromkeys(graph[end], (1 - stay) / len(graph[end])) for end in (one, other))
    costs = [nx.shortest_path_length(graph, source, target) for source in supply for target in demand]
    sums = [np.kron(np.eye(len(supply)), np.ones(len(demand))), np.kron(np.ones(len(supply)), np.eye(len(demand)))]
    return 1 - linprog(costs, A_eq=np.vstack(sums), b_eq=[*supply.values(), *demand.values()]).fun


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (nx.cycle_graph(3), 0.75),
        (nx.cycle_graph(4), 0.5),
        (nx.cycle_graph(5), 0.25),
        (nx.cycle_graph(3000), 0),
        (nx.complete_graph(9), 9 / 16),
        (nx.convert_node_labels_to_integers(nx.hypercube_graph(4)), 1 / 4),
    ],
)
def test_closed_forms(graph, expected):
    assert list(ollivier(graph).values()) == pytest.approx([expected] * len(graph.edges))


@pytest.mark.parametrize("cap", [1, 64])
def test_a_tree_has_its_closed_form_even_where_it_is_capped(cap):
    tree = nx.barabasi_albert_graph(200, 1, seed=1)
    expected = {(one, other): 1 / len(tree[one]) + 1 / len(tree[other]) - 1 for one, other in tree.edges}
    assert ollivier(tree, cap=cap) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_it_is_the_optimum_of_the_linear_program(seed):
    graph, stay = nx.gnm_random_graph(14, 12 + 2 * seed, seed), (0, 0.2, 0.5, 0.9)[seed % 4]
    expected = {edge: by_definition(graph, *edge, stay) for edge in graph.edges}
    assert ollivier(graph, stay) == pytest.approx(expected, abs=1e-7)


def test_direction_weight_and_loops_do_not_count():
    graph = Digraph.of(3, [0, 1, 1, 2, 2, 0], [1, 0, 2, 0, 2, 1])
    assert curvature.ollivier(graph, 0.5, 64).values.tolist() == [0.75] * 3


def test_only_capped_edges_are_estimates_and_they_are_marked():
    graph = digraph(nx.barabasi_albert_graph(120, 3, seed=2))
    exact, capped = (curvature.ollivier(graph, 0.5, cap) for cap in (120, 12))
    errors = np.abs(exact.values - capped.values)
    assert not exact.is_capped.any()
    assert errors[~capped.is_capped].max() < 1e-8 < errors[capped.is_capped].mean() < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_forman_counts_degrees_and_triangles(seed):
    graph = nx.gnm_random_graph(15, 40, seed)
    expected = [
        4 - len(graph[one]) - len(graph[other]) + 3 * len(nx.common_neighbors(graph, one, other))
        for one, other in sorted(graph.edges)
    ]
    assert curvature.forman(digraph(graph)).tolist() == expected


@pytest.mark.parametrize("seed", range(25))
def test_every_edge_whose_curvature_changes_is_marked_as_disturbed(seed):
    chance, old = random.Random(seed), nx.gnm_random_graph(40, 70, seed)
    changed = nx.empty_graph(40)
    changed.add_edges_from(chance.sample(list(old.edges), seed % 3) + chance.sample(list(nx.non_edges(old)), 1))
    new = nx.symmetric_difference(old, changed)
    before, after = (ollivier(graph, cap=3) for graph in (old, new))
    marked = dict(zip(after, curvature.disturbed(digraph(new), digraph(changed)), strict=True))
    assert all(marked[edge] for edge in after if before.get(edge) != after[edge])
    assert not all(marked.values())


def test_too_much_transport_is_refused(monkeypatch):
    monkeypatch.setattr(curvature, "CELLS_MAX", 100)
    with pytest.raises(WakelineError, match="stops at 100 pairs"):
        ollivier(nx.complete_graph(6))


def test_the_distance_between_samples():
    assert curvature.wasserstein(np.array([0.0, 1.0]), np.array([0.5])) == 0.5
    assert curvature.wasserstein(np.array([]), np.array([-0.25, 0.75])) == 0.5
