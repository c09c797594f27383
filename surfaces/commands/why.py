"""Say who wrote a line or a symbol, and why: the session, tool call, prompt, task, decisions, diff and blast zone.

PATH:LINE means that very line, in any text file. What no agent wrote is said to be so, with its commit's author.
The changes that wrote the lines as they stand come first, then earlier ones, then lines older than the log. It shows
10 unless --limit is given. Imported bundles count too, and their rows name the signer.

Example: wakeline why src/domain/prices.py:4
"""

import argparse

from ..answer import Answer
from ..audit.why import CHANGES_SHOWN, why
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="SYMBOL|PATH:LINE", help="a symbol, a line or a file")


def run(args: argparse.Namespace) -> Answer:
    is_given = any(word.partition("=")[0] == "--limit" for word in args.argv)
    return answer(args, lambda session: why(session, args.target, args.limit if is_given else CHANGES_SHOWN))
