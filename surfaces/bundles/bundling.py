"""Makes a signed bundle of what was chosen."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from ...actors.memory.checkpoints import sign_checkpoint
from ...errors import NotFound, WakelineError
from ...events.imports import EXPORTS, BundleExported, Project, Scope
from ...events.past import is_erased
from ...events.sources import stored_hash
from ...kernels.proofs.partial_tree import partial_proof
from ...projections.audit.record import Record
from ...workspace import keyring
from ...workspace.keyring import Keyring
from ..answer import Answer
from ..audit.opening import ask
from ..session import Session
from .choosing import Choice, versions_in
from .container import seal
from .contents import Manifest, described
from .subject import chosen, nothing_in, withheld_notes


def bundle(session: Session, project: Project, scope: Scope) -> tuple[bytes, Answer]:
    store, log, blobs = session.store, session.log, session.log.blobs
    if not log.writable:
        raise WakelineError(f"{store.root} cannot be written from here, and the log has to record each bundle")

    def survey(record: Record) -> tuple[Choice, set[bytes], int]:
        choice = chosen(session, record, scope)
        if not choice.asked:
            raise NotFound(nothing_in(session, record))
        return choice, versions_in(record, choice), record.value("SELECT position FROM head")

    # Two bundles made at once would each lack the proof that it agrees with the other.
    with store.lock("export"):
        choice, versions, size = ask(session, survey)
        _, checkpoint, key = sign_checkpoint(store, log, session.actor, size=size)
        with store.lock(keyring.LOCK):
            signer = Keyring(store).signer()
        positions = sorted(choice.asked | choice.context)
        earlier = sorted({each.fields["size"] for each in log.read_stream(EXPORTS)} - {size})
        copies = {version: stored_hash(blobs, version) for version in versions}
        wanted = sorted(choice.prose | choice.listings | set(copies.values()))
        stored = list(filter(blobs.has, wanted))
        manifest = Manifest(
            project,
            scope,
            list(map(log.leaf, positions)),
            earlier,
            partial_proof(log.subtree, [position - 1 for position in positions], earlier, size),
            {version: copy for version, copy in sorted(copies.items()) if version != copy},
            [hash for hash in wanted if is_erased(blobs, hash)],
            len(stored),
        )
        data = seal(chain([msgspec.msgpack.encode(manifest)], _read(session, stored)), checkpoint, signer)
        log.append([(EXPORTS, BundleExported(project.id, scope, size, len(positions)))], actor=session.actor)
    fields = {"events": len(positions), "context": len(choice.context), "blobs": len(stored)}
    fields |= {"erased": len(manifest.erased), "origin": checkpoint.origin, "size": size, "key": str(key)}
    lines = [
        f"{described(project, scope)}: {len(positions)} events, of which {len(choice.context)} are context,"
        f" and {len(stored)} blobs; {len(manifest.erased)} erased ones stay out",
        f"its reader needs this key, by another way than the bundle: {key}",
    ]
    return data, Answer(fields, footer=lines, notes=withheld_notes(choice))


def _read(session: Session, hashes: list[bytes]) -> Iterator[bytes]:
    for done, hash in enumerate(hashes, 1):
        session.progress("packing", done, len(hashes))
        # One that is erased at this very moment stays out too.
        if (data := session.log.blobs.get(hash)) is not None:
            yield data
