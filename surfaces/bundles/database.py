"""A repository's graph, memory and audit as one SQLite file. docs/export.md describes each column."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from ...errors import WakelineError
from ...events.memory import TASK
from ...kernels.links import KIND_NAMES, NO_TARGET
from ...projections.graph.graph import Graph
from ..answer import Row
from ..session import Session
from ..times import iso

VERSION = 1
"""A column may be added under it, but none may change or go."""
SCHEMA = """
CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT);

CREATE TABLE files (path TEXT PRIMARY KEY, sha256 TEXT, skipped TEXT);
CREATE TABLE symbols (
    id INTEGER PRIMARY KEY, path TEXT REFERENCES files, name TEXT, symbol TEXT, kind TEXT,
    line INTEGER, end_line INTEGER, parent INTEGER REFERENCES symbols, signature TEXT, complexity INTEGER
);
CREATE TABLE edges (
    source INTEGER REFERENCES symbols, target INTEGER REFERENCES symbols, external TEXT,
    kind TEXT, name TEXT, line INTEGER
);

CREATE TABLE memory (
    id TEXT PRIMARY KEY, kind TEXT, time TEXT, agent TEXT, text TEXT, why TEXT,
    task TEXT, state TEXT, superseded_by TEXT, stale INTEGER
);
CREATE TABLE memory_about (memory TEXT REFERENCES memory, path TEXT, symbol TEXT, line INTEGER, stale INTEGER);
CREATE TABLE memory_causes (memory TEXT REFERENCES memory, cause TEXT);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY, origin TEXT, signer TEXT, position INTEGER, time TEXT, kind TEXT, type TEXT,
    agent TEXT, task TEXT, run TEXT, text TEXT, prose TEXT
);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY, entry INTEGER REFERENCES entries, path TEXT, agent TEXT, session TEXT, user TEXT,
    machine TEXT, host TEXT, model TEXT, tool TEXT, prompt TEXT, violation INTEGER, diff TEXT
);
CREATE TABLE change_symbols (change INTEGER REFERENCES changes, symbol TEXT);
CREATE TABLE blast_zones (change INTEGER REFERENCES changes, path TEXT, symbol TEXT);
CREATE TABLE change_decisions (change INTEGER REFERENCES changes, decision TEXT, relation TEXT, text TEXT, why TEXT);
CREATE TABLE change_commits (change INTEGER REFERENCES changes, commit_id TEXT, author TEXT, subject TEXT, time TEXT);
"""
_INDEXED = """symbols.name symbols.path edges.source edges.target changes.entry changes.path change_symbols.change
    blast_zones.change change_decisions.change change_commits.change"""

Values = tuple[object, ...]


def write_database(session: Session, about: dict[str, str], rows: Iterable[Row], file: Path) -> None:
    try:
        with closing(sqlite3.connect(file)) as tables, tables:
            # The file is a draft until it is whole.
            tables.executescript(f"PRAGMA journal_mode = OFF; PRAGMA user_version = {VERSION}; BEGIN; {SCHEMA}")
            tables.executemany("INSERT INTO about VALUES (?, ?)", about.items())
            for part in (_graph(session.graph), _memory(session), _audit(rows)):
                for table, values in part:
                    tables.execute(f"INSERT INTO {table} VALUES (?{', ?' * (len(values) - 1)})", values)
            for table, column in (each.split(".") for each in _INDEXED.split()):
                tables.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
    except sqlite3.OperationalError as error:
        raise WakelineError(f"cannot write a database in {file.parent}: {error}") from error


def _graph(graph: Graph) -> Iterator[tuple[str, Values]]:
    for path, file in sorted(graph.files.items()):
        yield "files", (path, file.source and file.source.hex(), file.skipped)
    addresses = ((path, symbol.key) for path in graph.paths for symbol in graph.symbols(path))
    ids = {address: id for id, address in enumerate(addresses, 1)}
    for path in graph.paths:
        symbols, links = graph.symbols(path), graph.links(path)
        own = [ids[path, symbol.key] for symbol in symbols]
        for number, each in enumerate(symbols):
            place = (each.line, each.end_line, own[each.parent] if number else None)
            names = (each.name, each.qualified, each.kind)
            yield "symbols", (own[number], path, *names, *place, each.signature, each.complexity)
        for edge in links.edges:
            target = None if edge.target == NO_TARGET else links.targets[edge.target]
            ends = (own[edge.holder], target and ids.get(target), target[1] if target and not target[0] else None)
            yield "edges", (*ends, KIND_NAMES[edge.kind], edge.name, edge.line)


def _memory(session: Session) -> Iterator[tuple[str, Values]]:
    """The repository's own. The user's notes belong to none."""
    entries = session.shelf.entries
    items = list(entries.items.values())
    for item, row in zip(items, session.shelf.rows(items), strict=True):
        state = entries.standing(session.log, item) if item.kind == TASK else None
        said = (item.id, item.kind, iso(item.time), item.agent, row["text"], row.get("why"))
        yield "memory", (*said, item.task, state, item.superseded_by, row["stale"])
        yield from (("memory_about", (item.id, *_of(each, "path symbol line stale"))) for each in row["about"])
        yield from (("memory_causes", (item.id, cause)) for cause in item.entry.caused_by)


def _audit(rows: Iterable[Row]) -> Iterator[tuple[str, Values]]:
    id = 0
    for entry, row in enumerate(rows, 1):
        told = _of(row, "origin signer position time kind type agent task run text")
        yield "entries", (entry, *told, "\n".join(row["prose"]) or None)
        for change in row["changes"]:
            id += 1
            who, tool = _of(change, "changed_path agent session user machine host model"), change["tool_call"]
            yield "changes", (id, entry, *who, tool and tool["tool"], *_of(change, "prompt violation diff"))
            yield from (("change_symbols", (id, symbol)) for symbol in change["symbols"])
            yield from (("blast_zones", (id, *_of(each, "path symbol"))) for each in change["blast_zone"])
            yield from (("change_decisions", (id, *_of(each, "id relation text why"))) for each in change["decisions"])
            yield from (("change_commits", (id, *_of(e, "commit author subject time"))) for e in change["commits"])


def _of(row: Row, names: str) -> Values:
    return tuple(row[name] for name in names.split())
