"""Bring the index up to date: of the repository around the current folder, or around each PATH.

A query does this by itself. `index` also builds the search view, unless the change is small enough to leave to
the next search, and names each file that was skipped, with the reason.

Example: wakeline index ~/src/shop
"""

import argparse
import os

from ...projections.graph.graph import Graph
from ...projections.search.view import SearchView
from ...workspace.settings import Settings
from ..answer import Answer, Row, Section
from ..session import Session

WARNINGS_SHOWN = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="*")


def run(args: argparse.Namespace) -> Answer:
    totals = {"files": 0, "parsed": 0, "symbols": 0}
    header: list[str] = []
    skipped: list[Row] = []
    warnings: list[Row] = []
    notes: list[str] = []
    for path in args.paths or [""]:
        with Session(os.path.join(args.directory, os.path.expanduser(path)), args.store, args.agent) as session:
            graph = _index(session)
            entries = sorted(graph.entries.items())
            counts = (len(graph.paths), session.parsed, sum(entry.symbols for _, entry in entries))
            totals = {key: total + count for (key, total), count in zip(totals.items(), counts, strict=True)}
            header.append("{}: {} files, {} parsed now, {} symbols".format(session.tree.root, *counts))
            skipped += ({"path": name, "reason": e.file.skipped} for name, e in entries if e.file and e.file.skipped)
            warnings += ({"path": name, "reason": entry.problem} for name, entry in entries if entry.problem)
            notes += session.notes
    sections = [
        Section("skipped", skipped, lambda row: f"{row['path']}: {row['reason']}", "skipped:", whole=args.json),
    ]
    # A grammar trips over much valid C, so a line for each such file would bury the rest.
    footer = [f"warning: {row['path']} {row['reason']}" for row in warnings[:WARNINGS_SHOWN]]
    if len(warnings) > WARNINGS_SHOWN:
        footer.append(f"... {len(warnings) - WARNINGS_SHOWN} more warnings; --json lists all")
    return Answer({**totals, "warnings": warnings}, header, sections, footer, notes)


def _index(session: Session) -> Graph:
    model_name = Settings.of(session.tree.root).model_name(session.tree.root)
    search = SearchView(session.store, session.log, session.checkout)
    session.while_first_resolving = lambda: search.building_ahead(session.view.logged_files()[1], model_name)
    session.ask(lambda _: search.keep_up(session.graph, model_name, session.progress))
    return session.graph
