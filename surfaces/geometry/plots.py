"""From each geometry answer to the text of an SVG, which stands alone or goes inline into a page."""

from collections import Counter
from collections.abc import Sequence
from math import log1p

import numpy as np

from ..answer import Answer, Row
from .drawing import BLUE, CHARACTER_WIDTH, GREY, MARGIN, ORANGE, PALETTE, WIDTH, Canvas, Scale

ROW = 18
ROWS_DRAWN = 30
RANKED = 10
POINTS_NAMED = 12
BINS = 40
_LABELS_END, _AXIS_START, _END = 440, 84, WIDTH - 2 * MARGIN


def curvature_plot(answer: Answer) -> str:
    """A histogram of the edges, over the pairs of modules that are most bridged."""
    if not (rows := _rows(answer)):
        return _nothing(answer)
    canvas = Canvas(f"{answer.fields['measure'].title()} curvature of {len(rows):,} edges")
    canvas.legend([("between modules", ORANGE), ("inside a module", BLUE)])
    values = np.array([row["curvature"] for row in rows])
    totals, bounds = np.histogram(values, BINS, (min(values.min(), 0), max(values.max(), 0)))
    crossing = np.histogram(values[[row["source_module"] != row["target_module"] for row in rows]], bounds)[0]
    across, up = Scale(bounds[0], bounds[-1], _AXIS_START, _END), Scale(0, totals.max(), 290, 92)
    canvas.y_axis(up, across.start, across.end, "edges", is_whole=True)
    canvas.x_axis(across, across.ticks(), up.end, up.start, "curvature: a bridge is below 0, and a tight group above")
    for low, high, between, total in zip(bounds, bounds[1:], crossing, totals, strict=False):
        for base, top, colour in ((0, between, ORANGE), (between, total, BLUE)):
            if top > base:
                tip = f"{top - base:,} edges from {low:.2f} to {high:.2f}"
                canvas.bar(across(low) + 1, across(high) - 1, up(top), up(base) - up(top), colour, tip)
    bridges = _rows(answer, "bridges")[:RANKED]
    bars = [(row, f"{row['source_module']} · {row['target_module']}", row["total_curvature"]) for row in bridges]
    return canvas.svg(_ranking(canvas, 362, "Negative curvature between modules", bars))


