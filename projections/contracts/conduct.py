"""What a function does besides returning: its effects and its errors, its own and those of what it calls."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ...kernels import facts, links
from ...kernels.contracts.dialect import EVERYTHING, ancestors, descendants, dialect_of, field, line_of
from ...kernels.extraction.nodes import text_of
from ...kernels.links import Edge
from ..graph import parts
from ..graph.calls import CALL_KINDS
from ..graph.graph import Node
from .code import Code, is_type

HOPS_MAX = 6
FUNCTIONS_MAX = 400


class Deed(NamedTuple):
    name: str
    """The effect or the error."""
    by: str
    """What has the effect, as it is written or resolved."""
    node: Node
    line: int
    through: tuple[tuple[Node, int], ...] = ()
    """Each caller on the way there, with the line of its call."""


class Conduct(NamedTuple):
    effects: list[Deed]
    errors: list[Deed]
    is_cut: bool


def conduct(code: Code, nodes: list[Node]) -> Conduct:
    """Nearest first. Of each error and each source of an effect, one place is kept."""
    effects: dict[tuple[str, str], Deed] = {}
    errors: dict[str, Deed] = {}
    pending: list[tuple[Node, tuple[tuple[Node, int], ...], frozenset[str]]]
    pending = [(each, (), frozenset[str]()) for each in parts.with_all_members(code.graph, nodes)]
    seen, is_cut = {(node.address, caught) for node, _, caught in pending}, False
    for node, through, caught in pending:
        if (dialect := dialect_of(node.path)) is None:
            continue
        edges = parts.edges_by_holder(code.graph, node.path).get(node.symbol.key, [])
        for effect, by, line in _effects(code, node, edges):
            effects.setdefault((effect, by), Deed(effect, by, node, line, through))
        for error, line in _errors(code, node) if EVERYTHING not in caught else ():
            # In Go and Rust an error is a value, which reaches a caller's caller only if it is handed on.
            is_thrown = not through or error == "panic" or dialect.converts
            if is_thrown and caught.isdisjoint(_family(code, node.path, error)):
                errors.setdefault(error, Deed(error, error, node, line, through))
        for edge in edges:
            callee = code.target(node.path, edge)
            is_run = edge.kind in CALL_KINDS or (callee is not None and callee.symbol.kind == "property")
            if callee is None or is_type(callee) or not is_run:
                continue
            ended = caught | _caught_at(code, node, edge.byte)
            if (callee.address, ended) not in seen:
                is_full = len(through) >= HOPS_MAX or len(seen) >= FUNCTIONS_MAX
                is_cut |= is_full
                if not is_full:
                    seen.add((callee.address, ended))
                    pending.append((callee, (*through, (node, edge.line)), ended))
    return Conduct(list(effects.values()), list(errors.values()), is_cut)


def _effects(code: Code, node: Node, edges: list[Edge]) -> Iterator[tuple[str, str, int]]:
    file = code.file(node.path)
    for edge in edges:
        at, name = code.address(node.path, edge) or ("", "")
        if edge.kind == links.UNRESOLVED_CALL:
            patterns, name = (
                file.dialect.effects_by_name,
                "".join(text_of(file.dialect.mention(file.at(edge.byte))).split()),
            )
            if (receiver := file.dialect.receiver(file.at(edge.byte))) and name == edge.name:
                name = f"{text_of(receiver)}.{name}"
        elif at or edge.kind not in (facts.CALLS, facts.REFERS):
            continue
        else:
            patterns = file.dialect.effects
        for effect, pattern in patterns.items():
            # Naming a class in an annotation does nothing, but reading the environment needs no call.
            if (edge.kind != facts.REFERS or effect == "environment") and _compiled(pattern).fullmatch(name):
                yield effect, name[-80:], edge.line


def _errors(code: Code, node: Node) -> Iterator[tuple[str, int]]:
    if node.symbol.kind not in facts.FUNCTION_KINDS | {"property"}:
        return
    file, syntax = code.file(node.path), code.syntax(node)
    if not re.search(rb"raise|throw|panic|[Ee]rr|EOF|todo!|unimplemented!", code.text(node)):
        return
    for each in descendants(syntax):
        error = file.dialect.raised(each)
        if error and _caught_at(code, node, each.start_byte).isdisjoint({EVERYTHING, *_family(code, node.path, error)}):
            yield error, line_of(each)


def _caught_at(code: Code, node: Node, byte: int) -> frozenset[str]:
    file, found = code.file(node.path), set[str]()
    for around in ancestors(file.at(byte)) if b"try" in code.text(node) else ():
        body = field(around, "body") if around.type.startswith("try_") else None
        if body and node.symbol.start_byte <= body.start_byte <= byte < body.end_byte:
            found.update(file.dialect.caught(around))
    return frozenset(found)


def _family(code: Code, path: str, error: str) -> set[str]:
    """An error's name, and those of its supertypes."""
    edge = next((each for each in code.graph.links(path).edges if each.name == error and each.target >= 0), None)
    type_ = code.target(path, edge)
    ours, outside = code.lineage(type_) if type_ and is_type(type_) else ([], [error])
    names = {error, *(each.symbol.name for each in ours), *(each.rpartition(".")[2] for each in outside)}
    return names.union(*map(code.file(path).dialect.error_bases, names))


_compiled = cache(re.compile)
