"""Graphs of functions written in a test, and what makes any graph well formed."""

import textwrap

from wakeline.kernels.flow import graph as g
from wakeline.kernels.flow.functions import SourceFile
from wakeline.kernels.languages import language_of


def graph_of(suffix, text):
    """That of the first function. Line 1 is the first line with text."""
    file = SourceFile(textwrap.dedent(text).lstrip("\n").encode(), language_of(f"file.{suffix}"))
    assert not file.functions[0].node.has_error
    graph = file.graph(file.functions[0])
    assert flaws(graph) == []
    return graph


def flaws(graph):
    found = []
    if not all(0 <= edge.source < graph.exit and g.ENTRY < edge.target <= graph.exit for edge in graph.edges):
        return ["an edge enters the entry, leaves the exit, or names no block"]
    reachable, leaving = graph.reachable(), graph.leaving()
    for block, steps in enumerate(graph.blocks):
        kinds = [edge.kind for edge in leaving[block]]
        if not steps or not all(graph.blocks[0][0].line <= step.line <= graph.blocks[-1][0].line for step in steps):
            found.append(f"block {block} is empty, or has a line outside the function")
        if block in reachable and block != graph.exit and not kinds and steps[-1].text != "select":
            found.append(f"block {block} leads nowhere")
        if block in reachable and {g.TRUE, g.FALSE} & set(kinds) and not {g.TRUE, g.FALSE} <= set(kinds):
            found.append(f"block {block} lacks a way out of its test")
        if kinds.count(g.NEXT) > 1 or (g.NEXT in kinds and g.BRANCHES & set(kinds)):
            found.append(f"block {block} goes two ways with no test")
    return found
