"""What every algorithm is given and what it returns, with the rows and the words that they share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import msgspec
import numpy as np

from ...errors import NotFound, WakelineError
from ...kernels.graphs.digraph import Digraph, Ints
from ...projections.graph import lookup, parts
from ...projections.network.network import Level, network_of
from ..answer import Row, counted
from ..session import Session

NAMES_SHOWN = 4
STEPS_SHOWN = 30

_NOUNS = {"calls": "symbol", "files": "file", "modules": "module"}


class Options(msgspec.Struct, frozen=True):
    level: Level = "calls"
    tests: bool = False
    vendored: bool = False
    kinds: Sequence[str] = ()
    paths: Sequence[str] = ()
    folder_depth: int = 0
    reverse: bool = False
    depth: int = 0
    count: int = 0
    where: Sequence[str] = ()


class Finding(msgspec.Struct):
    at: Row | None
    """The place to act on. None if nothing was found."""
    text: str
    rows: Sequence[Row] = ()
    detail: Callable[[Row], str] = lambda row: ""
    """What follows the place on a row's line."""
    fields: Row = {}
    bound: str = ""
    """The bound that stopped the search, if one did."""
    exit_code: int = 0


class Study:
    def __init__(self, session: Session, options: Options) -> None:
        self.options = options
        self.network = network_of(
            session.graph,
            options.level,
            session.store,
            tests=options.tests,
            vendored=options.vendored,
            kinds=options.kinds,
            paths=options.paths,
            folder_depth=options.folder_depth,
        )
        self.graph = self.network.edges
        self.noun = _NOUNS[options.level]
        self._session = session

    @property
    def walked(self) -> Digraph:
        """The graph in the direction that was asked for."""
        return self.graph.reversed if self.options.reverse else self.graph

    def nodes(self, *typed: str) -> list[int]:
        """Those that are, hold or lie in these symbols, files or folders."""
        return sorted({node for each in typed for node in self._nodes(each)})

    def ends(self, source: str, target: str) -> tuple[list[int], list[int]]:
        """If one holds the other, it stands for the rest of itself."""
        sources, targets = set(self.nodes(source)), set(self.nodes(target))
        if sources == targets:
            raise WakelineError(f"{source} and {target} are the same at the level of {self.options.level}")
        if len(sources) > len(targets):
            return sorted(sources - targets), sorted(targets)
        return sorted(sources), sorted(targets - sources)

    def name(self, node: int) -> str:
        place = self.network.places[node]
        return place.path if place.symbol == "<module>" else place.symbol

    def located(self, node: int) -> str:
        path, line, _ = self.network.places[node]
        return f"{self.name(node)} ({path}:{line})" if self.options.level == "calls" else self.name(node)

    def counted(self, count: int, noun: str = "") -> str:
        return counted(count, noun or self.noun)

    def node_row(self, node: int, **more: object) -> Row:
        path, line, symbol = self.network.places[node]
        return {"path": path, "line": line, "symbol": symbol, **more}

    def edge_row(self, source: int, target: int, **more: object) -> Row:
        """At the site that makes the edge."""
        edge, end = self._edge(source, target), self.network.places[target]
        ends = {"source": self.name(source), "target": self.name(target)}
        ends |= {"target_path": end.path, "target_line": end.line, "sites": int(self.graph.weights[edge])}
        return {**self.network.witness(edge)._asdict(), **ends, **more}

    def link_row(self, one: int, other: int, **more: object) -> Row:
        """For an edge whose direction the algorithm ignored."""
        return self.edge_row(*((one, other) if self.graph.edge(one, other) is not None else (other, one)), **more)

    def walk_row(self, walk: list[int], **more: object) -> Row:
        steps = [self.edge_row(*pair) for pair in pairwise(walk)]
        return (
            {key: steps[0][key] for key in ("path", "line", "symbol")} | {"length": len(steps), "steps": steps} | more
        )

    def group_row(self, members: Ints, **more: object) -> Row:
        """At the member that has the most edges. The others follow in that order."""
        degrees = self.graph.in_degrees[members] + self.graph.out_degrees[members]
        ordered = members[np.argsort(-degrees, kind="stable")].tolist()
        return self.node_row(ordered[0], size=len(ordered), members=list(map(self.node_row, ordered)), **more)

    def group_detail(self, row: Row) -> str:
        others = listed(each["path"] if each["symbol"] == "<module>" else each["symbol"] for each in row["members"][1:])
        return f"{self.counted(row['size'])}, with {others}" if others else "alone"

    def _edge(self, source: int, target: int) -> int:
        if (edge := self.graph.edge(source, target)) is None:
            raise LookupError(f"no edge from {source} to {target}")
        return edge

    def _nodes(self, typed: str) -> list[int]:
        session, table = self._session, self.network.table
        try:
            named = [] if typed.endswith("/") or typed == "." else self._symbols(typed)
        except NotFound:
            if not self._files_under(typed):
                raise
            named = []
        if named:
            found = [self.network.node_at(node.address) for node in parts.with_all_members(session.graph, named)]
        elif files := self._files_under(typed):
            found = self.network.node_of[np.isin(table.symbols["file"], files)].tolist()
        else:
            raise NotFound(f"no indexed file is in the folder {typed!r}")
        if not (nodes := [node for node in found if node is not None and node >= 0]):
            raise NotFound(
                f"{typed} is not in the graph of {self.options.level}: it may have no such edges (see --level and"
                " --edges), need --tests or --vendored, or lie outside --path"
            )
        return nodes

    def _symbols(self, typed: str) -> list[lookup.Node]:
        return lookup.one_subject(self._session.graph, typed, self._session.tree.relative)

    def _files_under(self, typed: str) -> list[int]:
        folder = self._session.tree.relative(typed).rstrip("/")
        prefix = "" if folder in ("", ".") else f"{folder}/"
        return [file for file, path in enumerate(self.network.table.paths) if path.startswith(prefix)]


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:NAMES_SHOWN]) + f" and {len(names) - NAMES_SHOWN:,} more" * (len(names) > NAMES_SHOWN)


def subject(row: Row) -> str:
    """A row's place and what is there: a node, an edge, or a walk with the site of each further step."""
    if "steps" in row:
        first, *others = row["steps"]
        chain = "".join(f" -> {step['target']} [{step['path']}:{step['line']}]" for step in others[:STEPS_SHOWN])
        rest = f" -> ... {len(others) - STEPS_SHOWN:,} more" * (len(others) > STEPS_SHOWN)
        return f"{_arrow(first)}{chain}{rest}"
    if "source" in row:
        use = "" if row["name"] == row["target"] and row["kind"] == "call" else row["kind"]
        is_told = row["name"] == row["target"] or (row["target"].endswith("/") and "/" in row["name"])
        use += "" if is_told else f" of {row['name']}"
        words = ", ".join(filter(None, [use, f"one of {row['sites']:,} sites" * (row["sites"] > 1)]))
        return f"{_arrow(row)} ({words})" if words else _arrow(row)
    return f"{row['path']}:{row['line']} {row['symbol'] if row['symbol'] != row['path'] else ''}".rstrip()


def _arrow(edge: Row) -> str:
    source = "" if edge["source"] == edge["path"] else f" {edge['source']}"
    return f"{edge['path']}:{edge['line']}{source} -> {edge['target']}"
