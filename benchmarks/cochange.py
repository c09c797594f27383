"""Does negative curvature predict which files change together across modules?

    python benchmarks/cochange.py CLONE... [--start 2023-01-01] [--end 2025-01-01] [--store DIR]

The graph is that of the last first-parent commit before the start. The cases are its edges between files in different
folders, tests apart, whose files both last to the end. A case is positive if one commit of the period changed both.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from wakeline.events.geometry import Recipe, Scope
from wakeline.kernels.graphs.centrality import edge_betweenness
from wakeline.projections.geometry.curving import curve
from wakeline.projections.geometry.view import scoped_network
from wakeline.projections.network.network import module_of
from wakeline.surfaces.history.past import graph_at
from wakeline.surfaces.session import Session

COMMIT_FILES_MAX = 30
"""A larger commit is a sweep, such as a new formatter, and says nothing of coupling."""
RESAMPLES = 1000
STRATA = 5
FILES = Scope("files")
CURVATURE, BETWEENNESS, DEGREES = "negative Ollivier", "edge betweenness", "degree product"


def git(root: str, *words: str) -> str:
    command = ["git", "-C", root, "-c", "core.quotePath=false", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def changed_together(root: str, *revisions: str) -> Counter[tuple[str, ...]]:
    log = git(root, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x01", *revisions)
    commits = (sorted(filter(None, entry.splitlines())) for entry in log.split("\x01"))
    return Counter(pair for paths in commits if len(paths) <= COMMIT_FILES_MAX for pair in combinations(paths, 2))


def auc(levels: np.ndarray, labels: np.ndarray, weights: np.ndarray, strata: np.ndarray) -> float:
    """The chance that a positive case outranks a negative one of its stratum. Ties count half."""
    won = pairs = 0.0
    for stratum in np.unique(strata):
        own = weights * (strata == stratum)
        positive, negative = np.bincount(levels, own * labels), np.bincount(levels, own * ~labels)
        won += positive @ (negative.cumsum() - negative / 2)
        pairs += positive.sum() * negative.sum()
    return won / pairs if pairs else np.nan


def study(root: str, store: str, start: str, end: str) -> dict[str, np.ndarray]:
    """For each predictor its AUC, and then that of each resample."""
    first, last = (
        git(root, "rev-list", "-1", "--first-parent", f"--before={day}T00:00Z", "HEAD") for day in (start, end)
    )
    with Session(root, store) as session:
        network = scoped_network(graph_at(session, first), FILES)
    edges, both_ways, paths = network.edges.undirected, network.edges.symmetric, [each.path for each in network.places]
    pairs = [tuple(sorted((paths[one], paths[other]))) for one, other in edges.pairs]
    lasting = set(git(root, "ls-tree", "-r", "--name-only", last).splitlines())
    is_case = np.array([module_of(one) != module_of(other) and {one, other} <= lasting for one, other in pairs])
    after = changed_together(root, f"{first}..{last}")
    before = changed_together(root, f"--since={int(start[:4]) - 2}{start[4:]}T00:00Z", first)
    labels = np.array([pair in after for pair in pairs])[is_case]
    scores = {
        CURVATURE: -curve(network, Recipe("ollivier", FILES)).values,
        "negative Forman": -curve(network, Recipe("forman", FILES)).values,
        BETWEENNESS: edge_betweenness(both_ways)[both_ways.sources < both_ways.targets].round(6),
        DEGREES: both_ways.out_degrees[edges.sources] * both_ways.out_degrees[edges.targets],
        "sites": edges.weights,
        "earlier co-change": np.array([before[pair] for pair in pairs]),
    }
    # Edges that share a file are not independent, so it is files that are drawn again.
    draws = np.random.default_rng(0).multinomial(edges.size, np.full(edges.size, 1 / edges.size), RESAMPLES)
    draws = np.vstack([np.ones(edges.size), draws])
    weights = draws[:, edges.sources[is_case]] * draws[:, edges.targets[is_case]]
    degrees = scores[DEGREES][is_case]
    by_degree = np.quantile(degrees, np.arange(1, STRATA) / STRATA).searchsorted(degrees)

    def aucs(name: str, strata: np.ndarray) -> np.ndarray:
        levels = np.unique(scores[name][is_case], return_inverse=True)[1]
        return np.array([auc(levels, labels, each, strata) for each in weights])

    found = {name: aucs(name, np.zeros(len(labels))) for name in scores}
    found["Ollivier less betweenness"] = found[CURVATURE] - found[BETWEENNESS]
    found |= {f"{name}, at like degree": aucs(name, by_degree) for name in (CURVATURE, BETWEENNESS)}
    print(f"{Path(root).name} {first[:10]}..{last[:10]}: {len(labels)} cases, {labels.sum()} positive")
    return found


def show(found: dict[str, np.ndarray]) -> None:
    for name, values in found.items():
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
        print(f"  {name:<36}{values[0]:.2f} ({low:.2f} to {high:.2f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--start", default="2023-01-01")
    parser.add_argument("--end", default="2025-01-01")
    parser.add_argument("--store", help="keep the index here between runs")
    args = parser.parse_args()
    studies = []
    with tempfile.TemporaryDirectory() as scratch:
        for root in args.clones:
            studies.append(study(root, args.store or scratch, args.start, args.end))
            show(studies[-1])
    print("the mean of these repositories")
    show({name: np.mean([each[name] for each in studies], axis=0) for name in studies[0]})


if __name__ == "__main__":
    main()
