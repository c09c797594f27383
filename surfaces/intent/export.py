"""All the intent of some code as one Markdown document."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from ...kernels.intent.replies import PURPOSE
from ...projections.intent.units import FILE, ROOT, SUBSYSTEM
from ..answer import Answer, Row, printable
from ..session import Session
from .opening import specification_of, unit_row, units_within
from .showing import NOTHING, clause_row, kept_rows, link_row, marks

LEGEND = (
    "A clause marked *model-written* is a language model's reading of the code, and may be wrong."
    " One marked *stale* is older than the code that it describes. Paths start at the repository's root."
)


def export(session: Session, targets: Sequence[str] = ()) -> Answer:
    spec = specification_of(session)
    units = dict.fromkeys(units_within(session, spec, targets))
    tops = [unit for unit in units if not unit.symbol] if targets else []
    # People may speak of what a compile passes over, such as a constant or a test.
    for at in sorted(spec.kept.keys() | spec.links.keys()):
        if (unit := spec.units.at(*at)) and (not targets or any(each.holds(at) for each in tops or units)):
            units[unit] = None
    rows = []
    for unit in sorted(units, key=lambda each: (each.path != ROOT, each.path.split("/"), bool(each.symbol), each.line)):
        clauses = list(map(clause_row, spec.clauses(unit)))
        links = [link_row(spec, each) for each in spec.links.get(unit.place, ())]
        rows += [unit_row(unit, kind=unit.kind, clauses=clauses, links=links)] if clauses or links else []
    gone = [] if targets else [row for row in kept_rows(spec) if row["gone"]]
    lines = [f"# Specification of {_text(session.repository_name)}", "", LEGEND, *_body(rows)]
    lines += ["", "## Clauses whose code is gone", ""] if gone else []
    lines += (f"- {_code(row['path'])} {_text(row['symbol'])}: {_clause(row)}" for row in gone)
    if missing := len(units) - len(rows):
        lines += ["", f"{missing:,} of {len(units):,} symbols, files and folders have no intent; {NOTHING}."]
    return Answer({"results": rows, "total": len(rows), "truncated": False, "gone": gone}, lines)


def _body(rows: list[Row]) -> Iterator[str]:
    path = ROOT
    for row in rows:
        if row["path"] != path:
            path = row["path"]
            yield from ("", f"## {'Subsystem' if row['kind'] == SUBSYSTEM else 'File'} {_code(path)}")
        if row["kind"] not in (FILE, SUBSYSTEM):
            yield from ("", f"### {_code(row['symbol'])} ({row['kind']}, line {row['line']})")
        for purpose in (each for each in row["clauses"] if each["kind"] == PURPOSE):
            yield from ("", _clause(purpose))
        items = [_clause(each) for each in row["clauses"] if each["kind"] != PURPOSE] + list(map(_link, row["links"]))
        yield from ["", *(f"- {item}" for item in items)] if items else ()


def _clause(row: Row) -> str:
    check = f" Checked by {_code(row['check'])}." if row["check"] else ""
    return f"**{row['kind'].capitalize()}:** {_text(row['text'])} *({_text(marks(row))})*{check}"


def _link(row: Row) -> str:
    name = row["path"] + row["section"]
    target = quote(row["path"], errors="surrogateescape") + quote(row["section"], "#")
    return "**Specified in:** " + (f"{_text(name)} *(gone)*" if row["gone"] else f"[{_text(name)}]({target})")


def _text(text: str) -> str:
    """Spans of code stay such. Nothing else may become markup, a link or an image."""
    pieces = re.split(r"`([^`]+)`", printable(text).replace("``", "` `"))
    escaped = (re.sub(r"[\\`*_\[\]<>&~$|]|:(?=//)|(?<=www)\.", r"\\\g<0>", each) for each in pieces)
    return "".join(_code(pieces[number]) if number % 2 else each for number, each in enumerate(escaped))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
