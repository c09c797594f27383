"""Showing, rotating, trusting and revoking the keys of a store."""

from contextlib import nullcontext

from ...actors.memory.checkpoints import current_signer, sign_checkpoint
from ...errors import NotFound, WakelineError
from ...events.log import Log
from ...events.signing import REVOKED, SIGNING, TRUSTED, KeyChanged
from ...kernels.proofs.notes import VerifierKey
from ...workspace.keyring import LOCK, Keyring
from ...workspace.store import Store
from ..answer import Answer, Section


def show(store: Store, log: Log, actor: str) -> Answer:
    """The text is the key alone, so that it can be piped."""
    with store.lock(LOCK) if log.writable else nullcontext():
        key = str(current_signer(store, log, actor).key)
    return Answer({"key": key, "file": str(Keyring(store).key_file)}, [key])


def trusted(store: Store) -> Answer:
    rows = [{"key": str(key)} for key in Keyring(store).trusted()]
    return Answer(sections=[Section("results", rows, lambda row: row["key"])])


def rotate(store: Store, log: Log, actor: str) -> Answer:
    """Earlier keys stay trusted, so their checkpoints still verify."""
    with store.lock(LOCK):
        (ring := Keyring(store)).generate()
        if ring.key_file != ring.own_key_file:
            ring.own_key_file.unlink(missing_ok=True)
    # The store's last checkpoint is signed anew, so that it outlasts a revocation of the old key.
    sign_checkpoint(store, log, actor)
    return show(store, log, actor)


def trust(store: Store, log: Log, actor: str, key: VerifierKey) -> Answer:
    with store.lock(LOCK):
        if key not in (keys := Keyring(store).trusted()):
            log.append([(SIGNING, KeyChanged(str(key), TRUSTED))], actor=actor)
            Keyring(store).set_trusted([*keys, key])
    return Answer({"key": str(key)}, [f"{key.label} is trusted for the log {key.name}"])


def revoke(store: Store, log: Log, actor: str, key: VerifierKey) -> Answer:
    with store.lock(LOCK):
        ring = Keyring(store)
        if key not in (keys := ring.trusted()):
            raise NotFound(f"{key.label} is not trusted; `wakeline audit key --list` shows those that are")
        if ring.key_file.exists() and ring.signer().key == key:
            raise WakelineError("that is the signing key; `wakeline audit key --rotate` replaces it first")
        log.append([(SIGNING, KeyChanged(str(key), REVOKED))], actor=actor)
        ring.set_trusted([each for each in keys if each != key])
    return Answer({"key": str(key)}, [f"{key.label} is revoked, so what it signed no longer verifies"])
