"""List what a file imports: the repository's files first, then outside modules and what did not resolve.

Example: wakeline imports shop/cart.py
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.imports import imports
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: imports(session, args.path))
