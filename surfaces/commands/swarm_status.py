"""List the repository's runs, latest first, or give the report of one, also while it runs.

Example: wakeline swarm status run-5c1e09ab
"""

import argparse

from ..answer import Answer
from ..session import Session
from ..swarm.report import status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="RUN", nargs="?")


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        return status(session, args.id)
