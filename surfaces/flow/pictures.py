"""A function's graph for Graphviz and for Mermaid."""

import re
from collections.abc import Iterator

from ...kernels.flow.graph import RAISING, FlowGraph
from ..answer import Row, printable
from .blocks import block_rows, block_words, edge_words

STATEMENTS_MAX = 8


def dot(graph: FlowGraph, captions: list[str]) -> Iterator[str]:
    yield "digraph flow {"
    yield f"  label={_dot_text(captions)}; labelloc=t; labeljust=l;"
    yield "  node [shape=box, fontname=monospace];"
    for row in block_rows(graph):
        look = ", shape=oval" if row["kind"] != "code" else "" if row["reachable"] else ", color=red, style=dashed"
        yield f"  b{row['id']} [label={_dot_text(_lines(row))}{look}];"
    for edge in graph.edges:
        look = ", style=dashed" if edge.kind in RAISING else ""
        yield f"  b{edge.source} -> b{edge.target} [label={_dot_text([edge_words(edge)], end='')}{look}];"
    yield "}"


def mermaid(graph: FlowGraph, captions: list[str]) -> Iterator[str]:
    yield "flowchart TD"
    yield f"  finding>{_mermaid_text(captions)}]"
    for row in block_rows(graph):
        text = _mermaid_text(_lines(row))
        yield f"  b{row['id']}[{text}]" if row["kind"] == "code" else f"  b{row['id']}([{text}])"
        if not row["reachable"] and row["kind"] == "code":
            yield f"  style b{row['id']} stroke:red,stroke-dasharray:4"
    for edge in graph.edges:
        label = f"|{_mermaid_text([words])}|" if (words := edge_words(edge)) else ""
        yield f"  b{edge.source} {'-.->' if edge.kind in RAISING else '-->'}{label} b{edge.target}"


def _lines(row: Row) -> list[str]:
    lines = [f"{each['line']}: {each['text']}" for each in row["statements"]] or block_words(row)
    return lines if len(lines) <= STATEMENTS_MAX else [*lines[: STATEMENTS_MAX - 2], "...", lines[-1]]


def _dot_text(lines: list[str], end: str = "\\l") -> str:
    escaped = (printable(each).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for each in lines)
    return '"' + "".join(each + end for each in escaped) + '"'


def _mermaid_text(lines: list[str]) -> str:
    """Mermaid reads HTML, Markdown and its own directives in a label, so all but plain signs become entities."""
    escaped = (re.sub(r"[^\w ,.()=+/!?'-]", lambda sign: f"#{ord(sign[0])};", printable(each)) for each in lines)
    return '"' + "<br/>".join(escaped) + '"'
