"""List the subtypes of a type, or the overrides of a method, at any remove and nearest first.

A type from outside the repository goes by its full name, such as enum.Enum.

Example: wakeline implementations Storage.save
"""

import argparse

from ..answer import Answer
from ..arguments import add_at, add_symbol
from ..queries.hierarchy import implementations
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_symbol(parser)
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    return answer(args, lambda session: implementations(session, args.symbol))
