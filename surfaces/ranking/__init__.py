"""Which functions most deserve work."""

from typing import NamedTuple

from ...projections.graph.graph import Node
from ..session import Session
from .listing import current_ranking


class Ranked(NamedTuple):
    node: Node
    score: float
    """From 0 to 1."""
    reasons: list[str]
    """The weightiest first."""


def ranked(session: Session) -> list[Ranked]:
    """Every function of a refreshed session but for tests and vendored code, the best candidate first."""
    ranking = current_ranking(session)
    return [
        Ranked(node, function.score, list(function.reasons))
        for function, key in zip(ranking.functions, ranking.keys, strict=True)
        if (node := session.graph.node((function.path, key)))
    ]
