"""A session that answers for a point in the past, so that any question can be asked of it unchanged."""

from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from ...errors import WakelineError
from ...events.indexing import CheckoutIndexed, checkout_stream
from ...events.past import PastLog
from ...events.sources import get_source
from ...kernels.languages import language_of
from ...projections.graph.graph import Graph
from ...projections.temporal.commits import Files
from ...projections.temporal.graphs import PastView
from ...workspace import commits
from ..session import Session
from .points import Point, point_of
from .trees import files_at_position, files_of_commit

if TYPE_CHECKING:
    from ...actors.hosts.client import Client


class PastSession(Session):
    """Closing it leaves `present` open, unless `Session.of` made both."""

    def __init__(self, present: Session, typed: str) -> None:
        self.present = present
        self.point: Point = point_of(present, typed)
        self.at = self.point.row
        self.tree, self.store, self.checkout = present.tree, present.store, present.checkout
        self.actor, self.progress, self.is_confined = present.actor, present.progress, present.is_confined
        self.log = PastLog(present.log, self.point.position)
        self.graph, self.parsed = Graph(), 0
        self.notes = [self.point.note] if self.point.note else []
        self._resources = ExitStack()

    @cached_property
    def client(self) -> "Client":
        raise WakelineError("the past cannot be changed; leave out --at")

    @cached_property
    def repository_name(self) -> str:
        return self.present.repository_name

    @cached_property
    def indexed(self) -> Files:
        """The files of that point. They need no resolution."""
        commit = self.point.commit
        files, notes = (
            files_of_commit(self.present, commit) if commit else files_at_position(self.present, self.point.position)
        )
        self.notes += notes
        return files

    def now(self) -> int:
        return self.point.time

    def refresh(self, only: Collection[str] | None = None) -> Graph:
        self.view = PastView(self.store, self.present.log, self.checkout.repository, self.indexed)
        self.graph = self.view.current(self.progress)
        self.progress.clear()
        return self.graph

    def files(self) -> list[str]:
        return list(self._committed.keys() | self.indexed.keys())

    def read(self, path: str, max_bytes: int) -> bytes | None:
        if file := self.indexed.get(path):
            return get_source(self.log.blobs, file.source)
        return self._objects.source(entry, max_bytes) if (entry := self._committed.get(path)) else None

    @cached_property
    def tip(self) -> str | None:
        """The commit itself, or for a position the one that was checked out at the last index, if git still has it."""
        last = None if self.point.commit else self.log.last(checkout_stream(self.checkout.id))
        if last and isinstance(indexed := last.event, CheckoutIndexed):
            return indexed.commit if indexed.commit and self.tree.has_commit(indexed.commit) else None
        return self.point.commit

    @cached_property
    def _committed(self) -> dict[str, commits.Entry]:
        """The log holds only source, so other files come from git."""
        entries = commits.listing(self.tree.root, self.tip)[0] if self.tip else {}
        return {path: entry for path, entry in entries.items() if self.point.commit or not language_of(path)}

    @cached_property
    def _objects(self) -> commits.Objects:
        return self._resources.enter_context(commits.Objects())


def present_of(session: Session) -> Session:
    return session.present if isinstance(session, PastSession) else session


def graph_at(session: Session, revision: str) -> Graph:
    """`revision` is whatever `--at` takes. What the graph lacks is added to the session's notes."""
    with PastSession(present_of(session), revision) as past:
        past.refresh()
        session.notes += (note for note in past.notes if note not in session.notes)
        return past.graph
