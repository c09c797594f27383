"""Files, as blobs. Events name a file by the hash of its bytes on disk, whether or not those bytes are stored.

A file that holds a secret is stored masked and in UTF-8, and its own hash is then a name for that blob.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .blobs import Blobs, Packed, digest, pack


class PackedSource(NamedTuple):
    hash: bytes
    """Of the file on disk."""
    blob: Packed

    @property
    def names(self) -> dict[bytes, bytes]:
        return {} if self.blob.hash == self.hash else {masked_name(self.hash): self.blob.hash}


def pack_source(saved: bytes, text: bytes) -> tuple[PackedSource, bytes]:
    """`text` is the file in UTF-8. Also gives that text masked, which is what facts are extracted from."""
    from ..kernels.redaction import mask

    masked = mask(text)
    if masked == text:
        blob = pack(saved)
        return PackedSource(blob.hash, blob), text
    return PackedSource(digest(saved), pack(masked)), masked


def put_sources(blobs: Blobs, sources: Iterable[PackedSource]) -> None:
    listed = list(sources)
    names = {name: hash for source in listed for name, hash in source.names.items()}
    blobs.put((source.blob for source in listed), names)


def stored_hash(blobs: Blobs, hash: bytes) -> bytes:
    """From a file's hash to that of its blob."""
    return blobs.named(masked_name(hash)) or hash


def has_source(blobs: Blobs, hash: bytes) -> bool:
    return blobs.has(stored_hash(blobs, hash))


def get_source(blobs: Blobs, hash: bytes | None) -> bytes | None:
    """For reading only: it may be masked, so it must never be written back to the file."""
    return blobs.get(stored_hash(blobs, hash)) if hash else None


def masked_name(hash: bytes) -> bytes:
    # Names are written in order, so this one is durable before the name of the file's facts.
    return hash + b"\0masked"
