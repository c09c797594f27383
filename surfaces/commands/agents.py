"""List the agents, the latest first, and say which of them you are.

An agent is working, idle between turns, silent after five minutes with no sign of life, cleared, or ended.

Example: wakeline agents
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.claims import agents
from ..session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="those that have ended too")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        return session.noted(agents(session, args.all))
