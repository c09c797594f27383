"""Measures of a graph on disk. A file is named by its recipe and by the state that it reflects, so none goes stale."""

import os
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np

from ...errors import WakelineError
from ...events.geometry import Recipe, Scope
from ...kernels.geometry import persistence, spectral
from ...kernels.progress import Progress
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..graph.graph import Graph
from ..network.network import Network, network_of
from ..network.state import keep_latest, state_of
from .curving import Curving, curve

FOLDER = "geometry"
LAYOUT = 1
"""Raise it when a layout changes, or when a kernel gives other values."""
FILES_KEPT = 24
"""For each repository."""
EDGES_MAX = 300_000


class Barcode(msgspec.Struct):
    bars: list[persistence.Bar]


class Points(msgspec.Struct):
    point_bytes: bytes
    components: list[int]

    @property
    def embedding(self) -> spectral.Embedding:
        points = np.frombuffer(self.point_bytes, np.float32).reshape(-1, spectral.DIMENSIONS)
        return spectral.Embedding(points.astype(np.float64), np.array(self.components, np.int64))


Measured = Curving | Barcode | Points
_KINDS = {"ollivier": Curving, "forman": Curving, "barcodes": Barcode, "embedding": Points}


def scoped_network(graph: Graph, scope: Scope, store: Store | None = None) -> Network:
    options = msgspec.structs.asdict(scope)
    network = network_of(graph, options.pop("level"), store, **options)
    if (edges := len(network.edges.sources)) > EDGES_MAX:
        raise WakelineError(
            f"the graph has {edges:,} edges, and the limit is {EDGES_MAX:,}; narrow it with --path, or take a coarser"
            " --level"
        )
    return network


class GeometryView:
    """One measure of one graph."""

    def __init__(self, store: Store, repository: str, graph: Graph, recipe: Recipe) -> None:
        self._store, self._graph, self._recipe = store, graph, recipe
        self.state = state_of(graph)
        self._prefix = sha256(msgspec.json.encode(recipe)).hexdigest()[:16]
        self._file = store.views_folder / FOLDER / repository / f"{self._prefix}-{self.state}"

    @cached_property
    def network(self) -> Network:
        return scoped_network(self._graph, self._recipe.scope, self._store)

    def stored(self) -> Measured | None:
        with suppress(OSError):
            os.utime(self._file)
        return read_checked(self._file, _KINDS[self._recipe.measure], LAYOUT)

    def current(self, progress: Progress | None = None) -> Measured:
        if (measured := self.stored()) is None:
            measured = self._measure(progress)
            # The store may be read-only, or another process may be sweeping it.
            with suppress(OSError):
                write_checked(self._file, measured, LAYOUT)
                keep_latest(self._file.parent, FILES_KEPT)
        return measured

    def _measure(self, progress: Progress | None) -> Measured:
        if self._recipe.measure == "barcodes":
            return Barcode(persistence.barcodes(self.network.edges))
        if self._recipe.measure == "embedding":
            points, components = spectral.embed(self.network.edges)
            return Points(points.astype(np.float32).tobytes(), components.tolist())
        return curve(self.network, self._recipe, self._latest_curving(), progress)

    def _latest_curving(self) -> Curving | None:
        with suppress(OSError):
            files: list[Path] = list(self._file.parent.glob(f"{self._prefix}-*"))
            if files:
                return read_checked(max(files, key=os.path.getmtime), Curving, LAYOUT)
        return None
