"""What an actor is, and the table of them. An actor knows nothing of the host that runs it."""

import importlib
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar

import msgspec

from ..events.event import Event, Recorded
from ..events.log import Log
from ..kernels.progress import Progress
from ..workspace.store import Store

# Each is imported only by the process that hosts it.
ACTORS: Mapping[str, str] = {
    "indexer": ".indexer.actor:Indexer",
    "coordinator": ".coordinator.actor:Coordinator",
    "memory": ".memory.actor:Memory",
    "geometry": ".geometry.actor:Geometry",
}


class Outcome(msgspec.Struct):
    events: list[tuple[str, Event]] = []
    """The results, each with its stream."""
    expect: dict[str, int] = {}
    """The stream versions that the decision rests on. If one has moved, the request is handled again."""


class Actor:
    name: ClassVar[str]
    parts: ClassVar[Mapping[str, str]] = {}
    """For a type of request, the class that handles it under this actor's name. Each is imported at need."""

    def __init__(self, store: Store, log: Log) -> None:
        self.store = store
        self.log = log
        self._parts: dict[str, Actor] = {}

    def part_for(self, request_type: str) -> "Actor":
        location = self.parts.get(request_type)
        if location is None:
            return self
        if location not in self._parts:
            self._parts[location] = load(location)(self.store, self.log)
        return self._parts[location]

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        """Decide what to append; the host appends it.

        This may run more than once for a request, and only one outcome is kept, so its other effects
        must be harmless to repeat. A `WakelineError` is recorded, and raised again in the requester.
        """
        raise NotImplementedError

    def due(self, now_ns: int) -> Mapping[str, Event]:
        """The requests that the actor makes of itself by now, such as a scheduled one, each under a key.

        Only a long-lived host asks, about once a second. A key is appended once, however often it is given.
        """
        return {key: request for kind in self.parts for key, request in self.part_for(kind).due(now_ns).items()}

    def guard(self, request: Recorded) -> AbstractContextManager[object]:
        """Held from before `handle` until its outcome is in the log."""
        return nullcontext()

    def close(self) -> None:
        """Release what was kept between requests."""
        while self._parts:
            self._parts.popitem()[1].close()


def request_stream(name: str) -> str:
    return f"requests/{name}"


def load(location: str) -> type[Actor]:
    module, _, name = location.partition(":")
    return getattr(importlib.import_module(module, __package__), name)
