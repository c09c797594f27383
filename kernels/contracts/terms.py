"""Types, known just well enough to tell when two of them have plainly nothing in common."""

from collections.abc import Iterator

import msgspec

from ..links import Address

ANY, NOTHING, BOOLEAN, NUMBER, TEXT, BYTES = "any", "nothing", "boolean", "number", "text", "bytes"
LIST, TUPLE, MAP, ITERABLE, FUNCTION, PROMISE = "list", "tuple", "map", "iterable", "function", "promise"
OBJECT = "object"
"""A record with no name."""
ALL = "all"
"""What is of each of the types in its `element` at once."""
NAMED = "named"
"""A name that is yet to be looked up. It then becomes one of the next two, or what it is an alias of."""
OURS, OUTSIDE = "ours", "outside"

SCALARS = frozenset({BOOLEAN, NUMBER, TEXT, BYTES})
CONTAINERS = frozenset({LIST, TUPLE, MAP, ITERABLE, TEXT, BYTES})


class Term(msgspec.Struct, frozen=True):
    sort: str
    name: str = ""
    """Empty for a literal that takes whichever type of its sort is wanted."""
    element: "Type" = ()
    is_pointer: bool = False
    address: Address | None = None


Type = tuple[Term, ...]
"""A union. It is empty when nothing is known."""


def split(text: str, separator: str) -> Iterator[str]:
    """At the separators that are in no bracket or string."""
    depth, quote, start = 0, "", 0
    for position, character in enumerate(text):
        if quote or character in "\"'`":
            quote = "" if character == quote else quote or character
        elif character in "([{<":
            depth += 1
        elif character in ")]}>" and text[position - 1 : position + 1] not in ("=>", "->"):
            depth -= 1
        elif not depth and text.startswith(separator, position):
            yield text[start:position].strip()
            start = position + len(separator)
    yield text[start:].strip()


def generic(text: str, opening: str) -> tuple[str, list[str]]:
    """The last part of a type's name, and its arguments."""
    head, _, rest = text.partition(opening)
    return head.strip().replace("::", ".").rpartition(".")[2], list(split(rest[:-1], ",")) if rest else []
