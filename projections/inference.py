"""The open requests to models, the replicas that may take them, and the tokens used."""

from collections import Counter
from typing import Self
from zlib import crc32

import msgspec

from ..events.event import Recorded
from ..events.inference import (
    STREAM,
    InferenceCompleted,
    InferenceFailed,
    InferenceRequested,
    InferenceStarted,
    ReplicaEnded,
    ReplicaPlanned,
    ReplicaReported,
)
from ..events.log import Log
from ..workspace.store import Store
from .folding import Fold

NS_PER_MS = 1_000_000
TURN_NS = 1_000_000_000
"""For this long a request is left to the replica whose turn it is. Then any may take it."""
PLACING_NS = 120 * 1_000_000_000
"""A replica that has not reported by then has found no place."""
FORGOTTEN_NS = 3600 * 1_000_000_000
"""What a killed asker left behind is dropped this long after its end."""


class OpenRequest(msgspec.Struct):
    position: int
    time: int
    correlation: str | None
    asked: InferenceRequested
    replica: str = ""
    attempts: int = 0

    @property
    def deadline(self) -> int:
        return self.time + self.asked.timeout_ms * NS_PER_MS


class ReplicaState(msgspec.Struct):
    plan: ReplicaPlanned
    expires: int
    report: ReplicaReported | None = None
    failure: bytes | None = None

    def is_running(self, now: int) -> bool:
        return self.report is not None and now < self.expires

    def is_ready(self, now: int) -> bool:
        return self.report is not None and self.report.ready and now < self.expires

    def is_loading(self, now: int) -> bool:
        return not self.failure and now < self.expires and not self.is_ready(now)

    def serves(self, request: OpenRequest) -> bool:
        return self.plan.pool == request.asked.pool and self.plan.asker in ("", request.asked.asker)


class Usage(msgspec.Struct):
    completions: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Queue(Fold):
    requests: dict[int, OpenRequest] = msgspec.field(default_factory=dict)
    replicas: dict[str, ReplicaState] = msgspec.field(default_factory=dict)
    usage: dict[str, Usage] = msgspec.field(default_factory=dict)
    """By model."""

    @classmethod
    def of(cls, store: Store, log: Log) -> Self:
        return cls.load(store, log, STREAM)

    def apply(self, recorded: Recorded) -> None:
        request = recorded.cause or 0
        match event := recorded.event:
            case InferenceRequested():
                position = recorded.position
                self.requests[position] = OpenRequest(position, recorded.time, recorded.correlation, event)
            case InferenceStarted() if request in self.requests:
                self.requests[request].replica, self.requests[request].attempts = event.replica, event.attempt
            case InferenceCompleted():
                self.requests.pop(request, None)
                usage = self.usage.setdefault(event.model, Usage())
                usage.completions += 1
                usage.prompt_tokens += event.prompt_tokens
                usage.completion_tokens += event.completion_tokens
            case InferenceFailed():
                self.requests.pop(request, None)
            case ReplicaPlanned():
                self._forget(recorded.time - FORGOTTEN_NS, event.slot)
                self.replicas[event.replica] = ReplicaState(event, recorded.time + PLACING_NS)
            case ReplicaReported() if (state := self.replicas.get(event.replica)) and not state.failure:
                state.report, state.expires = event, recorded.time + event.lease_ms * NS_PER_MS
            case ReplicaEnded(failure=None):
                self.replicas.pop(event.replica, None)
            case ReplicaEnded() if state := self.replicas.get(event.replica):
                state.report, state.failure = None, event.failure

    def on_ray(self) -> list[ReplicaState]:
        return sorted((state for state in self.replicas.values() if not state.plan.asker), key=lambda s: s.plan.slot)

    def share_of(self, replica: str, now: int, room: int) -> list[OpenRequest]:
        """The free requests that this replica should take: each goes to the ready replica with the least work.

        Every replica works this out for itself from the same events, so nobody has to hand work out.
        """
        ready = {name: state for name, state in self.replicas.items() if state.is_ready(now)}
        load = Counter(request.replica for request in self.requests.values())
        share: list[OpenRequest] = []
        for request in self.requests.values():
            if len(share) >= room:
                break
            able = [name for name, state in ready.items() if state.serves(request)]
            if request.replica in ready or now >= request.deadline or replica not in able:
                continue
            # Among equals, one task's requests favour one replica, which has the start of its prompt cached.
            turn = min(able, key=lambda name: (load[name], crc32(f"{name}{request.correlation}".encode())))
            load[turn] += 1
            if turn == replica or now >= request.time + TURN_NS:
                share.append(request)
        return share

    def _forget(self, before: int, slot: str) -> None:
        self.requests = {position: each for position, each in self.requests.items() if each.deadline > before}
        self.replicas = {
            name: state
            for name, state in self.replicas.items()
            if state.plan.slot != slot and (not state.plan.asker or state.expires > before)
        }
