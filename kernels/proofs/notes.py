"""Signed notes and verifier keys, as c2sp.org/signed-note defines them, with Ed25519."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple, Self

from ...errors import WakelineError
from .tree import NotVerified

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

SIGNATURES_MAX = 100
_ED25519 = b"\x01"
_PUBLIC_BYTES = 32
_ID_BYTES = 4
_DASH = "\N{EM DASH}"
_SIGNATURE_LINE = re.compile(rf"{_DASH} ([^\s+]+) (\S+)")
_VERIFIER_KEY = re.compile(r"([^\s+]+)\+([0-9a-fA-F]{8})\+(\S+)")
_FORBIDDEN = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")


class VerifierKey(NamedTuple):
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        with suppress(NotVerified):
            if match := _VERIFIER_KEY.fullmatch(text.strip()):
                material = decoded(match[3])
                key = cls(match[1], material.removeprefix(_ED25519))
                if material[:1] == _ED25519 and len(key.public) == _PUBLIC_BYTES and key.id.hex() == match[2].lower():
                    return key
        # The text is not quoted, for it may be a private key that was given by mistake.
        raise WakelineError("that is not an Ed25519 verifier key; `wakeline audit key` prints one, as NAME+ID+BASE64")

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:_ID_BYTES]

    @property
    def label(self) -> str:
        return f"{self.name}+{self.id.hex()}"

    def __str__(self) -> str:
        return f"{self.label}+{encoded(_ED25519 + self.public)}"


class Signer(NamedTuple):
    name: str
    private: "Ed25519PrivateKey"

    @property
    def key(self) -> VerifierKey:
        return VerifierKey(self.name, self.private.public_key().public_bytes_raw())


class Signature(NamedTuple):
    name: str
    id: bytes
    value: bytes


def sign(text: str, *signers: Signer) -> str:
    """`text` ends in a newline."""
    lines = (f"{_DASH} {each.name} {encoded(each.key.id + each.private.sign(text.encode()))}\n" for each in signers)
    note = f"{text}\n{''.join(lines)}"
    if parse(note)[0] != text:
        raise ValueError("a note's text ends in a newline")
    return note


def parse(note: str) -> tuple[str, list[Signature]]:
    """The text and its signatures, none of them checked."""
    text, blank, block = note.rpartition("\n\n")
    lines = [_SIGNATURE_LINE.fullmatch(line) for line in block.split("\n")[:-1]]
    if _FORBIDDEN.search(note):
        raise NotVerified("it is not a signed note: it holds a control character")
    if not (blank and block.endswith("\n") and all(lines)):
        raise NotVerified(f"it is not a signed note: a blank line and lines of `{_DASH} NAME SIGNATURE` must end it")
    if len(lines) > SIGNATURES_MAX:
        raise NotVerified(f"it has more than {SIGNATURES_MAX} signatures")
    signed = [(line[1], decoded(line[2])) for line in lines if line]
    if any(len(data) <= _ID_BYTES for _, data in signed):
        raise NotVerified("it is not a signed note: a signature is cut short")
    return f"{text}\n", [Signature(name, data[:_ID_BYTES], data[_ID_BYTES:]) for name, data in signed]


def verify(note: str, trusted: Iterable[VerifierKey]) -> tuple[str, list[VerifierKey]]:
    """The text, and the trusted keys that signed it. Other keys' signatures, such as a witness's, are ignored."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text, signatures = parse(note)
    known, signers = {(key.name, key.id): key for key in trusted}, []
    for signature in signatures:
        if key := known.get((signature.name, signature.id)):
            try:
                Ed25519PublicKey.from_public_bytes(key.public).verify(signature.value, text.encode())
            except InvalidSignature as error:
                raise NotVerified(f"its signature by {key.label} is false, so it has been altered") from error
            signers.append(key)
    if not signers:
        raise NotVerified(f"it is signed by an unknown key, {signatures[0].name}+{signatures[0].id.hex()}")
    return text, signers


def encoded(data: bytes) -> str:
    return b64encode(data).decode()


def decoded(text: str) -> bytes:
    """Only the one spelling that `encoded` gives, so that no changed character goes unnoticed."""
    with suppress(ValueError):
        if encoded(data := b64decode(text)) == text:
            return data
    raise NotVerified("a hash or a signature in it is not base64")
