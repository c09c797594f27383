"""Keep a board of tasks. A refused move exits 1.

  task [list]      the board             task take [ID]   take it, or the first that is ready
  task ready       what can be taken     task done ID     run its verify command, and close it if that passes
  task add TITLE   add one               task reopen ID   give it back, or open it again
  task show ID     its history           task drop ID     close it undone
  task block ID --after OTHER

Example: wakeline task add "Refunds in cents" --requires "no floats" --verify "pytest tests/test_refunds.py"
"""

import argparse

from ...errors import WakelineError
from ...events.memory import DROPPED, OPEN, TAKEN
from ..answer import Answer
from ..arguments import add_at
from ..memory import tasks
from ..session import Session, answer

_STATES = {"take": TAKEN, "reopen": OPEN, "drop": DROPPED, "block": None}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", default="list", choices=("list", "ready", "add", "show", "done", *_STATES))
    add("subject", metavar="ID|TITLE", nargs="?")
    add("--requires", metavar="TEXT", action="append", default=[], help="a requirement")
    add("--after", metavar="ID", action="append", default=[], help="a task that must be closed first")
    add("--verify", metavar="COMMAND", help="a shell command that must pass, in the checkout's root")
    add("--about", metavar="SYMBOL", action="append", default=[])
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    if args.subject is None and args.action not in ("list", "ready", "take"):
        raise WakelineError(f"`task {args.action}` needs {'a title' if args.action == 'add' else 'the id of a task'}")
    if args.action != "add" and (
        args.requires or args.verify or args.about or bool(args.after) != (args.action == "block")
    ):
        raise WakelineError("--requires, --verify and --about go with `task add`, and --after with `add` or `block`")
    if args.at is not None and args.action not in ("list", "ready", "show"):
        raise WakelineError("the past cannot be changed: --at goes with `task list`, `ready` and `show`")
    return answer(args, lambda session: _act(session, args))


def _act(session: Session, args: argparse.Namespace) -> Answer:
    match args.action:
        case "list" | "ready":
            return tasks.board(session, None if args.action == "list" else args.action)
        case "add":
            return tasks.add(session, args.subject, args.requires, args.after, args.verify, args.about)
        case "show":
            return tasks.show(session, args.subject)
        case "done":
            return tasks.finish(session, args.subject)
    return tasks.move(session, args.subject, _STATES[args.action], args.after)
