"""Have the local model rewrite functions, and keep on branches the rewrites that are proven faster or safer.

A rewrite is kept only if your tests pass, the contracts hold, nothing else changes, and your benchmark is faster beyond
noise. Nothing is merged, and your checkout is not touched. It exits 1 if nothing is kept.

Example: wakeline improve slugify --test "pytest -q" --benchmark "python bench.py" --minutes 60
"""

import argparse

from ...errors import WakelineError
from ..answer import Answer
from ..session import Session

_LIMITS = (
    ("top", int, "with no SYMBOL, how many functions to take from the ranking (default: 5)"),
    ("minutes", float, "the budget of time for the whole run (default: 240)"),
    ("tokens", int, "the budget of tokens for the whole run (default: 1000000)"),
    ("rewrites", int, "the most replies to ask for one function (default: 20)"),
    ("pairs", int, "pairs of benchmark runs in a proof (default: 20)"),
    ("timeout", float, "seconds for one command (default: 10 times the original's, and at least 30)"),
    ("memory", int, "megabytes for one command (default: 4096)"),
)
_ORDERED = ("targets", "test", "benchmark", "metric", "setup", "copy", "network", *(name for name, _, _ in _LIMITS))


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", metavar="SYMBOL", nargs="*", help="the functions (default: the top of the ranking)")
    add("--test", metavar="COMMAND", help="runs your tests, and exits 0 if they pass")
    add("--benchmark", metavar="COMMAND", help="runs the code that is to be faster")
    add("--metric", metavar="REGEX", help="finds the time in the benchmark's output (default: time the command)")
    add("--defensive", action="store_true", help="patch flows from outside input to sinks, with regression tests")
    add("--setup", metavar="COMMAND", action="append", help="run first in each fresh checkout")
    add("--copy", metavar="PATH", action="append", help="an untracked file or folder that each checkout needs")
    add("--env", metavar="NAME[=VALUE]", action="append", default=[], help="one more variable for the commands")
    add("--network", action="store_true", default=None, help="leave the commands their network")
    for name, kind, text in _LIMITS:
        add(f"--{name}", metavar="N", type=kind, help=text)
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--schedule", metavar="CRON", help="run this under `wakeline up` at these times, and not now")
    instead("--unschedule", action="store_true", help="end the schedule")
    instead("--resume", action="store_true", help="go on with the run that was interrupted")
    instead("--report", metavar="RUN", nargs="?", const="", help="show a run (default: the latest)")


def run(args: argparse.Namespace) -> Answer:
    flags = {name: value for name in _ORDERED if (value := getattr(args, name)) not in (None, [])}
    mode = "defensive" if args.defensive else "speed"
    if (flags or args.env) and (args.unschedule or args.resume or args.report is not None):
        raise WakelineError("--report, --resume and --unschedule take no symbols, commands or limits")
    with Session.of(args) as session:
        if args.report is not None:
            from ..improve.report import report

            return report(session, args.report or None)
        from ..improve import running, schedules
        from ..improve.order import Order

        if args.resume:
            return running.resume(session)
        if args.unschedule:
            return schedules.unschedule(session, mode)
        order = Order.checked(session.tree.root, flags | {"mode": mode}, args.env)
        if args.schedule is not None:
            return schedules.schedule(session, order, args.schedule)
        return running.improve(session, order)
