"""Print the verifier key, which is public and is all that an auditor needs; or change the keys.

Example: wakeline audit key --rotate
"""

import argparse

from ...kernels.proofs.notes import VerifierKey
from ..answer import Answer
from ..proof import keys
from ..proof.opening import opened


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="list the trusted keys")
    add("--rotate", action="store_true", help="sign with a new key from now on; the old one stays trusted")
    add("--trust", metavar="KEY", help="accept what this verifier key has signed")
    add("--revoke", metavar="KEY", help="stop accepting it")


def run(args: argparse.Namespace) -> Answer:
    store, log, actor = opened(args)
    if args.trust is not None:
        return keys.trust(store, log, actor, VerifierKey.parse(args.trust))
    if args.revoke is not None:
        return keys.revoke(store, log, actor, VerifierKey.parse(args.revoke))
    return keys.trusted(store) if args.list else (keys.rotate if args.rotate else keys.show)(store, log, actor)
