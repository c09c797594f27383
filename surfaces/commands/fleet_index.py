"""Index every repository that a fleet's file lists, several at a time. Exit 1 if any failed.

  schedule: "0 * * * *"       # optional; it runs under `wakeline up`
  repos:
    - ../billing              # from this file's folder; indexed where it is
    - file:///srv/git/shop    # a git URL is mirrored in the store
    - {repo: ../billing, branch: release}

Example: wakeline fleet index fleet.yaml
"""

import argparse
import os
from pathlib import Path

from ...events.log import Log
from ...workspace.store import Store
from ..answer import Answer
from ..fleet.indexing import index_fleet, unschedule
from ..identity import caller
from ..progress import ProgressBar


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fleet", metavar="FLEET", help="a YAML file")
    parser.add_argument("--unschedule", action="store_true", help="index nothing, and end this fleet's schedule")


def run(args: argparse.Namespace) -> Answer:
    file = Path(os.path.expanduser(args.directory), os.path.expanduser(args.fleet))
    store = Store.locate(args.store)
    log = Log.open(store.log_folder)
    actor = caller(store, log, file.parent, args.agent)
    if args.unschedule:
        return unschedule(store, log, actor, file)
    progress = ProgressBar()
    try:
        return index_fleet(store, log, actor, file, progress)
    finally:
        progress.clear()
