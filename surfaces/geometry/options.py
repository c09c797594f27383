"""The flags that the geometry commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ...errors import WakelineError
from ...events.geometry import Recipe, Scope
from ...projections.network.network import Level
from ..answer import Answer
from ..arguments import count
from ..structure.flags import add_which_graph
from .versions import COMMITS

CAP_MAX = 2000


def add_scope(parser: argparse.ArgumentParser, level: Level = "calls") -> None:
    parser.add_argument("--svg", metavar="FILE", type=Path, help="also write a plot")
    add_which_graph(parser, level)


def add_curvature(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument_group("which curvature").add_argument, Recipe()
    add("--forman", action="store_true", help="Forman's, which only counts edges and triangles, and is fast")
    add("--stay", metavar="SHARE", type=float, help=f"the mass that stays on a node (default: {default.stay})")
    add("--cap", metavar="N", type=count, help=f"how many of a hub's neighbours stand for all (default: {default.cap})")


def add_history(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--history", action="store_true", help="go through the first-parent commits")
    parser.add_argument(
        "--commits", metavar="N", type=count, help=f"how many of the latest; 0 is all (default: {COMMITS})"
    )


def scope_of(args: argparse.Namespace) -> Scope:
    if not all(glob.isprintable() for glob in args.path):
        raise WakelineError("--path takes printable text; write ? or * for anything else in a name")
    return Scope(args.level, args.tests, args.vendored, tuple(sorted(set(args.edges))), tuple(args.path), args.folders)


def recipe_of(args: argparse.Namespace) -> Recipe:
    given = {name: value for name in ("stay", "cap") if (value := getattr(args, name)) is not None}
    if args.forman and given:
        raise WakelineError("--forman moves no mass, so it takes no --stay or --cap")
    recipe = Recipe("forman" if args.forman else "ollivier", scope_of(args), **given)
    if not 0 <= recipe.stay < 1:
        raise WakelineError(f"--stay is at least 0 and less than 1, not {recipe.stay}")
    if not 1 <= recipe.cap <= CAP_MAX:
        raise WakelineError(f"--cap is from 1 to {CAP_MAX:,}, not {recipe.cap}")
    return recipe


def commits_of(args: argparse.Namespace) -> int:
    if args.commits is not None and not args.history:
        raise WakelineError("--commits goes with --history")
    return COMMITS if args.commits is None else args.commits


def plotted(args: argparse.Namespace, find: Callable[[], Answer], plot: Callable[[Answer], str]) -> Answer:
    """The file is checked first, so that a slip in its name does not cost a long computation."""
    file: Path | None = args.svg
    if file is None:
        return find()
    if file.suffix.lower() != ".svg" or file.is_dir() or not file.parent.is_dir():
        raise WakelineError(f"--svg takes a file that ends in .svg, in a folder that exists, not {str(file)!r}")
    found = find()
    file.write_text(plot(found), encoding="utf-8")
    return found
