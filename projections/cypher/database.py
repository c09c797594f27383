"""Makes and keeps the database of a graph, and has a child process ask it.

Only the code is kept. The memory changes with each step of an agent, and its prose must be gone once it is erased,
so it is added to a passing copy for the one query that needs it.
"""

import csv
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from ...workspace.confinement import Stopped, run_capped
from ...workspace.store import Store, write_atomically
from ..graph.graph import Graph
from ..network.state import keep_latest, state_of
from .schema import TABLES, VERSION, Rows
from .statement import Statement

FOLDER = "cypher"
STATES_KEPT = 4
ROWS_MAX = 100_000
LOAD_SECONDS = 600
LOAD_MEGABYTES = 4096


class Limits(NamedTuple):
    seconds: float = 20
    megabytes: int = 1024
    rows: int = ROWS_MAX


class Result(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    total: int


def run(
    store: Store, graph: Graph, memory: Rows, statement: Statement, parameters: dict[str, Any], limits: Limits
) -> Result:
    with ExitStack() as stack:
        file = _kept(store, graph) or stack.enter_context(_built(store, graph))
        if any(memory.values()):
            copy = stack.enter_context(_scratch_file())
            shutil.copyfile(file, copy)
            _load(file := copy, [], memory)
        try:
            reply = _child(limits, file=str(file), text=statement.text, parameters=parameters)
            if "buffer pool is full" in reply.get("error", ""):
                raise Stopped(f"passed its limit of {limits.megabytes:,} MB")
        except Stopped as stop:
            raise Stopped(f"the query {stop}; narrow it, or see --timeout and --memory") from stop
    if "error" in reply:
        raise statement.explained(reply["error"])
    return Result(**reply)


def _name(graph: Graph) -> str:
    # A new release of ladybug may store its data otherwise. Asking for its version would take longer than a query.
    spec = find_spec("ladybug")
    engine = os.stat(spec.origin).st_mtime_ns if spec and spec.origin else 0
    return f"{state_of(graph)}-{VERSION}-{engine:x}"


def _kept(store: Store, graph: Graph) -> Path | None:
    """A file's name ends with its checksum. The engine would not notice damage, and would give wrong rows."""
    for file in (store.views_folder / FOLDER).glob(f"{_name(graph)}.*"):
        with suppress(FileNotFoundError):
            if file.suffix == _checksum(file.read_bytes()):
                with suppress(OSError):
                    os.utime(file)
                return file
    return None


def _checksum(data: bytes) -> str:
    return f".{crc32(data):08x}"


@contextmanager
def _built(store: Store, graph: Graph) -> Iterator[Path]:
    from ..network.cache import table_of
    from .code import code_rows

    with _scratch_file() as file:
        _load(file, [table.definition for table in TABLES.values()], code_rows(graph, table_of(graph, store)))
        # The store may be read-only.
        with suppress(OSError):
            data, folder = file.read_bytes(), store.views_folder / FOLDER
            write_atomically(folder / (_name(graph) + _checksum(data)), data, durable=False)
            keep_latest(folder, STATES_KEPT)
        yield file


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wakeline-") as folder:
        yield Path(folder, "database")


def _load(file: Path, statements: list[str], rows: Rows) -> None:
    """The tables go in the schema's order, which has nodes before their edges."""
    for key in sorted(filter(rows.get, rows), key=lambda key: list(TABLES).index(key[0])):
        name, source, target = key
        with open(
            file.with_name("-".join(key) + ".csv"), "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as text:
            csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows[key])
        options = "header=false, auto_detect=false, parallel=false, escape='\"'"
        options += f", from='{source}', to='{target}'" if source else ""
        statements.append(f"COPY {name} FROM '{'-'.join(key)}.csv' ({options})")
    try:
        _child(Limits(LOAD_SECONDS, LOAD_MEGABYTES), file=str(file), statements=statements)
    except Stopped as stop:
        raise Stopped(f"loading the graph for Cypher {stop}") from stop


def _child(limits: Limits, **request: object) -> dict[str, Any]:
    command = [sys.executable, "-P", "-m", f"{__package__}.engine"]
    return json.loads(
        run_capped(command, json.dumps(request | limits._asdict()).encode(), limits.seconds, limits.megabytes)
    )
