"""The flows from outside input to sinks in one version of a repository."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from ..kernels import facts, links
from ..kernels.exposure.body import Body, body_of
from ..kernels.exposure.catalogue import Catalogue, catalogue_of, occurs
from ..kernels.exposure.summary import Setting, Summary, Target, summarise
from ..kernels.exposure.trails import Flow, FunctionId
from ..kernels.flow.draft import excerpt
from ..kernels.flow.functions import Function, SourceFile
from ..kernels.flow.graph import NoGraph
from ..kernels.languages import is_test_path, is_vendored_path, language_of
from ..kernels.links import Address
from ..kernels.progress import Progress
from .graph import parts
from .graph.graph import Graph, Node
from .graph.hierarchy import implementations
from .graph.routes import BoundRoute, routes

OVERRIDES_MAX = 8
_CALLS = (facts.CALLS, links.CONSTRUCTS, links.MAY_CALL)
_ANSWERING_METHODS = re.compile(
    r"get|post|put|patch|delete|head|dispatch|list|create|retrieve|(partial_)?update|destroy"
)


class Place(NamedTuple):
    """A function, without its syntax tree."""

    holder: Node
    """For a function without a name, the symbol around it."""
    route: BoundRoute | None


class _Read(NamedTuple):
    body: Body
    catalogue: Catalogue
    is_nested: bool


class _Call(NamedTuple):
    targets: list[Address]
    constructs: bool


class Exposure:
    """Tests and vendored code are left out."""

    def __init__(self, graph: Graph, source: Callable[[str], bytes], progress: Progress) -> None:
        self._graph = graph
        self._lines = cache(lambda path: source(path).split(b"\n"))
        self.places: dict[FunctionId, Place] = {}
        self.too_large: list[Node] = []
        self._read: dict[FunctionId, _Read] = {}
        self._ids: dict[Address, FunctionId] = {}
        self._calls: dict[str, dict[int, _Call]] = {}
        self._summaries: dict[FunctionId, Summary] = {}
        self._overrides = cache(self._overrides_of)
        self.routes = [route for route in routes(graph) if not is_test_path(route.path)]
        self._handlers = {node.address: route for route in self.routes[::-1] for node in self._answering(route)}
        paths = [path for path in graph.paths if not is_test_path(path) and not is_vendored_path(path)]
        for done, path in enumerate(paths):
            progress("files", done, len(paths))
            self._read_file(path, source)
        for function in self._callees_first():
            self._summaries[function] = self._summarised(function)
        found = (flow for summary in self._summaries.values() for flow in summary.flows)
        self.flows: list[Flow] = sorted(found, key=lambda flow: (-flow.score, flow.danger.place, flow.trail.hops))
        """The gravest first."""

    def text_at(self, path: str, line: int) -> str:
        return excerpt(self._lines(path)[line - 1])

    def _answering(self, route: BoundRoute) -> list[Node]:
        if route.handler is None or route.handler.symbol.kind not in facts.TYPE_KINDS:
            return [route.handler] if route.handler else []
        members = parts.with_all_members(self._graph, [route.handler])
        return [each for each in members if _ANSWERING_METHODS.fullmatch(each.symbol.name)]

    def _read_file(self, path: str, source: Callable[[str], bytes]) -> None:
        if not (language := language_of(path)) or not (catalogue := catalogue_of(language)):
            return
        nodes = self._graph.nodes(path)
        file = SourceFile(source(path), language, (node.symbol for node in nodes[1:]))
        around: list[tuple[Function, Place]] = []
        for function in file.functions:
            while around and around[-1][0].node.end_byte <= function.node.start_byte:
                around.pop()
            outer = around[-1][1] if around else Place(nodes[0], None)
            holder = Node(path, function.symbol) if function.symbol else outer.holder
            place = Place(holder, self._handlers.get(holder.address) if function.symbol else None)
            is_nested = bool(around)
            around.append((function, place))
            if holder.symbol.flags & facts.TEST:
                continue
            try:
                body = body_of(file.source, language, function.node)
            except NoGraph:
                self.too_large.append(holder)
                continue
            self._read[id := (path, function.node.start_byte)] = _Read(body, catalogue, is_nested)
            self.places[id] = place
            if function.symbol:
                self._ids[holder.address] = id
        self._calls[path] = self._calls_in(path)

    def _calls_in(self, path: str) -> dict[int, _Call]:
        """By the byte of the callee's name."""
        file, found = self._graph.links(path), dict[int, _Call]()
        for edge in file.edges:
            if edge.kind in _CALLS and edge.target >= 0:
                address, known = file.targets[edge.target], found.get(edge.byte, _Call([], False))
                constructs = known.constructs or edge.kind == links.CONSTRUCTS
                found[edge.byte] = _Call([*known.targets, address], constructs)
        return found

    def _overrides_of(self, address: Address) -> list[Address]:
        is_method = (node := self._graph.node(address)) and node.symbol.kind == "method"
        found = implementations(self._graph, {address}) if is_method else []
        return [each.node.address for each in found[:OVERRIDES_MAX]]

    def _callees(self, path: str, byte: int) -> list[FunctionId]:
        call = self._calls[path].get(byte, _Call([], False))
        overrides = [] if call.constructs else [each for target in call.targets for each in self._overrides(target)]
        return [self._ids[each] for each in dict.fromkeys([*call.targets, *overrides]) if each in self._ids]

    def _needed_by(self, function: FunctionId) -> Iterator[FunctionId]:
        path, body = function[0], self._read[function].body
        yield from (inner for each in body.closures.values() if (inner := (path, each.start_byte)) in self._read)
        yield from (each for step in body.steps for call in step.calls for each in self._callees(path, call.name_byte))

    def _callees_first(self) -> Iterator[FunctionId]:
        """In a cycle, the call that closes it finds no summary."""
        seen: set[FunctionId] = set()
        stack: list[tuple[FunctionId | None, Iterator[FunctionId]]] = [(None, iter(self._read))]
        while stack:
            if callee := next((each for each in stack[-1][1] if each not in seen), None):
                seen.add(callee)
                stack.append((callee, self._needed_by(callee)))
            elif function := stack.pop()[0]:
                yield function

    def _summarised(self, function: FunctionId) -> Summary:
        path, (body, catalogue, is_nested) = function[0], self._read[function]
        inputs = list(_inputs(body, catalogue, route)) if (route := self.places[function].route) else []
        target_at, closure_at = partial(self._target, path), lambda byte: self._summaries.get((path, byte))
        return summarise(body, Setting(function, catalogue, target_at, closure_at, inputs, is_nested))

    def _target(self, path: str, byte: int) -> Target:
        if not (call := self._calls[path].get(byte)):
            return Target()
        callees = [self._summaries[each] for each in self._callees(path, byte) if each in self._summaries]
        # A variable that is called, such as `const run = promisify(exec)`, says nothing of what runs.
        is_ours = bool(callees) or any(each in self._ids for each in call.targets)
        return Target(callees, next((name for at, name in call.targets if not at), ""), is_ours, call.constructs)


def _inputs(body: Body, catalogue: Catalogue, route: BoundRoute) -> Iterator[str]:
    converted = re.findall(r"<(?:int|float|uuid|slug):(\w+)>", route.url)
    for parameter in body.parameters:
        if not occurs(catalogue.harmless_parameters, parameter.text):
            yield from (name for name in parameter.names if name not in converted)
