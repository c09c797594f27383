"""A session's way to the audit view."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ...actors.indexer.commits import reachable, unexamined
from ...events.commits import LinkRequested
from ...projections.audit.origin import Origin
from ...projections.audit.record import Record
from ...projections.audit.view import AuditView
from ..answer import Row
from ..session import Session

Result = TypeVar("Result")


def ask(session: Session, question: Callable[[Record], Result], origin: Origin | None = None) -> Result:
    """By default, of this store's own events."""
    view = AuditView(session.store, origin or Origin.of(session.log), session.log.writable, session.progress)
    try:
        return view.ask(question)
    finally:
        session.progress.clear()


def link_commits(session: Session) -> set[str]:
    """Have the new commits examined, and give those that some branch still holds."""
    if not session.tree.git_folder:
        return set()

    def survey(record: Record) -> tuple[list[str], list[str]]:
        commits = reachable(record, session.checkout)
        return commits, unexamined(record, session.checkout, commits)

    commits, new = ask(session, survey)
    if new and session.log.writable:
        session.client.request("indexer", LinkRequested(session.checkout.id), session.progress)
    elif new:
        session.notes.append(f"the store cannot be written from here, so {len(new)} commits are not linked to edits")
    return set(commits)


class FirstRows(Sequence[Row]):
    """A list of which only the rows within `--limit` were worked out."""

    def __init__(self, rows: list[Row], total: int) -> None:
        self._rows = rows
        self._total = total

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, index: int | slice) -> Any:
        return self._rows[index]
