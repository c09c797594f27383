"""Keep versions of this repository's files, past and future, from being pruned or erased; or list the holds.

Example: wakeline audit hold "incident 41" --path "src/billing/**" --since 2026-03-01
"""

import argparse
from contextlib import suppress
from datetime import date, datetime, time

from ...errors import WakelineError
from ...workspace.tree import WorkingTree
from ..answer import Answer
from ..proof import retention
from ..proof.opening import checkout_of, opened


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reason", metavar="REASON", nargs="?")
    add("--path", metavar="PATTERN", action="append", default=[], help="only these files, as in .gitignore")
    add("--since", metavar="TIME", help="only versions in use from this ISO date or time")
    add("--until", metavar="TIME", help="only versions in use up to this time, or to the end of this day")
    add("--everywhere", action="store_true", help="in every repository")
    add("--release", metavar="ID", help="end a hold")


def run(args: argparse.Namespace) -> Answer:
    _, log, actor = opened(args)
    if args.reason is None:
        if args.path or args.since or args.until or args.everywhere:
            raise WakelineError("a hold needs a reason")
        return retention.holds(log) if args.release is None else retention.release(log, actor, args.release)
    if args.release is not None:
        raise WakelineError("--release takes no reason")
    repository = None if args.everywhere else checkout_of(log, WorkingTree.around(args.directory)).repository
    span = _time_ns(args.since, time.min), _time_ns(args.until, time.max)
    return retention.place(log, actor, args.reason, repository, args.path, span)


def _time_ns(typed: str | None, hour: time) -> int | None:
    """`hour` completes a bare date. Without a zone, the time is local."""
    if typed is None:
        return None
    for parse in (lambda: datetime.combine(date.fromisoformat(typed), hour), lambda: datetime.fromisoformat(typed)):
        with suppress(ValueError, OverflowError):
            if 0 <= (nanoseconds := int(parse().timestamp() * 1e6) * 1000) < 1 << 63:
                return nanoseconds
    raise WakelineError(f"{typed!r} is not an ISO date or time from 1970 to 2261, such as 2026-03-01T09:30")
