"""A session that stays open, with a watcher, so that a question looks only at the files that were saved."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ..workspace.tree import WorkingTree
from ..workspace.watcher import Watcher
from .answer import Answer
from .progress import ProgressBar
from .session import Session, gaps

Question = Callable[[Session], Answer]


class Resident:
    """It serves one thread at a time, and any number of agents."""

    def __init__(self, root: Path, store: Path, progress: ProgressBar) -> None:
        self._root = root
        self._store = store
        self._progress = progress
        self._resources = ExitStack()
        self._session: Session | None = None
        self._watcher: Watcher | None = None
        self._generation: object = None

    def ask(self, agent: str, question: Question) -> Answer:
        """Answer for the working tree as it is now."""
        session, is_fresh = self.session_of(agent), False

        def once_fresh(session: Session) -> Answer:
            nonlocal is_fresh
            is_fresh = True
            return question(session)

        # Where nothing can be indexed, every answer must find out afresh how stale it is.
        if self._watcher is None and session.log.writable:
            self._watcher = self._resources.enter_context(Watcher(session.tree, [self._store]))
        try:
            found = session.ask(once_fresh, self._watcher.changed() if self._watcher else None)
        finally:
            if self._watcher and not is_fresh:
                self._watcher.doubt()
        found.notes = [*found.notes, *session.notes, *gaps(session.graph)]
        return found

    def session_of(self, agent: str) -> Session:
        """With whichever graph it last had, which is enough for what is not about code."""
        # A worktree that is removed and added again has the same path, but nothing watches its new folder.
        tree = WorkingTree.around(self._root)
        generation = (tree.root.stat().st_ino, tree.git_folder and tree.identity())
        # After an erasure, whatever the session has kept in memory must go too.
        if self._session is None or generation != self._generation or self._session.store.is_outdated:
            self.close()
            self._session = self._resources.enter_context(Session(self._root, str(self._store), agent))
            self._session.progress, self._generation = self._progress, generation
        self._session.act_as(agent)
        return self._session

    def close(self) -> None:
        self._session = self._watcher = None
        self._resources.close()
