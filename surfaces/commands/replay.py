"""Rebuild every view in the store from the log alone, or step through a session or a swarm run.

With --check, build the views apart, leave the live ones as they are, and exit 1 if the two differ.
With --session or --run, change nothing, and show its events in order, each edit with its diff.

Example: wakeline replay --check
"""

import argparse

from ...errors import WakelineError
from ...events.log import Log
from ...workspace.store import Store
from ..answer import Answer
from ..arguments import count
from ..progress import ProgressBar


def configure(parser: argparse.ArgumentParser) -> None:
    what, where = (parser.add_mutually_exclusive_group().add_argument for _ in range(2))
    what("--check", action="store_true", help="compare with the live views, and change nothing")
    what("--session", metavar="ID", help="step through a session, with its subagents")
    what("--run", metavar="ID", dest="run_id", help="step through a swarm run")
    where("--from", metavar="N", dest="first", type=count, help="start at this step")
    where("--step", metavar="N", type=count, help="show one step, with its reasons and its whole diff")
    parser.add_argument("--all", action="store_true", help="count the bookkeeping events as steps too")


def run(args: argparse.Namespace) -> Answer:
    if args.session is not None or args.run_id is not None:
        return _stepped(args)
    if args.all or args.first is not None or args.step is not None:
        raise WakelineError("--from, --step and --all go with --session or --run")
    from ..proof.replaying import replay

    store, progress = Store.locate(args.store), ProgressBar()
    try:
        return replay(store, Log.open(store.log_folder), args.check, progress)
    finally:
        progress.clear()


def _stepped(args: argparse.Namespace) -> Answer:
    from ...projections.audit.selection import Selection
    from ..audit.stepping import steps
    from ..session import Session

    selection = Selection(session=args.session, run=args.run_id, routine=args.all)
    with Session.of(args) as session:
        if args.step is not None:
            return steps(session, selection, args.step, 1, in_full=True)
        return steps(session, selection, 1 if args.first is None else args.first, args.limit)
