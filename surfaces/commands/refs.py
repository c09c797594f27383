"""List every use of a symbol: calls, references, imports, subclasses and overrides.

Example: wakeline refs src/shop/cart.py::Cart
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_symbol
from ..queries.calls import refs
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: refs(session, args.symbol))
