"""List what sits nearest to a symbol in a spectral embedding of the graph, whether or not an edge joins them.

With no symbol, list the code that sits among another module's.

Example: wakeline geometry neighbours Cart.total
"""

import argparse

from ..answer import Answer
from ..geometry.neighbours import misplaced, neighbours
from ..geometry.options import add_scope, plotted, scope_of
from ..geometry.plots import neighbours_plot
from ..session import Session, answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("node", metavar="NODE", nargs="?", help="a symbol, a file or a folder")
    add_scope(parser)


def run(args: argparse.Namespace) -> Answer:
    scope = scope_of(args)

    def question(session: Session) -> Answer:
        return misplaced(session, scope) if args.node is None else neighbours(session, scope, args.node)

    return plotted(args, lambda: answer(args, question), neighbours_plot)
