"""Have the model write the purpose, preconditions, postconditions and invariants of symbols, files and subsystems.

Only code that has changed is paid for, and a run that was stopped goes on where it was. Exit 1 if any failed.

Example: wakeline compile src/billing/ --estimate
"""

import argparse

from ..answer import Answer
from ..intent.compiling import compile_intent, estimate
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", metavar="TARGET", nargs="*", help="a symbol, a file or a folder (default: all but tests)")
    add("--estimate", action="store_true", help="say what it would cost, and ask nothing")
    add("--retry", action="store_true", help="ask again where the replies broke their schema")
    add("--force", action="store_true", help="ask again for what is cached too, as after a change of model")


def run(args: argparse.Namespace) -> Answer:
    operation = estimate if args.estimate else compile_intent
    return answer(args, lambda session: operation(session, args.targets, args.retry, args.force))
