"""Prompts and replies on their way through the log, which stores no secret.

Plain redaction would ruin code: a model would copy `[redacted]` over a real password, and a password that it
invents for a test would reach the file as `[redacted]`. So a secret in a prompt becomes a placeholder that the asker
turns back, and a reply that redaction changes also travels sealed, under a key that only the asker's memory holds.
"""

import hmac
import json
import os
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

import msgspec
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ...events.blobs import Packed
from ...events.prose import pack_redacted
from ...kernels.redaction import redact, secret_spans

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_UNMISTAKABLE = re.compile(r"(?=.*[A-Za-z])(?=.*\d).{8}|.{20}")
"""Such a secret is hidden wherever it appears again. Another may be a word that the code needs, such as `postgres`."""
_PLACEHOLDER = re.compile(r"\[redacted-[0-9a-f]{8}\]")


class Prompt(msgspec.Struct, frozen=True):
    messages: list[dict[str, str]]
    schema: dict[str, Any] | None = None


class Veil:
    """One asker's secrets. A secret keeps its placeholder, so a server's cache of a conversation stays good."""

    def __init__(self) -> None:
        self._private_key = X25519PrivateKey.generate()
        self.public_key = self._private_key.public_key().public_bytes_raw()
        self._salt = os.urandom(16)
        self._secrets: dict[str, str] = {}

    def pack(self, prompt: Prompt) -> Packed:
        found = [{field: self._hide_found(text) for field, text in message.items()} for message in prompt.messages]
        messages = [{field: self._hide_known(text) for field, text in message.items()} for message in found]
        schema = json.loads(self._hide_found(json.dumps(prompt.schema)))
        return pack_redacted(msgspec.json.encode(Prompt(messages, schema)).decode())

    def unseal(self, sealed: str) -> str:
        return _SUITE.decrypt(b64decode(sealed), self._private_key).decode()

    def restore(self, reply: str) -> str:
        """In a reply that is JSON, a secret is quoted as JSON."""
        quoted = False
        with suppress(ValueError):
            quoted = isinstance(json.loads(reply), dict | list | str)

        def secret(match: re.Match[str]) -> str:
            text = self._secrets.get(match[0], match[0])
            return json.dumps(text, ensure_ascii=False)[1:-1] if quoted else text

        return _PLACEHOLDER.sub(secret, reply)

    def _hide_found(self, text: str) -> str:
        data, pieces, done = text.encode(errors="backslashreplace"), [], 0
        for start, end in secret_spans(data):
            placeholder = f"[redacted-{hmac.digest(self._salt, data[start:end], 'sha256')[:4].hex()}]"
            self._secrets[placeholder] = data[start:end].decode()
            pieces += [data[done:start].decode(), placeholder]
            done = end
        return "".join([*pieces, data[done:].decode()])

    def _hide_known(self, text: str) -> str:
        """A restored reply comes back in the next prompt, perhaps without the words that gave its secret away."""
        for placeholder, secret in sorted(self._secrets.copy().items(), key=lambda pair: -len(pair[1])):
            if _UNMISTAKABLE.match(secret):
                text = text.replace(secret, placeholder)
        return text


def pack_reply(text: str, public_key: bytes) -> tuple[Packed, Packed | None]:
    """The redacted reply, and the exact one sealed if they differ."""
    redacted = redact(text)
    if redacted == text:
        return pack_redacted(text), None
    sealed = _SUITE.encrypt(text.encode(), X25519PublicKey.from_public_bytes(public_key))
    return pack_redacted(redacted), pack_redacted(b64encode(sealed).decode())
