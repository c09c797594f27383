"""Show a decision with what led to it and what followed: prompt, tool calls, edits, tests and other decisions.

TEXT is an id, a symbol or a question. The default budget is 300 tokens.

Example: wakeline thread "why are prices in cents"
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..memory.threads import thread
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: thread(session, args.text, args.budget))
