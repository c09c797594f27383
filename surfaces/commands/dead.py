"""List the definitions that nothing reaches from an entry point, an export, a route or top-level code.

Each says how sure the finding is. What only tests use is listed apart, and so is what may be used
in a way that the graph cannot see, such as by a name in a string.

Example: wakeline dead src/billing
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.dead import dead
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", help="report only on this file or folder")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: dead(session, args.path))
