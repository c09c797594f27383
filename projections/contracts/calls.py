"""Calls that no longer fit what they call."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node as Syntax

from ...kernels import facts
from ...kernels.contracts.dialect import Call, children, field
from ...kernels.contracts.shapes import KEYWORD_REST, REST, Binding, Shape, bind
from ...kernels.contracts.terms import ANY, NOTHING, OURS, Term, Type
from ...kernels.extraction.nodes import text_of
from ..graph.graph import Node
from .change import Change, Site
from .code import Code, File, is_type
from .findings import Finding
from .types import UNKNOWN, Types, shown

_SCHEDULERS = ("gather", "create_task", "ensure_future", "run", "wait_for", "spawn", "block_on")


class Problem(NamedTuple):
    kind: str
    message: str
    doubt: str = ""


class Attempt(NamedTuple):
    """One version of a call, and of what it calls."""

    types: Types
    target: Node
    call: Call
    given: list[Type]
    is_unbound: bool = False
    """The method is named through its type, so the first argument is the receiver."""


def unfit_calls(change: Change) -> Iterator[Finding]:
    called = [*change.reshaped.values(), *change.retyped.values()]
    sites = {(each.path, each.byte): each for each in change.uses(called)}
    for path in change.relinked:
        sites |= {(path, each.byte): each for each in change.sites(path) if _is_redirected(change, each)}
    for site in sites.values():
        target = site.target or (site.old_target and change.successor(site.old_target))
        was = site.old_target or (target and change.predecessor(target))
        if target and was and _interface(change.old, was) != _interface(change.new, target):
            for problem in _problems_at(change, site, was, target):
                yield change.finding(problem.kind, site.path, site.byte, target, problem.message, problem.doubt)


def new_problems(file: File, before: Attempt, after: Attempt, is_as_it_was: bool) -> Iterator[Problem]:
    """What is wrong with a call that was not before, so that whatever is misread in both cancels out."""
    old = _best(file, before, {})
    if old is None:
        yield from _of_kind(before, after)
        # Its constructor came from a base outside the repository, which it has lost.
        if is_type(before.target) and (new := _best(file, after, {})) and new[0] == after.target:
            yield from new[3].values()
        return
    old_node, old_shape, old_binding, old_problems = old
    is_spelled_alike = list(map(text_of, before.call.arguments)) == list(map(text_of, after.call.arguments))
    is_same = is_as_it_was and is_spelled_alike
    # An argument of unknown type that was accepted has the old parameter's type.
    bounds = {
        position: before.types.written(old_node.path, place.type)
        for position, place in enumerate(old_binding.places)
        if is_same and place and len(before.types.code.signatures(before.target)) == 1
    }
    if (new := _best(file, after, bounds)) is None:
        yield from _of_kind(before, after)
        return
    _, shape, binding, problems = new
    doubt = "a decorator may change its signature" if shape.wrappers != old_shape.wrappers else ""
    if shape.wrappers and old_binding.problems:
        return
    is_unchecked = after.target.path.endswith((".js", ".jsx", ".mjs", ".cjs"))
    for sort, problem in problems.items():
        if sort not in old_problems and not (sort == "surplus" and (is_unchecked or _has_peers(file, after))):
            yield problem._replace(doubt=doubt or "JavaScript passes undefined for it" * is_unchecked)
    if not problems and before.call is not after.call and is_spelled_alike:
        yield from _misordered(after, old_shape, shape, old_binding, binding)
    yield from _unaddressable(file, after, old_shape, shape)
    yield from _awaiting(file, after, old_shape, shape)
    yield from _result_count(file, after, old_shape, shape)


def attempt(types: Types, path: str, byte: int, target: Node) -> Attempt | None:
    file = types.code.file(path)
    name = file.at(byte)
    if (call := file.dialect.call_of(name)) is None:
        return None
    receiver = file.dialect.receiver(name)
    through = types.code.named_by(path, receiver) if receiver and receiver.type not in file.dialect.calls else None
    is_unbound = bool(through and is_type(through) and file.dialect.passes_receivers) or text_of(receiver) == "Self"
    return Attempt(types, target, call, [types.of(path, each) for each in call.arguments], is_unbound)


def _problems_at(change: Change, site: Site, was: Node, target: Node) -> Iterator[Problem]:
    file = change.new.file(site.path)
    if (after := attempt(change.types, site.path, site.byte, target)) is None:
        yield from _of_literal(change, site, was, target)
        return
    before = attempt(change.old_types, site.path, site.old_edge.byte, was) if site.old_edge else None
    is_as_it_was = change.is_untouched(site.path, site.byte) and not _uses_other_changes(change, site)
    # A new call has no past, so it is excused only for what was wrong with it under the old signature in the same way.
    before = before or after._replace(types=change.old_types, target=was, given=[UNKNOWN] * len(after.given))
    yield from new_problems(file, before, after, is_as_it_was and site.old_edge is not None)


def _is_redirected(change: Change, site: Site) -> bool:
    if not site.old_target or not site.old_edge or site.old_edge.kind != facts.CALLS:
        return False
    successor = change.successor(site.old_target)
    return successor != site.target if site.target else bool(successor and successor.address in change.reshaped)


def _interface(code: Code, node: Node) -> list[Shape]:
    is_literal = is_type(node) and code.shape(node).is_record
    return [shape for _, shape in code.signatures(node)] + ([code.record(node)] if is_literal else [])


def _uses_other_changes(change: Change, site: Site) -> bool:
    """If so, an argument may have taken a new type from one of them."""
    holder = change.new.holder_at(site.path, site.byte).symbol
    near = (each for each in change.sites(site.path) if holder.start_byte <= each.byte < holder.end_byte)
    others = (each.target for each in near if each.target and each.target != site.target)
    return any(
        (was := change.predecessor(each)) and change.old.shape(was).results != change.new.shape(each).results
        for each in others
        if each.address in change.reshaped
    )


def _best(file: File, made: Attempt, bounds: dict[int, Type]) -> tuple[Node, Shape, Binding, dict[str, Problem]] | None:
    """The overload that the call fits best."""
    found = []
    for node, shape in made.types.code.signatures(made.target):
        skipped = int(made.is_unbound and shape.takes_receiver and not is_type(made.target))
        binding = bind(shape.parameters or (), made.call.keywords[skipped:])
        binding.places[:0] = [None] * min(skipped, len(made.given))
        if _forwards_results(file, made):
            binding = Binding([None], {})
        problems = {
            sort: Problem("arguments", f"{made.target.label} {said}") for sort, said in binding.problems.items()
        }
        for position, place in enumerate(binding.places) if not problems else ():
            given, wanted = made.given[position], made.types.written(node.path, place.type if place else "")
            is_exact = file.dialect.is_exact or made.call.arguments[position].type in file.dialect.literals
            if given[0].sort == ANY:
                given, is_exact = bounds.get(position, UNKNOWN), False
            if place and place.is_optional and file.dialect.is_structural:
                wanted += (Term(NOTHING),)
            is_whole = given == made.given[position] and file.values.is_as_given(made.call.arguments[position])
            cases = [(each,) for each in given] if is_whole else [given]
            if place and any(made.types.clash(file.dialect, each, wanted, is_exact) for each in cases):
                said = f"{made.target.label} takes {place.type} for {place.name or 'it'}, and is given {shown(given)}"
                problems[f"type {position}"] = Problem("arguments", said)
        found.append((node, shape, binding, problems))
    return min(found, key=lambda each: (len(each[2].problems), len(each[3])), default=None)


def _has_peers(file: File, made: Attempt) -> bool:
    """Whether the call may mean another method, of a union or a supertype, which takes the further arguments."""
    if not (file.dialect.is_structural and file.dialect.converts):
        return False
    code, target = made.types.code, made.target
    byte, edges = file.dialect.last_name(made.call.node).start_byte, code.graph.links(file.path).edges
    peers = [code.target(file.path, each) for each in edges if each.byte == byte]
    supertypes = code.lineage(owner)[0] if (owner := code.owner(target)) else []
    peers += (code.members(each).get(target.symbol.name) for each in supertypes)
    shapes = (shape for each in peers if each and each != target for _, shape in code.signatures(each))
    return any(not bind(shape.parameters or (), made.call.keywords).problems for shape in shapes)


def _forwards_results(file: File, made: Attempt) -> bool:
    """Go's `f(g())` passes all the results of `g`."""
    only = made.call.arguments[0] if len(made.given) == 1 and file.path.endswith(".go") else None
    inner = made.types.code.named_by(file.path, only) if only and only.type in file.dialect.calls else None
    return bool(inner and len(made.types.code.shape(inner).results) > 1)


