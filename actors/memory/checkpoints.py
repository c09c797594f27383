"""Signs checkpoints: on the schedule of the store's settings, and for the commands that ask directly."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from ...errors import WakelineError
from ...events.event import Event, Recorded
from ...events.log import Log
from ...events.signing import ADOPTED, SIGNING, CheckpointRequested, CheckpointWritten, KeyChanged
from ...kernels.cron import next_tick
from ...kernels.proofs import notes
from ...kernels.proofs.checkpoints import Checkpoint
from ...kernels.proofs.notes import Signer, VerifierKey
from ...kernels.proofs.tree import NotVerified
from ...workspace import keyring, vaults
from ...workspace.audit_settings import AuditSettings
from ...workspace.identity import fingerprint
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ...workspace.vaults import FileVault, Vault
from ..actor import Actor, Outcome, Progress


class Checkpointer(Actor):
    name = "memory"

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._asked_at: int | None = None

    def due(self, now_ns: int) -> Mapping[str, Event]:
        """One as the host starts, and then one at each tick."""
        try:
            if not vaults.configured(self.store):
                return {}
            schedule = AuditSettings.of(self.store).schedule
        except WakelineError as error:
            # The request fails for the same reason, which puts that in the log, once.
            return {f"checkpoint/{fingerprint(str(error))}": CheckpointRequested()}
        if self._asked_at is None or now_ns >= (next_tick(schedule, self._asked_at) or now_ns + 1):
            self._asked_at = now_ns
        return {f"checkpoint/{self._asked_at}": CheckpointRequested()}

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        _, checkpoint, key = sign_checkpoint(self.store, self.log, self.name, vaults.configured(self.store))
        return Outcome([(SIGNING, CheckpointWritten(checkpoint.size, checkpoint.root, str(key)))])


def sign_checkpoint(
    store: Store, log: Log, actor: str, kept_in: Sequence[Vault] = (), size: int | None = None
) -> tuple[str, Checkpoint, VerifierKey]:
    """The signed note, what it says, and its key. It is of the first `size` events; by default, of all.

    A log that contradicts the last note that was signed, or one that a vault holds, is not signed.
    """
    for vault in kept_in:
        if vault.path.resolve().is_relative_to(store.root):
            raise WakelineError(f"{vault} is inside the store, where whoever can alter the log can alter it too")
    with store.lock(keyring.LOCK) if log.writable else nullcontext():
        signer, last = current_signer(store, log, actor), FileVault(Keyring(store).last_signed_file)
        signed_size = _size_held(last, log, signer.name)
        for vault in kept_in:
            _size_held(vault, log, signer.name)
        size = log.head if size is None else size
        checkpoint = Checkpoint(signer.name, size, log.root(size))
        note = notes.sign(checkpoint.text, signer)
        for vault in [*([last] if log.writable and size >= signed_size else []), *kept_in]:
            if vault.notes(1) != [note]:
                vault.keep(note)
    return note, checkpoint, signer.key


def current_signer(store: Store, log: Log, actor: str) -> Signer:
    """A key that is new becomes trusted. The log records each but the first. It needs the keyring's lock."""
    ring = Keyring(store)
    signer, trusted = ring.signer(), ring.trusted()
    if signer.key not in trusted:
        if any(key.name == signer.name for key in trusted):
            log.append([(SIGNING, KeyChanged(str(signer.key), ADOPTED))], actor=actor)
        ring.set_trusted([*trusted, signer.key])
    return signer


def _size_held(vault: Vault, log: Log, origin: str) -> int:
    """The size of its latest checkpoint, which the log must extend. Who signed that does not matter here."""
    for note in vault.notes(1):
        try:
            held = Checkpoint.parse(notes.parse(note)[0])
        except NotVerified as error:
            raise WakelineError(f"{vault} holds something other than a checkpoint, so it is left alone") from error
        if held.origin != origin:
            raise WakelineError(f"{vault} holds a checkpoint of another log, {held.origin}, so it is left alone")
        if held.size > log.head or log.root(held.size) != held.root:
            raise NotVerified(
                f"the log does not extend the checkpoint of {held.size} events in {vault}, so it is not signed. "
                "If you put an older log back on purpose, move that checkpoint aside"
            )
        return held.size
    return 0
