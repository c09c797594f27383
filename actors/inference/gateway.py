"""A replica's only way to the log: append and read, in the one stream that concerns it.

A replica may run on another machine, so it is given this and never the store. On Ray, this is an actor on the
store's node, and the replica holds a stand-in with the same methods.
"""

import time
from collections.abc import Sequence
from typing import Protocol

from ...errors import WakelineError
from ...events.blobs import Packed
from ...events.event import Recorded
from ...events.inference import (
    STREAM,
    InferenceCompleted,
    InferenceFailed,
    InferenceRequested,
    InferenceStarted,
    ReplicaReported,
)
from ...events.log import Log
from ...events.prose import get_prose

NAME = "inference"
PAGE_EVENTS = 1000

Appended = InferenceStarted | InferenceCompleted | InferenceFailed | ReplicaReported


class Gateway(Protocol):
    def append(
        self, event: Appended, blobs: Sequence[Packed] = (), request: int | None = None, key: str | None = None
    ) -> Recorded:
        """Append the event after its blobs. If the key was used before, the result is that of its first use."""
        ...

    def read(self, after: int, seconds: float) -> tuple[list[Recorded], int]:
        """The stream above version `after`, waiting that long if it has nothing; and the time at the log."""
        ...

    def read_prompt(self, request: int) -> str: ...


class LogGateway:
    def __init__(self, log: Log) -> None:
        self._log = log

    def append(
        self, event: Appended, blobs: Sequence[Packed] = (), request: int | None = None, key: str | None = None
    ) -> Recorded:
        if not isinstance(event, Appended):
            raise WakelineError(f"a replica cannot append {type(event).__name__}")
        if key and (first := self._log.find(key)):
            return first[0]
        correlation = self._request(request)[0].correlation if request else None
        self._log.blobs.put(blobs)
        return self._log.append([(STREAM, event)], actor=NAME, cause=request, correlation=correlation, key=key)[0]

    def read(self, after: int, seconds: float) -> tuple[list[Recorded], int]:
        if self._log.stream_version(STREAM) <= after:
            deadline = time.monotonic() + seconds
            with self._log.listen() as listener:
                while self._log.stream_version(STREAM) <= after and (left := deadline - time.monotonic()) > 0:
                    listener.wait(left)
        return list(self._log.read_stream(STREAM, after, after + PAGE_EVENTS)), time.time_ns()

    def read_prompt(self, request: int) -> str:
        return get_prose(self._log.blobs, self._request(request)[1].prompt)

    def _request(self, position: int) -> tuple[Recorded, InferenceRequested]:
        recorded = self._log.get(position)
        if recorded is None or not isinstance(event := recorded.event, InferenceRequested):
            raise WakelineError(f"event {position} is not a request to a model")
        return recorded, event
