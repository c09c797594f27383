"""Events about fleets: lists of repositories that are indexed together. All but the request are in one stream."""

import os
from hashlib import sha256
from pathlib import Path

import msgspec

from .event import Event

STREAM = "fleets"


class Member(msgspec.Struct, frozen=True):
    """One repository of a fleet, at one branch. It holds no credentials."""

    location: bytes
    """A URL, or an absolute path."""
    branch: str | None = None
    has_login: bool = False
    """Whether the fleet's file gives credentials for it. Each run reads them from there."""

    @property
    def source(self) -> str:
        return os.fsdecode(self.location)

    @property
    def key(self) -> str:
        return _short_hash(self.location + b"\0" + (self.branch or "").encode())


class Roster(msgspec.Struct, frozen=True):
    """What a fleet's file says, as a blob in MessagePack."""

    members: list[Member]
    seconds: float
    """How long one step may take for one repository."""


class FleetRequested(Event, frozen=True):
    """Asks for a run. It has no results if one is going on already."""

    file: bytes
    roster: bytes | None = None
    """The hash of a `Roster`. It is None in the schedule's own requests, which take the fleet as it stands."""
    schedule: str | None = None


class FleetDefined(Event, frozen=True):
    fleet: str
    file: bytes
    roster: bytes
    members: list[str]
    """Their keys. Later events name a member by its number in this list."""
    schedule: str | None


class FleetUnscheduled(Event, frozen=True):
    fleet: str


class FleetRunStarted(Event, frozen=True):
    """Its cause, the request, is also the cause of every other event of the run."""

    fleet: str


class Visited(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a run found in one member."""

    checkout: str | None = None
    commit: str | None = None
    files: int = 0
    symbols: int = 0
    parsed: int = 0
    error: bytes | None = None
    """The hash of the prose that says why it failed."""


class FleetAdvanced(Event, frozen=True):
    fleet: str
    visited: dict[int, Visited]
    repeated: list[int]
    """The members whose result is as it was the last time, so that a quiet fleet adds little to the log."""


class FleetRunEnded(Event, frozen=True):
    fleet: str
    error: bytes | None = None
    """The hash of the prose that says why the run as a whole could not go on."""
    parsed_by: dict[str, int] = msgspec.field(default_factory=dict)
    """How many files each Ray node parsed, by its id."""


def fleet_id(file: Path) -> str:
    """A fleet is known by the real path of its file."""
    return _short_hash(bytes(file))


def _short_hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]
