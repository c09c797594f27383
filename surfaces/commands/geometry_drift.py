"""Measure how far the structure has moved: the Wasserstein distance between two versions' curvatures.

A point is a commit, an ISO time or @POSITION. With --history, list the commits that moved it most.

Example: wakeline geometry drift v2.0 HEAD
"""

import argparse

from ...errors import WakelineError
from ..answer import Answer
from ..geometry.drift import drift, drift_history
from ..geometry.options import add_curvature, add_history, add_scope, commits_of, plotted, recipe_of
from ..geometry.plots import drift_plot
from ..history.points import ends_of
from ..session import Session, answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", metavar="FROM", nargs="?", help="or FROM..TO, or FROM...TO (default: HEAD)")
    parser.add_argument("end", metavar="TO", nargs="?", help="(default: the working tree)")
    add_history(parser)
    add_scope(parser)
    add_curvature(parser)


def run(args: argparse.Namespace) -> Answer:
    recipe, commits = recipe_of(args), commits_of(args)
    if args.history and args.start is not None:
        raise WakelineError("--history takes no FROM or TO; --commits and --at choose its commits")

    def between() -> Answer:
        with Session.of(args) as session:
            start, end = args.start, args.end
            if end is None:
                start, end = ends_of(session, "HEAD" if start is None else start)
            if end is None:
                return session.noted(session.ask(lambda _: drift(session, recipe, start)))
            if session.at:
                raise WakelineError("TO and --at say the same thing; give one")
            with session.as_of(end) as then:
                return then.noted(then.ask(lambda _: drift(then, recipe, start)))

    def over_history() -> Answer:
        return answer(args, lambda session: drift_history(session, recipe, commits))

    return plotted(args, over_history if args.history else between, drift_plot)
