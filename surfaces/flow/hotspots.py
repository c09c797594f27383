"""The functions of a repository that are hardest to follow, and the code in it that can never run."""

from typing import NamedTuple

from ...kernels import facts
from ...kernels.flow import graph as g
from ...kernels.flow.builder import has_flow
from ...kernels.flow.findings import COMPLEXITY_LIMIT, best_split, unreachable
from ...kernels.flow.functions import Function, SourceFile
from ...kernels.flow.loops import loops
from ...kernels.languages import all_languages, is_test_path, is_vendored_path, language_of
from ...kernels.links import Symbol
from ...projections.graph import lookup
from ...workspace.pool import Failure, Pool
from ..answer import Answer, Row, Section, counted
from ..queries.rows import place
from ..session import Session
from .blocks import span
from .overview import advice_to_split


class _Job(NamedTuple):
    path: str
    language: str
    source: bytes
    symbols: list[Symbol]
    with_tests: bool


class _Survey(NamedTuple):
    functions: int
    hotspots: list[Row]
    unreachable: list[Row]
    skipped: list[Row]


def hotspots(session: Session, typed_path: str | None = None) -> Answer:
    """Tests and vendored code count only where the path names them. Every number is for the source as written."""
    folder = session.tree.relative(typed_path) if typed_path else "."
    paths = [path for path in session.graph.paths if folder == "." or path.startswith(f"{folder}/")]
    if typed_path and folder != "." and not paths:
        paths = [folder := lookup.indexed_path(session.graph, typed_path, session.tree.relative)]
    with_tests = is_test_path(folder) or is_test_path(f"{folder}/")
    if not (is_vendored_path(folder) or is_vendored_path(f"{folder}/")):
        paths = [path for path in paths if not is_vendored_path(path)]
    languages = {path: language_of(path) for path in paths if with_tests or not is_test_path(path)}
    jobs = (
        _Job(path, language.name, session.source(path), session.graph.symbols(path), with_tests)
        for path, language in languages.items()
        if language and has_flow(language)
    )
    with Pool() as pool:
        surveys = [
            _Survey(0, [], [], [_skip(job.path, 1, result.reason)]) if isinstance(result, Failure) else result
            for job, result in pool.map(survey, jobs)
        ]
    rows = sorted((row for each in surveys for row in each.hotspots), key=lambda row: (-row["complexity"], place(row)))
    dead, skipped = (
        sorted((row for each in surveys for row in getattr(each, key)), key=lambda row: (row["path"], row["line"]))
        for key in ("unreachable", "skipped")
    )
    functions = sum(each.functions for each in surveys)
    over = sum(row["complexity"] > COMPLEXITY_LIMIT for row in rows)
    summary = f"{over:,} of {counted(functions, 'function')} are over {COMPLEXITY_LIMIT}, from the syntax tree"
    header = [f"{place(rows[0])} is the place to start: {rows[0]['advice']}", summary] if over else [summary]
    sections = [
        Section("results", rows, _line),
        Section("unreachable", dead, _dead_line, "never runs:"),
        Section("skipped", skipped, lambda row: f"{row['path']}:{row['line']} {row['reason']}", "not measured:"),
    ]
    unmodelled = sum(1 for each in languages.values() if each and each.is_code and not has_flow(each))
    notes = [f"control flow is not modelled for the language of {counted(unmodelled, 'file')}"] if unmodelled else []
    return Answer({"source": g.SYNTAX, "functions": functions}, header, sections, notes=notes)


def survey(job: _Job) -> _Survey:
    file = SourceFile(job.source, all_languages()[job.language], job.symbols)
    tests = [each for each in job.symbols if each.flags & facts.TEST and not job.with_tests]
    wanted = [
        function
        for function in file.functions
        if not any(each.start_byte <= function.node.start_byte < each.end_byte for each in tests)
    ]
    found = _Survey(len(wanted), [], [], [])
    for function in wanted:
        try:
            _measure(job.path, file, function, found)
        except g.NoGraph as reason:
            found.skipped.append(_skip(job.path, function.line, f"{function.label}: {reason}"))
    return found


def _measure(path: str, file: SourceFile, function: Function, found: _Survey) -> None:
    outline = file.outline(function)
    named = {"path": path, "line": function.line, "symbol": function.label}
    if not function.node.has_error:
        found.unreachable.extend(named | each._asdict() for each in unreachable(outline.graph))
    if (number := g.complexity(outline.graph)) > 1:
        split = best_split(outline) if number > COMPLEXITY_LIMIT else None
        details = {
            "end_line": function.end_line,
            "complexity": number,
            "loop_depth": max((loop.depth for loop in loops(outline.graph.successors())), default=0),
            "split": split and split._asdict(),
            "advice": advice_to_split(outline) if number > COMPLEXITY_LIMIT else "",
        }
        found.hotspots.append(named | details)


def _skip(path: str, line: int, reason: str) -> Row:
    return {"path": path, "line": line, "reason": reason}


def _line(row: Row) -> str:
    depth = f", loops {row['loop_depth']} deep" if row["loop_depth"] > 1 else ""
    return f"{place(row)} (complexity {row['complexity']}{depth}) {row['advice']}".rstrip()


def _dead_line(row: Row) -> str:
    return f"{place(row)} ({span(row['line'], row['end_line'])}) {row['text']}"
