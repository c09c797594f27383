"""Which blobs an event names. Verifying, erasing and pruning know a blob's part from here alone.

It reads bodies as they were written, so it needs no event's class. A test fails for a field of bytes that is missing.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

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
# Listings hold paths and hashes, and views cannot be folded without them.
LISTING = "listing"
CHANGES = "changes"
"""A listing that is an `indexing.Changes`."""
VERSIONS = "versions"
"""A listing from each path to the hash of a VERSION."""
LISTINGS = (LISTING, CHANGES, VERSIONS)

_ENTRY = dict.fromkeys(("entry.text", "entry.why", "entry.alternatives", "entry.requirements", "entry.verify"), PROSE)
_EDIT = {"files.before": VERSION, "files.after": VERSION, "detail": PROSE}

FIELDS: dict[str, dict[str, str]] = {
    "BlobsErased": {"reason": PROSE},
    "ChatRecorded": {"messages": PROSE},
    "CheckoutIndexed": {"changes": CHANGES},
    "ClaimGranted": {"reason": PROSE},
    "ClaimRequested": {"reason": PROSE},
    "EditMade": _EDIT | {"summary": PROSE},
    "EditProposed": _EDIT,
    "EntryOffered": _ENTRY,
    "EntryRecorded": _ENTRY,
    "HoldPlaced": {"reason": PROSE},
    "IndexRequested": {"paths": LISTING},
    "MailPosted": {"text": PROSE},
    "MailSent": {"text": PROSE},
    "NoteMerged": {"text": PROSE},
    "Prompted": {"text": PROSE},
    "RequestFailed": {"detail": PROSE},
    "ShellStarted": {"dirty": VERSIONS},
    "TaskVerified": {"output": PROSE},
    "ToolCalled": {"summary": PROSE, "reasoning": PROSE},
    "TurnEnded": {"reply": PROSE},
}
"""By type of event. A dot leads into a part of the body, or into each item of a list."""

_ROUTES = {
    kind: [(field.split(".")[:-1], field.split(".")[-1], role) for field, role in fields.items()]
    for kind, fields in FIELDS.items()
}


class Reference(NamedTuple):
    role: str
    hash: bytes
    path: str = ""


def named_by(recorded: Recorded) -> list[Reference]:
    """What the body names. `listed_in` gives what a listing names in turn."""
    routes = _ROUTES.get(recorded.type)
    if not routes:
        return []
    body, references = recorded.fields, []
    for steps, field, role in routes:
        parts = [body]
        for step in steps:
            parts = [inner for part in parts for inner in _items(part.get(step))]
        for part in parts:
            for hash in _items(part.get(field)):
                references.append(Reference(role, hash, part.get("path", "")))
    return references


def listed_in(blobs: Blobs, listing: Reference) -> Iterator[tuple[str, list[Reference]]]:
    """Each path of a listing, with what is named for it: nothing, for a file that is gone."""
    data = blobs.get(listing.hash) if listing.role in (CHANGES, VERSIONS) else None
    if data and listing.role == VERSIONS:
        for path, hash in msgspec.msgpack.decode(data, type=dict[str, bytes | None]).items():
            yield path, [Reference(VERSION, hash, path)] if hash else []
    elif data:
        for path, file in msgspec.msgpack.decode(data, type=Changes).items():
            # A file that killed the parser has its hash on record, but not its content.
            named = {SOURCE if file.facts else VERSION: file.source, FACTS: file.facts} if file else {}
            yield path, [Reference(role, hash, path) for role, hash in named.items() if hash]


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]
