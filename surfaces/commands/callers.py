"""List the calls of a symbol, one a line, each with the symbol that makes it.

Calls that may reach it come after, as possible: those through a variable or a method that it
overrides, and unresolved ones of its name. Calls from the store's other repositories are marked [repository].

Example: wakeline callers Cart.total --depth 2
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_depth, add_symbol
from ..queries.calls import callers
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_depth(parser, 1)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: callers(session, args.symbol, args.depth))
