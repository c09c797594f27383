"""Remove the worktrees and the saved output of a run, or of all the repository's runs that are over.

A run's events and its result branch stay.

Example: wakeline swarm clean run-5c1e09ab --branches
"""

import argparse

from ..answer import Answer
from ..session import Session
from ..swarm.ending import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="RUN", nargs="?")
    parser.add_argument("--branches", action="store_true", help="also delete the tasks' branches, failed ones too")


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        return clean(session, args.id, args.branches)
