"""Write this repository's record, or that of a run or a period, to a file. The suffix chooses the format.

  .bundle  signed, with proofs; `audit import` checks it with no store, or gathers it into a central one
  .html    a report to read, in one file
  .jsonl   one JSON object an entry, with prompts, reasons and diffs in full
  .csv     the same, for a spreadsheet
  .sqlite  the graph, the memory and the audit, for any SQL client

No other repository is in it, and nothing that was erased.

Example: wakeline audit export march.bundle --since 2026-03-01 --until 2026-03-31
"""

import argparse

from ...events.imports import Scope
from ..answer import Answer
from ..audit.timeline import time_of
from ..bundles.exporting import export, require_exportable
from ..proof.opening import path
from ..session import answer


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=path, help="NAME.bundle, .html, .jsonl, .csv or .sqlite")
    add("--run", metavar="ID", dest="run_id", help="only this swarm run")
    add("--since", metavar="TIME", help="from this ISO date or time")
    add("--until", metavar="TIME", help="up to and with this one")
    add("--force", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> Answer:
    scope = Scope(args.run_id, time_of(args.since), time_of(args.until, is_end=True))
    require_exportable(args.file, scope, args.force)
    return answer(args, lambda session: export(session, args.file, scope, args.force))
