"""The kind of each event in a timeline. The view stores it, so a change here needs a new `view.VERSION`."""

from typing import Any

ROUTINE = "routine"
"""Bookkeeping, and requests whose results say the same. Only a replay shows these."""
PROMPT, REPLY, CALL, EDIT, UNOWNED, SESSION = "prompt", "reply", "call", "edit", "unowned", "session"
DECISION, COMMIT, DENIAL, OVERRIDE, OTHER = "decision", "commit", "denial", "override", "other"
STORE = "store"
"""These concern every repository."""

_TYPES = {
    PROMPT: "Prompted",
    REPLY: "TurnEnded",
    CALL: "ToolCalled",
    SESSION: "AgentDescribed",
    "subagent": "SubagentStarted",
    DENIAL: "EditDenied ClaimRefused TaskRefused StopHeld",
    "violation": "ViolationRaised",
    OVERRIDE: "GateSwitched",
    "claim": "ClaimGranted ClaimsReleased ClaimsHandedOver",
    "mail": "MailPosted",
    "task": "TaskChanged TaskVerified",
    "note": "NoteMerged EntryForgotten",
    "run": """RunPlanned TaskAssigned TaskDeferred WorkStarted WorkSubmitted AttemptReported AttemptFailed TaskPassed
        TaskFailed TaskBlocked CancelOrdered RunEnded""",
    STORE: """BlobsErased BlobsPruned LogCompacted LogRestored HoldPlaced HoldReleased KeyChanged CheckpointWritten
        BundleExported BundleImported""",
    ROUTINE: """ActivityReported AgentJoined AgentSeen CallBound MailSent MailCursorMoved ClaimsRenewed EditProposed
        EditPassed EditAnnounced ShellStarted ShellEnded CodeChanged CodeRead EntryMarked EntriesShown EntryOffered
        CheckoutIndexed CheckoutBound RepositoryRegistered LeaseTaken LeaseEnded LeaseRenewed RequestStarted
        ChatRecorded ChatExtended TranscriptRead RunOpened CommitsLinked CommitSwept FleetAdvanced InferenceStarted
        ReplicaReported BlobsImported GeometryMeasured RankingMade CandidatesChosen RewriteTried
        ImprovementLaunched ImprovementAttempted""",
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names.split()}
KINDS = sorted({*_TYPES, EDIT, UNOWNED, DECISION, COMMIT, OTHER} - {ROUTINE})


def kind_of(type: str, fields: dict[str, Any]) -> str:
    if type == "EditMade":
        return EDIT if author_of(fields) else UNOWNED
    if type == "EntryRecorded":
        return fields["entry"]["kind"]
    if type == "ClaimsReleased" and fields["why"] == "overridden":
        return OVERRIDE
    if type == "ClaimGranted" and not fields["explicit"]:
        return ROUTINE
    if type == "ClaimsReleased" and fields["why"] != "released":
        return ROUTINE
    if type == "CodeChanged" and not fields["edit"]:
        return EDIT
    if type == "CommitsLinked" and any(commit.get("edits") for commit in fields["commits"]):
        return COMMIT
    return _KINDS.get(type) or (ROUTINE if type.endswith("Requested") else OTHER)


def author_of(edit: dict[str, Any]) -> str | None:
    """Whoever runs `git pull` has written none of what it brings."""
    return None if edit.get("means") == "git" else edit.get("author")
