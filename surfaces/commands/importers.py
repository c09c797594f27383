"""List the files that import a file, a folder, a symbol, or a module from outside the repository.

Example: wakeline importers shop/cart.py
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.imports import importers
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="a path, a SYMBOL, or a module such as requests")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: importers(session, args.target))
