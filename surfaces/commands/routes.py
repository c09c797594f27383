"""List HTTP routes, each with its full path and its handler. Those in test files come last.

With TEXT, only the routes that have each of its words in their method, path, file or handler.

Example: wakeline routes "post /orders"
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..queries.routes import routes
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="*")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: routes(session, " ".join(args.text)))
