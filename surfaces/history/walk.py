"""Steps through first-parent commits, oldest first, paying at each only for what it changed."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from ...events.history import CommitSwept
from ...events.indexing import IndexedFile
from ...events.prose import get_prose
from ...projections.graph.graph import Graph
from ...projections.temporal.commits import Files, apply
from ...projections.temporal.graphs import MovingGraph, PastView
from ...projections.temporal.symbols import Comparison, Outlines, SymbolChange
from ...workspace import commits
from ...workspace.commits import Commit
from ..session import Session
from .past import present_of
from .points import commit_of
from .trees import Sweep, flaws

Versions = dict[str, tuple[IndexedFile | None, IndexedFile | None]]
"""By path, a file as it was and as it is. None is no file."""


class Step:
    def __init__(self, commit: Commit, files: Files, changed: Versions, outlines: Outlines) -> None:
        self.commit = commit
        self.files = files
        """All of the commit's. The next step changes this in place."""
        self.changed = changed
        """Against the first parent. A shallow clone's oldest commit has none to compare with, so this is empty."""
        self.outlines = outlines
        """`outlines.of(path, file)` has the symbols and the source of any version of a file."""

    def compare(self) -> Comparison:
        """It holds the source of both versions of each changed file, so a long walk should not keep it."""
        return self.outlines.changes((path, *versions) for path, versions in self.changed.items())

    @cached_property
    def comparison(self) -> Comparison:
        return self.compare()

    @property
    def symbols(self) -> list[SymbolChange]:
        """Those that the commit added, changed, moved, renamed or removed. They can be asked for after the walk."""
        return self.comparison.changes


class GraphStep(msgspec.Struct):
    step: Step
    graph: Graph
    """It stays valid after the walk has gone on."""
    relinked: list[str]
    """The paths whose symbols or edges differ from the step before, gone ones too. At the first step, all."""

    @property
    def commit(self) -> Commit:
        return self.step.commit

    @property
    def symbols(self) -> list[SymbolChange]:
        return self.step.symbols


def commit_range(session: Session, tip: str = "HEAD", since: str | None = None, count: int = 0) -> list[str]:
    """The last `count` first-parent commits up to `tip` and after `since`, oldest first. 0 is all."""
    limits = [f"--max-count={min(count, 1 << 30)}"] if count else []
    limits += [] if since is None else [f"^{commit_of(session, since)}"]
    return commits.first_parents(session.tree.root, commit_of(session, tip), *limits)


def walk(session: Session, ids: Sequence[str]) -> Iterator[Step]:
    """`ids` come from `commit_range`. This resolves nothing. What a commit lacks is added to the session's notes."""
    if not ids:
        return
    present = present_of(session)
    before = commits.first_parents(session.tree.root, ids[0], "--max-count=2")[:-1]
    sweep, outlines = Sweep(present, [*before, *ids]), Outlines(present.log)
    session.parsed = sweep.parsed
    files: Files = {}
    for number, (swept, changes) in enumerate(sweep, 1 - len(before)):
        is_comparable = number > 1 or before or not swept.parents
        changed = {path: (files.get(path), file) for path, file in changes.items() if files.get(path) != file}
        apply(files, changes)
        if number:
            session.notes += (note for note in flaws(swept) if note not in session.notes)
            yield Step(_commit(present, swept), files, changed if is_comparable else {}, outlines)
            session.progress("commits", number, len(ids))
    session.progress.clear()


def walk_graphs(session: Session, ids: Sequence[str]) -> Iterator[GraphStep]:
    """As `walk`, with the graph of each commit."""
    store, log, moving = session.store, present_of(session).log, None
    with tempfile.TemporaryDirectory(prefix="wakeline-walk-") as folder:
        for step in walk(session, ids):
            if moving is None:
                first = PastView(store, log, session.checkout.repository, dict(step.files)).current(session.progress)
                moving, relinked = MovingGraph(store, log, Path(folder), first), first.paths
            else:
                relinked = moving.move_to(step.files, session.progress)
            yield GraphStep(step, moving.graph, relinked)


def _commit(session: Session, swept: CommitSwept) -> Commit:
    author, _, message = get_prose(session.log.blobs, swept.words).partition("\n")
    return Commit(swept.commit, swept.parents, swept.committed, author, message)
