"""A function's dominators, loops and paths."""

from ...kernels.flow import graph as g
from ...kernels.flow.dominance import chain, dominators, frontiers, ways_back
from ...kernels.flow.graph import Edge, FlowGraph
from ...kernels.flow.loops import PATHS_COUNTED_MAX, Paths, loops
from ..answer import Answer, Row, Section, counted
from ..session import Session
from .blocks import block_rows, block_words, edge_words, first_line, last_step, span
from .overview import about
from .studied import Studied

PATHS_MAX = 1000
PATH_BLOCKS_MAX = 200_000
"""Over all the paths that are listed."""


def cfg_dominators(session: Session, symbol: str, syntax: bool = False) -> Answer:
    studied = Studied(session, symbol, syntax)
    graph = studied.graph
    forwards, backwards = graph.successors(), ways_back(graph)
    before, after = dominators(forwards), dominators(backwards, graph.exit)
    with studied.bounded():
        frontier, deciders = frontiers(forwards, before), frontiers(backwards, after)
    blocks = [row for row in block_rows(graph) if row["id"] in before]
    rows = [
        {
            "path": studied.path,
            "line": row["line"],
            "block": (block := row["id"]),
            "text": block_words(row)[0],
            "dominator": None if block == g.ENTRY else before[block],
            "post_dominator": None if block == graph.exit else after[block],
            "frontier": sorted(frontier[block]),
            "post_frontier": sorted(deciders[block] & before.keys()),
        }
        for row in blocks
    ]
    always = [block for block in chain(after, g.ENTRY)[1:-1] if last_step(graph.blocks[block]).text]
    last = last_step(graph.blocks[always[-1] if always else g.ENTRY])
    exits = {edge.source for edge in graph.edges if edge.target == graph.exit and edge.kind not in g.RAISING}
    warning = "" if always and always[-1] in exits else ", so what must always run goes no later"
    headline = f"{studied.place(last.line)} `{last.text}` is the last step that every path takes{warning}"
    answer = about(studied, graph, [headline])
    answer.sections = [Section("results", rows, _dominance_line)]
    return answer


def _dominance_line(row: Row) -> str:
    named = {"after": [row["dominator"]], "before": [row["post_dominator"]]}
    named |= {"frontier": row["frontier"], "decided by": row["post_frontier"]}
    listed = {word: " ".join(f"B{each}" for each in blocks if each is not None) for word, blocks in named.items()}
    details = ", ".join(f"{word} {blocks}" for word, blocks in listed.items() if blocks)
    return f"{row['path']}:{row['line']} B{row['block']} {row['text']} ({details})"


def cfg_loops(session: Session, symbol: str, syntax: bool = False) -> Answer:
    studied = Studied(session, symbol, syntax)
    rows = [{"path": studied.path, **row} for row in _loop_rows(studied.graph)]
    worst = max(rows, key=lambda row: (row["irreducible"], row["endless"], row["depth"]), default=None)
    if worst is None:
        headline = f"{studied.place()} {studied.function.label} has no loop"
    elif worst["irreducible"]:
        headline = f"{studied.place(worst['line'])} this loop can be entered in its middle; give it one way in"
    elif worst["endless"]:
        headline = f"{studied.place(worst['line'])} only an exception ends this loop; check that this is meant"
    elif worst["depth"] > 1:
        headline = f"{studied.place(worst['line'])} look here first for the cost: it is {worst['depth']} loops deep"
    else:
        loop_count = counted(len(rows), "loop")
        headline = f"{studied.place(worst['line'])} {studied.function.label} has {loop_count}, and no nesting"
    answer = about(studied, studied.graph, [headline])
    answer.sections = [Section("results", rows, _loop_line)]
    return answer


