"""Check every event, blob and tree node, and name the first bad position. It exits 1 if anything fails.

Only a checkpoint that was kept outside the store shows a log that has been cut short or rewritten whole.
With none given, those that the store's settings name are used. Nothing is ever repaired.

With --proof, check a proof from `audit prove` instead. That needs no store, if --key is given.

Example: wakeline audit verify --checkpoint ~/monday.checkpoint
"""

import argparse

from ...errors import WakelineError
from ...kernels.proofs.notes import VerifierKey
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ...workspace.vaults import FileVault, RefVault, read_note
from ..answer import Answer
from ..proof.opening import path, progress_bar
from ..proof.verifying import notes_of, verify


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--checkpoint", metavar="FILE", type=path, action="append", default=[], help="one that the log must extend")
    add("--ref", metavar="REF", help="a ref of this repository, all of whose checkpoints the log must extend")
    add("--key", metavar="KEY", action="append", default=[], help="trust only this verifier key, not the store's")
    add("--proof", metavar="FILE", type=path, help="check this proof, and not the store")


def run(args: argparse.Namespace) -> Answer:
    store, keys = Store.at(args.store), list(map(VerifierKey.parse, args.key))
    vaults = [
        *map(FileVault, args.checkpoint),
        *([] if args.ref is None else [RefVault(path(args.directory), args.ref)]),
    ]
    notes = [note for vault in vaults for note in notes_of(vault)]
    if args.proof:
        from ..proof.proving import check_proof

        if len(notes) > 1:
            raise WakelineError("a proof starts from one checkpoint")
        return check_proof(read_note(args.proof), notes[0][1] if notes else None, keys or Keyring(store).trusted())
    with progress_bar() as progress:
        return verify(store, notes, keys, progress)
