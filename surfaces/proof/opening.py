"""What the commands that work on the store as a whole begin with."""

import argparse
import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ...errors import NotFound
from ...events.log import Log
from ...projections.checkouts import Checkout, Checkouts
from ...workspace.identity import acting
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..identity import from_environment
from ..progress import ProgressBar


def opened(args: argparse.Namespace) -> tuple[Store, Log, str]:
    """The store, its log, and who acts."""
    actor, store = actor_of(args), Store.locate(args.store)
    return store, Log.open(store.log_folder), actor


def actor_of(args: argparse.Namespace) -> str:
    return acting(args.agent or from_environment())


def checkout_of(log: Log, tree: WorkingTree) -> Checkout:
    if checkout := Checkouts.fold(log).at(tree):
        return checkout
    raise NotFound(f"{tree.root} is not in the store; `wakeline repos` lists what is")


def path(typed: str) -> Path:
    """An argparse type."""
    return Path(os.path.abspath(os.path.expanduser(typed)))


def position(typed: str) -> int:
    """An argparse type."""
    return int(typed.removeprefix("@"))


@contextmanager
def progress_bar() -> Generator[ProgressBar]:
    bar = ProgressBar()
    try:
        yield bar
    finally:
        bar.clear()
