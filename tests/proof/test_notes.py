from base64 import b64decode, b64encode
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wakeline.errors import WakelineError
from wakeline.kernels.proofs import notes
from wakeline.kernels.proofs.checkpoints import Checkpoint, open_checkpoint
from wakeline.kernels.proofs.notes import Signer, VerifierKey
from wakeline.kernels.proofs.tree import NotVerified


def signer(name, seed):
    return Signer(name, Ed25519PrivateKey.from_private_bytes(bytes([seed]) * 32))


OURS, WITNESS = signer("log.invalid/a", 1), signer("witness.invalid", 2)
CHECKPOINT = Checkpoint(OURS.name, 12, bytes(range(32)))
NOTE = notes.sign(CHECKPOINT.text, OURS)


def test_a_note_and_its_key_are_laid_out_as_c2sp_says():
    origin, size, root, blank, signature, end = NOTE.split("\n")
    assert (origin, size, b64decode(root), blank, end) == ("log.invalid/a", "12", bytes(range(32)), "", "")
    dash, name, signed = signature.split(" ")
    public = OURS.private.public_key()
    key_id = sha256(b"log.invalid/a\n\x01" + public.public_bytes_raw()).digest()[:4]
    assert (dash, name, b64decode(signed)[:4]) == ("\u2014", origin, key_id)
    public.verify(b64decode(signed)[4:], f"{origin}\n{size}\n{root}\n".encode())
    assert str(OURS.key) == f"{origin}+{key_id.hex()}+{b64encode(bytes([1]) + public.public_bytes_raw()).decode()}"


def test_no_change_of_one_character_passes():
    assert open_checkpoint(NOTE, [OURS.key]) == CHECKPOINT
    for index, character in enumerate(NOTE):
        for other in {"", "A", "B", "0", " ", "\n", "\r", "é", character * 2} - {character}:
            with pytest.raises(NotVerified):
                open_checkpoint(NOTE[:index] + other + NOTE[index + 1 :], [OURS.key])


def test_a_witness_and_extension_lines_are_ignored():
    note = notes.sign(CHECKPOINT.text + "more\n", *[WITNESS] * 16, OURS)
    assert open_checkpoint(note, [OURS.key]) == CHECKPOINT


@pytest.mark.parametrize(
    ("note", "complaint"),
    [
        (notes.sign(CHECKPOINT.text, signer(OURS.name, 3)), "unknown key"),
        (notes.sign(CHECKPOINT.text, WITNESS), "signed by the key of witness.invalid"),
        (notes.sign(CHECKPOINT.text.replace("12", "012"), OURS), "not a checkpoint"),
        (notes.sign(Checkpoint(OURS.name, 1, b"short").text, OURS), "not a checkpoint"),
        (NOTE + NOTE.splitlines(True)[-1] * 100, "more than 100"),
        (CHECKPOINT.text, "not a signed note"),
    ],
)
def test_a_note_is_refused_with_its_reason(note, complaint):
    with pytest.raises(NotVerified, match=complaint):
        open_checkpoint(note, [OURS.key, WITNESS.key])


def test_a_verifier_key_is_read_back_whatever_its_base64_holds_and_only_with_its_own_id():
    keys = [signer("log.invalid/a", seed).key for seed in range(20)]
    assert any(str(key).count("+") > 2 for key in keys)
    assert [VerifierKey.parse(f" {key}\r\n") for key in keys] == keys
    for text in ("", str(keys[0]).replace("/a", "/b", 1), str(keys[0])[:-4]):
        with pytest.raises(WakelineError, match="not an Ed25519 verifier key"):
            VerifierKey.parse(text)
