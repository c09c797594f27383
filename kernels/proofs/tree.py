"""RFC 6962 inclusion and consistency proofs. A leaf's index counts from 0, so it is its event's position less one."""

from collections.abc import Callable, Sequence
from hashlib import sha256

from ...errors import WakelineError

HASH_BYTES = 32

Span = tuple[int, int]
Subtrees = Callable[[int, int], bytes]
"""Gives the hash of the leaves from `start` up to `end`."""


class NotVerified(WakelineError):
    """A proof, a signature or a log is not what it claims to be."""

    exit_code = 1


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def split(start: int, end: int) -> int:
    """Where two or more leaves part: the left side is the largest power of two that leaves the right side some."""
    return start + (1 << ((end - start - 1).bit_length() - 1))


def inclusion_proof(subtrees: Subtrees, index: int, size: int) -> list[bytes]:
    return [subtrees(*span) for span in _inclusion_spans(index, size)]


def consistency_proof(subtrees: Subtrees, old_size: int, size: int) -> list[bytes]:
    shared, siblings = _consistency_spans(old_size, size)
    # A shared subtree that starts at 0 is the old tree itself, whose root the verifier has.
    return [subtrees(*span) for span in ([shared, *siblings] if shared[0] else siblings)]


def verify_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> None:
    """`leaf` is a leaf hash."""
    spans = _inclusion_spans(index, size)
    _require_hashes([leaf, *proof], len(spans) + 1)
    reached = leaf
    for (start, _), sibling in zip(spans, proof, strict=True):
        reached = node_hash(sibling, reached) if start < index else node_hash(reached, sibling)
    if reached != root:
        raise NotVerified(f"the proof does not lead from leaf {index} to the root of size {size}")


def verify_consistency(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> None:
    shared, spans = _consistency_spans(old_size, size)
    _require_hashes(proof, len(spans) + bool(shared[0]))
    start_hash, *siblings = proof if shared[0] else (old_root, *proof)
    old = new = start_hash
    for (start, _), sibling in zip(spans, siblings, strict=True):
        if start < shared[0]:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    if (old, new) != (old_root, root):
        raise NotVerified(f"the proof does not show that the tree of size {size} extends that of size {old_size}")


def _inclusion_spans(index: int, size: int) -> list[Span]:
    """The siblings of the way from the leaf to the root, lowest first."""
    if not 0 <= index < size:
        raise NotVerified(f"a tree of size {size} has no leaf {index}")
    start, end, siblings = 0, size, []
    while end - start > 1:
        middle = split(start, end)
        siblings.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return siblings[::-1]


def _consistency_spans(old_size: int, size: int) -> tuple[Span, list[Span]]:
    """The largest subtree that ends where the old tree does, and the siblings of its way to the root."""
    if not 0 < old_size <= size:
        raise NotVerified(f"no proof leads from a tree of size {old_size} to one of size {size}")
    start, end, siblings = 0, size, []
    while end != old_size:
        middle = split(start, end)
        siblings.append((middle, end) if old_size <= middle else (start, middle))
        start, end = (start, middle) if old_size <= middle else (middle, end)
    return (start, end), siblings[::-1]


def _require_hashes(hashes: Sequence[bytes], count: int) -> None:
    if len(hashes) != count:
        raise NotVerified(f"the proof has {abs(len(hashes) - count)} hashes too {'many' if hashes[count:] else 'few'}")
    if any(len(each) != HASH_BYTES for each in hashes):
        raise NotVerified(f"a hash in the proof is not {HASH_BYTES} bytes long")
