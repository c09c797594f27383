"""Watch a repository in the terminal: the feed, the code's heat, and who holds what.

Tab moves between the panels, Enter opens a line, and q leaves.

Example: wakeline tui
"""

import argparse
import sys

from ...errors import WakelineError
from ..live.vantage import Vantage
from ..session import Session
from ..terminal.app import Watch


def configure(parser: argparse.ArgumentParser) -> None:
    """It has only the common options."""


def run(args: argparse.Namespace) -> None:
    if args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise WakelineError("this needs a terminal; `wakeline timeline` and `wakeline log --follow` suit a pipe")
    with Session.of(args) as session:
        Watch(Vantage.of(session), session.repository_name, str(session.tree.root)).run()
