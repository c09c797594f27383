"""Show a function's control flow, under what it finds: code that never runs, a missing return, where to split.

C and C++ come from LLVM IR where clang is installed, and Java from bytecode where javac is. Every
other graph comes from the syntax tree, as do slices and hotspots. Each answer names its source.

Example: wakeline cfg Cart.total --backward 42
"""

import argparse

from ...errors import WakelineError
from ..answer import Answer
from ..arguments import add_at, count
from ..session import Session, answer


def configure(parser: argparse.ArgumentParser) -> None:
    forms = "name, Class.method, path::Class.method or path:line; with --hotspots, a file or folder"
    parser.add_argument("symbol", metavar="SYMBOL", nargs="?", help=forms)
    view = parser.add_mutually_exclusive_group().add_argument
    view("--format", choices=["text", "dot", "mermaid"], help="draw the graph for Graphviz or Mermaid")
    view("--dominators", action="store_true", help="what must run before and after each block")
    view("--loops", action="store_true", help="the loops, their nesting and their ways out")
    view("--paths", action="store_true", help="the ways through it")
    view("--backward", metavar="LINE", type=count, help="the lines that affect this one")
    view("--forward", metavar="LINE", type=count, help="the lines that this one affects")
    view("--hotspots", action="store_true", help="the most complex functions, and all code that never runs")
    parser.add_argument("--variable", metavar="NAME", default="", help="slice on this variable of the line alone")
    parser.add_argument("--syntax", action="store_true", help="use the syntax tree, and no compiler")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer | None:
    if args.symbol is None and not args.hotspots:
        raise WakelineError("name a function, or ask for --hotspots")
    if args.variable and args.backward is None and args.forward is None:
        raise WakelineError("--variable needs --backward LINE or --forward LINE")
    found = answer(args, lambda session: _ask(session, args))
    if args.format in ("dot", "mermaid") and not args.json:
        # A note would be a syntax error to whatever draws this, unless it is a comment.
        found.header += (f"{'//' if args.format == 'dot' else '%%'} note: {note}" for note in found.notes)
        found.notes = []
    return found


def _ask(session: Session, args: argparse.Namespace) -> Answer:
    from ..flow import hotspots, overview, slices, structure

    if args.hotspots:
        return hotspots.hotspots(session, args.symbol)
    if args.backward is not None or args.forward is not None:
        line = args.backward or args.forward or 0
        return slices.cfg_slice(session, args.symbol, line, args.forward is not None, args.variable)
    if args.dominators or args.loops or args.paths:
        view = (
            structure.cfg_dominators if args.dominators else structure.cfg_loops if args.loops else structure.cfg_paths
        )
        return view(session, args.symbol, args.syntax)
    return overview.cfg(session, args.symbol, args.syntax, "" if args.format == "text" else args.format or "")
