"""A bundle's file: one line, a signed note, a blank line, and a zstd payload that the note names by its hash.

No byte of the payload is interpreted until a trusted key has been found to vouch for it.
"""

import io
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import zstandard

from ...errors import WakelineError
from ...kernels.proofs import notes
from ...kernels.proofs.checkpoints import Checkpoint, open_checkpoint
from ...kernels.proofs.notes import Signer, VerifierKey
from ...kernels.proofs.tree import NotVerified

FILE_BYTES_MAX = 256 << 20
UNPACKED_BYTES_MAX = 4 << 30
PART_BYTES_MAX = 512 << 20
HEAD_BYTES_MAX = 16 << 10
SPLIT_ADVICE = "export it in periods, with --since and --until"

_NAME = b"wakeline bundle "
_FIRST_LINE = _NAME + b"1\n"
_LENGTH_BYTES = 4
_SEAL = re.compile(r"bundle 1 ([0-9]{1,19}) ([0-9]{1,19}) ([0-9a-f]{64})")
# The versions of one file are nearly the same, and a long window lets the later ones cost almost nothing.
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(3, window_log=26, enable_ldm=True)


class Sealed(NamedTuple):
    """A payload that a trusted key has signed."""

    note: str
    checkpoint: Checkpoint
    signer: VerifierKey
    payload: bytes
    unpacked_bytes: int

    def parts(self) -> Iterator[bytes]:
        left = self.unpacked_bytes
        try:
            with zstandard.ZstdDecompressor().stream_reader(self.payload, read_across_frames=True) as reader:
                while prefix := reader.read(_LENGTH_BYTES):
                    length = int.from_bytes(prefix)
                    left -= _LENGTH_BYTES + length
                    if left < 0 or length > PART_BYTES_MAX:
                        raise NotVerified("it unpacks to more than its head declares, or has a part that is too large")
                    if len(prefix) + len(part := reader.read(length)) < _LENGTH_BYTES + length:
                        raise NotVerified("its payload ends within a part")
                    yield part
        except zstandard.ZstdError as error:
            raise NotVerified(f"its payload cannot be unpacked: {error}") from error
        if left:
            raise NotVerified("it unpacks to less than its head declares")


def seal(parts: Iterable[bytes], checkpoint: Checkpoint, signer: Signer) -> bytes:
    packed, unpacked_bytes = io.BytesIO(), 0
    with zstandard.ZstdCompressor(compression_params=_COMPRESSION).stream_writer(packed, closefd=False) as writer:
        for part in parts:
            unpacked_bytes += _LENGTH_BYTES + len(part)
            if len(part) > PART_BYTES_MAX or unpacked_bytes > UNPACKED_BYTES_MAX or packed.tell() > FILE_BYTES_MAX:
                raise _too_large()
            writer.write(len(part).to_bytes(_LENGTH_BYTES))
            writer.write(part)
    if len(file := with_head(packed.getvalue(), unpacked_bytes, checkpoint, signer)) > FILE_BYTES_MAX:
        raise _too_large()
    return file


def with_head(payload: bytes, unpacked_bytes: int, checkpoint: Checkpoint, signer: Signer) -> bytes:
    """The note is a checkpoint with one extension line, so any tool that reads checkpoints can check it."""
    text = f"{checkpoint.text}bundle 1 {len(payload)} {unpacked_bytes} {sha256(payload).hexdigest()}\n"
    return _FIRST_LINE + notes.sign(text, signer).encode() + b"\n" + payload


def read(file: Path) -> bytes:
    try:
        if not stat.S_ISREG((status := file.stat()).st_mode):
            raise WakelineError(f"{file} is not a file")
        if status.st_size > FILE_BYTES_MAX:
            raise NotVerified(f"it has {status.st_size} bytes, and a bundle has at most {FILE_BYTES_MAX >> 20} MiB")
        return file.read_bytes()
    except OSError as error:
        raise WakelineError(f"cannot read {file}: {error.strerror}") from error


def unseal(data: bytes, trusted: Collection[VerifierKey]) -> Sealed:
    head = data[:HEAD_BYTES_MAX]
    if not head.startswith(_FIRST_LINE):
        raise NotVerified(_what_else(head))
    # The first blank line is the note's own, before its signatures.
    text, signatures, *_ = [*head.removeprefix(_FIRST_LINE).split(b"\n\n", 2), b""]
    start = len(_FIRST_LINE) + len(text) + len(signatures) + 4
    if start > len(head):
        raise NotVerified("it is cut short, or damaged, within its signed head")
    note = (text + b"\n\n" + signatures + b"\n").decode(errors="surrogateescape")
    checkpoint = open_checkpoint(note, trusted)
    signed, signers = notes.verify(note, trusted)
    if len(notes.parse(note)[1]) != 1:
        raise NotVerified("it has been added to: its head has more than one signature")
    if not (declared := _SEAL.fullmatch("\n".join(signed.split("\n")[3:-1]))):
        raise NotVerified("its head is a checkpoint that signs no bundle")
    payload, size, unpacked_bytes = data[start:], int(declared[1]), int(declared[2])
    if len(payload) != size:
        how = "is cut short" if len(payload) < size else "has been added to"
        raise NotVerified(f"it {how}: its payload has {len(payload)} bytes, and {size} were signed")
    if sha256(payload).hexdigest() != declared[3]:
        raise NotVerified("it has been altered: its payload is not the one that was signed")
    if unpacked_bytes > UNPACKED_BYTES_MAX:
        raise NotVerified(f"it unpacks to {unpacked_bytes} bytes, and the limit is {UNPACKED_BYTES_MAX >> 30} GiB")
    return Sealed(note, checkpoint, signers[0], payload, unpacked_bytes)


def _what_else(head: bytes) -> str:
    if _FIRST_LINE.startswith(head):
        return "it is empty, or cut short within its first line"
    if re.match(rb"wakeline bundle [0-9]+\n", head):
        return "it is in the format of another version of Wakeline, so upgrade this one"
    if _NAME in head[:60].replace(b"\0", b""):
        return "it has been saved or sent as text, which changed its bytes; a bundle is binary, so copy it again"
    return "it is not a bundle; `wakeline audit export NAME.bundle` writes one, and a packed one must be unpacked"


def _too_large() -> WakelineError:
    limits = f"{FILE_BYTES_MAX >> 20} MiB, or {UNPACKED_BYTES_MAX >> 30} GiB unpacked"
    return WakelineError(f"the bundle would exceed {limits}; {SPLIT_ADVICE}")
