"""Values whose type has changed, followed to where their old type was needed."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from ...kernels import facts, links
from ...kernels.contracts import terms as t
from ...kernels.contracts import values as v
from ...kernels.contracts.dialect import field
from ...kernels.contracts.shapes import KEYWORD, bind
from ...kernels.contracts.terms import Term, Type
from ...kernels.contracts.values import Sink
from ...kernels.extraction.nodes import text_of
from ..graph.graph import Node
from ..graph.hierarchy import implementations
from .change import Change, Site
from .code import is_type
from .findings import Finding
from .types import UNKNOWN, Types, erased, shown

_TAKE_ANYTHING = ("fmt.", "log.", "testing.", "reflect.", "encoding/json.", "errors.As", "panic", "print")
_ADD_AN_ELEMENT = ("push", "unshift", "append")
_NEED_A_CONTAINER = ("len", "append", "copy", "cap", "iter", "list", "sorted", "enumerate")


def unfit_values(change: Change) -> Iterator[Finding]:
    """Results and fields."""
    for site in change.uses(change.reshaped.values()):
        target, was = site.target, site.target and change.predecessor(site.target)
        if not target or not was or is_type(target) or (site.edge and site.edge.kind == facts.IMPORTS):
            continue
        file, shape = change.new.file(site.path), change.new.shape(target)
        name = file.at(site.byte)
        call, mention = file.dialect.call_of(name), file.dialect.mention(name)
        if shape.parameters is not None and not call:
            yield from _of_callback(change, site, was, target, mention)
        elif not shape.wrappers and len(change.new.signatures(target)) <= 1:
            value = call.node if call and shape.parameters is not None else mention
            for result in range(max(len(shape.results), 1)):
                yield from _of_value(change, site, was, target, value, result)


def unfit_instances(change: Change) -> Iterator[Finding]:
    """Instances of a type that no longer is what they are used as, having lost a base or a method."""
    suspects = dict(change.retyped)
    for type_ in change.retyped.values():
        was = change.predecessor(type_)
        methods = change.old.members(was).values() if was and change.types.is_interface(type_) else ()
        overrides = implementations(change.old.graph, {each.address for each in methods})
        owners = filter(None, (change.old.owner(each.node) for each in overrides))
        suspects |= {now.address: now for each in owners if (now := change.successor(each))}
    suspects |= {each.node.address: each.node for each in implementations(change.new.graph, set(suspects))}
    losers = [each for each in suspects.values() if is_type(each) and _has_lost(change, each)]
    for site in change.uses(losers):
        if site.target and (was := change.predecessor(site.target)):
            for path, value, given in _instances(change, site, site.target):
                old = change.old_types.instance(was, given[0].is_pointer)
                yield from _followed(change, path, value, 0, site.target, old, given, is_instance=True)


def _has_lost(change: Change, type_: Node) -> bool:
    """A cheap test, before any use is parsed. Gaining a member loses nothing, unless an interface gained it."""
    was = change.predecessor(type_)
    if was is None:
        return False
    lineages = [
        {each.symbol.name for each in code.lineage(node)[0][1:]}
        for code, node in ((change.old, was), (change.new, type_))
    ]
    return change.new.file(type_.path).dialect.is_structural or bool(lineages[0] - lineages[1])


def _instances(change: Change, site: Site, type_: Node) -> Iterator[tuple[str, Syntax, Type]]:
    """The values that this mention of a type gives that type to."""
    file, types = change.new.file(site.path), change.types
    written = file.dialect.mention(file.at(site.byte))
    while written.parent and written.parent.type in ("pointer_type", "type_annotation", "type", "generic_type"):
        written = written.parent
    around = written.parent
    if around is None:
        return
    given = types.instance(type_, text_of(written).startswith("*"))
    if around.type == "composite_literal" or file.dialect.call_of(file.at(site.byte)):
        made = around.parent if around.parent and text_of(field(around.parent, "operator")) == "&" else around
        yield site.path, made, types.instance(type_, made != around)
    elif around.type == "type_assertion_expression" or around.type == "type_case":
        yield site.path, around, given
    elif field(around, "result", "return_type") == written:
        for use in change.uses([change.new.holder_at(site.path, site.byte)]):
            user = change.new.file(use.path)
            if call := user.dialect.call_of(user.at(use.byte)):
                yield use.path, call.node, given
    elif (name := field(around, "name", "pattern", "left") or around.named_children[0]).type == "identifier":
        function = file.values.function_around(name)
        local = v.Local(name, function) if function else None
        declared = [each for each in change.new.graph.nodes(site.path)[1:] if each.symbol.name_byte == name.start_byte]
        for use in change.uses(each for each in declared if each.symbol.kind in ("variable", "constant")):
            user = change.new.file(use.path)
            yield use.path, user.dialect.mention(user.at(use.byte)), given
        for use in file.values.namesakes(local) if local else ():
            if types.of(site.path, use) == given:
                yield site.path, use, given


def _of_value(change: Change, site: Site, was: Node, target: Node, value: Syntax, result: int) -> Iterator[Finding]:
    file = change.new.file(site.path)
    old, new = change.old_types.held_by(was, result), change.types.held_by(target, result)
    if shown(old) == shown(new) or (
        len(change.old.shape(was).results) > 1
        and (len(change.old.shape(was).results) != len(change.new.shape(target).results))
    ):
        return
    if file.dialect.is_awaited(value) and value.parent:
        old, new = (each[0].element or UNKNOWN if each[0].sort == t.PROMISE else each for each in (old, new))
        value = value.parent
    if (stored := file.values.written(value)) is None:
        yield from _followed(change, site.path, value, result, target, old, new)
        return
    given = change.types.of(site.path, stored)
    is_exact = file.dialect.is_exact or stored.type in file.dialect.literals
    if given[0].sort == t.ANY and change.is_untouched(site.path, site.byte) and len(change.reshaped) == 1:
        given, is_exact = old, False
    cases = [(each,) for each in given] if file.values.is_as_given(stored) else [given]
    unfit = (each for each in cases if change.types.clash(file.dialect, each, new, is_exact))
    if any(not change.old_types.clash(file.dialect, each, old, is_exact) for each in unfit):
        message = f"{target.label} is now {shown(new)}, and is given {shown(given)}"
        yield change.finding("type", site.path, site.byte, target, message)


def _followed(
    change: Change, path: str, value: Syntax, result: int, source: Node, old: Type, new: Type, is_instance: bool = False
) -> Iterator[Finding]:
    dialect = change.new.file(path).dialect
    if value.type in ("type_assertion_expression", "type_case") and is_instance:
        asserted = value if value.type != "type_case" else value.parent
        wanted = change.types.of(path, field(asserted, "operand", "value") if asserted else None)
        if wanted[0].sort == t.OURS and _newly_clash(change, path, old, new, wanted):
            yield _unfit_instance(change, path, value, source, new, wanted)
    origin = path
    for path, sink in _sinks(change, origin, value, result):
        wanted = wanted_by(change.types, path, sink)
        if is_instance:
            if _newly_clash(change, path, old, new, wanted):
                yield _unfit_instance(change, path, sink.value, source, new, wanted)
            continue
        need = f"{shown(wanted)} is needed" if _newly_clash(change, path, old, new, wanted) else ""
        if not need and wanted[0].sort == t.ANY and change.types.clash(dialect, new, old, dialect.is_exact):
            need = _misuse(change, path, sink, old, new)
        if need:
            kind = "async" if new[0].sort == t.PROMISE != old[0].sort else "type"
            message = f"{source.label} now gives {shown(new)}, and {need}"
            yield change.finding(kind, path, sink.value.start_byte, source, message)
            return


def _sinks(change: Change, path: str, value: Syntax, result: int) -> Iterator[tuple[str, Sink]]:
    """A variable of a module that takes its type from the value passes it on to its own uses."""
    for sink in change.new.file(path).values.sinks(value, result):
        nodes = change.new.graph.nodes(path) if sink.kind == v.STORED else []
        variables = [
            each for each in nodes[1:] if each.symbol.name_byte == sink.other.start_byte and not each.symbol.parent
        ]
        if not variables:
            yield path, sink
        for use in change.uses(variables):
            file = change.new.file(use.path)
            yield from ((use.path, each) for each in file.values.sinks(file.dialect.mention(file.at(use.byte))))


def _newly_clash(change: Change, path: str, old: Type, new: Type, wanted: Type) -> bool:
    dialect = change.new.file(path).dialect
    if not change.types.clash(dialect, new, wanted):
        return False
    nodes = (each.address and change.new.graph.node(each.address) for each in wanted)
    olds = (node and change.predecessor(node) for node in nodes)
    before = tuple(replace(each, address=was.address) if was else each for each, was in zip(wanted, olds, strict=True))
    return not change.old_types.clash(dialect, old, before)


def _unfit_instance(change: Change, path: str, at: Syntax, type_: Node, given: Type, wanted: Type) -> Finding:
    parts = wanted[0].element if wanted[0].sort == t.ALL else wanted[:1]
    addresses = filter(None, (each.address for each in parts))
    lacking = [name for each in addresses for name in change.types.unmet(type_.address, each, given[0].is_pointer)]
    message = f"{type_.label} is no longer a {shown(wanted)}" + f": it lacks {', '.join(lacking)}" * bool(lacking)
    return change.finding("unimplemented" if lacking else "type", path, at.start_byte, type_, message)


def wanted_by(types: Types, path: str, sink: Sink) -> Type:
    """The type that is declared for where a value goes."""
    code, dialect = types.code, types.code.file(path).dialect
    if sink.kind == v.PASSED and (callee := code.named_by(path, sink.other)):
        call, found = dialect.call(sink.other), ()
        for node, shape in code.signatures(callee):
            place = bind(shape.parameters or (), call.keywords).places[sink.position]
            found += types.written(node.path, place.type if place and not shape.wrappers else "")
        return found or UNKNOWN
    if sink.kind == v.PASSED and dialect.standard_parameters:
        _, name = code.address(path, code.sites(path).get(dialect.last_name(sink.other).start_byte)) or ("", "")
        taken = next((each for pattern, each in dialect.standard_parameters.items() if re.fullmatch(pattern, name)), ())
        if interface := "".join(taken[sink.position : sink.position + 1]):
            return (Term(t.OUTSIDE, interface),)
    if sink.kind == v.PASSED and text_of(field(sink.other, "function")) == "append" and sink.position:
        return types.of(path, dialect.call(sink.other).arguments[0])[0].element or UNKNOWN
    if sink.kind == v.PASSED and text_of(name := dialect.last_name(sink.other)) in _ADD_AN_ELEMENT:
        lists = [each for each in types.of(path, dialect.receiver(name)) if each.sort != t.NOTHING]
        return (len(lists) == 1 and lists[0].sort == t.LIST and lists[0].element) or UNKNOWN
    if sink.kind == v.RETURNED:
        results = dialect.results_of(sink.other)
        found = types.written(path, results[sink.position] if sink.position < len(results) else "")
        return found + (found[0].element or UNKNOWN) if found[0].sort == t.PROMISE else found
    if sink.kind == v.DECLARED:
        return types.written(path, dialect.type_text(sink.other))
    if sink.kind == v.LISTED:
        return types.of(path, sink.other)[0].element or UNKNOWN
    if sink.kind == v.STORED and (dialect.has_block_scope or not sink.other.parent or sink.other.parent.type != "pair"):
        place = sink.other.named_children[0] if sink.other.type == "literal_element" else sink.other
        target, local = code.named_by(path, place), code.file(path).values.local(place)
        if target and (sink.other == sink.value or not local):
            return types.held_by(target) if code.shape(target).results or dialect.has_block_scope else UNKNOWN
        return types.of(path, place) if sink.other != sink.value and (dialect.has_block_scope or local) else UNKNOWN
    if sink.kind == v.COMBINED and dialect.has_block_scope:
        other = types.of(path, sink.other) if sink.other != sink.value.parent else (Term(t.NUMBER),)
        is_loose = dialect.converts and (other[0].sort in (t.NOTHING, t.TEXT) and "=" not in text_of(sink.value.parent))
        return (
            UNKNOWN if is_loose or other[0].sort == t.NOTHING or (not other[0].name and not dialect.converts) else other
        )
    return (Term(t.BOOLEAN),) if sink.kind == v.TESTED and not dialect.has_truthiness else UNKNOWN


def _misuse(change: Change, path: str, sink: Sink, old: Type, new: Type) -> str:
    """What is done to a value that its new type, which has nothing in common with the old, does not allow."""
    file, sorts = change.new.file(path), {each.sort for each in new}
    dialect, is_plain = file.dialect, sorts.isdisjoint({t.OURS, t.OUTSIDE, t.OBJECT, t.ANY})
    if sink.kind == v.SELECTED:
        name = text_of(sink.other)
        return f"its {name} is used" if is_plain and not any(dialect.has_member(each, name) for each in new) else ""
    if sink.kind == v.CALLED:
        return "it is called" if is_plain and t.FUNCTION not in sorts else ""
    if sink.kind in (v.ITERATED, v.INDEXED):
        is_other = not dialect.converts or old[0].sort in (t.MAP, t.TUPLE) or sorts.isdisjoint(t.CONTAINERS)
        is_same_line = change.is_untouched(path, sink.value.start_byte)
        return f"it is {sink.kind}" if is_plain and is_other and is_same_line else ""
    if not change.is_untouched(path, sink.value.start_byte):
        return ""
    if sink.kind == v.COMBINED:
        operator = text_of(field(sink.value.parent, "operator", "operators")) if sink.value.parent else ""
        is_lenient = operator in ("==", "!=", "is", "is not", "in", "not in") and not dialect.has_block_scope
        is_lenient |= dialect.converts and (
            operator in ("??", "instanceof") or text_of(sink.other) in ("null", "undefined")
        )
        is_lenient |= dialect.converts and dialect.has_block_scope and operator in ("+", "+=")
        return (
            "" if is_lenient or (text_of(sink.other) == "nil" and sorts.isdisjoint(t.SCALARS)) else "it is an operand"
        )
    if sink.kind == v.PASSED:
        edge = change.new.sites(path).get(dialect.last_name(sink.other).start_byte)
        at, callee = change.new.address(path, edge) or ("", text_of(field(sink.other, "function")))
        if callee in _NEED_A_CONTAINER and (callee != "append" or not sink.position):
            return f"it is passed to {callee}" if is_plain and sorts.isdisjoint(t.CONTAINERS) else ""
        is_known = (edge is not None and edge.kind != links.UNRESOLVED_CALL) or callee in dialect.plain_types
        if not at and is_known and not dialect.converts and not callee.startswith(_TAKE_ANYTHING):
            return f"it is passed to {callee} as before"
    return ""


def _of_callback(change: Change, site: Site, was: Node, target: Node, mention: Syntax) -> Iterator[Finding]:
    """A function that is handed on, and no longer takes what it did."""
    file, old, new = change.new.file(site.path), change.old.shape(was), change.new.shape(target)
    if old.parameters is None:
        if was.symbol.kind == "property" and not new.wrappers and not site.is_edited:
            yield change.finding(
                "type", site.path, site.byte, target, f"{target.label} is now a method, and is not called"
            )
        return
    dialect, types = file.dialect, change.types
    calls = ["" for each in old.parameters if each.is_required and each.passing != KEYWORD]
    problems = bind(new.parameters or (), calls).problems.keys() - bind(old.parameters, calls).problems.keys()
    is_misbound = bool(problems - {"surplus"} if dialect.is_structural else problems)
    pairs = zip((each.type for each in old.parameters), (each.type for each in new.parameters or ()), strict=False)
    is_retyped = any(
        types.clash(dialect, change.old_types.written(was.path, one), types.written(target.path, other), False)
        for one, other in (*pairs, *zip(old.results, new.results, strict=False))
        if one != other and one not in ("void", "None")
    )
    is_retyped |= old.is_async != new.is_async and bool(re.search(rb"\breturn [^;]", change.new.text(target)))
    is_other = is_misbound or is_retyped if dialect.converts else erased(old) != erased(new)
    sinks = [
        each
        for each in file.values.sinks(mention)
        if each.kind in (v.PASSED, v.STORED, v.DECLARED, v.RETURNED, v.LISTED)
    ]
    if not is_other or not sinks or new.wrappers or not change.is_untouched(site.path, site.byte):
        return
    # The type that it is handed on as may have changed with it.
    others = (each for each in change.reshaped.values() if each != target)
    is_alone = not any(
        is_type(each) or "func(" in each.symbol.signature or "=>" in each.symbol.signature for each in others
    )
    is_typed = (
        not dialect.converts
        or (is_misbound and not dialect.is_structural)
        or wanted_by(change.types, site.path, sinks[0])[0].sort == t.FUNCTION
    )
    doubt = "" if is_alone and is_typed else "it depends on how it is called there"
    message = f"{target.label} has another signature, and is handed on as before"
    yield change.finding("arguments", site.path, site.byte, target, message, doubt)
