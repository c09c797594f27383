"""List the commits that touched a symbol; or the symbols of a path or of the repository, the most changed first.

It follows first parents, and each symbol back through moves and new names. A symbol that is gone is found too.

Example: wakeline history Cart.total
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, count
from ..history.lifetimes import COMMITS, history
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="SYMBOL|PATH", nargs="?", help="(default: the whole repository)")
    help_text = f"how many to look at; 0 is all (default: {COMMITS})"
    parser.add_argument("--commits", metavar="N", type=count, default=COMMITS, help=help_text)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: history(session, args.target, args.commits))
