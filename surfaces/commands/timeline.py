"""List what happened, oldest first: prompts, calls, edits, denials, overrides, commits, and changes that no agent owns.

With no option it covers this repository. Options narrow it together, and the start of a session's id is enough.
Here --agent ID selects what that agent did, and what befell it.

Example: wakeline timeline --file src/domain/prices.py --kind denial --kind edit
"""

import argparse

from ...projections.audit.kinds import KINDS
from ...projections.audit.selection import Selection
from ..answer import Answer
from ..arguments import count
from ..audit.timeline import time_of, timeline
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--session", metavar="ID", help="a session, with its subagents")
    add("--task", metavar="ID", help="what was done under a task")
    add("--file", metavar="PATH", help="a file, under its earlier paths too, or a folder")
    add("--run", metavar="ID", dest="run_id", help="a swarm run")
    add("--kind", metavar="KIND", type=str.lower, action="append", default=[], help=f"one of {', '.join(KINDS)}")
    add("--since", metavar="TIME", help="from this ISO date or time")
    add("--until", metavar="TIME", help="up to and with this one")
    add("--origin", metavar="NAME", help="only the events of one imported log, or `local` for this store's")
    add("--after", metavar="POSITION", type=count, default=0, help="start after this position of that log")
    add("--newest-first", action="store_true", help="start at the end")


def run(args: argparse.Namespace) -> Answer:
    selection = Selection(
        agent=args.agent,
        session=args.session,
        task=args.task,
        run=args.run_id,
        path=args.file,
        kinds=tuple(args.kind),
        since=time_of(args.since),
        until=time_of(args.until, is_end=True),
        after=args.after,
    )
    # Here the flag names whom to look at, and the indexing that this may cause is not that agent's doing.
    args.agent = None
    return answer(args, lambda session: timeline(session, selection, args.limit, args.newest_first, args.origin))
