"""Asks the question under both texts, and sums up each run."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ..answer import Answer, Row, Section
from .material import FILES, GRAPH, Material, Place
from .runs import CHOSEN, PARTS, Limits, Run, prompt_of, steps_of
from .trace import records, rounded

if TYPE_CHECKING:
    from ...kernels.attention.tracer import Tracer

NAMES = {FILES: "raw files", GRAPH: "graph context"}
LINES_LISTED = 5


def compare(tracer: "Tracer", material: Material, heading: Row, limits: Limits, trace: Path | None) -> Answer:
    """`heading` has the `model` and the `question`."""
    runs = []
    for context, lines in material.texts.items():
        prompt, tokens_cut = prompt_of(tracer, lines, material.chosen, heading["question"], limits)
        runs.append(Run(context, prompt, tokens_cut, steps_of(tracer, prompt, limits)))
    layers, heads = runs[0].steps[0].entropies.shape
    heading = heading | {"layers": layers, "heads": heads}
    if trace:
        with trace.open("wb") as file:
            file.writelines(msgspec.json.encode(row) + b"\n" for run in runs for row in records(tracer, run, heading))
    sections = [
        Section("results", [_summary(tracer, run) for run in runs], _summary_line, whole=True),
        Section("attended", [row for run in runs for row in _attended(run)], _attended_line, "most attended lines:"),
    ]
    header = f"{heading['model']}, {layers} layers of {heads} heads; means over the tokens of each answer"
    return Answer(heading, [header], sections, notes=[_cut_note(run, material) for run in runs if run.tokens_cut])


def _summary(tracer: "Tracer", run: Run) -> Row:
    entropies = np.mean([step.entropies for step in run.steps], axis=(0, 2))
    parts, received = np.array([token.part for token in run.tokens]), run.received
    commit_layers = [step.commit_layer for step in run.steps]
    return {
        "context": run.context,
        "answer": tracer.decode([step.token for step in run.steps if not tracer.is_end(step.token)]),
        "tokens": len(run.prompt),
        "tokens_cut": run.tokens_cut,
        "entropy": round(float(entropies.mean()), 4),
        "entropy_max": round(float(np.log2([len(step.received) for step in run.steps]).mean()), 4),
        "entropy_by_layer": rounded(entropies),
        "commit_layer": round(float(np.mean(commit_layers)), 2),
        "commit_layers": commit_layers,
        "lens_by_layer": rounded(np.mean([step.chances for step in run.steps], axis=0)),
        "shares": {part: round(float(received[parts == part].sum()), 6) for part in PARTS},
        "sizes": {part: int((parts == part).sum()) for part in PARTS},
    }


def _attended(run: Run) -> list[Row]:
    weights = Counter[Place]()
    for token, weight in zip(run.tokens[1:], run.received[1:].tolist(), strict=True):
        if token.place:
            weights[token.place] += weight
    return [
        {"context": run.context, **place._asdict(), "weight": round(weight, 6)}
        for place, weight in weights.most_common(LINES_LISTED)
    ]


def _cut_note(run: Run, material: Material) -> str:
    kept = len(material.chosen & {token.place for token in run.prompt})
    return (
        f"{run.tokens_cut:,} tokens were cut from the end of the {NAMES[run.context]} to fit --window or the model;"
        f" {kept} of the {len(material.chosen)} chosen lines remain"
    )


def _summary_line(row: Row) -> str:
    return (
        f"{NAMES[row['context']]}: {row['tokens']:,} tokens, entropy {row['entropy']:.2f} of {row['entropy_max']:.1f}"
        f" bits, commits at layer {row['commit_layer']:.1f}, {row['shares'][CHOSEN]:.1%} of attention on the chosen"
        f" lines: {' '.join(row['answer'].split())}"
    )


def _attended_line(row: Row) -> str:
    return f"{row['path']}:{row['line']} {row['weight']:.1%} ({NAMES[row['context']]})"
