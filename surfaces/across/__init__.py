"""Who uses this repository's code from the store's other repositories."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...kernels.facts import Facts
from ...kernels.links import Edge
from ...projections.graph.graph import Graph, Node
from ..queries.symbols import is_alone
from ..session import Session

if TYPE_CHECKING:
    from ...projections.graph.routes import BoundRoute
    from .outlook import Outlook


class Consumer(msgspec.Struct):
    """One use, in another repository."""

    target: Node
    """What it uses, as a node of the graph that was asked about. For `http`, the route's handler."""
    repository: str
    root: Path
    path: str
    line: int
    column: int
    """In characters, from 1, of the name that `edge.byte` points at."""
    holder: Node
    """The symbol around it, with its path in that repository."""
    edge: Edge
    kind: str
    """`import`, `call`, `reference`, `inherit`, `override`, `http`, `table` or `topic`."""
    evidence: str
    caveat: str
    """That it pins another version, or that its index is old."""
    is_pinned_elsewhere: bool
    doubt: str
    """Why the use is only possible, as when two repositories offer the name. Empty if it is certain."""
    route: "BoundRoute | None"
    _outlook: "Outlook"
    _world_path: str

    @property
    def symbol(self) -> str:
        return self.holder.label

    def source(self) -> bytes:
        """Its file as it was indexed, in UTF-8, so that `edge.byte` fits it."""
        return self._outlook.source(self._world_path)

    def facts(self) -> Facts:
        repository, path = self._outlook.world.located(self._world_path)
        return repository.facts(path)


class Consumers(msgspec.Struct):
    uses: list[Consumer] = []
    notes: list[str] = []


def consumers(session: Session, graph: Graph, nodes: Sequence[Node]) -> Consumers:
    """Every use of exactly these nodes elsewhere: through imports, by the routes that they handle, and of the
    tables and topics that they name. `graph` may be any graph of the session's checkout whose facts are in the log.
    """
    if is_alone(session):
        return Consumers()
    from .listing import of_nodes

    return of_nodes(session, graph, nodes)


def route_consumers(session: Session, graph: Graph, routes: "Sequence[BoundRoute]") -> Consumers:
    """The client calls elsewhere that match these routes, which are among `routes(graph)`."""
    if is_alone(session):
        return Consumers()
    from .listing import of_routes

    return of_routes(session, graph, routes)
