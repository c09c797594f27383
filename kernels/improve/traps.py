"""A trap makes a function fail as soon as it is called. A command that still passes does not run that function."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from tree_sitter import Node

from ..editing.splices import Splice, spliced
from ..extraction.grammars import parse
from ..languages import Language

Item = TypeVar("Item")

# Each is written so that the compiler takes the rest of the body for reachable.
TRAPS = {
    "python": b'__import__("os")._exit(70)',
    "typescript": b'if (Date.now()) throw new Error("trap");',
    "go": b'if true { panic("trap") };',
    "rust": b'if true { panic!("trap") }',
    "java": b'if (true) throw new Error("trap");',
    "c": b"if (1) __builtin_trap();",
}


def trapped(source: bytes, language: Language, name_bytes: Iterable[int]) -> bytes:
    """With a trap in each function whose name is at one of these offsets. One that has no body gets none."""
    root, trap = parse(source, language.grammar).root_node, TRAPS[language.family]
    bodies = filter(None, (_body(root.descendant_for_byte_range(offset, offset)) for offset in name_bytes))
    place = _in_suite if language.family == "python" else _in_braces
    return spliced(source, sorted({splice for body in bodies for splice in place(source, body, trap)}))


def reached(items: Sequence[Item], reaches_any: Callable[[Sequence[Item]], bool]) -> Iterator[Item]:
    """In their order. Halving takes a few questions for each item that is found, however many others there are."""
    if not items or not reaches_any(items):
        return
    if len(items) == 1:
        yield items[0]
        return
    for half in (items[: len(items) // 2], items[len(items) // 2 :]):
        yield from reached(half, reaches_any)


def _body(name: Node | None) -> Node | None:
    """Of the function that is named here, or that is the value of this name."""
    node = name and name.parent
    while node and node.parent:
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if body := node.child_by_field_name("body") or (value and value.child_by_field_name("body")):
            return body if name and body.start_byte > name.start_byte else None
        node = node.parent
    return None


def _in_suite(source: bytes, body: Node, trap: bytes) -> list[Splice]:
    first = next((each for each in body.named_children if each.type != "comment"), None)
    if first is None:
        return []
    # A docstring stays first, since a decorator may read it.
    if "string" in (first.type, *(each.type for each in first.named_children if first.type == "expression_statement")):
        return [Splice(first.end_byte, first.end_byte, b"; " + trap)]
    margin = source[source.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte]
    return [Splice(first.start_byte, first.start_byte, trap + (b"; " if margin.strip() else b"\n" + margin))]


def _in_braces(source: bytes, body: Node, trap: bytes) -> list[Splice]:
    start, end = body.start_byte, body.end_byte
    if body.parent and body.parent.type == "arrow_function" and body.type != "statement_block":
        return [Splice(start, start, b"{ " + trap + b" return "), Splice(end, end, b" }")]
    if source[start : start + 1] != b"{":
        return []
    chained = (each.end_byte for each in body.named_children if each.type == "explicit_constructor_invocation")
    offset = next(chained, start + 1)
    return [Splice(offset, offset, b" " + trap + b" ")]
