"""Show how the graph changed between two points: symbols, signatures, calls, imports and routes.

A point is a commit, an ISO time or @POSITION. A symbol that moved or took a new name is followed, with its edges.

Example: wakeline diff v2.0 HEAD
"""

import argparse
import re

from ..answer import Answer
from ..history.diff import diff
from ..session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", metavar="FROM", help="or FROM..TO")
    parser.add_argument("end", metavar="TO", nargs="?", help="(default: the working tree)")


def run(args: argparse.Namespace) -> Answer:
    if args.end is None and (span := re.fullmatch(r"(.*[^.])\.\.([^.].*)", args.start)):
        args.start, args.end = span.groups()
    with Session.of(args) as session:
        if args.end is not None:
            return diff(session, args.start, args.end)
        return session.noted(session.ask(lambda _: diff(session, args.start)))
