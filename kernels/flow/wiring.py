"""The middle layer of a language's builder: it lays down steps, and leads each jump to where it ends.

It never walks the syntax tree. `Builder` does, and says what each statement is made of.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from . import graph as g
from .draft import EXIT, TEXT_CHARACTERS_MAX, Draft, Loose, excerpt
from .graph import Step
from .reader import Effects, Reader

RETURNED = "%return"


@dataclass
class Frame:
    """A statement that jumps can leave or aim at."""

    takes: tuple[str, ...] = ()
    """The jumps without a label that end here."""
    labels: tuple[str, ...] = ()
    result: str = ""
    cleans_up: bool = False
    """Every jump stops here first, for a `finally`."""
    jumps: dict[tuple[str, str], list[Loose]] = field(default_factory=dict)
    head: int = 0
    """Of a switch: the step that chooses."""
    has_default: bool = False

    def arrived(self, kind: str) -> list[Loose]:
        return [end for (each, _), ends in self.jumps.items() if each == kind for end in ends]


class Wiring(Reader):
    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source)
        self.draft = Draft(function.start_point[0] + 1, function.end_point[0] + 1)
        self.ends = [Loose(g.ENTRY)]
        """The edges that lead to whatever comes next. With none, that is unreachable."""
        self.frames: list[Frame] = []
        self.guards: list[Frame] = []
        """Those of the frames that an exception stops at."""
        self.exits: list[Loose] = []
        self._places: dict[str, int] = {}
        self._origin = 0
        self._has_halted = False

    def emit(self, node: Node, until: Node | None = None, role: str = "", defines: str = "", prefix: str = "") -> int:
        """Make a step of the effects read so far. Its text runs from `node` to the end of `until`."""
        last, effects, self.effects = until or node, self.effects, Effects()
        text = self.source[node.start_byte : min(last.end_byte, node.start_byte + 4 * TEXT_CHARACTERS_MAX)]
        step = Step(node.start_point[0] + 1, last.end_point[0] + 1, prefix + excerpt(text), role=role)
        step.defines = tuple(dict.fromkeys([*effects.defines, defines] if defines else effects.defines))
        step.uses, step.calls = tuple(dict.fromkeys(effects.uses)), tuple(effects.calls)
        if defines == RETURNED:
            step.role = role or g.RETURNS_VALUE
        number = self._add(step)
        if self.guards:
            self.raise_from([Loose(number, g.EXCEPTION)])
        return number

    def junction(self, node: Node) -> int:
        return self._add(Step(node.start_point[0] + 1, node.start_point[0] + 1, ""))

    def _add(self, step: Step) -> int:
        self._origin += 1
        step.origin, self._has_halted = self._origin, False
        number = self.draft.add(step, self.ends)
        self.ends = [Loose(number)]
        return number

    def fork(self, step: int) -> list[Loose]:
        """Go on where the step's test holds, and return the other way."""
        self.ends = [Loose(step, g.TRUE)]
        return [Loose(step, g.FALSE)]

    def case(self, label: str | None) -> None:
        """None is the default. Labels with no statement between them make one arm."""
        frame = next((each for each in reversed(self.frames) if each.head), None)
        if frame is None:
            return
        frame.has_default |= label is None
        new = Loose(frame.head, g.DEFAULT) if label is None else Loose(frame.head, g.CASE, excerpt(label.encode()))
        if self.ends and (earlier := self.ends[-1]).source == frame.head:
            self.ends.pop()
            joined = Loose(frame.head, g.CASE, excerpt(f"{earlier.label}, {label}".encode()))
            new = joined if earlier.kind == new.kind == g.CASE else Loose(frame.head, g.DEFAULT)
        self.ends.append(new)

    def jump(self, kind: str, label: str = "") -> None:
        ends, self.ends = self.ends, []
        if kind in (g.RETURN, g.THROW, g.HALT):
            ends = [end._replace(kind=kind) if end.kind == g.NEXT else end for end in ends]
        if kind == g.THROW:
            self.raise_from(ends)
        elif frame := None if kind == g.HALT else self.aim(kind, label, past_cleanup=False):
            frame.jumps.setdefault((kind, label), []).extend(ends)
        else:
            self.exits += ends

    def aim(self, kind: str, label: str = "", past_cleanup: bool = True) -> Frame | None:
        for frame in reversed(self.frames):
            if (frame.cleans_up and not past_cleanup) or (label in frame.labels if label else kind in frame.takes):
                return frame
        return None

    def raise_from(self, ends: Iterable[Loose]) -> None:
        if not self.guards:
            self.exits += ends
            return
        guard = self.guards[-1]
        unwinds = all(each.cleans_up for each in self.guards)
        raised = guard.jumps.setdefault((g.THROW, ""), [])
        raised += (end._replace(kind=g.UNWIND) if unwinds and end.kind == g.EXCEPTION else end for end in ends)

    def place(self, label: Node) -> int:
        """The step that a `goto` of this label leads to."""
        if (name := self.text(label)) not in self._places:
            self._places[name] = self.draft.add(Step(label.start_point[0] + 1, label.start_point[0] + 1, ""))
        return self._places[name]

    def mark(self, label: Node) -> None:
        self.draft.link(self.ends, place := self.place(label))
        self.draft.steps[place].line = self.draft.steps[place].end_line = label.start_point[0] + 1
        self.ends = [Loose(place)]
        self.junction(label)

    def goto(self, node: Node, label: Node | None) -> None:
        self.emit(node)
        self.draft.link(self.ends, self.place(label) if label else EXIT)
        self.ends = []

    @contextmanager
    def guarded(self, cleans_up: bool = False) -> Iterator[Frame]:
        self.frames.append(frame := Frame(cleans_up=cleans_up))
        self.guards.append(frame)
        yield frame
        self.frames.pop()
        self.guards.pop()

    def close(self) -> None:
        # A label that is nowhere in sight, as when a macro holds it, leads out of the function.
        unmarked = [Loose(place) for place in self._places.values() if not self.draft.leaving[place]]
        self.draft.link(self.exits + unmarked, EXIT)
