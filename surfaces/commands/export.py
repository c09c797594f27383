"""Write the graph to standard output, for other tools.

  calls    TSV, with one row for each resolved call: path, line, name, target_path, target_line
  scip     a SCIP index: definitions, references and implementations
  dot      for Graphviz: every symbol, and the resolved edges between them
  graphml  the same, for NetworkX or Gephi

Example: wakeline export scip > index.scip
"""

import argparse
import importlib
import sys

from ...errors import WakelineError
from ..answer import printable
from ..arguments import add_at
from ..session import Session, gaps


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=["calls", "scip", "dot", "graphml"])
    add_at(parser)


def run(args: argparse.Namespace) -> None:
    if args.format == "scip" and sys.stdout.isatty():
        raise WakelineError("SCIP is binary; send it to a file, as in `wakeline export scip > index.scip`")
    writer = importlib.import_module(f"..exports.{args.format}", __package__)
    with Session.of(args) as session:
        sys.stdout.buffer.write(session.ask(writer.write))
        for note in [*session.notes, *gaps(session.graph)]:
            print(f"note: {printable(note)}", file=sys.stderr)
