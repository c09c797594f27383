"""Keeps the tables of the latest graphs on disk. A file is named by the state that it reflects, so none goes stale."""

import os
from contextlib import suppress
from weakref import WeakKeyDictionary

from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..graph.graph import Graph
from .state import keep_latest, state_of
from .table import Table, tabulate

FOLDER = "network"
LAYOUT = 2
STATES_KEPT = 8

_warm: WeakKeyDictionary[Graph, Table] = WeakKeyDictionary()


def table_of(graph: Graph, store: Store | None = None) -> Table:
    """Without a store it is kept for as long as the graph is, and no longer."""
    if graph not in _warm:
        _warm[graph] = _stored(graph, store) if store else tabulate(graph)
    return _warm[graph]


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
