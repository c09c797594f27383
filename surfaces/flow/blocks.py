"""How blocks and edges read in an answer."""

from itertools import groupby

from ...kernels.flow import graph as g
from ...kernels.flow.graph import Edge, FlowGraph, Step
from ..answer import Row


def span(line: int, end_line: int) -> str:
    return f"line {line}" if line == end_line else f"lines {line}-{end_line}"


def written(steps: list[Step]) -> list[Step]:
    """Those with text. Compiled code has several steps for a line, of which one stands for all."""
    runs = groupby((step for step in steps if step.text), lambda step: (step.line, step.text))
    return [next(run) for _, run in runs]


def first_line(steps: list[Step]) -> int:
    return (written(steps) or steps)[0].line


def last_step(steps: list[Step]) -> Step:
    return (written(steps) or steps)[-1]


def block_rows(graph: FlowGraph) -> list[Row]:
    reachable = graph.reachable()
    kinds = {edge.source: "handlers" for edge in graph.edges if edge.kind == g.CATCH}
    kinds |= {g.ENTRY: "entry", graph.exit: "exit"}
    return [
        {
            "id": block,
            "kind": kinds.get(block, "code"),
            "line": steps[0].line if block == g.ENTRY else first_line(steps),
            "end_line": max(step.end_line for step in written(steps) or steps),
            "reachable": block in reachable,
            "statements": [{"line": step.line, "text": step.text} for step in written(steps) if block != g.ENTRY],
        }
        for block, steps in enumerate(graph.blocks)
    ]


def edge_row(edge: Edge) -> Row:
    return {"source": edge.source, "target": edge.target, "kind": edge.kind, "label": edge.label}


def edge_words(edge: Edge) -> str:
    return "" if edge.kind == g.NEXT else f"{edge.kind} {edge.label}".strip()


def block_words(row: Row) -> list[str]:
    return [each["text"] for each in row["statements"]] or [f"({'join' if row['kind'] == 'code' else row['kind']})"]
