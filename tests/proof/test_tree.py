import random

import pytest

from support.merkle import defined_root
from wakeline.kernels.proofs import tree
from wakeline.kernels.proofs.tree import NotVerified

LEAVES = [b"leaf %d" % number for number in range(34)]


def subtree(start, end):
    return defined_root(LEAVES[start:end])


def spoiled(proof, chance):
    yield [*proof, chance.randbytes(32)]
    for index in range(len(proof)):
        yield proof[:index] + proof[index + 1 :]
        yield [*proof[:index], chance.randbytes(32), *proof[index + 1 :]]
        yield [*proof[:index], proof[index] + b"\0", *proof[index + 1 :]]


def test_every_inclusion_proof_holds_and_no_altered_one_does():
    chance = random.Random(1)
    for size in range(1, len(LEAVES)):
        root = subtree(0, size)
        for index in range(size):
            proof, leaf = tree.inclusion_proof(subtree, index, size), tree.leaf_hash(LEAVES[index])
            tree.verify_inclusion(leaf, index, size, proof, root)
            false = [(leaf, index, size, each, root) for each in spoiled(proof, chance)]
            false += [(leaf, other, size, proof, root) for other in (index - 1, index + 1, size)]
            false += [(tree.leaf_hash(b"other"), index, size, proof, root)]
            for claim in false:
                with pytest.raises(NotVerified):
                    tree.verify_inclusion(*claim)


def test_every_consistency_proof_holds_and_no_altered_one_does():
    chance = random.Random(2)
    for size in range(1, len(LEAVES)):
        root = subtree(0, size)
        for old in range(1, size + 1):
            proof, old_root = tree.consistency_proof(subtree, old, size), subtree(0, old)
            tree.verify_consistency(old, old_root, size, root, proof)
            false = [(old, old_root, size, root, each) for each in spoiled(proof, chance)]
            false += [(old, subtree(1, old + 1), size, root, proof), (old, old_root, size, subtree(1, size + 1), proof)]
            false += [(other, old_root, size, root, proof) for other in (0, size + 1)]
            for claim in false:
                with pytest.raises(NotVerified):
                    tree.verify_consistency(*claim)


def test_proofs_have_the_nodes_that_the_rfc_gives_for_its_tree_of_seven():
    def spans(start, end):
        return start, end

    assert tree.inclusion_proof(spans, 3, 7) == [(2, 3), (0, 2), (4, 7)]
    assert tree.inclusion_proof(spans, 6, 7) == [(4, 6), (0, 4)]
    assert tree.consistency_proof(spans, 3, 7) == [(2, 3), (3, 4), (0, 2), (4, 7)]
    assert tree.consistency_proof(spans, 4, 7) == [(4, 7)]
    assert tree.consistency_proof(spans, 6, 7) == [(4, 6), (6, 7), (0, 4)]
