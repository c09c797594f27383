"""Each repository's ends of wires, read from its stored source and kept by the hash of each file."""

import re

import msgspec

from ...events.log import Log
from ...events.sources import get_source
from ...kernels.across import urls
from ...kernels.across.packages import FAMILIES, is_shipped
from ...kernels.across.terms import HTTP, NAMED, TABLE, Wire, may_have
from ...kernels.languages import CALL_GRAPH, is_test_path, language_of
from ...workspace.text import as_utf8
from ..graph.graph import Graph, Node
from ..graph.routes import UNSEEN_MOUNT, BoundRoute, routes
from .neighbours import Neighbours, Repository

_NAMED_VALUE = re.compile(f"{NAMED}([^{NAMED}]*){NAMED}")
_STRING_CONSTANT = re.compile(r"""[^=]*= ?(["'`])([^"'`\\$]*)\1;?""")


class End(msgspec.Struct, array_like=True):
    path: str
    wire: Wire
    """With the constants of other files put in."""
    base: str
    """How the start of a URL is spelled: its host, or the name of what holds it."""


class Served(msgspec.Struct, array_like=True):
    method: str
    url: str
    segments: tuple[str, ...]
    is_deployed: bool


class Ends(msgspec.Struct, array_like=True):
    state: bytes
    ends: list[End]
    served: list[Served]


def served_by(graph: Graph) -> list[Served]:
    seen = (route for route in routes(graph) if route.method != UNSEEN_MOUNT)
    distinct = dict.fromkeys((route.method, route.url, is_deployed(route)) for route in seen)
    return [Served(method, url, urls.route_segments(url), deployed) for method, url, deployed in distinct]


def is_deployed(route: BoundRoute) -> bool:
    """A route of a test or an example serves its own repository alone."""
    # In Java, `example` is as likely the name of a package.
    return not is_test_path(route.path) and is_shipped(route.path.rpartition("/")[0].partition("src/main/")[0])


def read_ends(neighbours: Neighbours, kind: str) -> dict[Repository, Ends]:
    stored = neighbours.read(kind, dict[str, Ends]) or {}
    others = neighbours.others.values()
    outdated = [each for each in others if each.id not in stored or stored[each.id].state != each.state]
    for number, repository in enumerate(outdated):
        neighbours.progress("reading other repositories", number, len(outdated))
        stored[repository.id] = _ends_of(neighbours, repository, kind)
        repository.close()
    if outdated:
        neighbours.write(kind, stored)
    return {each: stored[each.id] for each in others}


def ends_in(log: Log, graph: Graph, path: str, kind: str, nodes: list[Node]) -> list[End]:
    """Those of a file, if the text of these nodes of it shows any sign of one."""
    source = _source(log, graph, path)
    text = b"\n".join(source[node.symbol.start_byte : node.symbol.end_byte] for node in nodes)
    return _completed(graph, path, _wires_in(path, source, kind)) if may_have(text, kind) else []


def holder_at(graph: Graph, path: str, wire: Wire) -> Node:
    """The narrowest definition around a place. A field that names a table speaks for its class."""
    around = [node for node in graph.nodes(path)[1:] if node.symbol.start_byte <= wire.byte < node.symbol.end_byte]
    node = min(around, key=lambda node: node.symbol.end_byte - node.symbol.start_byte, default=graph.nodes(path)[0])
    while node.symbol.parent and (node.symbol.kind in ("field", "variable") or node.symbol.name == "Meta"):
        node = graph.parent(node)
    return node


def _ends_of(neighbours: Neighbours, repository: Repository, kind: str) -> Ends:
    graph, name = repository.graph, f"{kind}-{repository.id}"
    known = neighbours.read(name, dict[bytes, list[Wire]]) or {}
    by_facts: dict[bytes, list[Wire]] = {}
    ends: list[End] = []
    for path in graph.paths:
        key = graph.files[path].facts or b""
        by_facts[key] = known[key] if key in known else _wires_in(path, _source(neighbours.log, graph, path), kind)
        ends += _completed(graph, path, by_facts[key])
    neighbours.write(name, by_facts)
    return Ends(repository.state, ends, served_by(graph) if kind == HTTP else [])


def _source(log: Log, graph: Graph, path: str) -> bytes:
    """Nothing for a file in a language whose wires are not read."""
    language = language_of(path)
    is_read = language and language.depth == CALL_GRAPH and language.family in FAMILIES.values() and graph.has(path)
    return as_utf8(get_source(log.blobs, graph.files[path].source) or b"") if is_read else b""


def _wires_in(path: str, source: bytes, kind: str) -> list[Wire]:
    if not (source and may_have(source, kind) and (language := language_of(path))):
        return []
    from ...kernels.across.wires import wires_of

    return wires_of(source, language.grammar, kind)


def _completed(graph: Graph, path: str, wires: list[Wire]) -> list[End]:
    ends = []
    for wire in wires:
        name = _NAMED_VALUE.sub(lambda found: _constant(graph, path, found[1]), wire.name)
        if urls.client_url(name) if wire.kind == HTTP else urls.HOLE not in name:
            base = " ".join(re.sub(r"\w*://", "", each).partition("/")[0] for each in (wire.name, name))
            ends.append(
                End(path, msgspec.structs.replace(wire, name=name.lower() if wire.kind == TABLE else name), base)
            )
    return ends


def _constant(graph: Graph, path: str, name: str) -> str:
    file = graph.links(path)
    targets = {file.targets[edge.target] for edge in file.edges if edge.name == name and edge.target >= 0}
    node = graph.node(targets.pop()) if len(targets) == 1 else None
    literal = _STRING_CONSTANT.fullmatch(node.symbol.signature) if node and node.symbol.kind != "function" else None
    return literal[2] if literal else urls.HOLE
