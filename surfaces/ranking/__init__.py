"""Which functions most deserve work."""

from typing import NamedTuple

from ...kernels import facts
from ...projections.graph.graph import Node
from ...projections.network.network import network_of
from ..session import Session


class Ranked(NamedTuple):
    node: Node
    score: float
    """From 0 to 1."""
    reasons: list[str]
    """The weightiest first."""


def ranked(session: Session) -> list[Ranked]:
    """Every function of a refreshed session but for tests and vendored code, the best candidate first."""
    network = network_of(session.graph, store=session.store, vendored=False)
    found = []
    for number, callers in enumerate(network.edges.loopless.in_degrees.tolist()):
        node = session.graph.node(network.address(number))
        if node and node.symbol.kind in facts.FUNCTION_KINDS:
            weight = node.symbol.complexity * (1 + callers)
            found.append(
                Ranked(node, weight / (weight + 10), [f"complexity {node.symbol.complexity}", f"{callers} callers"])
            )
    return sorted(found, key=lambda each: -each.score)
