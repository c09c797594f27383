"""Verify a backup, and make a store from it.

Into a new store, it works while agents write to the old one. To replace a log, nothing may have that open.

Example: wakeline restore /mnt/backups/wakeline-monday --store ~/restored
"""

import argparse

from ...workspace.store import Store
from ..answer import Answer
from ..proof.copies import restore
from ..proof.opening import actor_of, path, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=path)
    parser.add_argument("--replace", action="store_true", help="if the store has a log, set that aside")


def run(args: argparse.Namespace) -> Answer:
    with progress_bar() as progress:
        return restore(Store.locate(args.store), actor_of(args), Store(args.folder.resolve()), args.replace, progress)
