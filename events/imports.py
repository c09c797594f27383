"""Events about bundles: those that this log gave out, and those of other logs that it took in.

Imported events are not this log's own. They lie in blobs, byte for byte, and keep the positions that they had.
"""

import msgspec

from .event import Event

EXPORTS = "exports"
IMPORTS = "imports"
IMPORTED_BLOBS = "imported-blobs"
PAGE_POSITIONS = 256
"""A page holds events whose positions, divided by this, are the same."""


class Project(msgspec.Struct, frozen=True):
    """A repository of the signer's, and what a clone of it is recognised by."""

    id: str
    name: str
    remote: str | None
    ancestors: tuple[str, ...]
    """Old commits of its history."""


class Scope(msgspec.Struct, frozen=True, omit_defaults=True):
    """The part of a repository's record that was asked for. By default it is all."""

    run: str | None = None
    since: int | None = None
    until: int | None = None
    """In nanoseconds since 1970, both included."""


class Page(msgspec.Struct, frozen=True):
    first: int
    """The position of its first event."""
    hash: bytes
    """That of a blob in MessagePack: a map from positions to the stored bytes of their events."""


class BundleExported(Event, frozen=True):
    """In the stream `exports`. Each later bundle proves that it extends the checkpoint of this one."""

    repository: str
    covers: Scope
    size: int
    events: int


class BlobsImported(Event, frozen=True):
    """In the stream `imported-blobs`. They are apart from `BundleImported`, which every question reads."""

    blobs: tuple[bytes, ...] = ()
    """Prose, and versions of files."""
    listings: tuple[bytes, ...] = ()


class BundleImported(Event, frozen=True):
    """In the stream `imports`. It holds only what no earlier import did."""

    origin: str
    signer: str
    """The verifier key that was trusted for it."""
    note: str
    """The bundle's signed head, which has its checkpoint and its hash."""
    project: Project
    covers: Scope
    roots: dict[int, str]
    """In Base64, by size: those that the bundle proved its log to have had."""
    pages: tuple[Page, ...]
    events: int
    masked: dict[str, str]
    """From a file's hash to that of its masked copy, in hex. It is believed for this origin alone."""
