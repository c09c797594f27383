"""List what depends on a symbol, nearest first. With no symbol, on the uncommitted diff.

It follows calls, references, subclasses and overrides, and the calls of a method that the symbol overrides.
It goes on into the store's other repositories, by imports, routes, tables and topics.

Example: wakeline impact Cart.total --depth 2
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_depth, add_symbol
from ..queries.impact import IMPACT_DEPTH, impact
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser, default="the uncommitted diff")
    add_depth(parser, IMPACT_DEPTH)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: impact(session, args.symbol, args.depth))
