"""The RFC 6962 Merkle tree over the log, with no knowledge of storage.

Each leaf has a *row*: the hashes of the perfect subtrees that end at it, from the leaf itself
upwards. A row never changes, rows average two hashes, and together they hold every node that a root
or a proof needs, for any size that the log ever had.
"""

from collections.abc import Callable
from hashlib import sha256

from ..kernels.proofs.tree import HASH_BYTES, leaf_hash, node_hash, split

Rows = Callable[[int], bytes]
"""Gives the row of a leaf by its position, which counts from 1."""


def new_row(rows: Rows, position: int, data: bytes) -> bytes:
    row = top = leaf_hash(data)
    width = 1
    while not position & width:
        # The subtree to the left is as wide as this one, so it is the widest that ends where it does.
        top = node_hash(rows(position - width)[-HASH_BYTES:], top)
        row += top
        width *= 2
    return row


def tree_hash(rows: Rows, start: int, end: int) -> bytes:
    """RFC 6962's MTH(D[start:end]), for a range that is a subtree: the whole, or a step of a proof."""
    width = end - start
    if width == 0:
        return sha256().digest()
    if width.bit_count() == 1:
        return _perfect(rows, end, width)
    middle = split(start, end)
    return node_hash(tree_hash(rows, start, middle), tree_hash(rows, middle, end))


def _perfect(rows: Rows, end: int, width: int) -> bytes:
    offset = (width.bit_length() - 1) * HASH_BYTES
    return rows(end)[offset : offset + HASH_BYTES]
