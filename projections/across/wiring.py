"""The crossings that no import makes: a call of a route, and a table or a topic that two repositories name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from ...kernels import facts
from ...kernels.across import urls
from ...kernels.across.packages import import_name
from ...kernels.across.terms import DEFINES, HTTP, READS, SUBSCRIBES, TABLE, TOPIC
from ...kernels.languages import is_test_path
from ...kernels.links import MODULE_KEY, NO_TARGET, Address, Edge
from ..graph.graph import ROUTES_KEY, Graph, Node, target_key
from ..graph.hierarchy import supertypes
from ..graph.routes import BoundRoute, routes_reaching
from .ends import End, Ends, Served, ends_in, holder_at, is_deployed, read_ends, served_by
from .neighbours import Repository
from .world import Crossing, World


class Wiring:
    def __init__(self, world: World, seeds: Sequence[Node], calls_only: bool = False) -> None:
        """Tables and topics are followed from the `seeds` alone: whoever calls a writer need not touch its table."""
        self._world = world
        self._home = world.neighbours.home
        self._seeds = seeds
        self._calls_only = calls_only
        self._ends: dict[str, dict[Repository, Ends]] = {}

    def into(self, addresses: Collection[Address]) -> Iterator[Crossing]:
        graph = self._home.graph
        declaring = set(graph.paths_with(ROUTES_KEY))
        nodes = [node for address in addresses if (node := graph.node(address))] if declaring else []
        if self._calls_only:
            # Listing every route would cost more than the rest of the query.
            nodes = [node for node in nodes if _is_mentioned(graph, node, declaring)]
        if nodes:
            for crossing in self.calling(routes_reaching(graph, nodes)):
                # A class serves its route through its members, of which one may be named for the method.
                members = (node for node in nodes if _handles(node, crossing.role))
                if crossing.target in addresses:
                    yield crossing
                elif member := next((node for node in members if _is_member(node, crossing.target, graph)), None):
                    crossing.target = member.address
                    yield crossing
        yield from (each for each in self._shared if each.target in addresses)

    def calling(self, wanted: Sequence[BoundRoute]) -> Iterator[Crossing]:
        wanted = [route for route in wanted if is_deployed(route)]
        for route in wanted:
            for consumer, end, doubt in self._calls.get((route.method, route.url), ()):
                shown = re.sub(f"{urls.HOLE}+", "{}", end.wire.name)
                evidence = f"{end.wire.client} of {shown} matches {route.method} {route.url}"
                target = route.handler.address if route.handler else (route.path, MODULE_KEY)
                crossing = self._crossing(consumer, end, target, facts.CALLS, evidence)
                crossing.route, crossing.doubt = route, doubt
                yield crossing

    @cached_property
    def _calls(self) -> dict[tuple[str, str], list[tuple[Repository, End, str]]]:
        """By the method and URL of the route of home that serves them, each with its doubt."""
        found: dict[tuple[str, str], list[tuple[Repository, End, str]]] = {}
        ours = [route for route in served_by(self._home.graph) if route.is_deployed]
        words = {segment for route in ours for segment in route.segments}
        for consumer, own in self._everywhere(HTTP).items():
            for end in own.ends:
                url = urls.client_url(end.wire.name)
                if url is None or words.isdisjoint(url.segments):
                    continue
                best, is_exact = _best(ours, end.wire.role, url)
                if best and (doubt := self._doubt(consumer, end, url, best[0].url)) is not None:
                    doubt = doubt or ("" if is_exact else "only if its base URL holds the start of the path")
                    for route in best:
                        found.setdefault((route.method, route.url), []).append((consumer, end, doubt))
        return found

    def _doubt(self, consumer: Repository, end: End, url: urls.Url, route: str) -> str | None:
        """Why a call that fits a route of home may be meant for another service. None if it surely is."""
        if self._names(end, self._home):
            return ""
        everyone, method = self._everywhere(HTTP), end.wire.role
        rivals = [
            each
            for each, theirs in everyone.items()
            if _best((route for route in theirs.served if route.is_deployed), method, url)[1]
        ]
        if _best(everyone[consumer].served, method, url)[0] or any(self._names(end, each) for each in rivals):
            return None
        if rivals:
            return f"ambiguous: {route} is also served by {' and '.join(each.name for each in rivals)}"
        if urls.is_public(url.host):
            return f"only if {url.host} is this service"
        return "" if re.search(r"\w", end.base) or not is_test_path(end.path) else "a test may call its own app"

    @cached_property
    def _shared(self) -> list[Crossing]:
        found: list[Crossing] = []
        graph, seeds = self._home.graph, {node.address for node in self._seeds}
        by_path: dict[str, list[Node]] = {}
        for node in self._seeds:
            by_path.setdefault(node.path, []).append(node)
        log = self._world.neighbours.log
        for kind in (TOPIC,) if self._calls_only else (TABLE, TOPIC):
            ours: dict[str, dict[tuple[Address, str], None]] = {}
            for path, nodes in by_path.items():
                for end in ends_in(log, graph, path, kind, nodes):
                    holder = holder_at(graph, path, end.wire)
                    if holder.address in seeds and end.wire.role != READS:
                        ours.setdefault(end.wire.name, {})[holder.address, end.wire.role] = None
            for consumer, theirs in self._everywhere(kind).items() if ours else ():
                defined = {end.wire.name for end in theirs.ends if end.wire.role == DEFINES}
                for end in theirs.ends:
                    name, role = end.wire.name, end.wire.role
                    for address, own_role in ours.get(name, ()):
                        if kind == TOPIC and role == own_role:
                            continue
                        edge_kind = facts.CALLS if own_role == SUBSCRIBES else facts.REFERS
                        evidence = f"{role} the {kind} {name}, which this {own_role}"
                        found.append(self._crossing(consumer, end, address, edge_kind, evidence))
                        found[-1].doubt = f"it defines a table {name} itself" if name in defined else ""
        return found

    def _everywhere(self, kind: str) -> dict[Repository, Ends]:
        if kind not in self._ends:
            self._ends[kind] = read_ends(self._world.neighbours, kind)
        return self._ends[kind]

    def _crossing(self, consumer: Repository, end: End, target: Address, edge_kind: int, evidence: str) -> Crossing:
        holder = holder_at(consumer.graph, end.path, end.wire)
        number = consumer.graph.symbols(end.path).index(holder.symbol)
        edge = Edge(edge_kind, end.wire.client.rpartition(".")[2], NO_TARGET, number, end.wire.line, end.wire.byte)
        placed = Node(self._world.path_of(consumer.id, end.path), holder.symbol)
        return Crossing(
            placed, edge, consumer, self._home, target, wire=end.wire.kind, role=end.wire.role, evidence=evidence
        )

    @staticmethod
    def _names(end: End, server: Repository) -> bool:
        """Whether the call's host, client or base URL is spelled with the name of a repository."""
        spelled = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", f"{end.wire.client} {end.base}").lower()
        core = re.sub(r"_(service|svc|api|server|backend)$", "", import_name(server.name))
        return f"_{core}_" in f"_{spelled}_"


def _best(served: Iterable[Served], method: str, url: urls.Url) -> tuple[list[Served], bool]:
    """The routes that fit best, and whether they do so without help from a base URL."""
    taking = [route for route in served if urls.takes_method(route.method, method)]
    for measure in (urls.fit, urls.fit_under_base)[: 1 + url.has_base]:
        fits = [measure(route.segments, url.segments) for route in taking]
        if most := max(fits, default=0):
            return [route for route, fit in zip(taking, fits, strict=True) if fit == most], measure is urls.fit
    return [], False


def _is_mentioned(graph: Graph, node: Node, paths: set[str]) -> bool:
    owner = graph.parent(node)
    served = (node, owner) if owner.symbol.kind in facts.TYPE_KINDS else (node,)
    return any(not paths.isdisjoint(graph.paths_with(target_key(each.address))) for each in served)


def _handles(member: Node, method: str) -> bool:
    name = member.symbol.name.upper()
    return name not in urls.METHODS or urls.takes_method(name, method)


def _is_member(node: Node, handler: Address, graph: Graph) -> bool:
    owner, served = graph.parent(node), graph.node(handler)
    return served is not None and (owner.address == handler or owner.address in supertypes(graph, served))
