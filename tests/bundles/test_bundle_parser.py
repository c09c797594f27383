import random
from contextlib import suppress

import msgspec
import pytest
import zstandard
from msgspec.structs import replace

from support.bundles import events_of, forged, opened, subtrees_of
from wakeline.kernels.proofs.notes import VerifierKey
from wakeline.kernels.proofs.partial_tree import partial_proof, proven_roots
from wakeline.kernels.proofs.tree import NotVerified, inclusion_proof, leaf_hash
from wakeline.surfaces.bundles import container
from wakeline.surfaces.bundles.checking import check
from wakeline.workspace.keyring import Keyring
from wakeline.workspace.store import Store

ODD_VALUES = (None, -1, 2**64 - 1, "", "x", b"", b"x" * 600, [], [[]], {}, {"a": 1}, 1.5, True)


@pytest.fixture
def bundle(team):
    return opened(team.bundles["ann"], team.keys["ann"])


@pytest.fixture
def signer(team):
    return Keyring(Store(team.ann.store)).signer()


def mutated(chance, data):
    at, length = chance.randrange(chance.choice([400, len(data)])) % len(data), chance.choice([1, 1, 2, 33])
    return chance.choice(
        [
            data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            data[:at] + data[at + length :],
            data[:at] + chance.choice([chance.randbytes(length), b"\n", data[at : at + length]]) + data[at:],
            data[:at],
            data + chance.randbytes(length),
        ]
    )


def test_one_proof_gives_every_earlier_root_and_agrees_with_rfc_6962():
    chance = random.Random(0)
    for size in range(1, 70):
        leaves = [chance.randbytes(4) for _ in range(size)]
        subtree = subtrees_of(leaves)
        shown = sorted(chance.sample(range(size), chance.randint(1, min(size, 5))))
        earlier = sorted(chance.sample(range(1, size), min(size - 1, 3)))
        hashes = {index: leaf_hash(leaves[index]) for index in shown}
        proof, root = partial_proof(subtree, shown, earlier, size), subtree(0, size)
        assert proven_roots(hashes, earlier, size, proof, root) == {each: subtree(0, each) for each in [*earlier, size]}
        assert sorted(partial_proof(subtree, shown[:1], [], size)) == sorted(inclusion_proof(subtree, shown[0], size))
        for wrong in ({**hashes, shown[0]: leaf_hash(b"other")}, {**hashes, size: root}):
            with pytest.raises(NotVerified):
                proven_roots(wrong, earlier, size, proof, root)
        with pytest.raises(NotVerified):
            proven_roots(hashes, earlier, size, [*proof, root], root)


def test_any_change_to_the_file_is_refused(team):
    chance, data, keys = random.Random(1), team.bundles["ann"].read_bytes(), [VerifierKey.parse(team.keys["ann"])]
    for _ in range(3000):
        with pytest.raises(NotVerified):
            check(mutated(chance, data), keys)


def test_a_changed_payload_that_is_signed_again_is_refused_or_proves_the_same(bundle, signer):
    chance, payload = random.Random(2), b"".join(len(each).to_bytes(4) + each for each in bundle.sealed.parts())
    refused = 0
    for round in range(600):
        data = mutated(chance, payload) if round % 5 else payload
        packed = zstandard.compress(data, 1)
        packed = packed if round % 5 else mutated(chance, packed)
        try:
            found = check(container.with_head(packed, len(data), bundle.sealed.checkpoint, signer), [signer.key])
        except NotVerified:
            refused += 1
        else:
            # What is left is the signer's word alone, such as the repository's name.
            assert (found.manifest.events, found.blobs) == (bundle.manifest.events, bundle.blobs)
    assert refused > 500


def test_a_made_up_log_with_odd_bodies_is_refused_or_can_be_asked(team, bundle, signer, central, tmp_path):
    chance, events, taken = random.Random(3), events_of(bundle), []
    for _ in range(150):
        fields = (event := events[at := chance.randrange(len(events))]).fields or {"x": 0}
        name, value = chance.choice(list(fields)), chance.choice(ODD_VALUES)
        odd = chance.choice(
            [
                replace(event, body=msgspec.Raw(msgspec.msgpack.encode(fields | {name: value}))),
                replace(event, body=msgspec.Raw(msgspec.msgpack.encode({k: fields[k] for k in fields if k != name}))),
                replace(event, **{chance.choice(["type", "cause", "stream", "actor", "time", "schema"]): value}),
                replace(event, cause=chance.choice(events).position, type=chance.choice(events).type),
            ]
        )
        with suppress(NotVerified):
            check(data := forged(bundle, [*events[:at], odd, *events[at + 1 :]], signer), [signer.key])
            taken.append(data)
    assert 0 < len(taken) < 75
    (tmp_path / "odd.bundle").write_bytes(taken[0])
    central.text("audit", "import", tmp_path / "odd.bundle")
    assert team.origins["ann"] in central.text("timeline") and central.text("why", "tax")


def test_a_blob_that_no_event_names_and_a_missing_listing_are_refused(bundle, signer):
    for blobs, cause in (([*bundle.contents(), b"smuggled"], "names its blob"), ([], "lacks a list")):
        with pytest.raises(NotVerified, match=cause):
            check(forged(bundle, events_of(bundle), signer, blobs), [signer.key])


def test_an_edit_that_the_signer_leaves_out_is_counted(bundle, signer):
    events = events_of(bundle)
    passed = next(each for each in events if each.type == "EditPassed")
    assert bundle.omitted == 0
    assert check(forged(bundle, [each for each in events if each is not passed], signer), [signer.key]).omitted == 1


def test_a_payload_is_not_unpacked_past_what_it_declares_or_the_limit(bundle, signer):
    part = (400 << 20).to_bytes(4) + bytes(1 << 20)
    for declared, cause in ((1000, "more than its head declares"), (5 << 30, "limit is 4 GiB")):
        data = container.with_head(zstandard.compress(part), declared, bundle.sealed.checkpoint, signer)
        with pytest.raises(NotVerified, match=cause):
            check(data, [signer.key])


def test_a_payload_that_lacks_a_whole_blob_is_refused(bundle, signer):
    parts = list(bundle.sealed.parts())
    for at in range(1, len(parts)):
        with pytest.raises(NotVerified):
            check(container.seal(parts[:at] + parts[at + 1 :], bundle.sealed.checkpoint, signer), [signer.key])
