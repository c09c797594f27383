"""Describe a repository in 1,500 tokens or --budget: its subsystems, entry points, routes and hubs.

Example: wakeline map --budget 800
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.overview import repository_map
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: repository_map(session, args.budget))
