"""Events about claims and edits. Times are nanoseconds since 1970, and a claim's id is the position of its request."""

import msgspec

from .event import Event

CLAIMS = "claims"
"""One stream for the whole store, so that one conditional append settles any race."""

Keys = tuple[tuple[str, str], ...]


def edit_stream(checkout: str) -> str:
    return f"edits/{checkout}"


class FarZone(msgspec.Struct, frozen=True):
    """The part of a blast zone that lies in another repository."""

    repository: str
    name: str
    zone: Keys
    origin: str
    """The name of the repository that has the core."""
    edge: str
    """The kind of edge that leads there, such as `call` or `http`."""


class Stake(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a claim owns, or what an edit or a request would."""

    core: Keys = ()
    zone: Keys = ()
    watched: Keys = ()
    """The part of the core whose callers are owned too, even those that only another checkout has."""
    far: tuple[FarZone, ...] = ()


class Clash(msgspec.Struct, frozen=True, omit_defaults=True):
    key: tuple[str, str]
    claim: int
    owner: str
    part: str
    """Where the key is in that claim: its core or its zone; or `callee`, for a core that the edited code calls."""
    repository: str | None = None
    """The name of the one that has the key, if that is not the asker's."""


class ClaimRequested(Event, frozen=True):
    repository: str
    checkout: str
    stake: Stake
    seconds: int
    reason: bytes | None = None
    force: bool = False


class ReleaseRequested(Event, frozen=True):
    claims: tuple[int, ...]
    to: str | None = None
    force: bool = False


class ClaimGranted(Event, frozen=True):
    claim: int
    agent: str
    repository: str
    stake: Stake
    explicit: bool
    seconds: int
    """How long it lasts after its owner's last sign of life."""
    expires: int
    reason: bytes | None = None


class ClaimRefused(Event, frozen=True):
    clashes: tuple[Clash, ...]


class ClaimsRenewed(Event, frozen=True):
    claims: tuple[int, ...]
    start: int


class ClaimsReleased(Event, frozen=True):
    claims: tuple[int, ...]
    why: str
    """released, turn ended, session ended, or overridden."""


class ClaimsHandedOver(Event, frozen=True):
    claims: tuple[int, ...]
    to: str


class EditedFile(msgspec.Struct, frozen=True):
    path: str
    before: bytes | None
    """The hash of the file, for `sources.get_source`, or None for no file."""
    after: bytes | None
    symbols: tuple[str, ...]


class Edit(Event, frozen=True):
    """What the two reports of an edit share. Both are requests to the coordinator, in the checkout's `edits` stream."""

    repository: str
    checkout: str
    call: str
    """The same before and after one tool call."""
    files: tuple[EditedFile, ...]
    stake: Stake = Stake()
    callees: Keys = ()
    """What the edited symbols use, in the editor's checkout."""
    broken_rules: tuple[str, ...] = ()
    detail: bytes | None = None
    """Prose on how they are broken."""


class EditProposed(Edit, frozen=True):
    """Nothing is written yet, so its files have no `after`."""

    unknown: Keys = ()
    """Files that will change in some way that cannot be foreseen. They must be free, but are not claimed."""


class EditMade(Edit, frozen=True):
    """Its stake is empty if the gate has passed this very edit, or if no agent answers for it."""

    author: str | None = None
    """None if that is uncertain."""
    means: str = "tool"
    """tool, shell, git or formatter."""
    blast_zone: Keys = ()
    summary: bytes | None = None
    """Prose: what one of Wakeline's own commands was asked to do, such as `rename tax to duty`."""


class EditPassed(Event, frozen=True):
    pass


class EditDenied(Event, frozen=True):
    clashes: tuple[Clash, ...]


class ViolationRaised(Event, frozen=True):
    """An edit that the gate would have denied has been made."""

    clashes: tuple[Clash, ...]


class ShellStarted(Event, frozen=True):
    call: str
    nature: str
    commit: str | None
    dirty: bytes
    """The hash of a blob: for each path that differs from the commit, the hash of its content or None."""


class ShellEnded(Event, frozen=True):
    call: str


class GateSwitched(Event, frozen=True):
    """In the stream `gate`."""

    checkout: str
    on: bool
    at: int
    """When the switch was thrown, which may be long before a store could record it."""
