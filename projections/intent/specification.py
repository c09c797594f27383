"""What is said of each unit of one version: the model's clauses, under those that people have kept."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

import msgspec

from ...errors import WakelineError
from ...events.blobs import Blobs
from ...events.intent import ClauseKept, SpecLinked
from ...events.memory import Anchor
from ...events.prose import ERASED, get_prose
from ...kernels.intent.replies import KINDS, PURPOSE, Intent
from ..graph.graph import Graph, Node
from ..memory.anchors import Anchors
from .book import Book, Written
from .units import Place, Unit, Units

ID_CHARACTERS = 7


class Clause(msgspec.Struct):
    id: str
    kind: str
    text: str
    author: str
    """A model's name, or the id of a person or an agent."""
    by_model: bool
    stale: bool
    """The code has changed since it was written, or last pinned."""
    pinned_by: str = ""
    check: str = ""


class _Stored(Intent):
    """Redaction may have made a sentence longer than a reply's may be."""

    purpose: str
    preconditions: list[str]
    postconditions: list[str]
    invariants: list[str]


class Specification:
    def __init__(self, book: Book, blobs: Blobs, graph: Graph, source: Callable[[str], bytes]) -> None:
        self.book, self._blobs = book, blobs
        self.units = Units(graph, source)
        self._anchors = Anchors(graph, self.units.source)

    def clauses(self, unit: Unit) -> list[Clause]:
        """In the order of their kinds. A person's come first, and a person's purpose hides the model's."""
        kept = self.kept.get(unit.place, [])
        own = [self.kept_clause(each, unit) for each in kept if each.text]
        hidden = {(each.kind, self.prose(text)) for each in kept for text in (each.text, each.replaces)}
        has_purpose = any(each.kind == PURPOSE for each in own)
        written = (
            each
            for each in self._written_clauses(unit)
            if (each.kind, each.text) not in hidden and not (has_purpose and each.kind == PURPOSE)
        )
        return sorted([*own, *written], key=lambda each: KINDS.index(each.kind))

    def kept_clause(self, kept: ClauseKept, unit: Unit | None) -> Clause:
        text, is_stale = self.prose(kept.text), unit is None or kept.key != self.key_of(unit)
        return Clause(
            kept.id, kept.kind, text, kept.author, kept.by_model, is_stale, kept.pinned_by, self.prose(kept.check)
        )

    def key_of(self, unit: Unit) -> str | None:
        """None where the source has left the store, so that nothing can be shown to be fresh."""
        try:
            return unit.key
        except WakelineError:
            return None

    def is_written(self, key: str | None) -> bool:
        written = self.book.written.get(key or "")
        return written is not None and self._blobs.has(written.reply)

    def intent(self, key: str) -> Intent | None:
        text = self.prose(self.book.written[key].reply) if key in self.book.written else ERASED
        return None if text == ERASED else msgspec.json.decode(text, type=_Stored)

    def failure(self, unit: Unit) -> str:
        """Why the model gave no intent for the code as it is."""
        reason = self.book.failed.get(self.key_of(unit) or "")
        return "" if reason is None or self.is_written(unit.key) else self.prose(reason)

    def prose(self, hash: bytes | None) -> str:
        return get_prose(self._blobs, hash)

    @cached_property
    def kept(self) -> dict[Place, list[ClauseKept]]:
        """By where their code is now, or was if it is gone."""
        found: dict[Place, list[ClauseKept]] = {}
        for each in self.book.kept.values():
            found.setdefault(self.place_of(each.about), []).append(each)
        return found

    @cached_property
    def links(self) -> dict[Place, list[SpecLinked]]:
        found: dict[Place, list[SpecLinked]] = {}
        for each in self.book.links.values():
            found.setdefault(self.place_of(each.about), []).append(each)
        return found

    def place_of(self, anchor: Anchor) -> Place:
        """It follows a symbol that has moved or taken another name."""
        node = self.node_of(anchor) if anchor.symbol else None
        return (node.path, node.symbol.qualified) if node else (anchor.path, anchor.symbol)

    def node_of(self, anchor: Anchor) -> Node | None:
        nodes = self._nodes((anchor.path, anchor.symbol))
        if anchor.symbol and not nodes:
            # The search reads sources, one of which may have been erased.
            with suppress(WakelineError):
                nodes = self._anchors.standing(anchor).nodes
        return next(iter(nodes), None)

    def anchor(self, place: Place) -> Anchor:
        return self._anchors.of(self._nodes(place)) if place[1] else Anchor(*place, b"")

    def _nodes(self, place: Place) -> list[Node]:
        return [Node(place[0], each) for each in self.units.graph.symbols(place[0]) if each.qualified == place[1]]

    def _written_clauses(self, unit: Unit) -> list[Clause]:
        """Those for the code as it is, or else the last that were compiled here."""
        present = self.key_of(unit) or ""
        for key in (present, self.book.placed.get(unit.path, {}).get(unit.symbol, "")):
            if intent := self.intent(key):
                written = self.book.written[key]
                return [
                    Clause(_id(written, unit, number), kind, text, written.model, True, key != present)
                    for number, (kind, text) in enumerate(intent.clauses())
                ]
        return []


def _id(written: Written, unit: Unit, number: int) -> str:
    """It changes with each reply, so a clause that a person has not seen cannot be pinned by mistake."""
    return sha256(written.reply + repr((unit.place, number)).encode()).hexdigest()[:ID_CHARACTERS]
