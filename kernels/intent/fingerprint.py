"""A hash of code that its layout does not alter: spacing, line ends, comments, quotes, and optional punctuation."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from tree_sitter import Node

Span = tuple[int, int]

_SEPARATORS = (",", ";")
_CLOSERS = (")", "]", "}", ">")
_SEMICOLONS_MATTER = ("for_statement", "for_clause", "token_tree")
_TUPLES = ("tuple", "expression_list", "tuple_pattern", "pattern_list")
"""With brackets and without."""
_QUOTES = ("string_start", "string_end", "'", '"')
_ONE_INDEX_CHILDREN = len("a[1,]")
_STATEMENT_HOLDERS = ("expression_statement", "block", "module")


def fingerprint(root: Node, source: bytes, span: Span, holes: Sequence[Span], is_ordered: bool) -> bytes:
    """Of the code in `span`, less the `holes`. The tree's structure counts, and so does Python's indentation."""
    top = root.descendant_for_byte_range(*span) or root
    pieces = [sha256(b"\0".join(_tokens(each, source))).digest() for each in _whole_nodes(top, span, holes)]
    return sha256(b"".join(pieces if is_ordered else sorted(pieces))).digest()


def _whole_nodes(top: Node, span: Span, holes: Sequence[Span]) -> Iterator[Node]:
    """The largest that lie in the span and clear of every hole."""
    pending = [(top, holes)]
    while pending:
        node, around = pending.pop()
        start, end = node.byte_range
        met = [hole for hole in around if hole[0] < end and start < hole[1]]
        if end <= span[0] or span[1] <= start or any(hole[0] <= start and end <= hole[1] for hole in met):
            continue
        if node.child_count and (met or start < span[0] or span[1] < end or node.parent is None):
            pending += ((child, met) for child in reversed(node.children))
        elif not _is_layout(node) and node.type not in _SEPARATORS:
            yield node


def _tokens(top: Node, source: bytes) -> Iterator[bytes]:
    pending: list[Node | bytes] = [top]
    while pending:
        node = pending.pop()
        if isinstance(node, bytes):
            yield node
            continue
        kind, text = node.type, source[node.start_byte : node.end_byte]
        if kind in _QUOTES:
            yield text.replace(b"'", b'"')
        elif not node.child_count or kind == "string_content":
            yield text.replace(b"\r\n", b"\n")
        elif kind == "string" and node.parent and node.parent.type in _STATEMENT_HOLDERS:
            # A docstring is wrapped and indented with the code around it.
            yield b" ".join(text.strip(b"\"'").split())
        elif kind == "parenthesized_expression":
            pending += (child for child in reversed(node.children) if child.type not in "()" and not _is_layout(child))
        elif kind in _TUPLES:
            yield b"tuple"
            pending += (b"", *(child for child in reversed(node.named_children) if not _is_layout(child)))
        else:
            yield kind.encode()
            pending += (b"", *reversed(_parts(node, source)))


def _parts(node: Node, source: bytes) -> list[Node | bytes]:
    """Its children, and any text between them that the grammar gives no node."""
    parts: list[Node | bytes] = []
    at, children = node.start_byte, []
    for child in node.children:
        if between := source[at : child.start_byte].strip().strip(b"\\"):
            parts.append(between)
        at = child.end_byte
        if not _is_layout(child) and (child.type != ";" or node.type in _SEMICOLONS_MATTER):
            parts.append(child)
            children.append(child)
    if rest := source[at : node.end_byte].strip():
        parts.append(rest)
    last = children[-2:-1] if children and children[-1].type in _CLOSERS else children[-1:]
    # `a[1,]` is not `a[1]`.
    if last and last[0].type == "," and (node.type != "subscript" or len(children) > _ONE_INDEX_CHILDREN):
        parts.remove(last[0])
    # An import's list of names is bracketed only when it is wrapped.
    if node.type == "import_from_statement":
        return [each for each in children if each.is_named]
    return parts


def _is_layout(node: Node) -> bool:
    return node.type.endswith("comment") or node.type in ("line_continuation", "\n", "\r\n")
