"""Random Python functions are run, and the graph must allow whatever they did."""

import random
from contextlib import suppress
from itertools import accumulate

import pytest

from support.flow import graph_of
from wakeline.kernels.flow import graph as g
from wakeline.kernels.flow.dependence import data_dependences, steps_of

SIMPLE = ["x = at({n})", "x = at({n})", "at({n}, x)", "at({n}, x)", "return at({n})", "raise Odd(at({n}))"]
COMPOUND = [
    ["if at({n}):", "elif at({n}) and at({n}):", "else:"],
    ["if not (at({n}) or at({n})):"],
    ["while at({n}):", "else:"],
    ["for _ in range(2 * bool(at({n}))):"],
    ["try:", "except Odd:", "else:", "finally:"],
    ["try:", "finally:"],
    ["try:", "except Odd:"],
    ["with suppress(Odd):"],
]


class Odd(Exception):
    pass


def add_block(chance, lines, depth, in_loop):
    for _ in range(chance.randint(1, 3)):
        if depth < 4 and chance.random() < 0.45:
            for header in chance.choice(COMPOUND):
                lines.append(" " * depth + header.format(n=len(lines) + 1))
                add_block(chance, lines, depth + 1, in_loop or header.startswith(("while", "for")))
        else:
            choice = chance.choice(SIMPLE + ["break", "continue"] * in_loop)
            lines.append(" " * depth + choice.format(n=len(lines) + 1))


def runs(text, chance):
    """Of each run: the lines called in turn, each with the line that gave `x` the value that it read."""

    class Value(int):
        def __bool__(self):
            return chance.random() < 0.5

    def at(line, x=None):
        trace.append((line, x))
        if chance.random() < 0.1:
            raise Odd
        return Value(line)

    space = {"at": at, "Odd": Odd, "suppress": suppress}
    exec(text, space)
    for _ in range(20):
        trace = []
        with suppress(Odd):
            space["f"](1)
        yield trace


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(100))
def test_every_run_follows_the_graph_and_its_data_dependences(seed):
    chance, lines = random.Random(seed), ["def f(x):"]
    add_block(chance, lines, 1, False)
    graph = graph_of("py", text := "\n".join(lines))
    steps, firsts, onward = steps_of(graph), [0, *accumulate(map(len, graph.blocks))], []
    for block, edges in enumerate(graph.leaving()):
        for step in graph.blocks[block]:
            is_last = step is graph.blocks[block][-1]
            onward.append([firsts[edge.target] for edge in edges if is_last or edge.kind in g.RAISING])
            onward[-1] += [] if is_last else [len(onward)]
    calling = {number for number, step in enumerate(steps) if any(call.name == "at" for call in step.calls)}
    silent = [[] if number in calling else targets for number, targets in enumerate(onward)]
    flows = {(steps[each.source].line, steps[each.target].line) for each in data_dependences(graph)}
    for trace in runs(text, chance):
        places = {0}
        for line, origin in trace:
            following = g.reached(silent, [target for place in places for target in onward[place]])
            places = {each for each in following & calling if steps[each].line == line}
            assert places, f"no way to line {line} of\n{text}"
            assert origin is None or (int(origin), line) in flows
