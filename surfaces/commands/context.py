"""Answer a question, or describe a symbol, in one packet of 1,500 tokens or --budget.

It holds the few definitions that matter, with numbered lines, then their callers, callees, tests and routes.

Example: wakeline context "where are passwords verified"
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..memory.reading import as_read
from ..queries.context import context
from ..queries.search import checked_query
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="QUESTION|SYMBOL", nargs="+")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    text = checked_query(" ".join(args.text))
    return answer(args, lambda session: as_read(session, context(session, text, args.budget)))
