"""The clients that a change to a route breaks, in whichever language they are written."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from ...kernels.contracts.dialect import line_of
from ...kernels.languages import is_test_path
from ...projections.contracts import clients
from ...projections.contracts.change import Change
from ...projections.contracts.code import File
from ...projections.contracts.findings import Finding
from ...projections.contracts.messages import request_of, response_of
from ...projections.contracts.types import Types
from ...projections.graph.routes import BoundRoute, routes
from ..across import Consumer, is_alone, route_consumers
from .subject import Subject


def broken_clients(subject: Subject) -> Iterator[Finding]:
    session, change = subject.session, subject.change
    if not change.paths or is_alone(session) or not (before := _altered(change)):
        return
    found = route_consumers(session, change.old.graph, before)
    subject.notes.extend(found.notes)
    now = route_consumers(session, change.new.graph, routes(change.new.graph)).uses if found.uses else []
    serving: dict[tuple[str, str, int], BoundRoute] = {_place(each): each.route for each in now if each.route}
    for use in found.uses:
        if use.route:
            successor = serving.get(_place(use))
            findings = _of_fields(change, use, use.route, successor) if successor else _of_route(change, use, use.route)
            for each in findings:
                doubt = each.doubt or use.doubt
                yield replace(each, repo=use.repository, evidence=use.evidence, caveat=use.caveat, doubt=doubt)


def _altered(change: Change) -> list[BoundRoute]:
    """The routes that are gone, or whose fields differ. Only then is it worth reading the other repositories."""
    before, after = (
        {(each.method, each.url): each for each in routes(code.graph) if not is_test_path(each.path)}
        for code in (change.old, change.new)
    )

    def fields(types: Types, route: BoundRoute) -> tuple[dict[str, bool], dict[str, bool]]:
        return request_of(types, route).names, response_of(types, route).names

    @cache
    def is_near(path: str, hops: int = 2) -> bool:
        used = {at for at, _ in change.old.graph.links(path).targets if at} if hops else ()
        return path in change.paths or any(is_near(each, hops - 1) for each in used)

    return [
        route
        for key, route in before.items()
        if key not in after
        or (
            (change.retyped or is_near(route.path) or (route.handler and is_near(route.handler.path)))
            and fields(change.old_types, route) != fields(change.types, after[key])
        )
    ]


def _place(use: Consumer) -> tuple[str, str, int]:
    return use.repository, use.path, use.edge.byte


def _of_route(change: Change, use: Consumer, route: BoundRoute) -> Iterator[Finding]:
    handler = route.handler and change.successor(route.handler)
    moved = next((each for each in routes(change.new.graph) if handler and each.handler == handler), None)
    message = f"{route.method} {route.url} " + (
        f"is now {moved.method} {moved.url}" if moved else "is no longer served"
    )
    yield _finding("route", use, use.line, moved or route, message)


def _of_fields(change: Change, use: Consumer, was: BoundRoute, now: BoundRoute) -> Iterator[Finding]:
    file, name = File(use.path, use.source()), f"{now.method} {now.url}"
    before, after = response_of(change.old_types, was), response_of(change.types, now)
    kept = {each.rpartition(".")[2] for each in after.names}
    for dropped in sorted(before.names.keys() - after.names.keys()):
        parent, _, last = dropped.rpartition(".")
        if parent and parent not in after.names:
            continue
        is_known = after.is_complete and (not parent or any(each.startswith(f"{parent}.") for each in after.names))
        doubt = "the response has that name elsewhere" * (
            (last in kept and bool(parent))
            or (last in kept and last in {e.rpartition(".")[2] for e in before.names if e != dropped})
        )
        doubt = doubt if is_known else "a part of the response is now computed"
        for read in clients.reads(file, use.edge.byte, last):
            yield _finding("response-field", use, line_of(read), now, f"{name} no longer returns {dropped}", doubt)
    needed = request_of(change.old_types, was).names
    for field, is_required in request_of(change.types, now).names.items():
        if is_required and not needed.get(field) and "." not in field:
            is_sent = clients.sends(file, use.edge.byte, field)
            doubt = "the request's body is computed" * (is_sent is None)
            yield from [_finding("request-field", use, use.line, now, f"{name} now needs {field}", doubt)] * (
                not is_sent
            )


def _finding(kind: str, use: Consumer, line: int, route: BoundRoute, message: str, doubt: str = "") -> Finding:
    source = (route.path, route.line, route.handler.label if route.handler else route.url)
    return Finding(kind, use.path, line, use.symbol, message, source, message, doubt)
