"""One answer of the model: its prompt, token by token, and what was measured at each step."""

from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import WakelineError
from ...kernels.attention.measures import Measured, measured
from ...kernels.graphs.digraph import Floats
from .material import Line, Place

if TYPE_CHECKING:
    from ...kernels.attention.tracer import Tracer

PARTS = FIRST, TEMPLATE, CHOSEN, OTHER, QUESTION, ANSWER = "first", "template", "chosen", "other", "question", "answer"
"""The first token is a part of its own, since heads with nothing to do rest their weight on it."""


class Limits(NamedTuple):
    window: int
    """In tokens, for the prompt and the answer together."""
    answer_tokens: int
    edges: int


class Token(NamedTuple):
    id: int
    part: str
    place: Place | None = None


class Run(NamedTuple):
    context: str
    prompt: list[Token]
    tokens_cut: int
    steps: list[Measured]

    @property
    def tokens(self) -> list[Token]:
        return [*self.prompt, *(Token(step.token, ANSWER) for step in self.steps)]

    @property
    def received(self) -> Floats:
        """By position, the mean weight over steps, layers and heads."""
        size = len(self.prompt) + len(self.steps)
        return np.mean([np.pad(step.received, (0, size - len(step.received))) for step in self.steps], axis=0)


def prompt_of(
    tracer: "Tracer", lines: list[Line], chosen: set[Place], question: str, limits: Limits
) -> tuple[list[Token], int]:
    """With the number of tokens that were cut from the end of the lines, to fit the window."""
    before, after = ([Token(id, TEMPLATE) for id in ids] for ids in tracer.frame())
    asked = [Token(id, QUESTION) for id, _ in tracer.encode(f"\nQuestion: {question}")]
    window = min(limits.window, tracer.positions or limits.window)
    room = window - len(before + asked + after) - limits.answer_tokens
    if room < 1:
        raise WakelineError(
            f"the question and {limits.answer_tokens} tokens of answer leave no room for code in a window of {window}"
        )
    encoded = tracer.encode("".join(f"{line.text}\n" for line in lines))
    ends = list(accumulate(len(line.text) + 1 for line in lines))
    places = ((id, lines[bisect_right(ends, offset)].place) for id, offset in encoded[:room])
    shown = [Token(id, CHOSEN if place in chosen else OTHER, place) for id, place in places]
    first, *others = before + shown + asked + after
    return [first._replace(part=FIRST), *others], len(encoded) - len(shown)


def steps_of(tracer: "Tracer", prompt: list[Token], limits: Limits) -> list[Measured]:
    steps = tracer.steps([token.id for token in prompt], limits.answer_tokens)
    return [measured(step, limits.edges) for step in steps]
