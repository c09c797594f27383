"""One repository, open for questions. A command makes one and drops it; a server keeps it."""

import argparse
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import msgspec

from ..actors.indexer.staleness import stale_paths, surveyor_of
from ..actors.registration import register
from ..errors import WakelineError
from ..events.blobs import pack
from ..events.indexing import CheckoutIndexed, IndexRequested, checkout_stream
from ..events.log import Log
from ..events.sources import get_source
from ..projections.checkouts import Checkouts
from ..projections.graph import lookup
from ..projections.graph.graph import Graph, Node
from ..projections.graph.segment import DamagedView
from ..projections.graph.view import GraphView
from ..workspace import listing
from ..workspace.journal import recover
from ..workspace.source import read_source
from ..workspace.store import Store
from ..workspace.text import as_utf8
from ..workspace.tree import WorkingTree
from .answer import Answer, Row
from .identity import caller
from .progress import ProgressBar

if TYPE_CHECKING:
    from ..actors.hosts.client import Client
    from .memory.shelf import Shelf

Result = TypeVar("Result")

LISTED_PATHS_MAX = 500
"""A request for more files than this asks for the whole tree."""


class Session:
    at: Row | None = None
    """For a session of the past, its position, time and commit."""
    is_confined = False
    """Whoever asks may see this repository only, so no answer crosses into another."""

    def __init__(
        self, directory: str | Path = ".", store: str | None = None, agent: str | None = None, words: Sequence[str] = ()
    ) -> None:
        """`words` are those of the command line, by which a hook may have said who runs it."""
        self.tree = WorkingTree.around(directory)
        self.store = Store.locate(store)
        self.log = Log.open(self.store.log_folder)
        self.actor = caller(self.store, self.log, self.tree.root, agent, words)
        self.checkout = register(self.log, self.tree, self.actor)
        self.view = GraphView(self.store, self.log, self.checkout)
        self.progress = ProgressBar()
        self.graph = Graph()
        """As of the last `refresh`."""
        self.notes: list[str] = []
        """What every answer from that graph must say."""
        self.parsed = 0
        """How many files the last `refresh` parsed."""
        self.while_first_resolving: Callable[[], AbstractContextManager[Callable[[], int]]] = lambda: nullcontext(
            lambda: 0
        )
        """Entered while a checkout's first graph is resolved, for work that needs only facts. It gives its cores."""
        self._surveyor = surveyor_of(self.store, self.tree, self.checkout)
        self._resources = ExitStack()

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Session":
        present = cls(args.directory, args.store, args.agent, args.argv)
        if getattr(args, "at", None) is None:
            return present
        past = present.as_of(args.at)
        past._resources.enter_context(present)
        return past

    def as_of(self, point: str) -> "Session":
        """A session that answers for a commit, an ISO time or `@POSITION`."""
        from .history.past import PastSession, present_of

        return PastSession(present_of(self), point)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.clear()
        self._resources.close()

    @cached_property
    def client(self) -> "Client":
        from ..actors.hosts.client import Client

        return self._resources.enter_context(Client(self.store, self.log, self.actor))

    @cached_property
    def shelf(self) -> "Shelf":
        from .memory.shelf import Shelf

        return Shelf(self)

    @cached_property
    def repository_name(self) -> str:
        return Checkouts.fold(self.log).name(self.checkout.repository)

    @property
    def confined_to(self) -> str | None:
        return self.checkout.repository if self.is_confined else None

    def act_as(self, agent: str) -> None:
        """A server answers many agents from one session."""
        self.actor = self.client.actor_id = agent

    def refresh(self, only: Collection[str] | None = None) -> Graph:
        """Index what has changed. A watcher that knows which files those are passes them as `only`."""
        self.notes, self.parsed = recover(self.store, self.checkout), 0
        if self.notes:
            listing.forget()
            only = None
        if not self.log.writable:
            self.graph = self._last_stored(self._surveyor.survey(only), only)
            return self.graph
        is_first = not self.log.stream_version(checkout_stream(self.checkout.id))
        if is_first:
            self._index(None)
        elif stale := stale_paths(self._surveyor.survey(only), self.view.logged_files()[1], only):
            self._index(stale if len(stale) <= LISTED_PATHS_MAX else None)
        with self.while_first_resolving() if is_first else nullcontext(lambda: 0) as busy_cores:
            self.graph = self.view.current(self.progress, busy_cores)
        self.progress.clear()
        return self.graph

    def ask(self, question: Callable[[Self], Result], only: Collection[str] | None = None) -> Result:
        """Answer for the working tree as it is now. A damaged view is rebuilt from the log, and asked again."""
        self.refresh(only)
        try:
            return question(self)
        except DamagedView as damage:
            if not self.log.writable and not self.at:
                raise WakelineError(f"the graph view is damaged ({damage}), and the store is read-only") from damage
            self.graph = self.view.rebuild(self.progress)
            self.progress.clear()
            self.notes.append(f"the graph view was damaged ({damage}), and has been rebuilt from the log")
            return question(self)

    def symbol(self, typed: str) -> list[Node]:
        return lookup.one_symbol(self.graph, typed, self.tree.relative)

    def source(self, path: str) -> bytes:
        """A file as it was indexed, in UTF-8, so that the graph's lines and offsets fit it. Its secrets are masked."""
        file = self.graph.files.get(path)
        data = get_source(self.log.blobs, file.source) if file else None
        if data is None:
            raise WakelineError(f"the source of {path} is not in the store; it may have been erased or pruned")
        return as_utf8(data)

    def files(self) -> list[str]:
        """All of the tree's, source or not."""
        return self.tree.files()

    def read(self, path: str, max_bytes: int) -> bytes | None:
        """One of `files`, unless it is too large or no text."""
        data = read_source(self.tree.root / path, max_bytes)
        return data if isinstance(data, bytes) else None

    def now(self) -> int:
        """The time that it answers for, in nanoseconds since 1970."""
        return time.time_ns()

    def noted(self, found: Answer) -> Answer:
        """The answer, with what this session has to say of it."""
        found.notes = [*found.notes, *self.notes, *gaps(self.graph)]
        found.fields = found.fields | ({"at": self.at} if self.at else {})
        return found

    def _index(self, paths: list[str] | None) -> None:
        listed = pack(msgspec.msgpack.encode(paths)) if paths else None
        self.log.blobs.put([listed] if listed else [])
        results = self.client.request(
            "indexer", IndexRequested(self.checkout.id, listed and listed.hash), self.progress
        )
        self.parsed = sum(each.event.parsed for each in results if isinstance(each.event, CheckoutIndexed))

    def _last_stored(self, verdicts: dict[str, bytes | str], only: Collection[str] | None) -> Graph:
        head, graph = self.view.stored()
        if head is None:
            raise WakelineError(f"{self.store.root} cannot be written from here, and has no graph of this checkout")
        if stale := stale_paths(verdicts, graph.files, only):
            self.notes.append(
                f"the store cannot be written from here, so this may be stale: {len(stale)} changed files"
                f" are not indexed, such as {stale[0]}"
            )
        return graph


def answer(args: argparse.Namespace, question: Callable[[Session], Answer]) -> Answer:
    """Run one question for a command."""
    with Session.of(args) as session:
        return session.noted(session.ask(question))


def gaps(graph: Graph) -> list[str]:
    """Files that may hold a part of any answer, but that the graph knows nothing of."""
    skipped = [path for path, entry in graph.entries.items() if not entry.symbols and entry.file and entry.file.skipped]
    if len(skipped) == 1:
        return [f"{skipped[0]} was skipped, and is not covered: {graph.files[skipped[0]].skipped}"]
    return [f"{len(skipped)} skipped files are not covered; `wakeline index` names them"] if skipped else []
