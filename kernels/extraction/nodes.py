"""What every reader of a syntax tree asks of a node."""

from collections.abc import Iterator

from tree_sitter import Node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def subtree(root: Node) -> Iterator[Node]:
    """The node and all that is under it, in the order of the source."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)
