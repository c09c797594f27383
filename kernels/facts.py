"""What one file says, with no knowledge of any other: the contract between extraction and resolution.

Facts hold no path, so every branch, worktree and commit that has the same bytes shares one copy.
"""

from typing import Any

import msgspec

FORMAT = 2
"""Raise this when a change here, in the shared extractor or in redaction alters the facts of every language."""

# Flags of a definition.
UNLISTED = 1 << 0  # It exists for resolution only, like an import or a type parameter.
UNBOUND = 1 << 1  # Its scope does not find it by name, like a local function or an `impl` block.
EXPORTED = 1 << 2  # Code outside the repository may use it.
ENTRY = 1 << 3  # A runtime or a framework may call it with no call site in the source.
TEST = 1 << 4
STATIC = 1 << 5
ABSTRACT = 1 << 6
DECLARATION = 1 << 7  # A prototype or an overload's signature, whose body is elsewhere.
INFERRED = 1 << 8  # Its type comes from the values that it is given, and not from an annotation.
FIRST_LANGUAGE_FLAG = 1 << 12

TYPE_KINDS = frozenset({"class", "struct", "interface", "trait", "enum", "union", "record", "variant"})
FUNCTION_KINDS = frozenset({"function", "method", "constructor", "macro"})
MODULE_KINDS = frozenset({"module", "namespace"})
# Every other kind holds a value: variable, constant, field, property, and `type` for an alias.
# Two more are always unlisted: `import`, which stands for what it imports, and `type_parameter`.

# Operations of an expression. The comment gives what it means, by its label, scope and operands.
UNKNOWN = 0
NAME = 1  # `label`, looked up from `scope` outwards
DEFINITION = 2  # the definition numbered `scope`
MEMBER = 3  # the member `label` of the operand
MODULE = 4  # the module that an import spells `label`
IMPORT = 5  # the name `label`, imported from the operand
BUILTIN = 6  # `label` in the language's prelude
VALUE = 7  # what the operand holds, and no longer the thing that it names
CALL = 8  # the result of calling the first operand with the others
KEYWORD = 9  # an argument passed by the name `label`; `*` spreads any number of them
INSTANCE = 10  # a value whose type is the operand
TYPE_OF = 11  # the type of the operand
APPLY = 12  # the first operand, with the others (instances) as its type arguments
SELF = 13  # the receiver, inside the type numbered `scope`
SUPER = 14  # that receiver, with only what it inherits
UNION = 15  # any of the operands
FIRST = 16  # the first operand that is known
NARROW = 17  # the first operand, known here to be the second
TUPLE = 18
ITEM = 19  # item number `label` of the operand
SIGNATURE = 20  # a function that returns the first operand and takes the others
EXPECTED = 21  # the type that the operand, a call, declares for its argument number `label`
PARAMETER = 22  # parameter number `label` of the operand, a function type
FIRST_LANGUAGE_OPERATION = 64

Expression = tuple[int, str, int, tuple[int, ...]]
"""(operation, label, scope, operands). Operands are numbers of earlier expressions; 0 is unknown."""

# What a site does. The edges that resolution makes from sites have further kinds.
CALLS = 0
REFERS = 1
IMPORTS = 2
INHERITS = 3

Site = tuple[int, str, int, int, int, int]
"""(role, name as written, expression, holding definition, line, byte offset of the name)."""

MOUNT = "mount"
PREFIX = "prefix"


class Parameter(msgspec.Struct, array_like=True, gc=False):
    name: str
    type: int = 0
    optional: bool = False
    variadic: bool = False


class Definition(msgspec.Struct, array_like=True, gc=False):
    """Definition 0 is the file itself. A parent always comes before its children."""

    name: str
    kind: str
    parent: int
    line: int
    """That of the name. The span below also covers decorators."""
    first_line: int
    end_line: int
    name_byte: int
    start_byte: int
    end_byte: int
    flags: int = 0
    type: int = 0
    """An expression: what a variable holds, a function returns, or an alias or import stands for."""
    signature: str = ""
    doc: str = ""
    complexity: int = 0
    bases: tuple[int, ...] = ()
    """Expressions: the supertypes of a type, or the bounds of a type parameter."""
    parameters: tuple[Parameter, ...] = ()
    """Those that a caller passes, so not the receiver."""
    type_parameters: tuple[int, ...] = ()
    """Expressions, each of which means one type parameter."""
    qualifier: str = ""
    """The type of a method that is written outside it, as in Go and C++. It joins the qualified name."""
    lookup: str = ""
    """What its scope finds it by, if not its name. A language with several name spaces marks them here."""


class Route(msgspec.Struct, array_like=True, gc=False):
    """`router` sends `method` requests for `path` to `target`.

    With the method MOUNT, `target` is another router, served under `path`. With PREFIX, `path` goes
    before all the routes of `router`. Both are expressions that name a definition.
    """

    method: str
    path: str
    router: int
    target: int
    line: int


class Offers(msgspec.Struct, array_like=True, gc=False):
    """The head of `Facts`, which decodes at a fraction of the cost."""

    provides: list[str]
    """Keys by which other files find this one when they cannot know its path."""


class Facts(Offers, array_like=True, gc=False):
    definitions: list[Definition]
    expressions: list[Expression]
    sites: list[Site]
    routes: list[Route] = []
    data: Any = None
    """What else resolution needs, as plain JSON-like data: a manifest's settings, a package's name."""
    broken: bool = False
    """The parser met a syntax error, so these facts may be partial."""


class _Outline(Offers, array_like=True, gc=False):
    definitions: list[Definition]


class _Stored(_Outline, array_like=True, gc=False):
    expressions: list[Expression]
    sites: msgspec.Raw
    routes: list[Route]
    data: Any
    broken: bool


class _Data(msgspec.Struct, array_like=True, gc=False):
    provides: msgspec.Raw
    definitions: msgspec.Raw
    expressions: msgspec.Raw
    sites: msgspec.Raw
    routes: msgspec.Raw
    data: Any


class Unreadable(Exception):
    """The file yields no facts. The message is the reason that the user sees."""


encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Facts).decode
decode_offers = msgspec.msgpack.Decoder(Offers).decode
decode_sites = msgspec.msgpack.Decoder(list[Site]).decode
_decode_outline = msgspec.msgpack.Decoder(_Outline).decode
_decode_stored = msgspec.msgpack.Decoder(_Stored).decode
_decode_data = msgspec.msgpack.Decoder(_Data).decode


def decode_data(encoded: bytes) -> Any:
    return _decode_data(encoded).data


def decode_outline(data: bytes) -> Facts:
    """The definitions alone."""
    outline = _decode_outline(data)
    return Facts(outline.provides, outline.definitions, [], [])


def decode_apart(data: bytes) -> tuple[Facts, bytes]:
    """The facts without their sites, and those still encoded. They are half the bulk, and no other file needs them."""
    stored = _decode_stored(data)
    found = Facts(
        stored.provides, stored.definitions, stored.expressions, [], stored.routes, stored.data, stored.broken
    )
    return found, bytes(stored.sites)
