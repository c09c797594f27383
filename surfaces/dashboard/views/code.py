"""The heat map, a file's page, and search."""

from contextlib import suppress
from itertools import islice
from math import ceil, log1p

from ....errors import NotFound
from ....projections.audit.record import Record
from ....projections.audit.selection import Selection, selected
from ...answer import Answer, Row, as_json
from ...live.feed import row_of
from ...live.heat import WINDOWS, heat, since
from ...queries import symbols
from ...session import Session
from ..visit import Visit

LEVELS = 5
RESULTS, EVENTS, DEFINITIONS = 30, 30, 500
MODES = ("ranked", "exact")


async def heat_map(visit: Visit) -> Row:
    window = visit.choice("window", WINDOWS)
    found = await visit.read(heat, since(window, visit.now))
    folders: dict[str, list[Row]] = {}
    for row in found.files:
        folder, _, name = row["path"].rpartition("/")
        level = ceil(LEVELS * log1p(row["edits"]) / log1p(max(found.files[0]["edits"], LEVELS * 2)))
        folders.setdefault(folder, []).append(row | {"name": name, "level": min(level, LEVELS)})
    hottest = sorted(folders.items(), key=lambda each: -sum(row["edits"] for row in each[1]))
    return {"heat": found, "folders": hottest, "window": window}


async def file(visit: Visit) -> Row:
    path = visit.text("path")

    def events(record: Record) -> list[Row]:
        entries = selected(record, Selection(repository=visit.checkout.repository, path=path), newest_first=True)
        return list(islice(filter(None, (row_of(record, visit.vantage, each) for each in entries)), EVENTS))

    def outline(session: Session) -> Answer:
        # A file that is no code, or is gone, or is only in another worktree, still has its events.
        with suppress(NotFound):
            if session.graph.has(path):
                return symbols.outline(session, str(session.tree.root / path))
        return Answer({"results": None, "total": 0})

    rows, found = (
        await visit.read(lambda vantage: vantage.audited(events)),
        as_json(await visit.ask(outline), DEFINITIONS),
    )
    if found["results"] is None and not rows:
        raise NotFound(f"no file {path[:200]!r} is indexed or in the log")
    return {"path": path, "rows": rows, "outline": found, "subject": path}


async def search(visit: Visit) -> Row:
    text, mode = visit.text("q"), visit.choice("mode", MODES)

    def question(session: Session) -> Answer:
        from ...queries.search import search

        found = search(session, text, mode="exact" if mode == "exact" else "ranked", limit=RESULTS)
        for row in found.sections[0].rows[:RESULTS]:
            defined = (each for each in session.graph.symbols(row["path"]) if each.line == row["line"] and each.name)
            symbol = next(defined, None)
            row |= {"signature": symbol.signature if symbol else "", "doc": symbol.doc if symbol else ""}
        return found

    return {"text": text, "mode": mode, "found": as_json(await visit.ask(question), RESULTS) if text else None}
