"""Successive versions of a graph, and which node of one is which of the next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import WakelineError
from ...events.geometry import Scope
from ...kernels.languages import is_test_path
from ...projections.geometry.curving import name_of
from ...projections.graph.graph import Graph
from ...projections.graph.liveness import is_program
from ...projections.temporal.symbols import Outlines
from ...workspace.commits import Commit
from ..history.past import present_of
from ..history.walk import commit_range, walk_graphs
from ..session import Session
from .shape import Shape

COMMITS = 200


class Version(NamedTuple):
    commit: Commit | None
    """None for the working tree."""
    graph: Graph
    before: Graph | None
    """That of the commit just before, which has the same edges as the last version given, at perhaps other lines."""


def latest_commits(session: Session, count: int) -> list[str]:
    if session.at and not session.at["commit"]:
        raise WakelineError("with --history, --at must name a commit")
    return commit_range(session, session.at["commit"] if session.at else "HEAD", count=count)


def rewirings(session: Session, scope: Scope, ids: Sequence[str]) -> Iterator[Version]:
    """The first commit, each later one that may have changed an edge, and the working tree if it may have."""
    before: Graph | None = None
    for step in walk_graphs(session, ids):
        if before is None or _is_rewired(before, step.graph, step.relinked, scope):
            yield Version(step.commit, step.graph, before)
        before = step.graph
    now = session.graph
    if before and before.files != now.files and _is_rewired(before, now, list(before.files | now.files), scope):
        yield Version(None, now, before)


def new_names(session: Session, old: Graph, new: Graph, was: Shape, now: Shape) -> dict[int, int]:
    """From each node that only moved or was renamed to its new name. A file or a folder goes where most of it went."""
    gone, come = was.numbers.keys() - now.numbers.keys(), now.numbers.keys() - was.numbers.keys()
    if not gone or not come:
        return {}
    versions = ((path, old.files.get(path), new.files.get(path)) for path in sorted(old.files | new.files))
    votes = Counter(
        tuple(name_of(node.address, now.scope.level, now.scope.folder_depth) for node in pair)
        for pair in Outlines(present_of(session).log).changes(versions).pairs()
    )
    names = {}
    for (source, target), _ in votes.most_common():
        if source in gone and target in come:
            names[source] = target
            gone.remove(source)
            come.remove(target)
    return names


def subject_of(commit: Commit) -> str:
    return commit.message.partition("\n")[0]


def _is_rewired(old: Graph, new: Graph, paths: Sequence[str], scope: Scope) -> bool:
    """Most commits change no edge, and this finds that out without reading the files that they left alone."""
    counted = (path for path in paths if is_program(path) and (scope.tests or not is_test_path(path)))
    return any(_wiring(old, path) != _wiring(new, path) for path in counted)


def _wiring(graph: Graph, path: str) -> object:
    symbols, links = graph.symbols(path), graph.links(path)
    edges = {
        (symbols[edge.holder].key, edge.kind, links.targets[edge.target]) for edge in links.edges if edge.target >= 0
    }
    return {(symbol.key, symbol.flags) for symbol in symbols}, edges
