"""A graph of single steps while it is being made, and its joining into basic blocks."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from .graph import CATCH, ENTRY, NEXT, RAISING, Edge, FlowGraph, NoGraph, Step, reached

STEPS_MAX = 30_000
TEXT_CHARACTERS_MAX = 80
EXIT = 1


class Loose(NamedTuple):
    """An edge whose target is not known yet."""

    source: int
    kind: str = NEXT
    label: str = ""


def excerpt(text: bytes) -> str:
    words = " ".join(text.decode(errors="replace").split())
    return words if len(words) <= TEXT_CHARACTERS_MAX else words[: TEXT_CHARACTERS_MAX - 3] + "..."


class Draft:
    def __init__(self, line: int, end_line: int) -> None:
        self.steps = [Step(line, line, "", -1), Step(end_line, end_line, "", -2)]
        self.leaving: list[list[Edge]] = [[], []]
        self.parameters: list[Step] = []

    def add(self, step: Step, after: Iterable[Loose] = ()) -> int:
        if len(self.steps) >= STEPS_MAX:
            raise NoGraph(f"it has more than {STEPS_MAX:,} steps")
        self.steps.append(step)
        self.leaving.append([])
        self.link(after, len(self.steps) - 1)
        return len(self.steps) - 1

    def link(self, ends: Iterable[Loose], target: int) -> None:
        for end in ends:
            self.leaving[end.source].append(Edge(end.source, target, end.kind, end.label))

    def finish(self, source: str, by_line: bool = False) -> FlowGraph:
        """Blocks are numbered as they were made, or else by their first lines."""
        kept = self._without_junctions()
        entering = Counter(edge.target for edges in kept.values() for edge in edges)
        follower = {step: after for step in kept if (after := _only_follower(step, kept, entering)) is not None}
        followers = set(follower.values())
        runs: list[list[int]] = []
        # A ring of plain steps has no first step, so any of them may lead it.
        placed = {EXIT}
        for step in [*(step for step in kept if step not in followers), *kept]:
            if step not in placed:
                runs.append([])
            while step not in placed:
                placed.add(step)
                runs[-1].append(step)
                step = follower.get(step, EXIT)
        runs.sort(key=lambda run: (self.steps[run[0]].line * by_line, run[0]))
        runs.append([EXIT])
        number = {step: block for block, run in enumerate(runs) for step in run}
        edges = [
            Edge(block, number[edge.target], edge.kind, edge.label)
            for block, run in enumerate(runs)
            for edge in kept[run[-1]]
        ]
        blocks = [[self.steps[step] for step in run] for run in runs]
        blocks[ENTRY] += self.parameters
        return FlowGraph(source, blocks, edges)

    def _without_junctions(self) -> dict[int, list[Edge]]:
        """The edges of each step that stays. A step with no text goes if it is dead, or only passes control on."""
        live = reached([[edge.target for edge in edges] for edges in self.leaving], [ENTRY, EXIT])
        handlers = {edge.target for edges in self.leaving for edge in edges if edge.kind == CATCH}
        bare = {number for number, step in enumerate(self.steps) if number > EXIT and not step.text} - handlers
        onward = {step: self.leaving[step][0] for step in bare if len(self.leaving[step]) == 1}
        onward = {step: edge for step, edge in onward.items() if edge.kind != CATCH}
        for start in list(onward):
            chain: dict[int, None] = {}
            step = start
            while step in onward and step not in chain:
                chain[step] = None
                step = onward[step].target
            if step in chain:
                del onward[step], chain[step]
            for each in reversed(chain):
                onward[each] = _through(onward[each], onward)
        gone = onward.keys() | (bare - live)
        through = {
            step: [_through(edge, onward) for edge in edges]
            for step, edges in enumerate(self.leaving)
            if step not in gone
        }
        return {step: [edge for edge in edges if edge.target not in gone] for step, edges in through.items()}


def _through(edge: Edge, onward: dict[int, Edge]) -> Edge:
    if (then := onward.get(edge.target)) is None:
        return edge
    return Edge(edge.source, then.target, then.kind if edge.kind == NEXT else edge.kind, edge.label)


def _only_follower(step: int, leaving: dict[int, list[Edge]], entering: Counter[int]) -> int | None:
    """The next step of the same block. The steps of one block raise to the same place."""
    plain = [edge for edge in leaving[step] if edge.kind not in RAISING]
    if step == ENTRY or len(plain) != 1 or plain[0].kind != NEXT:
        return None
    after = plain[0].target
    raised = [{edge.target for edge in leaving[each] if edge.kind in RAISING} for each in (step, after)]
    return after if after != EXIT and entering[after] == 1 and raised[0] == raised[1] else None
