"""List the definitions that a name can mean.

Example: wakeline find Model.save
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_symbol
from ..queries.symbols import find
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: find(session, args.symbol))
