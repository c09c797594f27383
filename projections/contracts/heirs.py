"""Subtypes and literals that no longer supply what their supertypes require."""

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from ...kernels import facts, links
from ...kernels.contracts.dialect import children, descendants, field, text
from ...kernels.contracts.shapes import KEYWORD, KEYWORD_REST, REST, Shape, bind
from ...kernels.contracts.terms import NOTHING
from ..graph.graph import Node
from .change import Change
from .code import Code
from .findings import Finding
from .flows import wanted_by
from .names import fate
from .types import Types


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


def incomplete_literals(change: Change) -> Iterator[Finding]:
    """Literals of an interface or a TypedDict that lack a member which it now requires, or give one that it lost."""
    for type_ in change.retyped.values():
        was, is_typed_dict = change.predecessor(type_), "TypedDict" in " ".join(change.new.lineage(type_)[1])
        if not was or not (is_typed_dict or (type_.symbol.kind == "interface" and type_.path.endswith(("ts", "tsx")))):
            continue
        before, now = _required(change.old, was), _required(change.new, type_)
        added = [now[name] for name in sorted(now.keys() - before.keys())]
        kept = change.new.all_members(type_)
        lost = {name: each for name, each in change.old.all_members(was).items() if name not in kept}
        is_open = not is_typed_dict and (change.new.lineage(type_)[1] or b"]:" in change.new.text(type_))
        for path, literal in _literals(change, type_) if added or lost else ():
            entries = children(literal)
            keys = {text(field(each, "key", "name") or each).strip("\"'"): each for each in entries}
            is_whole = keys.keys() >= before.keys() and all(each.type != "spread_element" for each in entries)
            for member in (each for each in added if is_whole and each.symbol.name not in keys):
                message = f"the literal lacks {member.label}, which is now required"
                yield change.finding("unimplemented", path, literal.start_byte, member, message)
            for name in () if is_open else sorted(lost.keys() & keys.keys()):
                kind, message = fate(change, lost[name])
                yield change.finding(kind, path, keys[name].start_byte, lost[name], message)


def _literals(change: Change, interface: Node) -> Iterator[tuple[str, Syntax]]:
    """They are in the files that name it, or that use something whose declaration does."""
    graph = change.new.graph
    holders = [use.holder for _, use in graph.uses_of({interface.address})]
    declared = {each.address for each in holders if interface.symbol.name in each.symbol.signature}
    paths = {each.path for each in holders} | {use.holder.path for _, use in graph.uses_of(declared)}
    for path in sorted(paths):
        file = change.new.file(path)
        for literal in (each for each in descendants(file.root) if each.type in ("object", "dictionary")):
            for sink in file.values.sinks(literal):
                wanted = {each.address for each in wanted_by(change.types, path, sink) if each.sort != NOTHING}
                if wanted == {interface.address}:
                    yield path, literal


def unfit_overrides(change: Change) -> Iterator[Finding]:
    """The overrides of a method that changed. In Go, where nothing is declared to override, uses are judged."""
    methods = {node.address: node for node in change.reshaped.values() if not node.path.endswith(".go")}
    for base in methods.values():
        was = change.predecessor(base)
        for _, use in change.old.graph.uses_of({was.address}) if was else ():
            heir = change.successor(use.holder) if use.edge.kind == links.OVERRIDES else None
            if (
                not was
                or not heir
                or heir.symbol.name != base.symbol.name
                or heir.symbol.name in ("__init__", "__new__")
            ):
                continue
            reason = _mismatch(change.types, base, heir)
            if reason and not _mismatch(change.old_types, was, use.holder):
                message = f"{heir.label} no longer fits {base.label}: {reason}"
                yield change.finding("override", heir.path, heir.symbol.name_byte, base, message)


def _required(code: Code, type_: Node) -> dict[str, Node]:
    return {name: each for name, each in code.all_members(type_).items() if code.shape(each).is_abstract}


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


def _mismatch(types: Types, base: Node, heir: Node) -> str:
    code, dialect = types.code, types.code.file(heir.path).dialect
    theirs, own = code.shape(base), code.shape(heir)
    if (len(code.signatures(base)) > 1 and not dialect.has_overloads) or theirs.wrappers or own.wrappers:
        return ""
    if (theirs.parameters is None) != (own.parameters is None):
        return "" if dialect.is_structural else "only one of them is called"
    if reason := _arity(theirs, own, dialect.is_structural, dialect.is_exact):
        return reason
    for one, other in zip(theirs.parameters or (), own.parameters or (), strict=False):
        given, wanted = types.written(base.path, one.type), types.written(heir.path, other.type)
        if one.passing == other.passing != KEYWORD and types.clash(dialect, given, wanted, False):
            return f"it takes {other.type} for {one.type}"
    if theirs.is_async != own.is_async and not dialect.starts_unawaited:
        return "only one of them is async"
    wanted = types.held_by(base)
    is_ignored = dialect.is_structural and theirs.results == ("void",)
    if not is_ignored and types.clash(dialect, types.held_by(heir), wanted, False):
        return f"it gives {''.join(own.results)} for {''.join(theirs.results)}"
    return ""


def _arity(theirs: Shape, own: Shape, may_take_fewer: bool, is_exact: bool) -> str:
    """Whether each call that the base allows is allowed."""
    listed = [each for each in theirs.parameters or () if each.passing not in (REST, KEYWORD_REST)]
    if is_exact:
        return "they take different parameters" * (len(theirs.parameters or ()) != len(own.parameters or ()))
    for passed in (listed,) if may_take_fewer else (listed, [each for each in listed if each.is_required]):
        problems = bind(own.parameters or (), [each.name * (each.passing == KEYWORD) for each in passed]).problems
        for sort, said in problems.items():
            if not (may_take_fewer and sort == "surplus") and len(listed) == len(theirs.parameters or ()):
                return f"it {said}"
    return ""