def _loop_rows(graph: FlowGraph) -> list[Row]:
    found = loops(graph.successors())
    plain = graph.successors(without=g.RAISING)
    can_end = g.reached(g.reversed_graph(graph.successors(without=[g.UNWIND])), [graph.exit])
    # In this order, the loops inside a loop come straight after it.
    inside: list[list[int]] = [[] for _ in graph.blocks]
    for loop in found:
        inside[graph.exit if loop.parent is None else loop.parent].append(loop.header)
    order = {header: number for number, header in enumerate(g.depth_first(inside, graph.exit)[0])}
    owner = {block: order[loop.header] for loop in found for block in loop.blocks}
    rows: dict[int, Row] = {}
    reach: dict[int, tuple[int, list[tuple[int, int]]]] = {}
    for loop in reversed(found):
        last = max([order[loop.header], *(reach[each][0] for each in inside[loop.header])])
        edges = [(block, target) for block in loop.blocks for target in plain[block]]
        edges += (edge for each in inside[loop.header] for edge in reach.pop(each)[1])
        exits = [edge for edge in edges if not order[loop.header] <= owner.get(edge[1], 0) <= last]
        reach[loop.header] = last, exits
        ends = [last_step(graph.blocks[block]).end_line for block in loop.blocks]
        rows[loop.header] = {
            "line": first_line(graph.blocks[loop.header]),
            "end_line": max([*ends, *(rows[each]["end_line"] for each in inside[loop.header])]),
            "header": loop.header,
            "blocks": loop.blocks,
            "parent": loop.parent,
            "depth": loop.depth,
            "exits": sorted({last_step(graph.blocks[source]).line for source, _ in exits}),
            "endless": not exits and loop.header not in can_end,
            "irreducible": loop.has_side_entry,
        }
    return sorted(rows.values(), key=lambda row: (row["line"], row["depth"]))


def _loop_line(row: Row) -> str:
    exits = f"left at line{'s' * (len(row['exits']) > 1)} {', '.join(map(str, row['exits']))}"
    details = [f"depth {row['depth']}", exits if row["exits"] else "left only by an exception"]
    details += ["has a second way in"] * row["irreducible"]
    lines = span(row["line"], row["end_line"])
    return f"{row['path']}:{row['line']} loop B{row['header']}, {lines} ({'; '.join(details)})"


def cfg_paths(session: Session, symbol: str, syntax: bool = False) -> Answer:
    studied = Studied(session, symbol, syntax)
    graph, rows, blocks_listed = studied.graph, [], 0
    paths = Paths(graph)
    for path in paths:
        rows.append({"path": studied.path, **_path_row(graph, path, paths.repeats(path[-1]))})
        if len(rows) >= PATHS_MAX or (blocks_listed := blocks_listed + len(path)) >= PATH_BLOCKS_MAX:
            break
    count = "at least " * (paths.count == PATHS_COUNTED_MAX) + counted(paths.count, "path")
    needed = g.complexity(graph)
    advice = "test each" if paths.count <= needed else f"{needed:,} well-chosen ones cover its branches"
    answer = about(studied, graph, [f"{studied.place()} {studied.function.label} has {count}; {advice}"])
    answer.fields |= {"paths": paths.count, "truncated": len(rows) < paths.count}
    if len(rows) < paths.count:
        answer.notes.append(
            f"stopped after {len(rows):,}: the bound is {PATHS_MAX:,} paths or {PATH_BLOCKS_MAX:,} blocks"
        )
    answer.sections = [Section("results", rows, _path_line)]
    return answer


def _path_row(graph: FlowGraph, path: list[Edge], repeats: bool) -> Row:
    choices = [edge for edge in path if edge.kind in g.BRANCHES or edge.kind in (g.EXCEPTION, g.BUILD)]
    leaving = [edge for edge in path if edge.kind in (g.RETURN, g.THROW, g.HALT)]
    last = next((edge for edge in leaving if edge.kind == leaving[-1].kind), path[-1]) if not repeats else path[-1]
    return {
        "line": last_step(graph.blocks[last.source]).line,
        "ends": "loop" if repeats else last.kind if leaving else g.RETURN,
        "blocks": [g.ENTRY, *(edge.target for edge in path)],
        "choices": [
            {"line": (step := last_step(graph.blocks[edge.source])).line, "text": step.text, "way": edge_words(edge)}
            for edge in choices
        ],
    }


def _path_line(row: Row) -> str:
    choices = ", ".join(f"{each['line']} {each['way']}" for each in row["choices"])
    return f"{row['path']}:{row['line']} {row['ends']}{' after ' * bool(choices)}{choices}"
