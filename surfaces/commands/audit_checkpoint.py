"""Print the log's size and root hash as a signed note. Keep it where agents cannot write.

It also goes to the places that the store's settings name, or to those given here instead. A checkpoint is never
written over one that the log does not extend.

Example: wakeline audit checkpoint > ~/monday.checkpoint
"""

import argparse

from ...workspace import vaults
from ..answer import Answer
from ..proof.opening import opened, path
from ..proof.proving import checkpoint


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", metavar="FILE", type=path, help="keep it in this file")
    parser.add_argument("--ref", metavar="REF", help="commit it to this ref of this repository")


def run(args: argparse.Namespace) -> Answer:
    store, log, actor = opened(args)
    given: list[vaults.Vault] = [vaults.FileVault(args.to)] if args.to else []
    given += [] if args.ref is None else [vaults.RefVault(path(args.directory), args.ref)]
    return checkpoint(store, log, actor, given or vaults.configured(store))
