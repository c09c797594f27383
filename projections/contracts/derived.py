"""A symbol's contract, as its code implies it."""

from typing import NamedTuple

from ..graph.graph import Node
from ..graph.routes import BoundRoute, routes_reaching
from .conduct import Conduct, conduct
from .messages import Fields, request_of, response_of
from .promises import Promise
from .types import Types


class Served(NamedTuple):
    route: BoundRoute
    request: Fields
    response: Fields


class Contract(NamedTuple):
    nodes: list[Node]
    """Several if it is overloaded."""
    visibility: str
    conduct: Conduct
    routes: list[Served]

    def promise(self) -> Promise:
        return Promise(
            [node.symbol.signature for node in self.nodes],
            self.visibility,
            sorted({each.name for each in self.conduct.effects}),
            sorted({each.name for each in self.conduct.errors}),
            {f"{each.route.method} {each.route.url}": sorted(each.response.names) for each in self.routes},
        )


def derived(types: Types, nodes: list[Node]) -> Contract:
    code = types.code
    routes = [
        Served(each, request_of(types, each), response_of(types, each)) for each in routes_reaching(code.graph, nodes)
    ]
    return Contract(nodes, code.shape(nodes[0]).visibility, conduct(code, nodes), routes)
