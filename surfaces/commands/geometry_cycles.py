"""List dependency cycles; with --history, the commit that made each and the one that ended it.

Every edge that lies on a cycle is in one that is listed. A cycle is followed through moves and new names.

Example: wakeline geometry cycles --history --level files --edges import
"""

import argparse

from ..answer import Answer
from ..geometry.cycles import cycle_history, cycles
from ..geometry.options import add_history, add_scope, commits_of, plotted, scope_of
from ..geometry.plots import cycles_plot
from ..session import Session, answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_history(parser)
    add_scope(parser)


def run(args: argparse.Namespace) -> Answer:
    scope, commits = scope_of(args), commits_of(args)

    def question(session: Session) -> Answer:
        return cycle_history(session, scope, commits) if args.history else cycles(session, scope)

    return plotted(args, lambda: answer(args, question), cycles_plot)
