"""A repository's intent, folded from the log. It holds hashes, and no prose."""

from typing import ClassVar, Self

import msgspec

from ...events.event import Recorded
from ...events.intent import (
    ClauseKept,
    ClauseReleased,
    IntentFailed,
    IntentPlaced,
    IntentWritten,
    SpecLinked,
    SpecUnlinked,
    intent_stream,
)
from ...events.log import Log
from ...workspace.store import Store
from ..folding import Fold


class Written(msgspec.Struct, array_like=True, gc=False):
    reply: bytes
    model: str


class Book(Fold):
    layout: ClassVar[int] = 1

    written: dict[str, Written] = msgspec.field(default_factory=dict)
    """By key."""
    failed: dict[str, bytes] = msgspec.field(default_factory=dict)
    """By key, the reason."""
    placed: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)
    """By path and symbol, the key that was last compiled there, in any checkout."""
    kept: dict[str, ClauseKept] = msgspec.field(default_factory=dict)
    links: dict[str, SpecLinked] = msgspec.field(default_factory=dict)
    completion_tokens: int = 0
    """Of all the replies in `written`."""

    @classmethod
    def current(cls, store: Store, log: Log, repository: str) -> Self:
        return cls.load(store, log, intent_stream(repository))

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case IntentWritten():
                self.completion_tokens += event.completion_tokens * (event.key not in self.written)
                self.written[event.key] = Written(event.reply, event.model)
                self.failed.pop(event.key, None)
            case IntentFailed():
                self.failed[event.key] = event.reason
            case IntentPlaced():
                self.placed.setdefault(event.path, {})[event.symbol] = event.key
            case ClauseKept():
                self.kept[event.id] = event
            case ClauseReleased():
                self.kept.pop(event.id, None)
            case SpecLinked():
                self.links[event.id] = event
            case SpecUnlinked():
                self.links.pop(event.id, None)
