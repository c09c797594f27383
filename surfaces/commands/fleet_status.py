"""Show each fleet's schedule and last run, and when each of its repositories was last indexed or failed.

Example: wakeline fleet status
"""

import argparse
import os
from pathlib import Path

from ...events.log import Log
from ...workspace.store import Store
from ..answer import Answer
from ..fleet.status import fleet_status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fleet", metavar="FLEET", nargs="?", help="the file of one fleet (default: all)")
    parser.add_argument("--unit", action="store_true", help="print a systemd unit that keeps the schedules running")


def run(args: argparse.Namespace) -> Answer:
    store = Store.locate(args.store)
    if args.unit:
        from ..fleet.unit import unit_for

        unit = unit_for(store)
        return Answer({"unit": unit}, unit.splitlines())
    file = Path(os.path.expanduser(args.directory), os.path.expanduser(args.fleet)) if args.fleet else None
    return fleet_status(store, Log.open(store.log_folder), file)
