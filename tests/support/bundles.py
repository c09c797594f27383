"""Taking a bundle apart, and making one as a signer who is trusted but careless or dishonest could."""

import msgspec

from wakeline.events.event import Recorded
from wakeline.kernels.proofs.checkpoints import Checkpoint
from wakeline.kernels.proofs.notes import VerifierKey
from wakeline.kernels.proofs.partial_tree import partial_proof
from wakeline.kernels.proofs.tree import leaf_hash, node_hash, split
from wakeline.surfaces.bundles import container
from wakeline.surfaces.bundles.checking import check


def opened(file, key):
    return check(file.read_bytes(), [VerifierKey.parse(key)])


def events_of(bundle):
    return [msgspec.msgpack.decode(leaf, type=Recorded) for leaf in bundle.manifest.events]


def every_byte(bundle):
    return b"".join([bundle.sealed.note.encode(), *bundle.sealed.parts()])


def subtrees_of(leaves):
    def subtree(start, end):
        if end - start == 1:
            return leaf_hash(leaves[start])
        return node_hash(subtree(start, split(start, end)), subtree(split(start, end), end))

    return subtree


def forged(bundle, events, signer, blobs=None):
    """A bundle of a made-up log that has these events, whose proofs all hold."""
    size = bundle.sealed.checkpoint.size
    leaves = {each.position - 1: msgspec.msgpack.encode(each) for each in events}
    subtree = subtrees_of([leaves.get(index, b"") for index in range(size)])
    proof = partial_proof(subtree, list(leaves), [], size)
    manifest = msgspec.structs.replace(bundle.manifest, events=list(leaves.values()), earlier_sizes=[], proof=proof)
    parts = [msgspec.msgpack.encode(manifest), *(bundle.contents() if blobs is None else blobs)]
    return container.seal(parts, Checkpoint(signer.name, size, subtree(0, size)), signer)
