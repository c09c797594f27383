"""A store's name as a log, its signing key, and the verifier keys that it trusts."""

import os
from pathlib import Path

from ..errors import WakelineError
from ..kernels.proofs.notes import Signer, VerifierKey
from .audit_settings import AuditSettings
from .store import Store, write_atomically
from .text import as_utf8

FOLDER = "keys"
LOCK = "keys"
"""Held for any change here."""


class Keyring:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folder = store.root / FOLDER
        self.origin_file = self.folder / "origin"
        self.trusted_file = self.folder / "trusted"
        self.last_signed_file = self.folder / "last.checkpoint"
        self.own_key_file = self.folder / "signing.pem"

    @property
    def key_file(self) -> Path:
        return AuditSettings.of(self._store).path_of("key", self._store) or self.own_key_file

    def trusted(self) -> list[VerifierKey]:
        """Its own keys, present and past, and those that a person has added."""
        keys = []
        lines = as_utf8(self.trusted_file.read_bytes()).decode().splitlines() if self.trusted_file.exists() else []
        for number, line in enumerate(map(str.strip, lines), 1):
            try:
                keys += [VerifierKey.parse(line)] if line and not line.startswith("#") else []
            except WakelineError as error:
                raise WakelineError(f"{self.trusted_file}, line {number}: {error}") from error
        return keys

    def set_trusted(self, keys: list[VerifierKey]) -> None:
        write_atomically(self.trusted_file, "".join(f"{key}\n" for key in keys).encode())

    def signer(self) -> Signer:
        """The store's own key is made at first need. One that is kept elsewhere never is: it may only be offline."""
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        file = self.key_file
        if not file.exists():
            if file != self.own_key_file:
                raise WakelineError(
                    f"the signing key {file} is not there; `wakeline audit key --rotate` makes a new one"
                )
            self.generate()
        try:
            private = load_pem_private_key(as_utf8(file.read_bytes()), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            private = None
        if not isinstance(private, Ed25519PrivateKey):
            raise WakelineError(
                f"{file} is not an Ed25519 private key in PEM without a password; "
                "`openssl genpkey -algorithm ed25519` writes one"
            )
        return Signer(self._origin(), private)

    def generate(self) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        file = self.key_file
        if file != self.own_key_file and file.exists():
            raise WakelineError(f"{file} is yours, so it is not replaced; set `key` in [audit] to a new path first")
        if file != self.own_key_file and not file.parent.is_dir():
            raise WakelineError(f"there is no folder {file.parent} for the signing key")
        pem = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        write_atomically(file, pem, mode=0o600)

    def _origin(self) -> str:
        if not self.origin_file.exists():
            write_atomically(self.origin_file, f"wakeline/{os.urandom(8).hex()}\n".encode())
        return self.origin_file.read_text("utf-8").strip()
