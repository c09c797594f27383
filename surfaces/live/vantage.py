"""The place from which a repository is watched."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

from ...events.log import Log
from ...projections.audit.origin import Origin
from ...projections.audit.record import Record
from ...projections.audit.view import AuditView
from ...workspace.store import Store
from ..session import Session

Result = TypeVar("Result")


class Vantage(NamedTuple):
    """Any thread may use it. Make a new one once `store.is_outdated`."""

    store: Store
    log: Log
    repository: str
    is_confined: bool = False
    """The watcher may learn nothing of other repositories, or of the store as a whole."""

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(session.store, session.log, session.checkout.repository, session.is_confined)

    def audited(self, question: Callable[[Record], Result]) -> Result:
        return AuditView(self.store, Origin.of(self.log), self.log.writable).ask(question)
