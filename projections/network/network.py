"""Who depends on whom among symbols, files or modules: arrays for the algorithms, and places for their findings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ...kernels import facts, links
from ...kernels.gate.globs import matches
from ...kernels.graphs.digraph import Digraph, Ints, Mask
from ...kernels.languages import is_vendored_path
from ...workspace.store import Store
from ..graph.graph import Graph
from ..graph.liveness import is_program
from .cache import table_of
from .table import Table

Level = Literal["calls", "files", "modules"]

# In the order in which a site is preferred as the witness of its edge.
KINDS = {
    "import": (facts.IMPORTS,),
    "call": (facts.CALLS, links.CONSTRUCTS),
    "inherit": (facts.INHERITS,),
    "reference": (facts.REFERS,),
    "dispatch": (links.MAY_CALL, links.OVERRIDES),
}
_KIND_OF_SITE = {site: kind for kind, sites in KINDS.items() for site in sites}
_CALLABLE = facts.FUNCTION_KINDS | {"property"}


class Place(NamedTuple):
    path: str
    line: int
    symbol: str
    """A symbol's qualified name, a file's path, or a module's folder with a closing slash."""


class Witness(NamedTuple):
    """The site that best shows why an edge exists."""

    path: str
    line: int
    symbol: str
    """The definition around the site."""
    kind: str
    name: str
    """The definition or the file that it uses."""


@dataclass(frozen=True, eq=False)
class Network:
    level: Level
    table: Table
    edges: Digraph
    """An edge leads from what depends to what it depends on, and weighs the number of its sites."""
    symbols: Ints
    """For each node, its symbol in the table. A file has its own, and a module that of its largest file."""
    node_of: Ints
    """For each symbol of the table, its node, or -1."""
    witnesses: Ints
    """For each edge, a site in the table."""
    folders: Sequence[str] = ()
    """The names of modules."""

    def __len__(self) -> int:
        return self.edges.size

    @cached_property
    def places(self) -> list[Place]:
        table, records = self.table, self.table.symbols[self.symbols]
        paths = [table.paths[file] for file in records["file"].tolist()]
        if self.level == "calls":
            names = [table.names[symbol] or "<module>" for symbol in self.symbols.tolist()]
        else:
            names = self.folders or paths
        return list(map(Place, paths, np.maximum(records["line"], 1).tolist(), names))

    def address(self, node: int) -> links.Address:
        """For `Graph.node`. Unlike a node's number, it is the same in the next version."""
        return self.places[node].path, self.table.keys[self.symbols[node]]

    def node_at(self, address: links.Address) -> int | None:
        """The node that is this symbol, or holds it."""
        node = int(self.node_of[self._numbers[address]]) if address in self._numbers else -1
        return node if node >= 0 else None

    def witness(self, edge: int) -> Witness:
        table = self.table
        source, target, kind, line = table.sites[self.witnesses[edge]].item()
        path, target_path = (table.paths[table.symbols["file"][each]] for each in (source, target))
        name = table.names[source if kind == links.OVERRIDES else target] or target_path
        return Witness(path, line, table.names[source] or "<module>", _KIND_OF_SITE[kind], name)

    @cached_property
    def _numbers(self) -> dict[links.Address, int]:
        paths = map(self.table.paths.__getitem__, self.table.symbols["file"].tolist())
        return {address: number for number, address in enumerate(zip(paths, self.table.keys, strict=True))}


def network_of(
    graph: Graph,
    level: Level = "calls",
    store: Store | None = None,
    *,
    tests: bool = False,
    vendored: bool = True,
    kinds: Collection[str] = (),
    paths: Sequence[str] = (),
    folder_depth: int = 0,
) -> Network:
    """Nodes are in order of path and place. Only at the level of calls can an edge lead to its own source.

    `store` caches the work. `kinds` are keys of KINDS: by default calls between symbols, and all but `dispatch`
    between files. `paths` are globs. A module is a folder, cut to its first `folder_depth` names if that is given.
    """
    table = table_of(graph, store)
    kinds = kinds or (["call"] if level == "calls" else KINDS.keys() - {"dispatch"})
    is_kept = _kept_symbols(table, tests, vendored, paths)
    sites, preference = table.sites, np.full(16, -1)
    for rank, kind in enumerate(KINDS):
        preference[list(KINDS[kind])] = rank if kind in kinds else -1
    used = np.flatnonzero((preference[sites["kind"]] >= 0) & is_kept[sites["source"]] & is_kept[sites["target"]])
    sources, targets, site_kinds = (sites[column][used] for column in ("source", "target", "kind"))
    # A call of a method may end in any override of it.
    is_override = site_kinds == links.OVERRIDES
    sources, targets = np.where(is_override, targets, sources), np.where(is_override, sources, targets)
    if level == "calls":
        is_node = is_kept & np.array([kind in _CALLABLE for kind in table.kinds], bool)[table.symbols["kind"]]
        is_node[sources] = is_node[targets] = True
        symbols, node_of, folders = np.flatnonzero(is_node), np.where(is_node, np.cumsum(is_node) - 1, -1), []
    else:
        symbols, node_of, folders = _grouped(table, is_kept, level, folder_depth)
    sources, targets = node_of[sources], node_of[targets]
    # A class that is called and its constructor are two edges, but between files they are one site.
    counts = slice(None) if level == "calls" else (sources != targets) & ~_repeats(site_kinds, sources, targets)
    used, sources, targets = used[counts], sources[counts], targets[counts]
    order = np.lexsort((preference[site_kinds[counts]], targets, sources))
    _, firsts = np.unique((sources * len(symbols) + targets)[order], return_index=True)
    edges = Digraph.of(len(symbols), sources, targets)
    return Network(level, table, edges, symbols, node_of, used[order[firsts]], folders)


def module_of(path: str, depth: int = 0) -> str:
    return "/".join(path.split("/")[:-1][: depth or None] or ".") + "/"


def vendored_code(table: Table) -> list[str]:
    return [path for path in table.paths if is_vendored_path(path) and is_program(path)]


def _kept_symbols(table: Table, tests: bool, vendored: bool, globs: Sequence[str]) -> Mask:
    if globs and all(glob.startswith("!") for glob in globs):
        globs = ["**", *globs]
    is_code = list(map(is_program, table.paths))
    is_chosen = [
        (not globs or matches(globs, path)) and (vendored or not is_vendored_path(path)) for path in table.paths
    ]
    return np.logical_and(is_code, is_chosen)[table.symbols["file"]] & (tests | ~table.symbols["is_test"])


def _grouped(table: Table, is_kept: Mask, level: Level, depth: int) -> tuple[Ints, Ints, list[str]]:
    files = np.flatnonzero(is_kept[table.file_symbols])
    nodes, folders = np.arange(len(files)), []
    leaders = files
    if level == "modules":
        names, nodes = np.unique([module_of(table.paths[file], depth) for file in files], return_inverse=True)
        order = np.lexsort((-np.bincount(table.symbols["file"])[files], nodes))
        leaders, folders = files[order[np.unique(nodes[order], return_index=True)[1]]], names.tolist()
    node_of_file = np.full(len(table.paths), -1)
    node_of_file[files] = nodes
    return table.file_symbols[leaders], np.where(is_kept, node_of_file[table.symbols["file"]], -1), folders


def _repeats(kinds: Ints, sources: Ints, targets: Ints) -> Mask:
    follows_its_like = (sources == np.roll(sources, 1)) & (targets == np.roll(targets, 1))
    return (kinds == links.CONSTRUCTS) & (np.roll(kinds, 1) == facts.CALLS) & follows_its_like
