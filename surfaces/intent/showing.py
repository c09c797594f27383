"""Reading intent. Wherever a clause is shown, so are who wrote it and whether it is stale."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from ...events.intent import SpecLinked
from ...kernels.intent.replies import PURPOSE
from ...projections.intent.specification import Clause, Specification
from ...projections.intent.units import ROOT, Unit
from ..answer import Answer, Row, Section
from ..memory.shelf import quoted
from ..queries.rows import place
from ..session import Session
from .opening import specification_of, unit_named, unit_row, units_within

NOTHING = "`wakeline compile` has the model write intent, and `wakeline spec add` takes your own"


def show(session: Session, target: str) -> Answer:
    spec = specification_of(session)
    unit = unit_named(session, spec, target)
    parts = [unit_row(part, intent=purpose_of(spec, part)) for part in unit.parts]
    clauses, links = sections_of(spec, unit, "results", "")
    notes = [f"compiling it failed: {failure}"] if (failure := spec.failure(unit)) else []
    notes += [] if clauses.rows else [f"it has no intent; {NOTHING}"]
    sections = [clauses, links, Section("parts", parts, _part_line, "parts:")]
    return Answer(unit_row(unit, kind=unit.kind), [place(unit_row(unit))], sections, notes=notes)


def overview(session: Session) -> Answer:
    """How much is compiled, and all that people have kept, even of code that is gone."""
    spec = specification_of(session)
    if not spec.book.version:
        return Answer(sections=[Section("results", [], str)], notes=[f"there is no intent yet; {NOTHING}"])
    states = Counter(_state(spec, unit) for unit in units_within(session, spec, ()))
    counts = {state: states[state] for state in ("fresh", "stale", "failed", "missing")}
    links = [_at(spec, at) | {"link": link_row(spec, each)} for at, group in spec.links.items() for each in group]
    sections = [
        Section("results", list(kept_rows(spec)), lambda row: f"{_kept_place(row)} {clause_line(row)}"),
        Section("links", links, lambda row: f"{_kept_place(row)} -> {link_line(row['link'])}", "links:"),
    ]
    root = spec.units.at(ROOT)
    purpose = root and purpose_of(spec, root)
    header = [said(purpose)] if purpose else []
    summary = "model-written intent: " + ", ".join(f"{count:,} {state}" for state, count in counts.items())
    return Answer(counts | {"intent": purpose}, header, sections, [summary])


def sections_of(spec: Specification, unit: Unit, key: str, title: str) -> list[Section]:
    links = [link_row(spec, each) for each in spec.links.get(unit.place, ())]
    clauses = list(map(clause_row, spec.clauses(unit)))
    return [Section(key, clauses, clause_line, title), Section("links", links, link_line, "specified in:")]


def kept_rows(spec: Specification) -> Iterator[Row]:
    for at, group in sorted(spec.kept.items(), key=lambda item: item[0]):
        for kept in group:
            if kept.text:
                yield _at(spec, at) | clause_row(spec.kept_clause(kept, spec.units.at(*at)))


def purpose_of(spec: Specification, unit: Unit) -> Row | None:
    return next((clause_row(each) for each in spec.clauses(unit) if each.kind == PURPOSE), None)


def clause_row(clause: Clause) -> Row:
    return msgspec.structs.asdict(clause) | {"pinned_by": clause.pinned_by or None, "check": clause.check or None}


def marks(row: Row) -> str:
    author = "model-written" if row["by_model"] else f"written by {row['author']}"
    return ", ".join(
        filter(None, (author, row["pinned_by"] and f"pinned by {row['pinned_by']}", row["stale"] * "stale"))
    )


def said(row: Row, characters_max: int | None = None) -> str:
    """The marks come first and the text is quoted, so that neither a cut nor the text itself can change them."""
    return f"({marks(row)}) {quoted(row['text'], characters_max)}"


def clause_line(row: Row) -> str:
    return f"{row['id']} {row['kind']} {said(row)}" + (f" check: {row['check']}" if row["check"] else "")


def link_row(spec: Specification, link: SpecLinked) -> Row:
    node = spec.node_of(link.section)
    path, section = (node.path, node.symbol.qualified) if node else (link.section.path, link.section.symbol)
    return {"path": path, "line": node.symbol.line if node else 1, "section": section, "gone": node is None}


def link_line(row: Row) -> str:
    return f"{row['path']}:{row['line']} {row['section']}".rstrip() + " (gone)" * row["gone"]


def _at(spec: Specification, at: tuple[str, str]) -> Row:
    unit = spec.units.at(*at)
    return unit_row(unit, gone=False) if unit else {"path": at[0], "line": 1, "symbol": at[1], "gone": True}


def _kept_place(row: Row) -> str:
    return place(row) + " (gone)" * row["gone"]


def _state(spec: Specification, unit: Unit) -> str:
    if spec.is_written(spec.key_of(unit)):
        return "fresh"
    if spec.failure(unit):
        return "failed"
    return "stale" if spec.is_written(spec.book.placed.get(unit.path, {}).get(unit.symbol, "")) else "missing"


def _part_line(row: Row) -> str:
    return f"{place(row)} {said(row['intent'])}" if row["intent"] else place(row)
