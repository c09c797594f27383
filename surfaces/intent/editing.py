"""What a person does to intent. It is logged apart from the model's words, so no compile can overwrite it."""

import os

from msgspec.structs import replace

from ...errors import NotFound, WakelineError
from ...events.event import Event
from ...events.intent import ClauseKept, ClauseReleased, SpecLinked, SpecUnlinked
from ...events.prose import put_prose
from ...kernels.intent.replies import KINDS, PURPOSE
from ...kernels.languages import PROSE, language_of
from ...kernels.redaction import redact
from ...projections.intent.specification import ID_CHARACTERS, Clause, Specification
from ...projections.intent.units import Place, Unit
from ..answer import Answer, Section
from ..session import Session
from .opening import record, specification_of, unit_named
from .showing import clause_line, clause_row, link_line, link_row

TEXT_CHARACTERS_MAX = 2000


def add(session: Session, target: str, kind: str, text: str) -> Answer:
    spec, kind, text = specification_of(session), kind.strip().lower().removesuffix("s"), _checked(text)
    if kind not in KINDS:
        raise WakelineError(f"the kind of a clause is one of {', '.join(KINDS)}")
    unit = unit_named(session, spec, target)
    for each in spec.kept.get(unit.place, ()):
        if each.text and each.kind == kind and (kind == PURPOSE or spec.prose(each.text) == text):
            raise WakelineError(f"{unit.name} has that {kind} already; `spec edit` changes it, by the id {each.id}")
    blob = put_prose(session.log.blobs, text)
    kept = ClauseKept(_new_id(), spec.anchor(unit.place), unit.key, kind, blob, session.actor, False)
    return _keep(session, spec, unit, [kept])


def edit(session: Session, target: str, id: str, text: str) -> Answer:
    spec, text = specification_of(session), _checked(text)
    unit = unit_named(session, spec, target)
    kept = _as_kept(session, spec, unit, _clause(spec, unit, id))
    blob = put_prose(session.log.blobs, text)
    return _keep(session, spec, unit, [replace(kept, text=blob, author=session.actor, by_model=False)])


def pin(session: Session, target: str, id: str | None = None, check: str | None = None) -> Answer:
    """With no id, every clause. Pinning again says that a stale clause still holds. An empty check removes it."""
    spec = specification_of(session)
    unit = unit_named(session, spec, target)
    if check is not None and id is None:
        raise WakelineError("a check belongs to one clause, so give its id")
    if check and (
        len(check) > TEXT_CHARACTERS_MAX or "\0" in check or check != check.encode(errors="replace").decode()
    ):
        raise WakelineError(f"a check is a shell command of at most {TEXT_CHARACTERS_MAX} characters, in UTF-8")
    if check and redact(check) != check:
        raise WakelineError("the check seems to hold a secret, which would not be stored; read it from a variable")
    clauses = spec.clauses(unit) if id is None else [_clause(spec, unit, id)]
    if not clauses:
        raise NotFound(f"{unit.name} has no clause to pin; `wakeline compile` or `spec add` writes one")
    pinned = [replace(_as_kept(session, spec, unit, each), pinned_by=session.actor) for each in clauses]
    if check is not None:
        pinned = [replace(pinned[0], check=put_prose(session.log.blobs, check) if check.strip() else None)]
    return _keep(session, spec, unit, pinned)


def unpin(session: Session, target: str, id: str | None = None) -> Answer:
    """The model's own words go back to the model. A person's stay."""
    spec = specification_of(session)
    at = _place_named(session, spec, target)
    pinned = [each for each in spec.kept.get(at, ()) if each.pinned_by and (id is None or each.id == _id(id))]
    if not pinned:
        raise NotFound(f"{target} has no pinned clause" + f" {id}" * bool(id))
    events = (ClauseReleased(each.id) if each.by_model else replace(each, pinned_by="", check=None) for each in pinned)
    record(session, spec, events)
    return _done("unpinned", [each.id for each in pinned])


