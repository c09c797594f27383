"""The functions of a graph that can be ranked, as the kernels take them."""

from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ...kernels import facts
from ...kernels.ranking.features import Code
from ...kernels.ranking.tracking import Span
from ...workspace.store import Store
from ..graph.graph import Graph, Node
from ..network.network import network_of

_RANKED_KINDS = facts.FUNCTION_KINDS - {"macro"} | {"property"}


class Functions(NamedTuple):
    nodes: list[Node]
    spans: list[Span]
    code: Code

    @property
    def suffixes(self) -> list[str]:
        return sorted({PurePosixPath(path).suffix.lower() for path in {span.path for span in self.spans}})


def functions_of(graph: Graph, store: Store) -> Functions:
    """Tests, vendored code and declarations without a body are left out."""
    network = network_of(graph, store=store, vendored=False, kinds=("call", "dispatch"))
    every = (graph.node(network.address(number)) for number in range(len(network)))
    kept = {number: node for number, node in enumerate(every) if node and _has_code(node)}
    nodes = list(kept.values())
    spans = [Span(node.path, node.symbol.first_line - 1, node.symbol.end_line) for node in nodes]
    code = Code(
        np.array([span.size for span in spans], np.int64),
        np.array([node.symbol.complexity for node in nodes], np.int64),
        _numbered([node.path for node in nodes]),
        _numbered([node.path.rpartition("/")[0] for node in nodes]),
        network.edges.induced(np.array(list(kept), np.int64)),
    )
    return Functions(nodes, spans, code)


def _has_code(node: Node) -> bool:
    symbol = node.symbol
    is_declaration = symbol.flags & facts.DECLARATION or node.path.lower().endswith(".pyi")
    return symbol.kind in _RANKED_KINDS and symbol.complexity > 0 and not is_declaration


def _numbered(names: list[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
