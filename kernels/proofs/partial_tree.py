"""One RFC 6962 proof for many leaves, and for many earlier sizes of the tree.

The tree is opened just far enough to reach each shown leaf, and the end of each earlier size. The proof is the hash
of every subtree that stays closed, from left to right.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence

from .tree import HASH_BYTES, NotVerified, Subtrees, node_hash, split


def partial_proof(subtrees: Subtrees, indexes: Sequence[int], earlier_sizes: Sequence[int], size: int) -> list[bytes]:
    """Both sequences rise."""
    proof: list[bytes] = []

    def closed(start: int, end: int) -> bytes:
        proof.append(subtrees(start, end))
        return b""

    _Walk(dict.fromkeys(indexes, b""), earlier_sizes, closed).hash_of(0, size, ())
    return proof


def proven_roots(
    leaves: Mapping[int, bytes], earlier_sizes: Sequence[int], size: int, proof: Sequence[bytes], root: bytes
) -> dict[int, bytes]:
    """The root at each size, if the leaf hashes, by index, are those of the tree whose root is `root`."""
    if not all(0 <= index < size for index in leaves) or not all(0 < each < size for each in earlier_sizes):
        raise NotVerified(f"the proof names a place outside the tree of size {size}")
    hashes = iter(proof)

    def closed(start: int, end: int) -> bytes:
        if len(hash := next(hashes, b"")) != HASH_BYTES:
            raise NotVerified("the proof lacks a hash")
        return hash

    walk = _Walk(leaves, earlier_sizes, closed)
    if walk.hash_of(0, size, ()) != root or next(hashes, None) is not None:
        raise NotVerified(f"the proof does not lead from its events to the root of size {size}")
    return walk.roots | {size: root}


class _Walk:
    def __init__(self, leaves: Mapping[int, bytes], sizes: Sequence[int], closed: Callable[[int, int], bytes]) -> None:
        self._leaves = leaves
        self._indexes = sorted(leaves)
        self._sizes = sorted(sizes)
        self._closed = closed
        self.roots: dict[int, bytes] = {}

    def hash_of(self, start: int, end: int, before: tuple[bytes, ...]) -> bytes:
        """`before` has the perfect subtrees that make up the leaves before `start`, widest first."""
        has_leaf = bisect_left(self._indexes, start) < bisect_left(self._indexes, end)
        if not has_leaf and bisect_right(self._sizes, start) >= bisect_left(self._sizes, end):
            return self._closed(start, end)
        if end - start == 1:
            return self._leaves[start]
        middle = split(start, end)
        left = root = self.hash_of(start, middle, before)
        if bisect_left(self._sizes, middle) < bisect_right(self._sizes, middle):
            for earlier in reversed(before):
                root = node_hash(earlier, root)
            self.roots[middle] = root
        return node_hash(left, self.hash_of(middle, end, (*before, left)))
