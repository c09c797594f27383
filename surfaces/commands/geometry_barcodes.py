"""Add the couplings from the strongest to the weakest, and list the components and the loops that last longest.

A coupling's strength is its number of sites. A component that lasts is a seam along which the code can be split.

Example: wakeline geometry barcodes --svg barcodes.svg
"""

import argparse

from ..answer import Answer
from ..geometry.barcodes import barcodes
from ..geometry.options import add_scope, plotted, scope_of
from ..geometry.plots import barcodes_plot
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add_scope(parser, "files")


def run(args: argparse.Namespace) -> Answer:
    scope = scope_of(args)
    return plotted(args, lambda: answer(args, lambda session: barcodes(session, scope)), barcodes_plot)
