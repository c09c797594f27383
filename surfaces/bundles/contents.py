"""What a bundle holds. Its first part is a `Manifest` in MessagePack, and each further part is one blob."""

import msgspec

from ...events import agents, claims, commits, indexing, memory, runs, sessions
from ...events.event import Event
from ...events.imports import Project, Scope
from ..times import iso

EVENTS_MAX = 1_000_000

_ALL_OF = (agents, claims, commits, indexing, memory, runs, sessions)
_SHOWN = """
    RepositoryRegistered CheckoutBound CheckoutIndexed IndexRequested CommitsLinked
    ActivityReported AgentSeen AgentDescribed CallBound MailPosted
    Prompted TurnEnded StopHeld ToolCalled SubagentStarted CodeChanged
    ClaimRequested ReleaseRequested ClaimGranted ClaimRefused ClaimsReleased ClaimsHandedOver GateSwitched
    EditProposed EditMade EditPassed EditDenied ViolationRaised ShellStarted ShellEnded
    EntryOffered EntryRecorded NoteMerged ForgettingRequested EntryForgotten
    TaskChangeRequested TaskChanged TaskVerified TaskRefused
    RunRequested RunOpened RunPlanned AssignmentRequested TaskAssigned TaskDeferred WorkStarted WorkSubmitted
    AttemptReported AttemptFailed TaskPassed TaskFailed TaskBlocked CancelRequested CancelOrdered EndRequested RunEnded
"""
TYPES: dict[str, type[Event]] = {
    name: getattr(module, name) for module in _ALL_OF for name in _SHOWN.split() if hasattr(module, name)
}
"""The only types that leave a store. A new type stays in, until someone has judged what it can reveal."""


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    project: Project
    covers: Scope
    events: list[bytes]
    """Their stored bytes, in the order of the log."""
    earlier_sizes: list[int]
    """Those of the checkpoints of the log's earlier bundles."""
    proof: list[bytes]
    masked: dict[bytes, bytes]
    """From the hash of a file that holds a secret to that of its masked copy."""
    erased: list[bytes]
    """The blobs that it would hold, had they not been erased."""
    blob_count: int
    """Events may name blobs that it does not hold, so only this shows that a part has been lost."""


def described(project: Project, scope: Scope) -> str:
    times = (f"{word} {iso(time)}" for word, time in (("from", scope.since), ("until", scope.until)) if time)
    return " ".join([f"{scope.run} in {project.name}" if scope.run else project.name, *times])
