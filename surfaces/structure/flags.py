"""The flags that choose a graph, for `graph` and the geometry commands."""

import argparse
from typing import get_args

from ...projections.network.network import KINDS, Level
from ..arguments import add_at, count


def add_which_graph(parser: argparse.ArgumentParser, level: Level = "calls") -> None:
    add = parser.add_argument_group("which graph").add_argument
    add("--level", choices=get_args(Level), default=level, help=f"a module is a folder (default: {level})")
    add("--folders", metavar="N", type=_folder_count, default=0, help="cut a module to its first N folders")
    add("--edges", choices=KINDS, action="append", default=[], help="follow only these kinds; can be repeated")
    add("--path", metavar="GLOB", action="append", default=[], help="only these, as in .gitignore; can be repeated")
    add("--tests", action="store_true", help="take tests in")
    add("--vendored", action="store_true", help="take in vendor/, third_party/ and the like")
    add_at(parser)


def _folder_count(text: str) -> int:
    # No path is deeper, and the log holds no number past 64 bits.
    return min(count(text), 4096)
