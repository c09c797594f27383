"""Literals of an interface or a TypedDict that lack a member which it requires, or give one that it has lost."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from ...kernels.contracts import values as v
from ...kernels.contracts.dialect import children, descendants, field
from ...kernels.contracts.terms import NOTHING, Type
from ...kernels.extraction.nodes import text_of
from ..graph.graph import Node
from .change import Change
from .code import Code
from .findings import Finding
from .flows import wanted_by
from .names import fate
from .types import Types

_LITERALS = ("object", "dictionary")
_TYPESCRIPT = ("ts", "tsx")


def unfit_literals(change: Change) -> Iterator[Finding]:
    for type_ in change.retyped.values():
        if (was := change.predecessor(type_)) and _takes_literals(change.types, type_):
            yield from _of_type(change, was, type_)
    yield from _thinned(change)


def _takes_literals(types: Types, type_: Node) -> bool:
    if type_.path.endswith(_TYPESCRIPT):
        return type_.symbol.kind != "class" and types.is_interface(type_)
    return "TypedDict" in " ".join(types.code.lineage(type_)[1])


def _of_type(change: Change, was: Node, type_: Node) -> Iterator[Finding]:
    before, now = _required(change.old, was), _required(change.new, type_)
    added = [now[name] for name in sorted(now.keys() - before.keys())]
    members, kept = change.old.all_members(was), change.new.all_members(type_)
    lost = {name: each for name, each in members.items() if name not in kept}
    has_others = change.new.lineage(type_)[1] or b"]:" in change.new.text(type_)
    is_open = has_others and type_.path.endswith(_TYPESCRIPT)
    tags = _tags(change.old, members)
    for path, literal in _near(change, type_) if added or lost else ():
        keys = _keys(literal)
        is_whole = keys.keys() >= before.keys() and not _has_spread(literal)
        is_tagged = tags and all(name in keys and _string(field(keys[name], "value")) == tags[name] for name in tags)
        tells_it = is_tagged and is_whole and keys.keys() <= members.keys()
        if not tells_it and _type_of(change.types, path, literal) != type_:
            continue
        for member in (each for each in added if is_whole and each.symbol.name not in keys):
            message = f"the literal lacks {member.label}, which is now required"
            yield change.finding("unimplemented", path, literal.start_byte, member, message)
        for name in () if is_open else sorted(lost.keys() & keys.keys()):
            kind, message = fate(change, lost[name])
            yield change.finding(kind, path, keys[name].start_byte, lost[name], message)


def _thinned(change: Change) -> Iterator[Finding]:
    """A constant's literal that has itself lost a member."""
    gone = (each.old for each in change.comparison.changes if each.old and each.change in ("removed", "renamed"))
    for was in (each for each in gone if each.symbol.parent and each.path.endswith(_TYPESCRIPT)):
        holder = change.successor(change.old.graph.parent(was))
        if not holder or holder.symbol.kind not in ("constant", "variable"):
            continue
        literal = next((each for each in descendants(change.new.syntax(holder)) if each.type in _LITERALS), None)
        type_ = literal and _type_of(change.types, holder.path, literal)
        required = type_ and _required(change.new, type_).get(was.symbol.name)
        if literal and required and was.symbol.name not in _keys(literal) and not _has_spread(literal):
            message = f"{holder.label} lacks {required.label}"
            yield change.finding("unimplemented", holder.path, literal.start_byte, was, message)


def _near(change: Change, interface: Node) -> Iterator[tuple[str, Syntax]]:
    """The literals in the files that name it, or that use something whose declaration does."""
    graph = change.new.graph
    holders = [use.holder for _, use in graph.uses_of({interface.address})]
    declared = {each.address for each in holders if interface.symbol.name in each.symbol.signature}
    for path in sorted({each.path for each in holders} | {use.holder.path for _, use in graph.uses_of(declared)}):
        yield from ((path, each) for each in descendants(change.new.file(path).root) if each.type in _LITERALS)


def _type_of(types: Types, path: str, value: Syntax) -> Node | None:
    """The one type that a place where it goes is declared with."""
    for wanted in _wanted(types, path, value):
        addresses = {each.address for each in wanted if each.sort != NOTHING}
        if len(addresses) == 1 and (address := addresses.pop()):
            return types.code.graph.node(address)
    return None


def _wanted(types: Types, path: str, value: Syntax) -> Iterator[Type]:
    for sink in types.code.file(path).values.sinks(value):
        if sink.kind == v.PASSED and _returns_its_argument(types.code, path, sink.other):
            yield from _wanted(types, path, sink.other)
        else:
            yield wanted_by(types, path, sink)


def _returns_its_argument(code: Code, path: str, call: Syntax) -> bool:
    if not (callee := code.named_by(path, call)):
        return text_of(field(call, "function")) == "Object.freeze"
    shape = code.shape(callee)
    taken = [each.type for each in shape.parameters or ()]
    is_generic = len(taken) == 1 and re.search(rf"<{re.escape(taken[0])}\b.*\(", callee.symbol.signature)
    return bool(is_generic) and shape.results in ((taken[0],), (f"Readonly<{taken[0]}>",))


def _keys(literal: Syntax) -> dict[str, Syntax]:
    return {text_of(field(each, "key", "name") or each).strip("\"'"): each for each in children(literal)}


def _has_spread(literal: Syntax) -> bool:
    return any(each.type in ("spread_element", "dictionary_splat") for each in children(literal))


def _tags(code: Code, members: dict[str, Node]) -> dict[str, str]:
    """Members such as `kind: "circle"`, by which a literal tells its type wherever it goes."""
    written = {name: "".join(code.shape(each).results) for name, each in members.items() if each.symbol.kind == "field"}
    return {name: each[1:-1] for name, each in written.items() if re.fullmatch(r"""(["'])[^"']*\1""", each)}


def _string(value: Syntax | None) -> str | None:
    return text_of(value)[1:-1] if value and value.type == "string" else None


def _required(code: Code, type_: Node) -> dict[str, Node]:
    return {name: each for name, each in code.all_members(type_).items() if code.shape(each).is_abstract}
