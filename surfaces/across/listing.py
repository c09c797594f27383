"""The crossings into some symbols or routes, as `Consumer`s."""

from collections.abc import Iterable, Sequence
from functools import cache

from ...kernels import links
from ...projections.across.wiring import Wiring
from ...projections.across.world import Crossing
from ...projections.graph.graph import Graph, Node
from ...projections.graph.routes import BoundRoute
from ..session import Session
from . import Consumer, Consumers
from .outlook import Outlook


def of_nodes(session: Session, graph: Graph, nodes: Sequence[Node]) -> Consumers:
    outlook = Outlook(session, graph)
    outlook.world.wires = Wiring(outlook.world, nodes).into
    list(outlook.world.uses_of({node.address for node in nodes}))
    return _listed(outlook, graph, (each for each in outlook.world.crossed if each.edge.kind != links.NEEDS))


def of_routes(session: Session, graph: Graph, routes: Sequence[BoundRoute]) -> Consumers:
    outlook = Outlook(session, graph)
    outlook.world.crossed += Wiring(outlook.world, ()).calling(routes)
    return _listed(outlook, graph, outlook.world.crossed)


def _listed(outlook: Outlook, graph: Graph, crossings: Iterable[Crossing]) -> Consumers:
    uses, source_of = [], cache(outlook.source)
    for each in crossings:
        if (target := graph.node(each.target)) is None:
            continue
        path, label = outlook.world.located(each.holder.path)[1], outlook.label(each)
        before = source_of(each.holder.path)[: each.edge.byte].rpartition(b"\n")[2]
        doubt = each.doubt or ("through a variable" if each.edge.kind == links.MAY_CALL else "")
        uses.append(
            Consumer(
                target, each.consumer.name, each.consumer.root, path, each.edge.line,
                len(before.decode("utf-8-sig", "replace")) + 1, Node(path, each.holder.symbol), each.edge, label.kind,
                label.evidence, "; ".join(label.caveats), label.is_pinned_elsewhere, doubt, each.route, outlook,
                each.holder.path,
            )
        )  # fmt: skip
    return Consumers(uses, outlook.notes())
