"""Copy the log as it is at one moment into a new folder, and verify the copy. Agents may go on writing.

The settings and the trusted keys go with it. Views, the undo journal and the signing key do not.

Example: wakeline backup /mnt/backups/wakeline-monday
"""

import argparse

from ...workspace.store import Store
from ..answer import Answer
from ..proof.copies import backup
from ..proof.opening import actor_of, path, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=path)


def run(args: argparse.Namespace) -> Answer:
    with progress_bar() as progress:
        return backup(Store.at(args.store), actor_of(args), args.folder, progress)
