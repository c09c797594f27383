"""What a change is held to besides its consumers: pinned contracts and rules."""

from collections.abc import Iterator

import msgspec

from ...events.blobs import digest
from ...events.prose import ERASED, get_prose
from ...kernels.contracts.shapes import VISIBILITIES
from ...kernels.gate import rules
from ...kernels.gate.rules import FAILS
from ...projections.contracts.change import Change
from ...projections.contracts.conduct import Deed
from ...projections.contracts.derived import Contract, derived
from ...projections.contracts.findings import Finding, cause
from ...projections.contracts.promises import Pin, Promise
from ...projections.graph.graph import Graph, Node
from ..gate import rulebook
from ..gate.versions import Versions
from .contract import promises_of
from .subject import Subject


def broken_promises(subject: Subject) -> Iterator[Finding]:
    """Only what this change adds. What the base already did against a pin is not its doing."""
    session, change = subject.session, subject.change
    for pin in promises_of(session).pins.values() if change.paths else ():
        stored = get_prose(session.log.blobs, pin.promise)
        if stored == ERASED:
            subject.notes.append(f"the pinned contract of {pin.symbol} has been erased, so it is not checked")
            continue
        promise = msgspec.json.decode(stored, type=Promise)
        before, now = _named(change.old.graph, pin), _named(change.new.graph, pin)
        if before and not now:
            yield _gone(change, before[0])
            now = list(filter(None, map(change.successor, before)))
        if found := list(_breaches(promise, derived(change.types, now))) if now else []:
            known = {each.change for each in _breaches(promise, derived(change.old_types, before))} if before else ()
            yield from (each for each in found if each.change not in known)


def broken_rules(subject: Subject) -> Iterator[Finding]:
    session, tree = subject.session, subject.session.tree
    book = rulebook.committed(tree, subject.head) if subject.head else rulebook.load(tree)
    # A change cannot pass by taking away the rule that it breaks.
    book += rulebook.committed(tree, subject.base) if subject.base else []
    book = [rule for rule in dict.fromkeys(book) if rule.binds(session.actor)]
    versions, graph = Versions(session.log, parses_here=False), subject.change.new.graph
    for each in (
        rulebook.new_violations(book, subject.edits, tree, session.log, versions, lambda: graph) if book else ()
    ):
        around = [
            node for node in graph.nodes(each.path) if node.symbol.first_line <= each.line <= node.symbol.end_line
        ]
        symbol, message = around[-1].label if around else "<module>", f"{each.message} (rule {each.rule})"
        content = next((digest(edit.after or b"").hex() for edit in subject.edits if edit.path == each.path), "")
        # Every edit of a frozen file has the same message, and accepting one must not accept the next.
        what = f"{message} {content * (each in rules.frozen(book, [each.path]))}"
        doubt = "" if each.severity == FAILS else "the rule only warns"
        yield Finding("rule", each.path, each.line, symbol, message, (each.path, each.line, symbol), what, doubt)


def _named(graph: Graph, pin: Pin) -> list[Node]:
    return [node for node in graph.nodes(pin.path) if node.symbol.qualified == pin.symbol]


def _gone(change: Change, was: Node) -> Finding:
    now = change.successor(was)
    message = f"{was.label} is pinned, and " + (f"is now {now.path}::{now.label}" if now else "was removed")
    path, line, symbol = cause(now or was)
    return Finding("contract", path, line, symbol, message, cause(was), message)


def _breaches(promise: Promise, contract: Contract) -> Iterator[Finding]:
    node, now = contract.nodes[0], contract.promise()

    def breach(kind: str, message: str, deed: Deed | None = None) -> Finding:
        path, line, symbol = (deed.node.path, deed.line, deed.node.label) if deed else cause(node)
        way = " > ".join([*(each.label for each, _ in deed.through), symbol]) if deed and deed.through else ""
        return Finding(kind, path, line, symbol, message, cause(node), message, evidence=way and f"through {way}")

    for deed in contract.conduct.effects:
        if deed.name not in promise.effects:
            yield breach("effect", f"{node.label} now has a {deed.name} effect, by {deed.by}", deed)
    for deed in contract.conduct.errors:
        if deed.name not in promise.errors:
            yield breach("error", f"{node.label} may now raise {deed.name}", deed)
    if VISIBILITIES.index(now.visibility) < VISIBILITIES.index(promise.visibility):
        yield breach("contract", f"{node.label} was promised as {promise.visibility}, and is {now.visibility}")
    if not set(map(_squeezed, promise.signatures)) <= set(map(_squeezed, now.signatures)):
        yield breach("contract", f"{promise.signatures[0]} was promised, and it is {now.signatures[0]}")
    complete = {f"{each.route.method} {each.route.url}" for each in contract.routes if each.response.is_complete}
    for route, fields in promise.routes.items():
        if route not in now.routes:
            yield breach("contract", f"{node.label} no longer serves {route}")
        elif route in complete and (dropped := sorted(set(fields) - set(now.routes[route]))):
            yield breach("contract", f"{route} no longer returns {', '.join(dropped)}")


def _squeezed(signature: str) -> str:
    return "".join(signature.split()).replace(",)", ")")
