"""Checks a bundle with nothing but the keys that its reader trusts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec

from ...errors import WakelineError
from ...events import references
from ...events.blobs import digest
from ...events.event import Recorded
from ...events.indexing import Changes
from ...kernels.proofs.notes import VerifierKey, encoded
from ...kernels.proofs.partial_tree import proven_roots
from ...kernels.proofs.tree import HASH_BYTES, NotVerified, leaf_hash
from ...projections.audit import kinds
from ...projections.audit.origin import Origin
from ...projections.audit.record import Record
from ...projections.audit.view import ask_afresh
from ..audit.changes import change_row
from ..audit.telling import entry_row
from .container import Sealed, unseal
from .contents import EVENTS_MAX, TYPES, Manifest, described

_WHOLE_STREAMS = ("edits/", "run/")
"""Nothing in these is left out within a scope, so a missing version is an omission."""
_COMMIT = re.compile("[0-9a-f]{40,64}")
_decode = msgspec.msgpack.Decoder(Recorded).decode


class Bundle(NamedTuple):
    sealed: Sealed
    manifest: Manifest
    positions: list[int]
    """Those of the manifest's events."""
    roots: dict[int, str]
    """In Base64, by size."""
    blobs: set[bytes]
    listings: set[bytes]
    omitted: int
    """How many events are missing from between two of a stream that should be whole."""

    def contents(self) -> Iterator[bytes]:
        return islice(self.sealed.parts(), 1, None)


def check(data: bytes, trusted: Collection[VerifierKey]) -> Bundle:
    sealed = unseal(data, trusted)
    try:
        return _checked(sealed)
    except WakelineError as error:
        raise NotVerified(str(error)) from error
    except Exception as error:
        # A signature says who made a body, not that it is sound. What fails here would fail in every later question.
        raise NotVerified(f"it is signed, but what it holds is malformed: {error!r:.200}") from error


def require_one_history(known: Mapping[int, str], bundle: Bundle) -> None:
    """`known` are the proven roots of the same log, from other bundles."""
    size = min(max(known, default=0), bundle.sealed.checkpoint.size)
    if known and (size not in known or known[size] != bundle.roots.get(size)):
        raise NotVerified(
            f"its log {bundle.sealed.checkpoint.origin} has forked: this bundle and another do not share"
            f" their first {size} events. The log was rewritten, copied, or restored from a backup"
        )


def _checked(sealed: Sealed) -> Bundle:
    parts, checkpoint = sealed.parts(), sealed.checkpoint
    manifest = msgspec.msgpack.decode(next(parts, b""), type=Manifest)
    if not 0 < len(manifest.events) <= EVENTS_MAX:
        raise NotVerified(f"it has {len(manifest.events)} events, and a bundle has 1 to {EVENTS_MAX}")
    events = list(map(_decode, manifest.events))
    if any(one.position >= other.position or one.time > other.time for one, other in pairwise(events)):
        raise NotVerified("its events are not in the order of a log")
    leaves = {each.position - 1: leaf_hash(leaf) for each, leaf in zip(events, manifest.events, strict=True)}
    roots = proven_roots(leaves, manifest.earlier_sizes, checkpoint.size, manifest.proof, checkpoint.root)
    _require_sound(manifest, events)
    named = [reference for each in events for reference in references.named_by(each)]
    due = {hash for role, hash, _ in named if role == references.CHANGES}
    blobs: set[bytes] = set()
    listings: dict[bytes, bytes] = {}
    for part in parts:
        if (hash := digest(part)) in due:
            listings[hash] = part
        else:
            blobs.add(hash)
    if due - listings.keys():
        raise NotVerified("it lacks a list of changed files that one of its events names")
    _require_named(manifest, blobs, {hash for _, hash, _ in named} | set(_listed(listings.values())))
    if (held := len(blobs) + len(listings)) != manifest.blob_count:
        raise NotVerified(f"it holds {held} blobs, and declares {manifest.blob_count}")
    _rehearse(manifest, events, listings)
    proven = {size: encoded(root) for size, root in roots.items()}
    return Bundle(sealed, manifest, [each.position for each in events], proven, blobs, set(listings), _omitted(events))


def _require_sound(manifest: Manifest, events: list[Recorded]) -> None:
    project = manifest.project
    described(project, manifest.covers)
    if not all(map(_COMMIT.fullmatch, project.ancestors)):
        raise NotVerified("it names its repository by something that is no commit")
    for each in events:
        if each.type not in TYPES:
            raise NotVerified(f"event {each.position} is a {each.type!r:.60}, which this version takes from no bundle")
        if getattr(each.event, "repository", project.id) != project.id:
            raise NotVerified(f"event {each.position} is of another repository than the bundle")


def _listed(listings: Collection[bytes]) -> Iterator[bytes]:
    for listing in listings:
        files = msgspec.msgpack.decode(listing, type=Changes).values()
        yield from (file.source for file in files if file and file.source)


def _require_named(manifest: Manifest, blobs: set[bytes], named: set[bytes]) -> None:
    named = named | set(manifest.masked.values())
    if any(len(hash) != HASH_BYTES for hash in (*named, *manifest.masked, *manifest.erased)):
        raise NotVerified("it names a blob by something that is no hash")
    if stray := blobs - named:
        raise NotVerified(f"no event of it names its blob {min(stray).hex()}")


def _rehearse(manifest: Manifest, events: list[Recorded], listings: dict[bytes, bytes]) -> None:
    """Fold the events and tell each, as `timeline` and `why` will."""
    by_position = {each.position: each for each in events}

    def tell(record: Record) -> None:
        for entry in record.entries("kind != ?", kinds.ROUTINE):
            entry_row(record, entry)
        for change in record.changes("author IS NOT NULL"):
            change_row(record, change)

    readers = (lambda after: events, by_position.get, listings.get, lambda hash: None, lambda hash: "")
    ask_afresh(Origin("", *readers, lambda position: None, lambda: 0, repository=manifest.project.id), tell)


def _omitted(events: list[Recorded]) -> int:
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    counts = Counter[str]()
    for each in events:
        if each.stream.startswith(_WHOLE_STREAMS):
            first.setdefault(each.stream, each.version)
            last[each.stream] = each.version
            counts[each.stream] += 1
    return sum(last[stream] - first[stream] + 1 - count for stream, count in counts.items())
