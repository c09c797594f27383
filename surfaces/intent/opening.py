"""From a session to its specification, and from a TARGET as typed to a unit."""

from collections.abc import Iterable, Sequence

from ...errors import NotFound, WakelineError
from ...events.event import Event
from ...events.intent import intent_stream
from ...projections.intent.book import Book
from ...projections.intent.specification import Specification
from ...projections.intent.units import ROOT, Unit
from ..answer import Row
from ..session import Session


def specification_of(session: Session) -> Specification:
    book = Book.current(session.store, session.log, session.checkout.repository)
    return Specification(book, session.log.blobs, session.graph, lambda path: session.source(path))


def record(session: Session, spec: Specification, events: Iterable[Event]) -> None:
    stream = intent_stream(session.checkout.repository)
    if entries := [(stream, event) for event in events]:
        session.log.append(entries, actor=session.actor)
    spec.book.catch_up(session.log)


def unit_named(session: Session, spec: Specification, typed: str) -> Unit:
    """A symbol, a file or a folder. A word that names both a symbol and a folder is the symbol."""
    typed = typed.strip()
    if not (typed.endswith("/") or typed in (".", "..")):
        try:
            node = session.symbol(typed)[0]
        except NotFound:
            if not spec.units.at(_folder(session, typed)):
                raise
        else:
            if unit := spec.units.at(node.path, node.symbol.qualified):
                return unit
            raise WakelineError(f"{node.path} is not code; `wakeline spec link` ties a document to a symbol")
    if unit := spec.units.at(_folder(session, typed)):
        return unit
    raise NotFound(f"no indexed code is in the folder {typed!r}")


def units_within(session: Session, spec: Specification, targets: Sequence[str]) -> list[Unit]:
    """The targets and all that is in them; with none, the repository."""
    tops = [unit_named(session, spec, each) for each in targets] or filter(None, [spec.units.at(ROOT)])
    return list(dict.fromkeys(unit for top in tops for unit in top.with_parts()))


def unit_row(unit: Unit, **more: object) -> Row:
    return {"path": unit.path, "line": unit.line, "symbol": unit.symbol or f"<{unit.kind}>", **more}


def _folder(session: Session, typed: str) -> str:
    return session.tree.relative(typed) + "/"
