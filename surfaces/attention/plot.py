"""The comparison as an SVG: entropy and the logit lens by layer, and where the attention went."""

from collections.abc import Sequence

from ..answer import Answer, Row
from ..geometry.drawing import BLUE, MARGIN, ORANGE, WIDTH, Canvas, Scale
from .comparison import NAMES
from .material import FILES, GRAPH
from .runs import ANSWER, CHOSEN, FIRST, OTHER, QUESTION, TEMPLATE

TITLE_CHARACTERS_MAX = 78
_COLOURS = {FILES: ORANGE, GRAPH: BLUE}
_PART_NAMES = {
    CHOSEN: "the chosen lines",
    OTHER: "the rest of the context",
    QUESTION: "the question",
    ANSWER: "the answer so far",
    TEMPLATE: "the chat template",
    FIRST: "the first token",
}
_LEFT, _RIGHT = 84, WIDTH - 2 * MARGIN


def attention_plot(answer: Answer) -> str:
    rows, question = answer.sections[0].rows, answer.fields["question"]
    canvas = Canvas(f"Attention: {question[:TITLE_CHARACTERS_MAX]}" + "…" * (len(question) > TITLE_CHARACTERS_MAX))
    canvas.legend((f"{NAMES[row['context']]}, {row['tokens']:,} tokens", _COLOURS[row["context"]]) for row in rows)
    across = Scale(1, answer.fields["layers"], _LEFT, _RIGHT)
    highest = max(max(row["entropy_by_layer"]) for row in rows)
    _by_layer(canvas, rows, "entropy_by_layer", across, Scale(0, highest or 1, 240, 100), "entropy of a head, in bits")
    up = Scale(0, 1, 450, 310)
    label = "probability of the token that is chosen in the end; dashes mark the mean layer of commitment"
    _by_layer(canvas, rows, "lens_by_layer", across, up, label)
    for row in rows:
        x = across(row["commit_layer"])
        canvas.curve([(x, up.start), (x, up.end)], _COLOURS[row["context"]], stroke_dasharray="4 4")
    return canvas.svg(_shares(canvas, rows, 516))


def _by_layer(canvas: Canvas, rows: Sequence[Row], key: str, across: Scale, up: Scale, label: str) -> None:
    canvas.y_axis(up, across.start, across.end, label)
    canvas.x_axis(across, across.ticks(is_whole=True), up.end, up.start, "layer")
    for row in rows:
        canvas.curve(((across(layer), up(value)) for layer, value in enumerate(row[key], 1)), _COLOURS[row["context"]])


def _shares(canvas: Canvas, rows: Sequence[Row], top: float) -> float:
    """Gives the height of the whole."""
    canvas.text(MARGIN, top, "share of all attention", opacity=0.75)
    length = Scale(0, max(max(row["shares"].values()) for row in rows), 210, _RIGHT - 150)
    y = top + 24
    for part, name in _PART_NAMES.items():
        canvas.text(length.start - 8, y + 7, name, "end")
        for row in rows:
            share, size = row["shares"][part], row["sizes"][part]
            canvas.bar(length.start, length(share), y - 10, 12, _COLOURS[row["context"]])
            canvas.text(length(share) + 8, y, f"{share:.1%} on {size:,} token{'s' * (size != 1)}")
            y += 15
        y += 9
    return y
