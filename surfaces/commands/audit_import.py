"""Gather signed bundles into this store, where `why` and `timeline` then answer over them in any clone.

All are checked first. If one is altered, cut short, signed by an unknown key or of a forked log, it exits 1 and
imports none. A bundle never carries its own key: get that from its signer.

With --check and --key it only checks, and needs no store.

Example: wakeline audit import ann.bundle bob.bundle
"""

import argparse

from ...events.database import DATA_FILE
from ...events.log import Log
from ...kernels.proofs.notes import VerifierKey
from ...projections.audit.imported import Imports
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ..answer import Answer
from ..bundles.importing import check_files, import_bundles, verdict
from ..proof.opening import actor_of, path, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundles", metavar="BUNDLE", type=path, nargs="+", help="a file from `audit export`")
    add("--key", metavar="KEY", action="append", default=[], help="trust only this verifier key, not the store's")
    add("--check", action="store_true", help="check them, and import nothing")


def run(args: argparse.Namespace) -> Answer:
    store, keys = Store.at(args.store), list(map(VerifierKey.parse, args.key))
    with progress_bar() as progress:
        checked = check_files(args.bundles, keys or Keyring(store).trusted(), progress)
    if not args.check:
        return import_bundles(store, actor_of(args), checked)
    is_stored = not keys and (store.log_folder / DATA_FILE).exists()
    return verdict(
        checked, Imports.current(store, Log.open(store.log_folder, readonly=True)).roots if is_stored else {}
    )
