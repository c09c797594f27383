"""Find the bridges that couple subsystems, and each module's cohesion, by the Ollivier-Ricci curvature of each edge.

An edge is positive inside a tight group, and negative where it is one of few ways between two groups.

Example: wakeline geometry curvature --folders 2 --svg curvature.svg
"""

import argparse

from ..answer import Answer
from ..geometry.curvature import curvature
from ..geometry.options import add_curvature, add_scope, plotted, recipe_of
from ..geometry.plots import curvature_plot
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_scope(parser)
    add_curvature(parser)


def run(args: argparse.Namespace) -> Answer:
    recipe = recipe_of(args)
    return plotted(args, lambda: answer(args, lambda session: curvature(session, recipe)), curvature_plot)
