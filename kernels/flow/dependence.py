"""Which steps each step of a syntax graph depends on, for its data or for whether it runs, and slices along that."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .dominance import Tree, dominators, frontiers, ways_back
from .graph import ENTRY, EXCEPTION, RAISING, FlowGraph, Step, check_pairs, depth_first

DATA = "data"
CONTROL = "control"


class Dependence(NamedTuple):
    """Both ends are indexes into `steps_of(graph)`."""

    source: int
    target: int
    kind: str
    variable: str = ""
    """As the target uses it."""


def steps_of(graph: FlowGraph) -> list[Step]:
    return [step for block in graph.blocks for step in block]


def overlaps(one: str, other: str) -> bool:
    """Whether either variable is a part of the other."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def data_dependences(graph: FlowGraph) -> list[Dependence]:
    """From each definition to each use that it reaches on some path. A parameter's step defines it."""
    steps, spans = steps_of(graph), _spans(graph)
    definitions = _Definitions(steps)
    uses: list[tuple[int, str, int]] = []
    for block, live in _reaching(graph, spans, definitions).items():
        for number in spans[block]:
            uses += ((number, each, live & definitions.overlapping(each)) for each in steps[number].uses)
            live = definitions.after(number, live)
    check_pairs(sum(bits.bit_count() for _, _, bits in uses), "data dependences")
    return sorted(
        Dependence(source, number, DATA, variable)
        for number, variable, bits in uses
        for source in definitions.steps_in(bits)
    )


def control_dependences(graph: FlowGraph) -> list[Dependence]:
    """From each branch to the steps that one of its ways is sure to reach, and another may not."""
    spans, backwards = _spans(graph), ways_back(graph)
    tree = dominators(backwards, graph.exit)
    rank, count = {block: number for number, block in enumerate(depth_first(backwards, graph.exit)[1])}, 0
    causes = {block: {spans[each][-1] for each in found} for block, found in frontiers(backwards, tree).items()}
    for edge in graph.edges:
        if edge.kind == EXCEPTION:
            for block in _until_common(tree, rank, edge.target, edge.source):
                causes[block].update(spans[edge.source])
                check_pairs(count := count + len(spans[edge.source]), "control dependences")
    check_pairs(sum(len(found) * len(spans[block]) for block, found in causes.items()), "control dependences")
    live = graph.reachable()
    live_steps = {number for block in live for number in spans[block]}
    return sorted(
        Dependence(cause, number, CONTROL)
        for block in live
        for number in spans[block]
        for cause in causes[block] & live_steps
    )


def _until_common(tree: Tree, rank: dict[int, int], node: int, other: int) -> Iterator[int]:
    """The node and its dominators, up to the first that it shares with the other. `rank` is the postorder."""
    while node != other:
        if rank[node] < rank[other]:
            yield node
            node = tree[node]
        else:
            other = tree[other]


def slice_from(dependences: Iterable[Dependence], seeds: Iterable[int], forward: bool) -> dict[int, Dependence | None]:
    """The steps that the seeds affect, or are affected by, each with the dependence that led to it first."""
    onward: dict[int, list[Dependence]] = {}
    for each in dependences:
        onward.setdefault(each.source if forward else each.target, []).append(each)
    found: dict[int, Dependence | None] = dict.fromkeys(seeds)
    waiting = list(found)
    for step in waiting:
        for each in onward.get(step, ()):
            if (other := each.target if forward else each.source) not in found:
                found[other] = each
                waiting.append(other)
    return found


def _spans(graph: FlowGraph) -> list[range]:
    spans, start = [], 0
    for block in graph.blocks:
        spans.append(range(start, start := start + len(block)))
    return spans


class _Definitions:
    """A set of definitions is an integer, with a bit for each variable that each step defines."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._step_of_bit: list[int] = []
        self._first_bit: list[int] = []
        self._exactly: dict[str, int] = {}
        self._within: dict[str, int] = {}
        for number, step in enumerate(steps):
            self._first_bit.append(len(self._step_of_bit))
            for variable in step.defines:
                bit = 1 << len(self._step_of_bit)
                self._step_of_bit.append(number)
                self._exactly[variable] = self._exactly.get(variable, 0) | bit
                for whole in _wholes(variable):
                    self._within[whole] = self._within.get(whole, 0) | bit

    def overlapping(self, variable: str) -> int:
        found = self._within.get(variable, 0)
        for whole in _wholes(variable):
            found |= self._exactly.get(whole, 0)
        return found

    def after(self, step: int, live: int) -> int:
        defined = self._steps[step].defines
        for variable in defined:
            live &= ~self._within[variable]
        return live | ((1 << len(defined)) - 1) << self._first_bit[step] if defined else live

    def steps_in(self, bits: int) -> set[int]:
        steps = set()
        while bits:
            steps.add(self._step_of_bit[highest := bits.bit_length() - 1])
            bits ^= 1 << highest
        return steps


def _wholes(variable: str) -> Iterator[str]:
    while variable:
        yield variable
        variable = variable.rpartition(".")[0]


def _reaching(graph: FlowGraph, spans: list[range], definitions: _Definitions) -> dict[int, int]:
    """The definitions that hold as each reachable block starts. A handler sees those of any moment in its `try`."""
    order, leaving = depth_first(graph.successors(), ENTRY)[1][::-1], graph.leaving()
    arriving, stale = dict.fromkeys(order, 0), set(order)
    while stale:
        for block in filter(stale.__contains__, order):
            stale.remove(block)
            live = ever = arriving[block]
            for number in spans[block]:
                live = definitions.after(number, live)
                ever |= live
            for edge in leaving[block]:
                merged = arriving[edge.target] | (ever if edge.kind in RAISING else live)
                if merged != arriving[edge.target]:
                    arriving[edge.target] = merged
                    stale.add(edge.target)
    return arriving