def _of_kind(before: Attempt, after: Attempt) -> Iterator[Problem]:
    if before.target.symbol.kind == "method" and after.target.symbol.kind == "property":
        yield Problem("type", f"{after.target.label} is now a property, and is called")


def _misordered(made: Attempt, old: Shape, new: Shape, before: Binding, after: Binding) -> Iterator[Problem]:
    """An argument that now lands in another of the old parameters. One that is only renamed takes it as before."""
    known, kept = ({each.name for each in shape.parameters or ()} - {"", "_"} for shape in (old, new))
    for was, now in zip(before.places, after.places, strict=False):
        is_plain = was and now and not {was.passing, now.passing} & {REST, KEYWORD_REST}
        if was and now and is_plain and was.name != now.name and was.name in kept and now.name in known:
            yield Problem("arguments", f"{made.target.label} now takes {now.name} where this call gives {was.name}")
            return


def _unaddressable(file: File, made: Attempt, old: Shape, new: Shape) -> Iterator[Problem]:
    """Go takes the address of a variable by itself, but not of a result or a constant."""
    receiver = file.dialect.receiver(file.dialect.last_name(made.call.node))
    if not receiver or old.needs_pointer or not new.needs_pointer:
        return
    named, (held, *_) = made.types.code.named_by(file.path, receiver), made.types.of(file.path, receiver)
    is_value = receiver.type in file.dialect.calls or (named and named.symbol.kind == "constant")
    if is_value and held.sort == OURS and not held.is_pointer:
        yield Problem("type", f"{made.target.label} now needs a pointer, and is called on a value with no address")


