"""Rewrite the log's file without the bytes of what was erased or pruned. Events and proofs do not change.

The new file is verified before it replaces the old, so there must be room for both. It exits 1, and changes
nothing, while another process has the log open. One that starts meanwhile waits.

Example: wakeline audit compact
"""

import argparse

from ...workspace.store import Store
from ..answer import Answer
from ..proof.copies import compact
from ..proof.opening import actor_of, progress_bar


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> Answer:
    with progress_bar() as progress:
        return compact(Store.at(args.store), actor_of(args), progress)
