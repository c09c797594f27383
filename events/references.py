"""Which blobs an event names. Verifying, erasing and pruning know a blob's part from here alone.

It reads bodies as they were written, so it needs no event's class. A test fails for a field of bytes that is missing.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec

from .blobs import Blobs
from .event import Recorded
from .indexing import Changes

PROSE = "prose"
FACTS = "facts"
SOURCE = "source"
"""The hash of a file, whose blob `sources.stored_hash` finds."""
VERSION = "version"
"""Like SOURCE, but its content may never have been stored: it was too large, or a file of credentials."""
IMPORTED = "imported"
"""Prose or a version of a file, from another log's bundle. It may be erased, and is never pruned."""
# Listings hold paths and hashes, and views cannot be folded without them.
LISTING = "listing"
CHANGES = "changes"
"""A listing that is an `indexing.Changes`."""
VERSIONS = "versions"
"""A listing from each path to the hash of a VERSION."""
LISTINGS = (LISTING, CHANGES, VERSIONS)

_ENTRY = {f"entry.{field}": PROSE for field in ("text", "why", "alternatives", "requirements", "verify")}
_EDIT = {"files.before": VERSION, "files.after": VERSION, "detail": PROSE}

FIELDS: dict[str, dict[str, str]] = {
    "AttemptFailed": {"detail": PROSE},
    "AttemptReported": {"checks.detail": PROSE},
    "BlobsErased": {"reason": PROSE},
    "BlobsImported": {"blobs": IMPORTED, "listings": LISTING},
    "BundleImported": {"pages.hash": LISTING},
    "CandidateJudged": {"detail": PROSE},
    "ChatRecorded": {"messages": PROSE},
    "CheckoutIndexed": {"changes": CHANGES},
    "ClaimGranted": {"reason": PROSE},
    "ClaimRequested": {"reason": PROSE},
    "ClauseKept": {"text": PROSE, "replaces": PROSE, "check": PROSE},
    "CommitSwept": {"words": PROSE, "changes": CHANGES},
    "CommitsLinked": {"commits.caption": PROSE},
    "ContractPinned": {"promise": PROSE},
    "EditMade": _EDIT | {"summary": PROSE},
    "EditProposed": _EDIT,
    "EntryOffered": _ENTRY,
    "EntryRecorded": _ENTRY,
    "FleetAdvanced": {"visited*.error": PROSE},
    "FleetDefined": {"roster": LISTING},
    "FleetRequested": {"roster": LISTING},
    "FleetRunEnded": {"error": PROSE},
    "HoldPlaced": {"reason": PROSE},
    "ImprovementEnded": {"error": PROSE},
    "IndexRequested": {"paths": LISTING},
    "InferenceCompleted": {"reply": PROSE, "sealed": PROSE},
    "InferenceFailed": {"detail": PROSE},
    "InferenceRequested": {"prompt": PROSE},
    "IntentFailed": {"reason": PROSE},
    "IntentWritten": {"reply": PROSE},
    "MailPosted": {"text": PROSE},
    "MailSent": {"text": PROSE},
    "NoteMerged": {"text": PROSE},
    "Prompted": {"text": PROSE},
    "ReplicaEnded": {"failure": PROSE},
    "RequestFailed": {"detail": PROSE},
    "RewriteTried": {"detail": PROSE},
    "RunPlanned": {"tasks.goal": PROSE, "tasks.verify": PROSE},
    "RunRequested": {"tasks.task.goal": PROSE, "tasks.task.verify": PROSE},
    "ShellStarted": {"dirty": VERSIONS},
    "SweepRequested": {"wanted": LISTING},
    "TaskBlocked": {"reason": PROSE},
    "TaskDeferred": {"reason": PROSE},
    "TaskPassed": {"remarks": PROSE},
    "TaskVerified": {"output": PROSE},
    "ToolCalled": {"summary": PROSE, "reasoning": PROSE},
    "TurnEnded": {"reply": PROSE},
    "WorkStarted": {"packet": PROSE},
}
"""By type of event. A dot leads into a part of the body, or into each item of a list; `*` marks a map."""


Reference = tuple[str, bytes, str]
"""A role, a hash, and the path of a file or nothing. Not a class, since verifying makes millions."""
_Reader = Callable[[Any, list[Reference]], None]


def named_by(recorded: Recorded) -> list[Reference]:
    """What the body names. `listed_in` gives what a listing names in turn."""
    references: list[Reference] = []
    if recorded.type in FIELDS:
        decode, read = _reader_of(recorded.type)
        read(decode(recorded.body), references)
    return references


def listed_in(blobs: Blobs, listing: Reference) -> Iterator[tuple[str, list[Reference]]]:
    """Each path of a listing, with what is named for it: nothing, for a file that is gone."""
    kind, listing_hash, _ = listing
    data = blobs.get(listing_hash) if kind in (CHANGES, VERSIONS) else None
    if data and kind == VERSIONS:
        for path, hash in msgspec.msgpack.decode(data, type=dict[str, bytes | None]).items():
            yield path, [(VERSION, hash, path)] if hash else []
    elif data:
        for path, file in msgspec.msgpack.decode(data, type=Changes).items():
            # A file that killed the parser has its hash on record, but not its content.
            named = {SOURCE if file.facts else VERSION: file.source, FACTS: file.facts} if file else {}
            yield path, [(role, hash, path) for role, hash in named.items() if hash]


@cache
def _reader_of(kind: str) -> tuple[Callable[[msgspec.Raw], Any], _Reader]:
    outline, read = _outline(FIELDS[kind])
    return msgspec.msgpack.Decoder(outline).decode, read


def _outline(fields: dict[str, str]) -> tuple[Any, _Reader]:
    """A type with these fields alone, so that the decoder skips the rest, and what gathers the references from it."""
    roles = {field: role for field, role in fields.items() if "." not in field}
    parts: dict[str, dict[str, str]] = {}
    for field, role in fields.items():
        name, _, rest = field.partition(".")
        if rest:
            parts.setdefault(name, {})[rest] = role
    types: dict[str, Any] = dict.fromkeys(roles, bytes | list[bytes])
    readers: dict[str, _Reader] = {}
    for name, inner in sorted(parts.items()):
        part, readers[name.rstrip("*")] = _outline(inner)
        types[name.rstrip("*")] = dict[Any, part] if name.endswith("*") else part | list[part]
    is_of_file = VERSION in roles.values()

    def read(body: Any, references: list[Reference]) -> None:
        for field, role in roles.items():
            if value := getattr(body, field):
                for hash in value if type(value) is list else (value,):
                    references.append((role, hash, body.path if is_of_file else ""))
        for field, read_part in readers.items():
            if value := getattr(body, field):
                for part in value if type(value) is list else value.values() if type(value) is dict else (value,):
                    read_part(part, references)

    members = [(name, kind | None, None) for name, kind in types.items()] + [("path", str, "")] * is_of_file
    return msgspec.defstruct("Outline", members, gc=False), read
