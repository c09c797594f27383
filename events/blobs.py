"""Bulk and prose, compressed and stored once under the SHA-256 of their content."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from threading import get_ident
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Self

from .database import BLOB_DATA, BLOB_NAMES, BLOB_NUMBERS, TOMBSTONES, Database, last_number, number, rows_of

if TYPE_CHECKING:
    import lmdb
    import zstandard

NAME_BYTES_MAX = 100
# These bound a write transaction, because an agent's edit waits behind it.
BATCH_BYTES = 1 << 20
BATCH_ROWS = 400
_PLAUSIBLE_BYTES = 1 << 28


class Packed(NamedTuple):
    hash: bytes
    compressed: bytes


class Tombstone(NamedTuple):
    """What stands for a blob that an event removed."""

    position: int
    place: int
    """The blob's number, or 0 if it was never stored."""
    is_final: bool
    """If not, the blob is stored again by whoever next puts it."""

    @classmethod
    def decode(cls, value: bytes) -> Self:
        return cls(int.from_bytes(value[:8]), int.from_bytes(value[8:16]), value[16:] == b"\1")

    def encode(self) -> bytes:
        return number(self.position) + number(self.place) + bytes([self.is_final])


def digest(data: bytes) -> bytes:
    return sha256(data).digest()


def pack(data: bytes) -> Packed:
    """The costly half of storing a blob. It is pure, so that a worker process can do it."""
    return Packed(digest(data), compress(data))


def unpack(compressed: bytes, hash: bytes) -> bytes | None:
    """None unless it is the blob with that hash."""
    import zstandard

    try:
        data = _decompressor(get_ident()).decompress(compressed)
    except zstandard.ZstdError:
        return None
    except MemoryError:
        # A damaged frame can claim any size, but a sound one is no less sound for a lack of memory.
        if zstandard.frame_content_size(compressed) <= _PLAUSIBLE_BYTES:
            raise
        return None
    return data if digest(data) == hash else None


def compress(data: bytes, checksum: bool = False) -> bytes:
    return _compressor(get_ident(), checksum).compress(data)


@lru_cache(8)
def _compressor(thread: int, checksum: bool) -> "zstandard.ZstdCompressor":
    """Making one costs more than compressing a small blob, and threads cannot share one."""
    import zstandard

    return zstandard.ZstdCompressor(level=1, write_checksum=checksum)


@lru_cache(8)
def _decompressor(thread: int) -> "zstandard.ZstdDecompressor":
    import zstandard

    return zstandard.ZstdDecompressor()


class Blobs:
    """Frames lie in order of arrival, behind an index of hashes.

    Keyed by hash they would scatter over half-empty pages, and each commit would copy most of those.
    """

    def __init__(self, database: Database, writable: bool) -> None:
        self._database = database
        self._writable = writable

    def put(self, packed: Iterable[Packed], names: Mapping[bytes, bytes] = MappingProxyType({})) -> None:
        """Store blobs, and names for their hashes. A name is never durable before its blob is.

        A blob that was erased is passed over.
        """
        if not self._writable:
            raise self._database.unwritable()
        if any(len(name) > NAME_BYTES_MAX for name in names):
            raise ValueError(f"a blob's name holds at most {NAME_BYTES_MAX} bytes")
        for batch in _batches(packed, names):
            with self._database.writing() as txn:
                count = last_number(txn, BLOB_DATA)
                for table, key, value in batch:
                    if table == BLOB_NAMES:
                        txn.put(BLOB_NAMES + key, value)
                    elif buried := txn.get(TOMBSTONES + key):
                        _revive(txn, key, value, Tombstone.decode(buried))
                    elif txn.put(BLOB_NUMBERS + key, number(count + 1), overwrite=False):
                        count += 1
                        if not txn.put(BLOB_DATA + number(count), value, append=True):
                            raise self._database.damaged("its blobs are out of order")

    def get(self, hash: bytes) -> bytes | None:
        with self._database.reading() as txn:
            place = txn.get(BLOB_NUMBERS + hash)
            if place is None:
                return None
            compressed = txn.get(BLOB_DATA + place, b"")
        if (data := unpack(compressed, hash)) is None:
            raise self._database.damaged(f"blob {hash.hex()} does not match its hash")
        return data

    def has(self, hash: bytes) -> bool:
        with self._database.reading() as txn:
            return txn.get(BLOB_NUMBERS + hash) is not None

    def named(self, name: bytes) -> bytes | None:
        """The hash that was last stored under this name."""
        with self._database.reading() as txn:
            return txn.get(BLOB_NAMES + name)

    def tombstone(self, hash: bytes) -> Tombstone | None:
        """Says which event removed a blob that `get` does not find."""
        with self._database.reading() as txn:
            buried = txn.get(TOMBSTONES + hash)
        return Tombstone.decode(buried) if buried else None

    def hashes(self) -> list[bytes]:
        with self._database.reading() as txn:
            return [key[1:] for key, _ in rows_of(txn, BLOB_NUMBERS)]

    def names(self) -> dict[bytes, bytes]:
        with self._database.reading() as txn:
            return {key[1:]: hash for key, hash in rows_of(txn, BLOB_NAMES)}

    def stored_size(self, hash: bytes) -> int:
        """In compressed bytes."""
        with self._database.reading() as txn:
            place = txn.get(BLOB_NUMBERS + hash)
            return len(txn.get(BLOB_DATA + place, b"")) if place else 0

    def unname(self, names: Sequence[bytes]) -> None:
        for start in range(0, len(names), BATCH_ROWS):
            with self._database.writing() as txn:
                for name in names[start : start + BATCH_ROWS]:
                    txn.delete(BLOB_NAMES + name)


def bury(txn: "lmdb.Transaction[bytes]", hash: bytes, position: int, is_final: bool) -> None:
    """Its row stays, empty, so the numbers have no gap unless a blob was removed in some other way."""
    earlier = Tombstone.decode(txn.get(TOMBSTONES + hash, b""))
    place = int.from_bytes(txn.pop(BLOB_NUMBERS + hash) or b"") or earlier.place
    if place:
        txn.put(BLOB_DATA + number(place), b"")
    if not earlier.is_final and (place or is_final):
        txn.put(TOMBSTONES + hash, Tombstone(position, place, is_final).encode())


def _revive(txn: "lmdb.Transaction[bytes]", hash: bytes, compressed: bytes, tombstone: Tombstone) -> None:
    if not tombstone.is_final:
        txn.delete(TOMBSTONES + hash)
        txn.put(BLOB_NUMBERS + hash, number(tombstone.place))
        txn.put(BLOB_DATA + number(tombstone.place), compressed)


def _batches(packed: Iterable[Packed], names: Mapping[bytes, bytes]) -> Iterator[list[tuple[bytes, bytes, bytes]]]:
    """A batch is gathered before its transaction starts, so a slow producer holds up no other writer."""

    def rows() -> Iterator[tuple[bytes, bytes, bytes]]:
        yield from ((BLOB_DATA, blob.hash, blob.compressed) for blob in packed)
        yield from ((BLOB_NAMES, name, names[name]) for name in sorted(names))

    batch, size = [], 0
    for row in rows():
        batch.append(row)
        size += len(row[2])
        if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
