"""What an export is of: the session's repository, and the part of its record that was asked for."""

from ...events.imports import Project, Scope
from ...projections import checkouts
from ...projections.audit.record import Record
from ...projections.checkouts import Checkouts
from ..session import Session
from ..times import iso
from .choosing import Choice, choose


def project_of(session: Session) -> Project:
    known, repository = Checkouts.fold(session.log), session.checkout.repository
    bound = [each.ancestor for each in known.bindings.values() if each.repository == repository]
    # A repository that was registered before its first commit has no ancestor on record.
    ancestors = dict.fromkeys(filter(None, [*bound[:1], session.tree.ancestor()]))
    return Project(repository, known.name(repository), known.remotes[repository], tuple(ancestors))


def chosen(session: Session, record: Record, scope: Scope) -> Choice:
    return choose(record, session.checkout.repository, scope, session.log.read_stream(checkouts.STREAM))


def withheld_notes(choice: Choice) -> list[str]:
    note = f"{len(choice.withheld)} texts are withheld, as their agents also worked in another repository"
    return [note] if choice.withheld else []


def nothing_in(session: Session, record: Record) -> str:
    span = "SELECT min(time), max(time) FROM entries WHERE repository = ?"
    first, last = record.tables.execute(span, (session.checkout.repository,)).fetchone()
    known = f"; this store's record of it runs from {iso(first)} to {iso(last)}" if first else ""
    return f"there is nothing of {session.repository_name} to export in that scope{known}"
