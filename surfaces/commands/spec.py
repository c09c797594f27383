"""Read, edit, pin, link and export what code is for. A TARGET is a symbol, a file or a folder.

  spec                          what is compiled, and kept     spec pin TARGET [ID]         pin one, or all
  spec show TARGET              its clauses, with their ids    spec unpin TARGET [ID]
  spec add TARGET KIND TEXT     write a clause                 spec link TARGET FILE.md#HEADING
  spec edit TARGET ID TEXT      reword one                     spec unlink TARGET [FILE.md#HEADING]
  spec drop TARGET ID           remove one                     spec export [TARGET...]      as Markdown

KIND is purpose, precondition, postcondition or invariant. No compile overwrites what you wrote or pinned.

Example: wakeline spec pin Cart.total 3fa91c0 --check "pytest tests/test_cart.py"
"""

import argparse

from ...errors import WakelineError
from ..answer import Answer
from ..arguments import add_at
from ..intent import editing, showing
from ..intent.export import export
from ..session import Session, answer

_USAGE = {
    "show": "[TARGET]",
    "add": "TARGET KIND TEXT",
    "edit": "TARGET ID TEXT",
    "drop": "TARGET ID",
    "pin": "TARGET [ID]",
    "unpin": "TARGET [ID]",
    "link": "TARGET FILE.md#HEADING",
    "unlink": "TARGET [FILE.md#HEADING]",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="show", choices=(*_USAGE, "export"))
    parser.add_argument("words", metavar="ARGUMENT", nargs="*")
    parser.add_argument("--check", metavar="COMMAND", help="with pin: `verify` fails if this does; '' removes it")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    names = _USAGE.get(args.action, "").split()
    if names and not sum(not name.startswith("[") for name in names) <= len(args.words) <= len(names):
        raise WakelineError(f"`spec {args.action}` takes {_USAGE[args.action]}; quote an argument that has spaces")
    if args.check is not None and args.action != "pin":
        raise WakelineError("--check goes with `spec pin`")
    if args.at is not None and args.action not in ("show", "export"):
        raise WakelineError("the past cannot be changed: --at goes with `spec show` and `export`")
    return answer(args, lambda session: _act(session, args))


def _act(session: Session, args: argparse.Namespace) -> Answer:
    match args.action:
        case "show":
            return showing.show(session, *args.words) if args.words else showing.overview(session)
        case "export":
            return export(session, args.words)
        case "pin":
            return editing.pin(session, *args.words, check=args.check)
    return getattr(editing, args.action)(session, *args.words)
