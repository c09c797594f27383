"""Stop a run for good, and wait until its workers have ended. What has passed stays on the result branch.

Example: wakeline swarm cancel run-5c1e09ab
"""

import argparse

from ..answer import Answer
from ..session import Session
from ..swarm.ending import cancel


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="RUN")


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        return cancel(session, args.id)
