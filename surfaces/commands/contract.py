"""What a symbol promises: its signature, visibility, errors, effects, routes and the tests that cover it.

With --pin, `wakeline verify` holds later changes to the contract as it is now.

Example: wakeline contract Cart.total --pin
"""

import argparse

from ..answer import Answer
from ..contracts.contract import contract, unpin
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("symbol", metavar="SYMBOL")
    action = parser.add_mutually_exclusive_group().add_argument
    action("--pin", action="store_true", help="log the contract as promised")
    action("--unpin", action="store_true", help="withdraw the promise")


def run(args: argparse.Namespace) -> Answer:
    if args.unpin:
        return answer(args, lambda session: unpin(session, args.symbol))
    return answer(args, lambda session: contract(session, args.symbol, args.pin))
