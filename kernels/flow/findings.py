"""What a syntax graph shows that a maintainer would want to change."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from .functions import Outline
from .graph import FALLS_OFF, FORMALITY, RETURNS_VALUE, FlowGraph, Step, decisions

COMPLEXITY_LIMIT = 10
"""McCabe's own advice."""
_SHARE_MIN = 0.2


class Stretch(NamedTuple):
    line: int
    end_line: int
    text: str


class Split(NamedTuple):
    line: int
    end_line: int
    decisions: int


def unreachable(graph: FlowGraph) -> list[Stretch]:
    """Runs of source that no path reaches. One that holds only formalities, such as a last `break`, is left out."""
    reachable = graph.reachable()
    live = {step.origin for block in reachable for step in graph.blocks[block]}
    steps = {step.origin: step for block in graph.blocks for step in block if step.text and step.role != FALLS_OFF}
    runs: list[list[Step]] = [[]]
    for step in sorted(steps.values(), key=lambda step: (step.line, step.origin)):
        if step.origin in live:
            runs.append([])
        elif runs[-1] or step.role != FORMALITY:
            runs[-1].append(step)
    return [Stretch(run[0].line, max(step.end_line for step in run), run[0].text) for run in runs if run]


def missing_return(graph: FlowGraph) -> int | None:
    """The last line before the function runs off its end, if it returns a value on other paths."""
    reachable = graph.reachable()
    roles = {step.role: block for block in reachable for step in graph.blocks[block]}
    if FALLS_OFF not in roles or RETURNS_VALUE not in roles:
        return None
    block = roles[FALLS_OFF]
    before = [graph.blocks[edge.source] for edge in graph.edges if edge.target == block and edge.source in reachable]
    steps = graph.blocks[block][:-1] or [step for each in before for step in each[-1:]]
    return max(step.line for step in steps)


def best_split(outline: Outline) -> Split | None:
    """The run of statements whose move to a function of its own would divide the decisions most evenly.

    None if no run holds a fair share, as when the function is one large switch.
    """
    lines = decisions(outline.graph)

    def inside(line: int, end_line: int) -> int:
        return bisect_right(lines, end_line) - bisect_left(lines, line)

    splits = []
    for sequence in outline.sequences:
        deciding = [each for each in sequence if inside(*each)]
        for number, (line, _) in enumerate(deciding):
            half = bisect_left(deciding, len(lines) / 2, number, key=lambda each, line=line: inside(line, each[1]))
            splits += (Split(line, end, inside(line, end)) for _, end in deciding[max(number, half - 1) : half + 1])
    fair = [each for each in splits if _SHARE_MIN <= each.decisions / len(lines) <= 1 - _SHARE_MIN]
    return min(fair, key=lambda each: (abs(2 * each.decisions - len(lines)), each.end_line - each.line), default=None)
