"""Keeps the tables of the latest graphs on disk. A file is named by the state that it reflects, so none goes stale."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec

from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..graph import view
from ..graph.graph import Graph
from .table import Table, tabulate

FOLDER = "network"
LAYOUT = 1
STATES_KEPT = 8

_warm: WeakKeyDictionary[Graph, Table] = WeakKeyDictionary()


def state_of(graph: Graph) -> str:
    """The same for two graphs of the same files, in whatever worktree or at whatever time."""
    entries = sorted((path, entry.file, entry.symbols) for path, entry in graph.entries.items())
    return sha256(msgspec.msgpack.encode((view.VERSION, entries))).hexdigest()[:32]


def table_of(graph: Graph, store: Store | None = None) -> Table:
    """Without a store it is kept for as long as the graph is, and no longer."""
    if graph not in _warm:
        _warm[graph] = _stored(graph, store) if store else tabulate(graph)
    return _warm[graph]


def keep_latest(folder: Path, count: int) -> None:
    """Remove all but the files that were last written or touched. A process that has one open can go on reading."""
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns)[count:]:
        os.unlink(entry)


def _stored(graph: Graph, store: Store) -> Table:
    file = store.views_folder / FOLDER / state_of(graph)
    saved = read_checked(file, Table, LAYOUT)
    table = saved or tabulate(graph)
    # The store may be read-only, or another process may be sweeping it.
    with suppress(OSError):
        if saved:
            os.utime(file)
        else:
            write_checked(file, table, LAYOUT)
            keep_latest(file.parent, STATES_KEPT)
    return table
