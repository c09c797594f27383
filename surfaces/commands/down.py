"""Stop what `wakeline up` started for this store. A cluster that it joined, and any other Ray, is left running.

Example: wakeline down
"""

import argparse

from ...actors.hosts.cluster import down
from ...events.log import Log
from ...workspace.identity import acting
from ...workspace.store import Store
from ..answer import Answer


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> Answer:
    store = Store.locate(args.store)
    stopped = down(store, Log.open(store.log_folder), acting(args.agent))
    return Answer({"stopped": stopped}, ["stopped" if stopped else "Ray was not running"])
