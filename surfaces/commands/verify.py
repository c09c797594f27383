"""List what a change breaks, in any indexed repository, and exit 1 if it breaks anything.

It also holds the change to pinned contracts and to the rules, and names the decisions and ADRs that it touches.

Example: wakeline verify --base origin/main --sarif > wakeline.sarif
"""

import argparse
import json

from ...errors import WakelineError
from ...workspace.inputs import read_argument
from ..answer import Answer
from ..contracts.report import as_answer, as_markdown, as_sarif
from ..contracts.verify import accept, findings
from ..session import Session, gaps


def configure(parser: argparse.ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group().add_argument
    change("--base", metavar="COMMIT", help="compare the working tree with this (default: HEAD); or FROM..TO")
    change("--patch", metavar="FILE", help="verify a unified diff or a Codex patch, unapplied; - is standard input")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--sarif", action="store_true", help="print SARIF 2.1.0")
    form("--markdown", action="store_true", help="print Markdown, as for a pull request")
    parser.add_argument("--accept", metavar="ID", nargs="*", help="log that these findings, or all, are intended")
    parser.add_argument("--why", metavar="TEXT", help="the reason for --accept")


def run(args: argparse.Namespace) -> Answer:
    if (args.accept is None) != (args.why is None):
        raise WakelineError("--accept and --why go together")
    patch = args.patch and read_argument(args.patch)
    with Session.of(args) as session:
        verdict = session.ask(lambda _: findings(session, args.base, patch, run_checks=True, ask_model=True))
        if args.accept is not None:
            accept(session, verdict, args.why, args.accept)
            verdict = findings(session, args.base, patch, run_checks=True, ask_model=True)
        verdict.notes += [*session.notes, *gaps(session.graph)]
        home = session.repository_name
    found = as_answer(verdict, home)
    if args.sarif:
        document = as_sarif(verdict, home)
        return Answer(document, [json.dumps(document)], exit_code=found.exit_code)
    return Answer(header=as_markdown(verdict), exit_code=found.exit_code) if args.markdown and not args.json else found