def _awaiting(file: File, made: Attempt, old: Shape, new: Shape) -> Iterator[Problem]:
    dialect, call, label = file.dialect, made.call.node, made.target.label
    is_awaited = dialect.is_awaited(call)
    if old.is_async and not new.is_async and is_awaited and not dialect.starts_unawaited:
        may_be_awaitable = not new.results or re.search("Await|Future|Task|Coroutine", new.results[0])
        yield Problem(
            "async",
            f"{label} is no longer async, and is awaited",
            "" if not may_be_awaitable or not _returns_call(made) else "it may return something to await",
        )
    if old.is_async or not new.is_async or is_awaited or new.wrappers:
        return
    sinks = list(file.values.sinks(call))
    is_handed_on = any(
        dialect.is_awaited(each.value) or text_of(dialect.last_name(each.other)) in (*_SCHEDULERS, "then", "all")
        for each in sinks
    )
    is_stored = call.parent and call.parent.type in dialect.declarations and not sinks
    if not is_handed_on and not (is_stored and _is_awaited_later(file, call)):
        is_tested = any(each.kind == "tested" for each in sinks)
        doubt = "it still runs, but is not waited for" if dialect.starts_unawaited and not is_tested else ""
        yield Problem("async", f"{label} is now async, and is not awaited", doubt)


def _is_awaited_later(file: File, call: Syntax) -> bool:
    return "await" in text_of(file.values.function_around(call))


def _returns_call(made: Attempt) -> bool:
    return re.search(rb"\breturn [\w.]+\(", made.types.code.text(made.target)) is not None


def _result_count(file: File, made: Attempt, old: Shape, new: Shape) -> Iterator[Problem]:
    around, count = made.call.node.parent, len(new.results)
    if not file.path.endswith(".go") or count == len(old.results) or not around or is_type(made.target):
        return
    taken: int | None = 1
    if around.type in ("expression_statement", "defer_statement", "go_statement"):
        taken = None
    elif around.type == "argument_list" and len(children(around)) == 1 and around.parent:
        outer = made.types.code.named_by(file.path, around.parent)
        parameters = made.types.code.shape(outer).parameters if outer else None
        is_open = not parameters or parameters[-1].passing == REST
        taken = len(parameters) if parameters and not is_open else count if "fmt." in text_of(around.parent) else 1
    elif around.type == "expression_list" and len(children(around)) == 1 and (statement := around.parent):
        if statement.type == "return_statement" and (function := file.values.function_around(statement)):
            taken = len(file.dialect.results_of(function))
        else:
            left = field(statement, "left")
            taken = len(children(left) if left else statement.children_by_field_name("name")) or 1
    if taken is not None and taken != count:
        yield Problem("results", f"{made.target.label} now gives {count} results, and {taken} are taken")


def _of_literal(change: Change, site: Site, was: Node, target: Node) -> Iterator[Problem]:
    """A struct's literal that lists its fields in order, or in Rust must name them all."""
    file = change.new.file(site.path)
    literal = file.dialect.mention(file.at(site.byte)).parent
    body = field(literal, "body") if literal and literal.type in ("composite_literal", "struct_expression") else None
    if not body or not change.new.shape(target).is_record or not children(body):
        return
    entries = children(body)
    if entries[0].type == "keyed_element" or entries[-1].type == "base_field_initializer":
        return
    before, after = (
        len(code.record(node).parameters or ()) + len(code.bases(node)) * site.path.endswith(".go")
        for code, node in ((change.old, was), (change.new, target))
    )
    if before == len(entries) != after:
        yield Problem("arguments", f"{target.label} now has {after} fields, and the literal gives {len(entries)}")
