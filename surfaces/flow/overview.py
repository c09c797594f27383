"""One function's graph, under what a maintainer should know of it."""

from collections.abc import Iterator

from ...kernels.flow import graph as g
from ...kernels.flow.findings import COMPLEXITY_LIMIT, best_split, missing_return, unreachable
from ...kernels.flow.functions import Outline
from ...kernels.flow.graph import complexity
from ..answer import Answer, Row, Section, counted
from ..session import Session
from . import pictures
from .blocks import block_rows, block_words, edge_row, edge_words, span
from .studied import Studied

PICTURES = {"dot": pictures.dot, "mermaid": pictures.mermaid}
SOURCE_NAMES = {g.SYNTAX: "the syntax tree", g.LLVM_IR: "LLVM IR", g.BYTECODE: "bytecode"}
_INNER_FUNCTIONS_NAMED = 3
_SHOWN_CHARACTERS_MAX = 160


def cfg(session: Session, symbol: str, syntax: bool = False, picture: str = "") -> Answer:
    """With `picture`, the text is only that drawing, and JSON holds it under its name."""
    studied = Studied(session, symbol, syntax)
    graph, findings = studied.graph, list(_findings(studied))
    headline = [f"{row['path']}:{row['line']} {row['message']}" for row in findings]
    rows, leaving = block_rows(graph), graph.leaving()
    answer = about(studied, graph, headline)
    answer.notes += _caveats(studied)
    answer.fields |= {
        "findings": findings,
        "unreachable": [each._asdict() for each in unreachable(studied.outline.graph)],
        "edges": list(map(edge_row, graph.edges)),
    }
    if picture:
        lines = list(PICTURES[picture](graph, [*answer.header, *answer.notes]))
        return Answer(answer.fields | {"blocks": rows, picture: "\n".join(lines), "notes": answer.notes}, lines)

    def line(row: Row) -> str:
        words = "; ".join(each.removesuffix(";") for each in block_words(row))
        if len(words) > _SHOWN_CHARACTERS_MAX:
            words = f"{block_words(row)[0].removesuffix(';')}; ...; {block_words(row)[-1]}"
        ways = ", ".join(f"{edge_words(edge)} B{edge.target}".strip() for edge in leaving[row["id"]])
        mark = "" if row["reachable"] else " (unreachable)"
        return f"{studied.place(row['line'])} B{row['id']}{mark} {words}{' -> ' * bool(ways)}{ways}"

    # Edges name blocks, so `--limit` leaves both whole.
    answer.sections = [Section("blocks", rows, line, whole=True)]
    return answer


def about(studied: Studied, graph: g.FlowGraph, headline: list[str]) -> Answer:
    """What every answer about one function starts from."""
    number = complexity(graph)
    fields = studied.fields() | {"source": graph.source, "complexity": number}
    if studied.fallback:
        fields["fallback"] = studied.fallback
    summary = f"{studied.place()} {studied.function.label}: complexity {number}, from {SOURCE_NAMES[graph.source]}"
    return Answer(fields, [*headline, summary], notes=studied.notes())


def advice_to_split(outline: Outline) -> str:
    if split := best_split(outline):
        total = complexity(outline.graph) - 1
        return f"move {span(split.line, split.end_line)} to a function: {split.decisions} of its {total} decisions"
    return "its decisions stand side by side; try a table, or a function for each arm"


def _findings(studied: Studied) -> Iterator[Row]:
    """There is always one. They come from the syntax graph, since a compiler drops the code that cannot run."""
    outline, name = studied.outline, studied.function.label
    found: list[tuple[str, int, str]] = []
    if not studied.function.node.has_error:
        for each in unreachable(outline.graph):
            where = span(each.line, each.end_line)
            found.append(("unreachable", each.line, f"{name} never runs {where}; remove or reach it: {each.text}"))
        if line := missing_return(outline.graph):
            found.append(
                ("missing-return", line, f"{name} can end after this with no value, though it returns one elsewhere")
            )
    if (number := complexity(outline.graph)) > COMPLEXITY_LIMIT:
        line = split.line if (split := best_split(outline)) else studied.function.line
        found.append(("complex", line, f"{name} is hard to test in full; {advice_to_split(outline)}"))
    if not found:
        lines = ", ".join(map(str, sorted(set(g.decisions(outline.graph)))))
        tests = f"at most {number} tests cover its branches, at line{'s' * (',' in lines)} {lines}"
        found.append(
            ("simple", studied.function.line, f"{name} needs no split: {tests if lines else 'it does not branch'}")
        )
    return ({"kind": kind, "path": studied.path, "line": line, "message": message} for kind, line, message in found)


def _caveats(studied: Studied) -> Iterator[str]:
    if (written := complexity(studied.outline.graph)) != complexity(studied.graph):
        yield f"as written its complexity is {written}; a compiler expands macros, and drops or copies some tests"
    start, end = studied.function.node.byte_range
    inner = [each for each in studied.file.functions if start < each.node.start_byte < end]
    if inner:
        places = ", ".join(studied.place(each.line) for each in inner[:_INNER_FUNCTIONS_NAMED])
        more = ", ..." * (len(inner) > _INNER_FUNCTIONS_NAMED)
        yield f"not counted here: {counted(len(inner), 'inner function')}, each with its own graph ({places}{more})"
