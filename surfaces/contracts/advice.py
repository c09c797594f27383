"""What was decided about the code that a change touches."""

from collections.abc import Iterator

from ...events.memory import DECISION
from ...projections.memory.adrs import naming, records_in
from ..answer import Row
from .subject import Subject


def decisions(subject: Subject) -> Iterator[Row]:
    shelf = subject.session.shelf
    touched = [node for each in subject.change.comparison.changes for node in (each.old, each.new) if node]
    keys = {(node.path, node.symbol.qualified) for node in touched}
    for row in shelf.rows([item for item in shelf.about(keys) if item.kind == DECISION]) if keys else ():
        about = next((each for each in row["about"] if (each["path"], each["symbol"]) in keys), row["about"][0])
        place = {"path": about["path"], "line": about["line"] or 1, "symbol": about["symbol"]}
        yield {"kind": DECISION, **place, "text": row["text"], "why": row["why"], "id": row["id"]}


def adrs(subject: Subject) -> Iterator[Row]:
    """Those that were in force before the change, and name one of its files."""
    code = subject.change.old
    records = records_in(code.graph, lambda path: code.file(path).source) if subject.edits else []
    for record in naming(records, [each.path for each in subject.edits]):
        if record.is_live:
            text = ": ".join(filter(None, (record.title, record.decision)))
            yield {"kind": "adr", "path": record.path, "line": record.line, "text": text}
