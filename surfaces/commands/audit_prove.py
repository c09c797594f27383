"""Print a proof that the log holds an event, or that it extends a checkpoint. It reveals no other event.

  audit prove POSITION                     the event, under a new checkpoint
  audit prove POSITION --checkpoint FILE   the event, under that checkpoint
  audit prove --checkpoint FILE            the log of today extends that checkpoint

`audit verify --proof` checks one.

Example: wakeline audit prove @812 > edit.tlog-proof
"""

import argparse

from ...errors import WakelineError
from ...workspace.vaults import read_note
from ..answer import Answer
from ..proof.opening import opened, path, position
from ..proof.proving import prove_event, prove_growth


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("position", metavar="POSITION", type=position, nargs="?")
    parser.add_argument("--checkpoint", metavar="FILE", type=path)


def run(args: argparse.Namespace) -> Answer:
    note = read_note(args.checkpoint) if args.checkpoint else None
    if args.position is not None:
        return prove_event(*opened(args), args.position, note)
    if note is None:
        raise WakelineError("give the position of an event, or --checkpoint")
    return prove_growth(*opened(args), note)
