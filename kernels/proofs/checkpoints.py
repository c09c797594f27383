"""Checkpoints (c2sp.org/tlog-checkpoint), and the texts that carry a proof together with one.

An inclusion proof is a c2sp.org/tlog-proof whose extra data is the leaf. A consistency proof has the form of a
request to a witness (c2sp.org/tlog-witness).
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from . import notes
from .notes import VerifierKey, decoded, encoded
from .tree import HASH_BYTES, NotVerified, leaf_hash, verify_consistency, verify_inclusion

INCLUSION_HEADER = "c2sp.org/tlog-proof@v1"
_NUMBER = "(0|[1-9][0-9]{0,18})"
_CHECKPOINT = re.compile(rf"(.+)\n{_NUMBER}\n(.+)\n(?:.+\n)*")
_HASHES_AND_NOTE = r"((?:.+\n)*)\n((?s:.*))"
_INCLUSION = re.compile(rf"{re.escape(INCLUSION_HEADER)}\nextra (.+)\nindex {_NUMBER}\n{_HASHES_AND_NOTE}")
_CONSISTENCY = re.compile(rf"old {_NUMBER}\n{_HASHES_AND_NOTE}")


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a note's text. Extension lines are ignored."""
        match = _CHECKPOINT.fullmatch(text)
        if not match or len(root := decoded(match[3])) != HASH_BYTES:
            raise NotVerified("it is not a checkpoint: its lines must be an origin, a size and a root hash")
        return cls(match[1], int(match[2]), root)

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{encoded(self.root)}\n"


class Included(NamedTuple):
    leaf: bytes
    leaf_index: int
    checkpoint: Checkpoint


def open_checkpoint(note: str, trusted: Collection[VerifierKey]) -> Checkpoint:
    """A key speaks only for the log whose origin is its name, so trusting one log's key vouches for no other log."""
    text, signers = notes.verify(note, trusted)
    checkpoint = Checkpoint.parse(text)
    if all(key.name != checkpoint.origin for key in signers):
        raise NotVerified(f"it is of the log {checkpoint.origin}, but signed by the key of {signers[0].name}")
    return checkpoint


def inclusion_text(leaf: bytes, index: int, proof: Sequence[bytes], note: str) -> str:
    return "\n".join([INCLUSION_HEADER, f"extra {encoded(leaf)}", f"index {index}", *map(encoded, proof), "", note])


def open_inclusion(text: str, trusted: Collection[VerifierKey]) -> Included:
    if not (match := _INCLUSION.fullmatch(text)):
        raise NotVerified("it is not an inclusion proof that carries its event")
    leaf, index, checkpoint = decoded(match[1]), int(match[2]), open_checkpoint(match[4], trusted)
    verify_inclusion(leaf_hash(leaf), index, checkpoint.size, _hashes(match[3]), checkpoint.root)
    return Included(leaf, index, checkpoint)


def consistency_text(old_size: int, proof: Sequence[bytes], note: str) -> str:
    return "\n".join([f"old {old_size}", *map(encoded, proof), "", note])


def open_consistency(text: str, old: Checkpoint, trusted: Collection[VerifierKey]) -> Checkpoint:
    """The later checkpoint, which extends `old`."""
    if not (match := _CONSISTENCY.fullmatch(text)):
        raise NotVerified("it is not a consistency proof")
    new = open_checkpoint(match[3], trusted)
    if (int(match[1]), new.origin) != (old.size, old.origin):
        raise NotVerified(f"it starts from size {match[1]} of {new.origin}, not from size {old.size} of {old.origin}")
    verify_consistency(old.size, old.root, new.size, new.root, _hashes(match[2]))
    return new


def _hashes(lines: str) -> list[bytes]:
    return [decoded(line) for line in lines.split("\n")[:-1]]
