"""Findings on what matters most."""

from ...kernels.graphs import centrality
from ...kernels.graphs.digraph import Floats, ranked
from ..answer import Row
from .study import Finding, Study


def pagerank(study: Study) -> Finding:
    scores = centrality.pagerank(study.walked)
    role = "draws on the most, at any remove" if study.options.reverse else "is what the most rests on"
    return _ranking(study, scores, f"{role}, at {scores.max() * len(scores):.1f} times the mean rank")


def betweenness(study: Study) -> Finding:
    scores = centrality.betweenness(study.graph)
    return _ranking(study, scores, f"is the bottleneck: {scores.max():,.0f} shortest paths pass through it")


def closeness(study: Study) -> Finding:
    role = "is nearest to the most that it depends on" if study.options.reverse else "spreads a change the fastest"
    return _ranking(study, centrality.closeness(study.walked), role)


def hubs(study: Study) -> Finding:
    scores = centrality.hubs_and_authorities(study.walked)[0]
    role = (
        "is used by the most that use much"
        if study.options.reverse
        else "ties together the most of what is widely used"
    )
    return _ranking(study, scores, role)


def edge_betweenness(study: Study) -> Finding:
    scores, pairs = centrality.edge_betweenness(study.graph), study.graph.pairs
    rows = [study.edge_row(*pairs[edge], score=_rounded(scores.item(edge))) for edge in ranked(scores).tolist()]
    if not rows:
        return Finding(None, "no two nodes are joined")
    text = f"is the busiest edge: {scores.max():,.0f} shortest paths run along it"
    return Finding(rows[0], text, rows, lambda row: f"on {row['score']:,.0f} paths")


def instability(study: Study) -> Finding:
    graph = study.graph.loopless
    scores, pairs = centrality.instability(graph), graph.pairs
    # The more that rests on the stable end, the more the unstable one can shake.
    harm = (scores[graph.targets] - scores[graph.sources]).clip(0) * graph.in_degrees[graph.sources]
    rows = [
        study.edge_row(source, target, dependents=int(graph.in_degrees[source]))
        | {"source_instability": round(scores[source].item(), 3), "target_instability": round(scores[target].item(), 3)}
        for source, target in map(pairs.__getitem__, ranked(harm).tolist())
    ]
    if not rows:
        return Finding(None, f"no {study.noun} depends on one that is less stable than itself")
    dependents = study.counted(rows[0]["dependents"], "dependent")
    text = f"makes a stable {study.noun}, with {dependents}, rest on an unstable one"
    detail = "instability {source_instability:.2f} to {target_instability:.2f}, used by {dependents:,}".format_map
    return Finding(rows[0], f"{text}; {len(rows):,} of {len(pairs):,} edges lead that way", rows, detail)


def _ranking(study: Study, scores: Floats, role: str) -> Finding:
    used_by, uses = study.graph.loopless.in_degrees.tolist(), study.graph.loopless.out_degrees.tolist()
    rows = [
        study.node_row(node, score=_rounded(scores.item(node)), used_by=used_by[node], uses=uses[node])
        for node in ranked(scores).tolist()
    ]
    if not rows or not any(uses):
        return Finding(None, f"no {study.noun} stands out: the paths are too few", rows, _detail)
    return Finding(rows[0], role, rows, _detail)


def _rounded(score: float) -> float:
    return float(f"{score:.6g}")


def _detail(row: Row) -> str:
    score = f"{row['score']:,.0f}" if row["score"] >= 100 else f"{row['score']:.3g}"
    return f"{score}, used by {row['used_by']:,}, uses {row['uses']:,}"
