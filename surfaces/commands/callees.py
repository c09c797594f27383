"""List what a symbol calls, each at its definition.

Example: wakeline callees Cart.total --depth 2
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_depth, add_symbol
from ..queries.calls import callees
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_depth(parser, 1)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: callees(session, args.symbol, args.depth))
