"""Find code by what it does. Words, meaning and the graph rank the results, best first.

Any text is a query: it has no operators. With --exact or --regex it is matched against names instead.

Example: wakeline search "where are passwords verified" --kind function --limit 5
"""

import argparse

from ...errors import WakelineError
from ...projections.search.corpus import Filters
from ..answer import Answer
from ..arguments import add_at, count
from ..queries.search import checked_query, search
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--exact", dest="mode", action="store_const", const="exact", help="TEXT is a name, or Class.method")
    mode("--regex", dest="mode", action="store_const", const="regex", help="TEXT is a pattern for names")
    parser.add_argument("--all", action="store_true", help="search every repository in the store")
    add = parser.add_argument_group("filters (the first three can be repeated)").add_argument
    add("--language", metavar="NAME", action="append", default=[], help="such as python or markdown")
    add("--path", metavar="GLOB", action="append", default=[], help="in .gitignore syntax, such as src/ or '!*.pyi'")
    add("--kind", action="append", default=[], help="such as function, method, class or section")
    add("--min-fan-in", metavar="N", type=count, default=0, help="used by at least N symbols")
    add("--min-complexity", metavar="N", type=count, default=0, help="of at least this cyclomatic complexity")
    add("--tests", action=argparse.BooleanOptionalAction, help="only tests, or none")
    add_at(parser)


def run(args: argparse.Namespace) -> Answer:
    if args.all and args.at is not None:
        raise WakelineError("--at is a point of one repository, so it does not go with --all")
    text = checked_query(" ".join(args.text))
    lists = (tuple(args.language), tuple(args.path), tuple(args.kind))
    filters = Filters(*lists, args.min_fan_in, args.min_complexity, args.tests)
    return answer(args, lambda session: search(session, text, filters, args.mode or "ranked", args.all, args.limit))
