"""Find notes and decisions by meaning, best first: those of this repository, and the user's own.

Example: wakeline recall "how do we hash passwords"
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..memory.notes import RECALLED, recall
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--superseded", action="store_true", help="include what has been superseded")
    parser.set_defaults(limit=RECALLED)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: recall(session, args.text, args.limit, args.superseded))
