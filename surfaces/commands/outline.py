"""List the definitions in a file, with their signatures.

Example: wakeline outline src/shop/cart.py
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.symbols import outline
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: outline(session, args.path))
