"""A run as the records of a trace, which docs/attention.md describes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...kernels.graphs.digraph import Floats
from ..answer import Row
from .runs import Run

if TYPE_CHECKING:
    from ...kernels.attention.tracer import Tracer


def records(tracer: "Tracer", run: Run, heading: Row) -> Iterator[Row]:
    def record(type: str, **fields: object) -> Row:
        return {"type": type, "context": run.context, **fields}

    yield record("run", **heading)
    for position, (id, part, place) in enumerate(run.tokens):
        source = place._asdict() if place else {}
        yield record("token", position=position, id=id, text=tracer.decode([id]), part=part, **source)
    for position, step in enumerate(run.steps, len(run.prompt) - 1):
        text, lens = tracer.decode([step.token]), rounded(step.chances)
        yield record("step", position=position, chooses=text, commit_layer=step.commit_layer, lens=lens)
        for (layer, head), entropy in np.ndenumerate(step.entropies):
            edges = list(
                zip(step.targets[layer, head].tolist(), rounded(step.target_weights[layer, head]), strict=True)
            )
            bits = round(float(entropy), 4)
            yield record("head", position=position, layer=layer + 1, head=head + 1, entropy=bits, edges=edges)


def rounded(values: Floats) -> list[float]:
    return np.round(values.astype(np.float64), 6).tolist()
