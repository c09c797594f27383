"""Judge the working tree by the rules in .wakeline/rules.toml, and exit 1 if one that fails closed is broken.

By itself it lists every violation; frozen paths and new cycles are judged on what differs from HEAD.
With --base, --staged or --patch it lists only the violations that the change adds.

Example: wakeline check --base origin/main --sarif > wakeline.sarif
"""

import argparse
import json

from ...workspace.inputs import read_argument
from ..answer import Answer
from ..queries.check import as_sarif, check
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group().add_argument
    change("--base", metavar="COMMIT", help="judge what differs from this commit")
    change("--staged", action="store_true", help="judge what would be committed")
    change("--patch", metavar="FILE", help="judge a unified diff or a Codex patch, unapplied; - is standard input")
    parser.add_argument("--sarif", action="store_true", help="print SARIF 2.1.0")


def run(args: argparse.Namespace) -> Answer:
    patch = args.patch and read_argument(args.patch)
    found = answer(args, lambda session: check(session, args.base, args.staged, patch))
    if not args.sarif:
        return found
    document = as_sarif(found.sections[0].rows)
    return Answer(document, [json.dumps(document)], exit_code=found.exit_code)
