"""Say what a new session should know: recent decisions, open tasks, mail, changed files, claims and notes.

The default budget is 500 tokens. The session-start hook gives an agent the same.

Example: wakeline digest --budget 300
"""

import argparse

from ..answer import Answer
from ..arguments import add_at
from ..memory.digest import digest
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: digest(session, args.budget))
