"""Ask about symbols, files, routes, sessions, decisions and tasks in Cypher. A query can only read.

Example: wakeline query "MATCH (a:Symbol)-[:CALLS]->(b:Symbol {name: 'save'}) RETURN a.path, a.line, a.symbol"
"""

import argparse
import json
from typing import Any

from ...errors import WakelineError
from ...projections.cypher.database import ROWS_MAX, Limits
from ...workspace.inputs import read_argument
from ...workspace.text import as_utf8
from ..answer import Answer
from ..arguments import add_at, count
from ..session import answer
from ..structure import cypher


def configure(parser: argparse.ArgumentParser) -> None:
    add, (seconds, megabytes, _) = parser.add_argument, cypher.DEFAULT_LIMITS
    add("text", metavar="CYPHER", nargs="?", help="one statement; - reads it from standard input")
    add("--schema", action="store_true", help="print the labels, the edges and their properties")
    add("--param", metavar="NAME=VALUE", type=parameter, action="append", default=[], help="$NAME: JSON, or else text")
    add("--search", metavar="TEXT", help="$seeds: the ids of the symbols that this search finds, best first")
    add("--seeds", metavar="N", type=count, default=cypher.SEEDS, help=f"how many (default: {cypher.SEEDS})")
    add("--timeout", metavar="SECONDS", type=float, default=seconds, help=f"(default: {seconds})")
    add("--memory", metavar="MB", type=count, default=megabytes, help=f"(default: {megabytes})")
    add_at(parser)


def parameter(typed: str) -> tuple[str, Any]:
    """An argparse type. Its name appears in the message: "invalid parameter value"."""
    name, value = typed.encode(errors="replace").decode().split("=", 1)
    try:
        return name.removeprefix("$"), json.loads(value, parse_constant=str)
    except json.JSONDecodeError:
        return name.removeprefix("$"), value
    except RecursionError:
        raise argparse.ArgumentTypeError(f"{name} is nested too deeply") from None


def run(args: argparse.Namespace) -> Answer:
    if args.schema == (args.text is not None):
        raise WakelineError("give either a query or --schema")
    if args.schema:
        return cypher.schema()
    text = as_utf8(read_argument("-")).decode() if args.text == "-" else args.text
    parameters, limits = dict(args.param), Limits(args.timeout, args.memory, min(args.limit or ROWS_MAX, ROWS_MAX))
    cypher.checked(text, parameters, args.search, limits)
    return answer(args, lambda session: cypher.query(session, text, parameters, args.search, args.seeds, limits))
