"""Subtypes that no longer supply what their supertypes require."""

from collections.abc import Iterator

from ...kernels import facts, links
from ..graph.calls import outgoing
from ..graph.graph import Node
from .change import Change
from .code import Code
from .findings import Finding


def unimplemented(change: Change) -> Iterator[Finding]:
    for type_ in change.retyped.values():
        was, dialect = change.predecessor(type_), change.new.file(type_.path).dialect
        if was is None or type_.path.endswith(".go"):
            continue
        before = _lacking(change.old, was)
        for name, required in _lacking(change.new, type_).items():
            if name in before:
                continue
            message = f"{type_.label} does not implement {required.label}"
            if dialect.has_block_scope and not type_.path.endswith((".h", "pp", ".cc")):
                yield change.finding("unimplemented", type_.path, type_.symbol.name_byte, required, message)
                continue
            # In Python and C++ the class is only abstract, and it is making one that fails.
            made = [each for each in change.uses([type_]) if each.edge and each.edge.kind == facts.CALLS]
            yield from (change.finding("unimplemented", each.path, each.byte, required, message) for each in made)
            if not made and not before and change.new.owner(required) != type_:
                doubt = "nothing here makes one"
                yield change.finding("unimplemented", type_.path, type_.symbol.name_byte, required, message, doubt)


def unraisable(change: Change) -> Iterator[Finding]:
    """In Python and Java, a class with no base outside the repository is no exception."""
    for type_ in (each for each in change.retyped.values() if each.path.endswith((".py", ".java"))):
        if (was := change.predecessor(type_)) and change.old.lineage(was)[1] and not change.new.lineage(type_)[1]:
            for site in change.uses([type_]):
                file = change.new.file(site.path)
                value = call.node if (call := file.dialect.call_of(file.at(site.byte))) else None
                around = (value or file.dialect.mention(file.at(site.byte))).parent
                if around and (around.type in file.dialect.throws or around.type == "except_clause"):
                    yield change.finding(
                        "type", site.path, site.byte, type_, f"{type_.label} is no longer an exception"
                    )


def unfit_overrides(change: Change) -> Iterator[Finding]:
    """Overrides of which either side changed. In Go, where nothing is declared to override, uses are judged."""
    for old_base, old_heir in {
        (one.address, other.address): (one, other) for one, other in _overridings(change)
    }.values():
        base, heir = change.successor(old_base), change.successor(old_heir)
        if not base or not heir or heir.symbol.name != base.symbol.name or heir.symbol.name in ("__init__", "__new__"):
            continue
        if (reason := change.types.mismatch(base, heir)) and not change.old_types.mismatch(old_base, old_heir):
            message = f"{heir.label} no longer fits {base.label}: {reason}"
            source = base if base.address in change.reshaped else heir
            yield change.finding("override", heir.path, heir.symbol.name_byte, source, message)


def _overridings(change: Change) -> Iterator[tuple[Node, Node]]:
    """Each base with its heir, as they were."""
    graph = change.old.graph
    for was in filter(None, (change.predecessor(e) for e in change.reshaped.values() if not e.path.endswith(".go"))):
        yield from ((was, use.holder) for _, use in graph.uses_of({was.address}) if use.edge.kind == links.OVERRIDES)
        bases = (address and graph.node(address) for _, address in outgoing(graph, was, (links.OVERRIDES,)))
        yield from ((base, was) for base in bases if base)


def _lacking(code: Code, type_: Node) -> dict[str, Node]:
    dialect, (ours, outside) = code.file(type_.path).dialect, code.lineage(type_)
    if code.shape(type_).is_abstract or type_.symbol.kind == "type":
        return {}
    members = [(name, member) for each in ours for name, member in code.members(each).items()]
    nearest = dict(reversed(members))
    supplied = {
        name
        for name, member in members
        if not code.shape(member).is_abstract and (dialect.has_block_scope or nearest[name] == member)
    }
    return {
        name: member
        for name, member in members
        if code.shape(member).is_abstract
        and name not in supplied
        and not any(dialect.may_inherit(base, name) for base in outside if not type_.path.endswith(".rs"))
    }
