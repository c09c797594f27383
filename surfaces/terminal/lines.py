"""What each panel of the terminal view lists, in words and colours."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from rich.text import Text

from ...events.agents import CLEARED, ENDED
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ..answer import Row, printable
from ..live import wording
from ..live.coordination import Coordination
from ..live.heat import Heat
from ..memory.shelf import short
from ..times import iso

BAR_CELLS, OVERLAPS, LETTERS = 8, 5, 5
_HUES = ("#e06c75", "#d19a66", "#a8a833", "#3fae7a", "#2aa9b5", "#559be0", "#9a86e8", "#d07abd")
_TONES = {
    state: tone
    for tone, states in {
        "green": "passed working",
        "yellow": "untested override unowned",
        "red": "failed denial denied refused violation violated",
        "cyan": "edit commit",
        "#a98be8": "decision note",
    }.items()
    for state in states.split()
}


class Line(NamedTuple):
    key: str
    """The cursor stays on it when the panel is drawn again."""
    text: Text
    more: Sequence[str] = ()
    """What opening the line adds."""


def feed_lines(rows: list[Row], root: str, now: int) -> list[Line]:
    return [
        Line(
            f"{row['position']} {row['kind']}",
            _joined(_age(row, now), _state(row["kind"]), _agent(row["agent"]), _told(row["text"], root)),
            [f"@{row['position']} {iso(row['time'])}", *row["paths"]],
        )
        for row in rows
    ]


def heat_lines(heat: Heat) -> list[Line]:
    lines = []
    for row in heat.files:
        bar = Text(f"{'█' * ceil(BAR_CELLS * row['edits'] / heat.files[0]['edits']):{BAR_CELLS}}", "#f0701e")
        zones = [
            f"{zone['symbol']} by {zone['agent']}, {zone['tested']}; blast zone: {_keys(zone['zone']) or 'empty'}"
            for zone in heat.zones
            if zone["path"] == row["path"]
        ]
        text = _joined(bar, f"{row['edits']:3}", _state(row["tested"] or ""), row["path"])
        lines.append(Line(row["path"], text, zones))
    return lines


def coordination_lines(team: Coordination, root: str, now: int) -> list[Line]:
    """Open collisions lead, since they are what a person may have to settle."""
    lines = [
        Line(
            f"overlap {row['position']} {row['owner']}",
            _joined(_state(row["outcome"]), _agent(row["agent"]), "ran into", _agent(row["owner"])),
            [_keys(row["keys"])],
        )
        for row in team.overlaps
        if row["is_live"]
    ][:OVERLAPS]
    lines += (_agent_line(row, root) for row in team.agents if row["state"] not in (ENDED, CLEARED))
    for row in team.claims:
        owns = "reaches here from another repository" if row["is_elsewhere"] else _keys(row["core"])
        text = _joined(_state("claim"), _agent(row["agent"]), owns, Text(f"{row['minutes_left']} min", "dim"))
        lines.append(Line(f"claim {row['claim']}", text, [row["reason"], f"blast zone: {_keys(row['zone'])}"]))
    for row in team.mail[:LETTERS]:
        text = _joined(_state("mail"), _agent(row["from"]), "to", _agent(row["to"]), row["text"], _age(row, now))
        lines.append(Line(f"mail {row['position']}", text))
    return lines + [_agent_line(row, root) for row in team.agents if row["state"] in (ENDED, CLEARED)]


def _agent_line(row: Row, root: str) -> Line:
    unread = Text(f"({row['unread']} unread)" if row["unread"] else "", "dim")
    doing = _told(row["doing"]["text"], root) if row["doing"] else ""
    text = _joined(_state(row["state"]), _agent(row["agent"]), unread, doing)
    return Line(f"agent {row['agent']}", text, [row["agent"], f"last seen {iso(row['time'])}"])


def _joined(*parts: str | Text) -> Text:
    return Text(" ").join(part if isinstance(part, Text) else Text(printable(part)) for part in parts if part)


def _age(row: Row, now: int) -> Text:
    return Text(f"{wording.relative(row['time'], now).removesuffix(' ago'):>6}", "dim")


def _state(state: str) -> Text:
    return Text(f"{printable(state):8}", _TONES.get(state, "dim"))


def _agent(name: str | None) -> Text:
    return Text(printable(short(name)), f"bold {_HUES[wording.hue(name)]}") if name else Text("no agent", "dim")


def _told(told: str, root: str) -> Text:
    phrases = wording.phrases(told, root)
    return Text.assemble(*((printable(each.text), "italic" if each.kind == "quote" else "") for each in phrases))


def _keys(named: Iterable[Key]) -> str:
    return ", ".join(map(keys.spelled, named))
