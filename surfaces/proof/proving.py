"""Checkpoints and proofs to hand to someone else, and the check that they then make without the store."""

import json
from collections.abc import Sequence

import msgspec

from ...actors.memory.checkpoints import sign_checkpoint
from ...errors import NotFound, WakelineError
from ...events.event import Recorded
from ...events.log import Log
from ...kernels.proofs import checkpoints, tree
from ...kernels.proofs.checkpoints import Checkpoint
from ...kernels.proofs.notes import VerifierKey, encoded
from ...kernels.proofs.tree import NotVerified
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ...workspace.vaults import Vault
from ..answer import Answer, Row


def checkpoint(store: Store, log: Log, actor: str, kept_in: Sequence[Vault]) -> Answer:
    note, signed, key = sign_checkpoint(store, log, actor, kept_in)
    return Answer(_fields(signed) | {"key": str(key), "note": note}, note.splitlines())


def prove_event(store: Store, log: Log, actor: str, position: int, note: str | None) -> Answer:
    """Under the checkpoint `note`, or else under a new one."""
    if not 0 < position <= log.head:
        raise NotFound(f"there is no event {position}; the log {f'has @1 to @{log.head}' if log.head else 'is empty'}")
    note, signed = (note, _extended(store, log, note)) if note is not None else sign_checkpoint(store, log, actor)[:2]
    if position > signed.size:
        raise NotFound(f"that checkpoint covers only @1 to @{signed.size}")
    proof = tree.inclusion_proof(log.subtree, position - 1, signed.size)
    text = checkpoints.inclusion_text(log.leaf(position), position - 1, proof, note)
    checkpoints.open_inclusion(text, Keyring(store).trusted())
    return _proof(text, proof, _fields(signed) | {"position": position})


def prove_growth(store: Store, log: Log, actor: str, old_note: str) -> Answer:
    old = _extended(store, log, old_note)
    if not old.size:
        raise WakelineError("that checkpoint is of an empty log, which every log extends")
    note, signed, key = sign_checkpoint(store, log, actor)
    proof = tree.consistency_proof(log.subtree, old.size, signed.size)
    text = checkpoints.consistency_text(old.size, proof, note)
    checkpoints.open_consistency(text, old, [key])
    return _proof(text, proof, _fields(signed) | {"old_size": old.size})


def check_proof(text: str, old_note: str | None, trusted: Sequence[VerifierKey]) -> Answer:
    """It needs no store."""
    is_growth = text.startswith("old ")
    if is_growth == (old_note is None) and text.startswith(("old ", checkpoints.INCLUSION_HEADER)):
        raise WakelineError("a consistency proof needs the earlier --checkpoint, and an inclusion proof takes none")
    try:
        if old_note is not None:
            old = checkpoints.open_checkpoint(old_note, trusted)
            new = checkpoints.open_consistency(text, old, trusted)
            header = [f"verified: {new.origin} at {new.size} events extends the checkpoint of {old.size}"]
            return Answer({"verified": True, "old_size": old.size} | _fields(new), header)
        leaf, _, signed = checkpoints.open_inclusion(text, trusted)
    except NotVerified as error:
        return Answer({"verified": False, "problem": str(error)}, [f"NOT VERIFIED: {error}"], exit_code=error.exit_code)
    recorded = msgspec.msgpack.decode(leaf, type=Recorded)
    event = msgspec.structs.asdict(recorded) | {"body": msgspec.to_builtins(recorded.fields, str_keys=True)}
    header = [
        f"verified: {signed.origin} at {signed.size} events holds this one",
        json.dumps(event, ensure_ascii=False),
    ]
    return Answer({"verified": True, "event": event} | _fields(signed), header)


def _extended(store: Store, log: Log, note: str) -> Checkpoint:
    try:
        signed = checkpoints.open_checkpoint(note, Keyring(store).trusted())
    except NotVerified as error:
        raise NotVerified(f"the checkpoint cannot be used: {error}") from error
    if signed.size > log.head or log.root(signed.size) != signed.root:
        raise NotVerified("the log does not extend that checkpoint; `wakeline audit verify --checkpoint` says more")
    return signed


def _fields(signed: Checkpoint) -> Row:
    return {"origin": signed.origin, "size": signed.size, "root": encoded(signed.root)}


def _proof(text: str, hashes: Sequence[bytes], fields: Row) -> Answer:
    return Answer(fields | {"hashes": list(map(encoded, hashes)), "proof": text}, text.splitlines())
