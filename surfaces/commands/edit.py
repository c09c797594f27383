"""Replace text or a symbol, insert beside a symbol, or delete one that nothing uses.

The edit passes the gate, is refused if it brings a syntax error, and can be undone. The file keeps
its encoding and line ends, and code given for a symbol is indented to fit. Write --old=TEXT and
--new=TEXT for text that starts with a dash.

Example: wakeline edit src/shop/cart.py --old 'tax = 0' --new 'tax = rate' --check 'pytest -q'
Example: wakeline edit Cart.total --after --new-file - < method.py
"""

import argparse

from ...errors import WakelineError
from ...workspace.inputs import read_argument
from ...workspace.text import as_utf8
from ..answer import Answer
from ..editing import edit
from ..editing.options import add_options, options_of
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="PATH|SYMBOL", help="a file for --old, and otherwise a symbol")
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("--old", metavar="TEXT", help="the text to replace, which must be in the file once")
    what("--old-file", metavar="FILE", help="read that from FILE; - is standard input")
    what("--replace", action="store_true", help="replace the symbol, as `show` prints it")
    what("--before", dest="side", action="store_const", const="before", help="insert before the symbol")
    what("--after", dest="side", action="store_const", const="after", help="insert after the symbol")
    what("--delete", action="store_true", help="delete the symbol, if nothing uses it")
    new = parser.add_mutually_exclusive_group().add_argument
    new("--new", metavar="TEXT", help="the new text")
    new("--new-file", metavar="FILE", help="read that from FILE; - is standard input")
    parser.add_argument("--all", action="store_true", help="replace every match of --old")
    parser.add_argument("--despite-possible", action="store_true", help="delete though unresolved uses have its name")
    add_options(parser)


def run(args: argparse.Namespace) -> Answer:
    if args.old_file == args.new_file == "-":
        raise WakelineError("only one of --old-file and --new-file can be standard input")
    old, new, options = _text(args.old, args.old_file), _text(args.new, args.new_file), options_of(args)
    if args.delete and new is None:
        return answer(args, lambda session: edit.delete(session, args.target, args.despite_possible, options))
    if args.delete or new is None:
        raise WakelineError("--delete takes no new text" if args.delete else "give --new TEXT or --new-file FILE")
    if old is not None:
        return answer(args, lambda session: edit.replace_text(session, args.target, old, new, args.all, options))
    if args.side:
        return answer(args, lambda session: edit.insert(session, args.target, args.side, new, options))
    return answer(args, lambda session: edit.replace_symbol(session, args.target, new, options))


def _text(given: str | None, file: str | None) -> str | None:
    if file is None:
        return given
    return as_utf8(read_argument(file)).decode()
