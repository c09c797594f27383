"""A small SVG canvas. Text and rules take the colour of the page, and the palette reads on white and on black."""

from collections.abc import Iterable, Sequence
from math import ceil, floor, log10
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from ..answer import printable

WIDTH = 900
MARGIN = 24
BLUE, ORANGE, GREY = "#3584e4", "#d9661f", "#8a8f98"
PALETTE = (BLUE, ORANGE, "#26a269", "#b065d6", "#b39400", "#e0558e")
CHARACTER_WIDTH = 7.3
"""Of the monospaced font, by which labels are cut to fit."""
# `:root` matches only a file that is shown by itself or as an image. Inline, the page's colours are inherited.
_STYLE = (
    "svg.wakeline-plot:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){svg.wakeline-plot:root{color:#e6edf3;background:#0d1117}}"
)


class Scale(NamedTuple):
    """From values to pixels."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high != self.low else 0.5
        return self.start + share * (self.end - self.start)

    def ticks(self, is_whole: bool = False) -> list[tuple[float, str]]:
        """About five round values, each as its pixel and its label."""
        rough = (self.high - self.low) / 6 or 1
        unit = 10 ** floor(log10(rough))
        step = max(next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough), is_whole)
        values = [number * step for number in range(ceil(self.low / step), floor(self.high / step) + 1)]
        return [(self(value), f"{value:,.6g}") for value in values]


class Canvas:
    def __init__(self, title: str) -> None:
        self._root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "wakeline-plot", "role": "img"})
        self._root.attrib |= {"font-family": "ui-monospace, monospace", "font-size": "12", "fill": "currentColor"}
        SubElement(self._root, "title").text = _safe(title)
        SubElement(self._root, "style").text = _STYLE
        self.text(MARGIN, 30, title, font_size=15, font_weight="bold")

    def svg(self, height: float) -> str:
        self._root.set("viewBox", f"0 0 {WIDTH} {height:.0f}")
        return tostring(self._root, encoding="unicode") + "\n"

    def add(self, tag: str, tip: str = "", /, **attributes: float | str) -> Element:
        """`tip` shows under the pointer."""
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        element = SubElement(self._root, tag, written)
        if tip:
            SubElement(element, "title").text = _safe(tip)
        return element

    def text(
        self, x: float, y: float, text: str, anchor: str = "start", room: float = WIDTH, **more: float | str
    ) -> None:
        """What does not fit in `room` is cut from the start, since the end of a path says most."""
        fitting, text = int(room / CHARACTER_WIDTH), _safe(text)
        self.add("text", x=x, y=y, text_anchor=anchor, **more).text = (
            text if len(text) <= fitting else "…" + text[1 - fitting :]
        )

    def bar(self, one: float, other: float, y: float, height: float, colour: str, tip: str = "") -> None:
        self.add("rect", tip, x=min(one, other), y=y, width=max(abs(other - one), 1.5), height=height, fill=colour)

    def curve(self, points: Iterable[tuple[float, float]], colour: str, **more: float | str) -> None:
        listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", points=listed, fill="none", stroke=colour, stroke_width=2, **more)

    def x_axis(self, scale: Scale, ticks: Sequence[tuple[float, str]], top: float, bottom: float, label: str) -> None:
        for x, text in ticks:
            self.add("line", x1=x, x2=x, y1=top, y2=bottom, stroke="currentColor", opacity=0.15)
            self.text(x, bottom + 16, text, "middle")
        self.text((scale.start + scale.end) / 2, bottom + 36, label, "middle", opacity=0.75)

    def y_axis(self, scale: Scale, left: float, right: float, label: str, is_whole: bool = False) -> None:
        for y, text in scale.ticks(is_whole):
            self.add("line", x1=left, x2=right, y1=y, y2=y, stroke="currentColor", opacity=0.15)
            self.text(left - 8, y + 4, text, "end")
        self.text(MARGIN, scale.end - 12, label, opacity=0.75)

    def legend(self, entries: Iterable[tuple[str, str]], room: float = 260) -> None:
        """Labels with their colours, under the title, in as many lines as they need."""
        x, y = float(MARGIN), 54
        for label, colour in entries:
            width = min(len(label) * CHARACTER_WIDTH, room) + 36
            x, y = (x, y) if x + width <= WIDTH else (MARGIN, y + 18)
            self.bar(x, x + 10, y - 9, 10, colour)
            self.text(x + 15, y, label, room=room)
            x += width


def _safe(text: str) -> str:
    """XML cannot hold these two characters, even escaped."""
    return printable(text).replace("\ufffe", "?").replace("\uffff", "?")
