"""Print the source of a definition, with numbered lines.

Example: wakeline show Cart.total
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_symbol
from ..memory.reading import as_read
from ..queries.symbols import show
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: as_read(session, show(session, args.symbol)))
