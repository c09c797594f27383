"""The graph as numbered nodes and counted edges, which is what DOT and GraphML hold."""

from collections import Counter

from ...kernels import facts, links
from ...projections.graph.graph import Node
from ...projections.network.cache import table_of
from ...projections.network.table import DECLARES
from ..session import Session

_CERTAIN_KINDS = (facts.CALLS, links.CONSTRUCTS, facts.REFERS, facts.IMPORTS, facts.INHERITS, links.OVERRIDES)
_NAMES = {kind: links.KIND_NAMES[kind] for kind in _CERTAIN_KINDS} | {DECLARES: links.KIND_NAMES[facts.REFERS]}


def network(session: Session) -> tuple[list[Node], Counter[tuple[int, int, str]]]:
    """Every symbol; and for each (source, target, kind) within the repository, the number of its sites."""
    graph, sites = session.graph, table_of(session.graph, session.store).sites.tolist()
    nodes = [node for path in graph.paths for node in graph.nodes(path)]
    return nodes, Counter((source, target, _NAMES[kind]) for source, target, kind, _ in sites if kind in _NAMES)
