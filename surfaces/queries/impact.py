"""What a change can break, and which tests would show it."""

from typing import TYPE_CHECKING

import msgspec

from ...errors import WakelineError
from ...kernels import facts, links
from ...projections.graph import testing
from ...projections.graph.calls import unresolved_uses
from ...projections.graph.graph import Graph, Node, Use
from ...projections.graph.impact import Dependent, blast_zone
from ...projections.graph.parts import with_all_members
from ...projections.graph.routes import routes_reaching
from ..answer import Answer, Section
from ..session import Session
from .routes import route_line, route_row
from .rows import place, site_row, symbol_row, with_detail
from .symbols import crossing, depth_notes, elsewhere, subject

if TYPE_CHECKING:
    from ..across.answers import Elsewhere

IMPACT_DEPTH = 3
TESTS_DEPTH = 4
_RUNNER_SETTINGS_BYTES_MAX = 1 << 20


class _Change(msgspec.Struct):
    named: list[Node]
    """What the user named, or the diff touches."""
    seeds: list[Node]
    removed: list[Node] = []
    broken: list[Node] = []
    possible: list[Use] = []
    notes: list[str] = []
    far: "Elsewhere | None" = None

    def graph(self, session: Session) -> Graph:
        return self.far.graph if self.far else session.graph

    def labelled(self, answer: Answer) -> Answer:
        return self.far.labelled(answer) if self.far else answer


@crossing
def impact(session: Session, symbol: str | None, depth: int = IMPACT_DEPTH) -> Answer:
    """With no symbol, that of the uncommitted diff."""
    change = _change(session, symbol)
    zone = blast_zone(change.graph(session), change.seeds, depth, change.broken)
    rows = [
        symbol_row(each.node, repo=session.repository_name, depth=each.depth, kind=each.kind)
        for each in zone.dependents
    ]
    reached = {each.node.address for each in zone.dependents} | {node.address for node in change.seeds}
    possible = {
        use.holder.address: site_row(use) for use in reversed(change.possible) if use.holder.address not in reached
    }
    doubtful = change.far.doubtful() if change.far else []
    near = (each.node for each in zone.dependents if session.graph.has(each.node.path))
    routes = routes_reaching(session.graph, [*change.seeds, *near])
    sections = [
        Section("results", rows, with_detail, "" if symbol else "affected:"),
        Section("routes", [route_row(route) for route in routes], route_line, "routes:"),
        Section("possible", [*reversed(possible.values()), *doubtful], with_detail, "possible:"),
    ]
    if not symbol:
        changed = [symbol_row(node) for node in change.named] + [
            symbol_row(node, kind="removed") for node in change.removed
        ]
        sections.insert(0, Section("changed", changed, with_detail, "changed:"))
    files = len({row["path"] for row in rows})
    footer = [
        f"{len(rows)} symbols in {files} files"
        + (f", within {depth} hops; --depth 0 has no limit" if zone.is_cut else "")
    ]
    return change.labelled(Answer({"depth_reached": zone.is_cut}, sections=sections, footer=footer, notes=change.notes))


@crossing
def tests(session: Session, symbol: str | None, depth: int = TESTS_DEPTH) -> Answer:
    change = _change(session, symbol)
    graph = change.graph(session)
    zone = blast_zone(graph, change.seeds, depth, change.broken)
    itself = [Dependent(node, 0, "") for node in change.seeds if testing.is_test(node)]
    chosen = testing.tests_among(graph, [*itself, *zone.dependents])
    names = {(each.node.path, each.node.label) for each in chosen}
    maybe = testing.tests_among(graph, (Dependent(use.holder, 1, "") for use in change.possible))
    near = [each.node for each in chosen if session.graph.has(each.node.path)]
    command = testing.command(near, lambda path: _read(session, path))
    others = change.far.commands(each.node for each in chosen) if change.far else []
    sections = [
        Section("results", [symbol_row(each.node, depth=each.depth) for each in chosen], with_detail),
        Section(
            "possible",
            [symbol_row(each.node) for each in maybe if (each.node.path, each.node.label) not in names],
            place,
            "possible:",
        ),
    ]
    notes = change.notes + [f"tests more than {depth} hops away are left out; --depth 0 has no limit"] * zone.is_cut
    header = [] if chosen else ["no test reaches it through resolved edges"]
    fields = {"command": command} | ({"commands_elsewhere": others} if others else {})
    footer = [f"run: {line}" for line in (command, *(row["command"] for row in others)) if line]
    return change.labelled(Answer(fields, header, sections, footer, notes))


def _change(session: Session, symbol: str | None) -> _Change:
    graph = session.graph
    if symbol is not None:
        named = subject(session, symbol)
        change = _Change(named, with_all_members(graph, named))
    elif session.at:
        raise WakelineError("the past has no uncommitted diff: name a symbol, or see `wakeline diff`")
    else:
        from ...projections.graph.dangling import declarations_left, left_dangling
        from .changes import touched_by_diff

        touched = touched_by_diff(session)
        likely, others = left_dangling(graph, touched.removed)
        seeds = touched.changed + declarations_left(graph, touched.removed)
        broken = [use.holder for use in likely + touched.broken]
        change = _Change(touched.changed, seeds, touched.removed, broken, others)
        if touched.uncovered:
            change.notes.append(f"{len(touched.uncovered)} changed files are not code, such as {touched.uncovered[0]}")
    change.notes += depth_notes(node.path for node in change.named + change.removed)
    if far := elsewhere(session, change.seeds):
        change.far = far
        change.broken += far.broken_by(change.removed)
    reachable = [node for node in change.named if not node.symbol.flags & facts.UNBOUND]
    change.possible += unresolved_uses(graph, reachable, (links.UNRESOLVED_CALL,))
    return change


def _read(session: Session, path: str) -> bytes | None:
    return session.read(path, _RUNNER_SETTINGS_BYTES_MAX)
