"""Definitions that nothing reaches."""

from collections.abc import Iterator

from ...projections.graph import lookup
from ...projections.graph.dead import LOW, Finding, dead_code
from ...projections.graph.liveness import is_program
from ...workspace.settings import Settings
from ...workspace.text import as_utf8
from ..answer import Answer, Row, Section
from ..session import Session
from .rows import place, symbol_row

# Translations repeat the words of the source, and can be most of a repository.
_NAMES_NO_CODE = (".po", ".pot", ".lock", ".svg")


def dead(session: Session, typed_path: str | None = None) -> Answer:
    """The whole repository is analysed. `typed_path` only narrows the report."""
    paths = _paths_meant(session, typed_path) if typed_path else set(session.graph.paths)
    findings = [each for each in dead_code(session.graph, _texts(session)) if each.node.path in paths]
    unreached = [each for each in findings if not each.is_test_only]
    sure = [_row(each) for each in unreached if each.confidence != LOW]
    sections = [
        Section("results", sure, _line),
        Section("test_only", [_row(each) for each in findings if each.is_test_only], _line, "only tests use:"),
        Section("possible", [_row(each) for each in unreached if each.confidence == LOW], _line, "possible:"),
    ]
    note = "uses from outside the repository are not seen; medium confidence is for a name that they could use"
    return Answer(header=[] if sure else ["no dead code found"], sections=sections, notes=[note] if findings else [])


def _paths_meant(session: Session, typed: str) -> set[str]:
    folder = session.tree.relative(typed)
    under = {path for path in session.graph.paths if folder == "." or path.startswith(f"{folder}/")}
    return under or {lookup.indexed_path(session.graph, typed, session.tree.relative)}


def _texts(session: Session) -> Iterator[tuple[str, bytes]]:
    """Code first, since a name in it says more than one in a document."""
    programs = dict.fromkeys(filter(is_program, session.graph.paths))
    yield from ((path, session.source(path)) for path in programs)
    max_bytes = Settings.of(session.tree.root).max_file_bytes
    for path in sorted(session.files()):
        if path not in programs and not path.endswith(_NAMES_NO_CODE):
            data = session.read(path, max_bytes)
            if data is not None:
                yield path, as_utf8(data)


def _row(finding: Finding) -> Row:
    symbol = finding.node.symbol
    details = {"confidence": finding.confidence, "reason": finding.reason}
    return symbol_row(finding.node, end_line=symbol.end_line, kind=symbol.kind, **details)


def _line(row: Row) -> str:
    return f"{place(row)} ({row['kind']}, {row['confidence']}: {row['reason']})"
