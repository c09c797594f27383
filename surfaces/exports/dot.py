"""Graphviz's language."""

from ..answer import printable
from ..session import Session
from .network import network


def write(session: Session) -> bytes:
    nodes, edges = network(session)
    lines = [f"digraph {_quoted(session.repository_name)} {{", "  rankdir=LR;", "  node [shape=box];"]
    for number, node in enumerate(nodes):
        label, path, symbol = _quoted(node.symbol.qualified or node.path), _quoted(node.path), node.symbol
        lines.append(f"  n{number} [label={label}, path={path}, line={symbol.line}, kind={_quoted(symbol.kind)}];")
    for (source, target, kind), sites in edges.items():
        style = "solid" if kind == "call" else "dashed"
        lines.append(f"  n{source} -> n{target} [kind={kind}, sites={sites}, style={style}];")
    return "\n".join([*lines, "}\n"]).encode()


def _quoted(text: str) -> str:
    """In a label, Graphviz would read `\\N` as an escape and `&lt;` as an entity."""
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
