"""Run an algorithm on the graph of calls, files or modules. The first line is what it found, and where.

A NODE, FROM or TO is a symbol, a file or a folder. An edge leads from what depends to what it depends on.

Example: wakeline graph mincut src/domain/ src/adapters/ --level files
"""

import argparse

from ..answer import Answer
from ..arguments import count
from ..session import answer
from ..structure.algorithms import ALGORITHMS, FLAGS, analyse, checked
from ..structure.flags import add_which_graph
from ..structure.study import Options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "algorithms:\n" + "\n".join(
        f"  {f'{name} {each.operands}':<22}{each.summary}" + "".join(f" [{FLAGS[option]}]" for option in each.options)
        for name, each in ALGORITHMS.items()
    )
    # Plain parsing would take `graph path --level files A B` for a path with no ends.
    parser.parse_args = parser.parse_intermixed_args  # pyright: ignore[reportAttributeAccessIssue]
    parser.add_argument("algorithm", metavar="ALGORITHM", help="one of those below")
    parser.add_argument("operands", metavar="NODE", nargs="*")
    add_which_graph(parser)
    add = parser.add_argument_group("for the algorithms that list them").add_argument
    add("--reverse", action="store_true", help="look the other way along the edges")
    add("--depth", metavar="N", type=count, default=0, help="at most N steps")
    add("-k", metavar="N", type=count, default=0, help="how many")
    add("--where", metavar="VARIABLE=NODE", action="append", default=[], help="what a variable may be")


def run(args: argparse.Namespace) -> Answer:
    graph = (args.level, args.tests, args.vendored, args.edges, args.path, args.folders)
    options = Options(*graph, reverse=args.reverse, depth=args.depth, count=args.k, where=args.where)
    checked(args.algorithm, args.operands, options)
    return answer(args, lambda session: analyse(session, args.algorithm, args.operands, options))
