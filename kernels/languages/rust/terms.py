"""The flags, operations and spellings that only Rust's extractor and resolver share."""

from ...facts import FIRST_LANGUAGE_FLAG, FIRST_LANGUAGE_OPERATION

PUBLIC = FIRST_LANGUAGE_FLAG  # Any form of `pub`.
DORMANT = FIRST_LANGUAGE_FLAG << 1  # Its `cfg` is false on 64-bit Linux with every feature on.
NOT_A_TYPE = FIRST_LANGUAGE_FLAG << 2  # `use a::a`, which cannot also be what its own path starts from.
HAS_TUPLE_FIELDS = FIRST_LANGUAGE_FLAG << 3
HAS_NAMED_FIELDS = FIRST_LANGUAGE_FLAG << 4
EXTERN_CRATE = FIRST_LANGUAGE_FLAG << 5
UNWRAPS = FIRST_LANGUAGE_FLAG << 6  # A macro that works like `?`.
SWITCHES_OFF = FIRST_LANGUAGE_FLAG << 7  # A macro that puts the items it is given under a `cfg` that is false.
IN_MACRO = FIRST_LANGUAGE_FLAG << 8  # It is written among a macro's arguments.

FILE_MODULE = FIRST_LANGUAGE_OPERATION  # the file that a `mod` in `scope` spells `label`
RELATIVE = FIRST_LANGUAGE_OPERATION + 1  # `crate`, `self` or `super`, as seen from `scope`
USE_START = FIRST_LANGUAGE_OPERATION + 2  # `label` as the first segment of a `use` in `scope`
CRATE = FIRST_LANGUAGE_OPERATION + 3  # `::label`
USED = FIRST_LANGUAGE_OPERATION + 4  # `label` in every name space of the operand, or else of `scope`
METHOD = FIRST_LANGUAGE_OPERATION + 5  # the method `label` of the operand, with the traits that `scope` sees
FORWARDED = FIRST_LANGUAGE_OPERATION + 6  # the operand, a callee named like the trait impl's method `scope`
FIELD = FIRST_LANGUAGE_OPERATION + 7
PART = FIRST_LANGUAGE_OPERATION + 8  # field `label` of the second operand, matched as the first
QUALIFIED = FIRST_LANGUAGE_OPERATION + 9  # `<first as second>::label`
BINDING = FIRST_LANGUAGE_OPERATION + 10  # the type argument `label = operand`
TRY = FIRST_LANGUAGE_OPERATION + 11
AWAIT = FIRST_LANGUAGE_OPERATION + 12
ELEMENT = FIRST_LANGUAGE_OPERATION + 13  # what iterating over the operand yields
INDEX = FIRST_LANGUAGE_OPERATION + 14
DEREFERENCE = FIRST_LANGUAGE_OPERATION + 15  # `*operand`; with a label, surely through `Deref`
MERGE = FIRST_LANGUAGE_OPERATION + 16  # one type, of which each operand may know a part
FILLED = FIRST_LANGUAGE_OPERATION + 17  # the first operand, a collection that is given the others
EXTERN = FIRST_LANGUAGE_OPERATION + 18  # `extern crate label`

# A label ends with the mark of its name space. Types and modules have none.
VALUES = "()"
MACROS = "!"

FIELD_MARK = "."
RENAMED = "_"
"""The name by which a scope finds each `use a as b`, since that keeps a trait's methods callable."""
WRAPS_OURS = "<>"
"""Ends the name of an outside type that has one of ours among its arguments."""
MACROS_AROUND = "macros around"
"""The name by which an item finds a marker for each macro that it is given to."""
ANY_TYPE = "*"
"""The name under which blanket impls are filed."""


def impls_in_scope(type_name: str) -> str:
    """The name by which a scope finds its own `impl` blocks for types of a name."""
    return f"impl {type_name}"


def impls_below(type_name: str) -> str:
    """The name by which a file finds those of its inner scopes."""
    return f"inner impl {type_name}"


def traits_with(item_name: str) -> str:
    """The name by which a file finds its traits that declare an item."""
    return f"trait with {item_name}"


def macros_named(name: str) -> str:
    return f"macro {name}"


def key(*parts: str) -> str:
    return " ".join(("rust", *parts))
