"""Requests to a language model, their outcomes, and the replicas that serve them. All are in one stream."""

from typing import Literal

from .event import Event

STREAM = "inference"


class InferenceRequested(Event, frozen=True):
    prompt: bytes
    """The hash of a prose blob: the messages and the reply's schema, as JSON."""
    pool: str
    """Stands for the model and where it is served. Only a replica of this pool takes the request."""
    asker: str
    max_tokens: int
    temperature: float
    timeout_ms: int
    public_key: bytes
    """Seals a reply that redaction would change. The private key never leaves the asker's memory."""


class InferenceStarted(Event, frozen=True):
    """Its cause is the request. Each attempt has one key, so one replica wins it."""

    replica: str
    attempt: int


class InferenceCompleted(Event, frozen=True):
    replica: str
    model: str
    reply: bytes
    """The hash of a prose blob."""
    sealed: bytes | None
    """If redaction changed the reply, the hash of a prose blob: the exact reply, encrypted for the asker, in Base64."""
    prompt_tokens: int
    completion_tokens: int
    truncated: bool


class InferenceFailed(Event, frozen=True):
    reason: Literal["cancelled", "timeout", "error"]
    detail: bytes | None = None
    """The hash of a prose blob."""


class ReplicaPlanned(Event, frozen=True):
    """It replaces whichever replica had the slot, whose requests are then free to take."""

    replica: str
    slot: str
    pool: str
    model: str
    asker: str = ""
    """Set for an embedded replica, which serves only the process that hosts it."""


class ReplicaReported(Event, frozen=True):
    """A heartbeat. The lease counts from the event's time, so a replica's own clock does not matter."""

    replica: str
    node: str
    pid: int
    gpus: list[str]
    ready: bool
    lease_ms: int


class ReplicaEnded(Event, frozen=True):
    replica: str
    failure: bytes | None = None
    """The hash of a prose blob that says why it was given up."""


def outcome_key(request: int) -> str:
    """Completion, failure, timeout and cancellation all append under it, so only the first counts."""
    return f"request/{request}"