def drop(session: Session, target: str, id: str) -> Answer:
    """A clause of the model's stays away for as long as the model uses the same words."""
    spec = specification_of(session)
    at = _place_named(session, spec, target)
    kept = next((each for each in spec.kept.get(at, ()) if each.id == _id(id) and each.text), None)
    if kept and kept.pinned_by:
        raise WakelineError(f"{kept.id} is pinned by {kept.pinned_by}; unpin it first")
    event: Event
    if kept:
        event = ClauseReleased(kept.id)
    else:
        unit = unit_named(session, spec, target)
        event = replace(_as_kept(session, spec, unit, _clause(spec, unit, id)), text=None)
    record(session, spec, [event])
    return _done("dropped", [_id(id)])


def link(session: Session, target: str, section: str) -> Answer:
    spec = specification_of(session)
    unit, at = unit_named(session, spec, target), _section(session, section)
    known = [each for each in spec.links.get(unit.place, ()) if spec.place_of(each.section) == at]
    linked = SpecLinked(known[0].id if known else _new_id(), spec.anchor(unit.place), spec.anchor(at))
    record(session, spec, [linked])
    row = link_row(spec, linked)
    return Answer(row, [f"{unit.name} is specified in {link_line(row)}"])


def unlink(session: Session, target: str, section: str | None = None) -> Answer:
    """With no section, from every one."""
    spec = specification_of(session)
    links = spec.links.get(_place_named(session, spec, target), [])
    if section is not None:
        as_linked = [each for each in links if each.section.path + each.section.symbol == section]
        links = as_linked or [each for each in links if spec.place_of(each.section) == _section(session, section)]
    if not links:
        raise NotFound(f"{target} is not linked to {section or 'any section'}")
    record(session, spec, (SpecUnlinked(each.id) for each in links))
    return _done("unlinked", [each.section.path + each.section.symbol for each in links])


def _place_named(session: Session, spec: Specification, typed: str) -> Place:
    """Code that is gone is named as it was."""
    gone = (at for at in spec.kept.keys() | spec.links.keys() if not spec.units.at(*at))
    named = [at for at in gone if typed == "::".join(filter(None, at))]
    try:
        return named[0] if named else unit_named(session, spec, typed).place
    except NotFound:
        if len(named := [at for at in spec.kept.keys() | spec.links.keys() if at[1] == typed]) != 1:
            raise
        return named[0]


def _section(session: Session, typed: str) -> Place:
    path, mark, heading = typed.partition("#")
    node = session.symbol(path + mark + "-".join(heading.lower().split()))[0]
    if (language := language_of(node.path)) is None or language.depth != PROSE:
        raise WakelineError(f"{typed} is not Markdown; name a section as docs/design.md#heading")
    return node.path, node.symbol.qualified


def _clause(spec: Specification, unit: Unit, id: str) -> Clause:
    """The one purpose also goes by that word."""
    for clause in spec.clauses(unit):
        if clause.id == _id(id) or _id(id) == clause.kind == PURPOSE:
            return clause
    raise NotFound(f"{unit.name} has no clause {id!r}; `wakeline spec show` lists them, and a compile gives new ids")


def _as_kept(session: Session, spec: Specification, unit: Unit, clause: Clause) -> ClauseKept:
    """For the code as it is now."""
    about = spec.anchor(unit.place)
    if known := spec.book.kept.get(clause.id):
        return replace(known, about=about, key=unit.key)
    text = put_prose(session.log.blobs, clause.text)
    return ClauseKept(clause.id, about, unit.key, clause.kind, text, clause.author, True, text)


def _keep(session: Session, spec: Specification, unit: Unit, kept: list[ClauseKept]) -> Answer:
    record(session, spec, kept)
    rows = [clause_row(spec.kept_clause(each, unit)) for each in kept]
    return Answer({"id": kept[0].id}, sections=[Section("results", rows, clause_line)])


def _done(what: str, names: list[str]) -> Answer:
    return Answer({what: names}, [f"{what} {', '.join(names)}"])


def _checked(text: str) -> str:
    text = " ".join(text.replace("\ufeff", "").split())
    if not 0 < len(text) <= TEXT_CHARACTERS_MAX:
        raise WakelineError(f"a clause has from 1 to {TEXT_CHARACTERS_MAX} characters, and this has {len(text)}")
    return text


def _id(typed: str) -> str:
    return typed.strip().lower()


def _new_id() -> str:
    return os.urandom(ID_CHARACTERS).hex()[:ID_CHARACTERS]
