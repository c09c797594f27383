"""Rank functions by the chance that a fix will soon change them, and say why.

A small graph neural network learns this from the repository's own history and from earlier attempts of `improve`.
With too little history, a stated formula ranks them.

Example: wakeline rank --limit 10
"""

import argparse

from ..answer import Answer
from ..session import Session, answer


def configure(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    help_text = "rank as of an earlier commit, and measure that against the fixes since"
    modes.add_argument("--evaluate", action="store_true", help=help_text)
    help_text = "rank by flow from outside input to shell, SQL, file paths and deserialisation"
    modes.add_argument("--defensive", action="store_true", help=help_text)


def run(args: argparse.Namespace) -> Answer:
    if args.defensive:
        from ..exposure import exposure

        return answer(args, exposure)
    if args.evaluate:
        from ..ranking.evaluation import evaluate

        with Session.of(args) as session:
            return session.noted(evaluate(session))
    from ..ranking.listing import rank

    return answer(args, rank)
