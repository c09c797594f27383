"""List the tests that reach a symbol, and a command that runs them. With no symbol, for the uncommitted diff.

Example: wakeline tests Cart.total
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_depth, add_symbol
from ..queries.impact import TESTS_DEPTH, tests
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser, default="the uncommitted diff")
    add_depth(parser, TESTS_DEPTH)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: tests(session, args.symbol, args.depth))
