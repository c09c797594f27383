"""The pinned contracts and the accepted findings of a repository, folded from the log."""

from typing import ClassVar, Self

import msgspec

from ...events.contracts import ContractPinned, ContractUnpinned, FindingsAccepted, contracts_stream
from ...events.event import Recorded
from ...events.log import Log
from ...workspace.store import Store
from ..folding import Fold


class Promise(msgspec.Struct):
    """The part of a contract that a change is held to. It is stored as JSON, and a new field needs a default."""

    signatures: list[str]
    visibility: str
    effects: list[str]
    errors: list[str]
    routes: dict[str, list[str]]
    """By method and URL, the fields of each response."""


class Pin(msgspec.Struct):
    path: str
    symbol: str
    promise: bytes
    agent: str
    position: int


class Promises(Fold):
    layout: ClassVar[int] = 1

    pins: dict[str, Pin] = msgspec.field(default_factory=dict)
    """By `path::symbol`."""
    accepted: dict[str, str] = msgspec.field(default_factory=dict)
    """For a finding's id, the decision that accepts it."""

    @classmethod
    def current(cls, store: Store, log: Log, repository: str) -> Self:
        return cls.load(store, log, contracts_stream(repository))

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case ContractPinned():
                pin = Pin(event.path, event.symbol, event.promise, recorded.actor, recorded.position)
                self.pins[f"{event.path}::{event.symbol}"] = pin
            case ContractUnpinned():
                self.pins.pop(f"{event.path}::{event.symbol}", None)
            case FindingsAccepted():
                self.accepted |= dict.fromkeys(event.findings, event.decision)
