"""Show how the graph changed between two points: symbols, signatures, calls, imports and routes.

A point is a commit, an ISO time or @POSITION. A symbol that moved or took a new name is followed, with its edges.

Example: wakeline diff v2.0 HEAD
"""

import argparse

from ..answer import Answer
from ..history.diff import diff
from ..history.points import ends_of
from ..session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", metavar="FROM", help="or FROM..TO, or FROM...TO for what TO did since they parted")
    parser.add_argument("end", metavar="TO", nargs="?", help="(default: the working tree)")


def run(args: argparse.Namespace) -> Answer:
    with Session.of(args) as session:
        start, end = ends_of(session, args.start) if args.end is None else (args.start, args.end)
        if end is not None:
            return diff(session, start, end)
        return session.noted(session.ask(lambda _: diff(session, start)))