def cycles_plot(answer: Answer) -> str:
    """Each cycle's life across the commits; without history, its length."""
    if not (rows := _rows(answer)):
        return _nothing(answer)
    # Half the room is kept for the ended ones, which are listed last.
    alive, ended = ([row for row in rows if row["alive"] == wanted] for wanted in (True, False))
    drawn = (alive[: max(ROWS_DRAWN - len(ended), ROWS_DRAWN // 2)] + ended)[:ROWS_DRAWN]
    canvas = Canvas(f"Dependency cycles: {len(drawn):,} of {len(rows):,}")
    if commits := answer.fields.get("commits"):
        canvas.legend([("alive", ORANGE), ("ended", BLUE), ("alive, and older than these commits", GREY)])
        across, label = Scale(0, commits + 1, _LABELS_END, _END), f"commits from {answer.fields['first'][:12]}"
        spans = [(row["start"], row["end"] or commits + 1) for row in drawn]
    else:
        across, label = Scale(0, max(row["length"] for row in drawn), _LABELS_END, _END), "members"
        spans = [(0, row["length"]) for row in drawn]
    bottom = 72 + len(drawn) * ROW
    canvas.x_axis(across, across.ticks(is_whole=True), 70, bottom, label)
    for place, (row, (start, end)) in enumerate(zip(drawn, spans, strict=True)):
        y, colour = 84 + place * ROW, BLUE if not row["alive"] else GREY if row.get("older") else ORANGE
        more = f" +{row['length'] - 2}" * (row["length"] > 2)
        _pair(canvas, across.start - 8, y, row["members"][0], row["members"][1] + more, "→")
        dates = "".join(f", {event} {row[event][:12]}" for event in ("birth", "death") if row[event])
        canvas.bar(across(start), across(end), y - 10, 12, colour, _place(row) + dates)
    return canvas.svg(bottom + 52)


def barcodes_plot(answer: Answer) -> str:
    """The longest bars of each dimension. Weaker couplings come in from left to right."""
    if not (rows := _rows(answer)):
        return _nothing(answer)
    components, loops = ([row for row in rows if row["dimension"] == each][: ROWS_DRAWN // 2] for each in (0, 1))
    canvas = Canvas(f"Persistence: the longest {len(components + loops):,} of {len(rows):,} bars")
    canvas.legend([("a component, until it merges", BLUE), ("a loop, until triangles fill it", ORANGE)])
    strongest = max(row["birth"] for row in rows)
    across, bottom = Scale(log1p(strongest), 0, _LABELS_END, _END), 72 + len(components + loops) * ROW
    strengths = [each * 10**power for power in range(8) for each in (1, 3) if each * 10**power <= strongest]
    ticks = [(across(log1p(each)), f"{each:,}") for each in strengths] + [(across(0), "never")]
    canvas.x_axis(across, ticks, 70, bottom, "coupling strength, in sites")
    for place, row in enumerate(components + loops):
        y, more = 84 + place * ROW, f" +{len(row['members']) - 2}" * (len(row["members"]) > 2)
        _pair(canvas, across.start - 8, y, row["source"], row["target"] + more, "·")
        ends = across(log1p(row["birth"])), across(log1p(row["death"] or 0))
        canvas.bar(*ends, y - 10, 12, ORANGE if row["dimension"] else BLUE, _place(row))
    return canvas.svg(bottom + 52)


def drift_plot(answer: Answer) -> str:
    """For two versions, their distributions: the area between those is the distance. For a history, its course."""
    if "commits" in answer.fields:
        return _drift_course(answer)
    before, after = (answer.fields["quantiles"][end] for end in ("from", "to"))
    if not before + after:
        return _nothing(answer)
    canvas = Canvas(f"Drift {answer.fields['distance']:.4f}: the area between the two curves")
    canvas.legend([("before", BLUE), ("after", ORANGE)])
    across, up = Scale(min(*before, *after, 0), max(*before, *after, 0), _AXIS_START, _END), Scale(0, 100, 340, 92)
    canvas.y_axis(up, across.start, across.end, "% of edges at or below")
    canvas.x_axis(across, across.ticks(), up.end, up.start, "curvature")
    for values, colour, dashes in ((before, BLUE, "none"), (after, ORANGE, "6 4")):
        canvas.curve(
            ((across(value), up(share)) for share, value in enumerate(values)), colour, stroke_dasharray=dashes
        )
    modules = _rows(answer, "modules")[:RANKED]
    bars = [(row, row["module"], row["distance"] * row["edges"]) for row in modules]
    return canvas.svg(_ranking(canvas, 412, "Each module's distance, times its edges", bars))


def neighbours_plot(answer: Answer) -> str:
    """The embedding on its two principal axes, coloured by module."""
    rows, centre = _rows(answer), answer.fields.get("of")
    if centre:
        title, named = f"The {len(rows)} nearest to {centre['symbol'][-60:]}", [centre, *rows]
        points = [(row["x"], row["y"], row["module"]) for row in named]
    else:
        chart, named = answer.fields["map"], rows
        title = f"The {len(chart['points']):,} best-connected nodes, with misplaced ones named"
        points = [(x, y, chart["modules"][module]) for x, y, module in chart["points"]]
    if len(points) < 2:
        return _nothing(answer)
    canvas, (xs, ys, modules) = Canvas(title), zip(*points, strict=True)
    colours = dict(zip((module for module, _ in Counter(modules).most_common()), PALETTE, strict=False))
    canvas.legend([*colours.items(), *[("other modules", GREY)] * (len(set(modules)) > len(colours))], room=240)
    across, up = Scale(min(xs), max(xs), 2 * MARGIN, _END), Scale(min(ys), max(ys), 540, 124)
    for x, y, module in sorted(points, key=lambda point: point[2] in colours):
        radius, opacity = (4, 0.8) if centre else (2.2, 0.45)
        canvas.add("circle", module, cx=across(x), cy=up(y), r=radius, fill=colours.get(module, GREY), opacity=opacity)
    taken: list[tuple[float, float, float]] = []
    for row in named:
        x, y, width = across(row["x"]), up(row["y"]), min(len(row["symbol"]), 40) * CHARACTER_WIDTH + 1
        left = x + 11 if x + 11 + width < WIDTH else x - 11 - width
        is_free = all(abs(y - at) > 15 or left > end + 22 or left + width + 22 < start for start, end, at in taken)
        if is_free and len(taken) < POINTS_NAMED:
            taken.append((left, left + width, y))
            canvas.add("circle", _place(row), cx=x, cy=y, r=7, fill="none", stroke="currentColor")
            canvas.text(left, y + 4, row["symbol"], room=width, font_weight="bold" if row is centre else "normal")
    return canvas.svg(564)


def _drift_course(answer: Answer) -> str:
    if not (rows := sorted(_rows(answer), key=lambda row: row["step"])):
        return _nothing(answer)
    commits = answer.fields["commits"]
    canvas = Canvas(f"Drift {answer.fields['distance']:.4f} over {commits:,} commits")
    canvas.legend([("from the first commit", BLUE), ("from the commit before", ORANGE)])
    highest = max(max(row["since_first"], row["distance"]) for row in rows)
    across, up = Scale(0, commits, _AXIS_START, _END), Scale(0, highest or 1, 340, 92)
    canvas.y_axis(up, across.start, across.end, "Wasserstein distance")
    canvas.x_axis(across, across.ticks(is_whole=True), up.end, up.start, f"commits from {answer.fields['first'][:12]}")
    course = [(across(0), up(0))]
    for row in rows:
        x, top = across(row["step"]), up(row["distance"])
        tip = f"{row['commit'][:12]} {row['subject']}" if row["commit"] else "the working tree"
        canvas.bar(x - 1.5, x + 1.5, top, up(0) - top, ORANGE, tip)
        course += (x, course[-1][1]), (x, up(row["since_first"]))
    canvas.curve([*course, (across.end, course[-1][1])], BLUE)
    return canvas.svg(392)


def _ranking(canvas: Canvas, top: float, title: str, bars: list[tuple[Row, str, float]]) -> float:
    """Labelled bars under a plot. Gives the height of the whole."""
    if not bars:
        return top - ROW
    canvas.text(MARGIN, top, title, font_weight="bold")
    length = Scale(0, max(abs(value) for _, _, value in bars), _LABELS_END + 120, _END - 40)
    for place, (row, label, value) in enumerate(bars):
        y = top + 24 + place * ROW
        canvas.text(length.start - 8, y, label, "end", length.start - 8 - MARGIN)
        canvas.bar(length.start, length(abs(value)), y - 10, 12, ORANGE, _place(row))
        canvas.text(length(abs(value)) + 6, y, f"{value:,.1f}")
    return top + 24 + len(bars) * ROW


def _rows(answer: Answer, key: str = "results") -> Sequence[Row]:
    return next(section.rows for section in answer.sections if section.key == key)


def _place(row: Row) -> str:
    return f"{row['path']}:{row['line']} {row['symbol']}"


def _pair(canvas: Canvas, end: float, y: float, one: str, other: str, sign: str) -> None:
    """Two names in the room left of `end`, with the sign between them in a column."""
    middle, room = (MARGIN + end) / 2, (end - MARGIN) / 2 - 10
    canvas.text(middle - 10, y, one, "end", room)
    canvas.text(middle, y, sign, "middle", opacity=0.75)
    canvas.text(middle + 10, y, other, room=room)


def _nothing(answer: Answer) -> str:
    canvas = Canvas("Nothing to plot")
    canvas.text(MARGIN, 54, answer.fields["finding"]["text"], room=WIDTH - 2 * MARGIN)
    return canvas.svg(76)
