"""Which fields of a response a client reads, in any language."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from ...kernels.contracts.dialect import ancestors, children, descendants, field
from ...kernels.extraction.nodes import text_of
from .code import File

_PATTERNS = ("object_pattern", "pair_pattern", "object_assignment_pattern")
_SUBSCRIPTS = ("subscript", "subscript_expression", "index_expression")
_DECODERS = re.compile(r"Decode|Unmarshal")


def reads(file: File, byte: int, name: str) -> Iterator[Syntax]:
    """The places that take a field from the result of the call at `byte`, or from a local that comes of it."""
    dialect, start = file.dialect, file.at(byte)
    functions = [each for each in ancestors(start) if each.type in dialect.functions]
    scope = functions[0] if functions else file.root
    names = _tagged(file, scope, name) if file.path.endswith(".go") else {name}
    derived = _derived(file, scope, byte)
    for each in descendants(scope):
        source = _source_of(file, each, names)
        if source and each.end_byte > byte and _comes_from(source, byte, derived):
            yield each


def sends(file: File, byte: int, name: str) -> bool | None:
    """Whether the request at `byte` has a field; None if its body is not written out there."""
    calls = [each for each in ancestors(file.at(byte)) if each.type in file.dialect.calls]
    around = file.values.function_around(file.at(byte)) or file.root
    if re.search(rf"""["'?&{{,]\s*{re.escape(name)}\s*["'=:,}}]""", text_of(around)):
        return True
    literals = [each for call in calls[:1] for each in descendants(call) if each.type in ("dictionary", "object")]
    is_spelled = bool(literals) and not re.search(
        r"\.\.\.|\*\*|(body|json|data)\s*[:=]\s*(JSON\.stringify\()?\w+[,)\s]", text_of(calls[0])
    )
    return False if is_spelled else None


def _source_of(file: File, node: Syntax, names: set[str]) -> Syntax | None:
    """If this node names one of the fields, what it is taken from."""
    around = node.parent
    if around is None or text_of(node).strip("\"'`") not in names:
        return None
    if receiver := file.dialect.receiver(node):
        return None if file.dialect.call_of(node) else receiver
    if around.type in _SUBSCRIPTS and text_of(node)[0] in "\"'`":
        return around
    if around.type.startswith("argument") and around.parent and children(around)[0] == node:
        is_getter = re.fullmatch(r"get\w*|path|opt\w+", text_of(file.dialect.last_name(around.parent)))
        return around.parent if is_getter and text_of(node)[0] in "\"'" else None
    if around.type in _PATTERNS and field(around, "value") != node:
        return next(
            (each for each in ancestors(node) if each.type == "variable_declarator" or each.type in file.dialect.calls),
            None,
        )
    return None


def _derived(file: File, scope: Syntax, byte: int) -> set[str]:
    """The locals that hold the response or a part of it."""
    dialect, found = file.dialect, set[str]()
    sides = dialect.assignments | {kind: (left, dialect.loops.get(kind, "")) for kind, left in dialect.binders.items()}
    for each in descendants(scope):
        left, right = (field(each, name) for name in sides.get(each.type, ("", "")))
        if each.type == "as_pattern":
            right = children(each)[0]
        elif each.type in dialect.calls and (arguments := dialect.call(each).arguments):
            # A callback gets the result of what it is chained to, and Go decodes into an argument.
            is_decoder = _DECODERS.fullmatch(text_of(dialect.last_name(each)))
            left, right = arguments[-1] if is_decoder else field(arguments[0], "parameters", "parameter"), each
        if left and right and _comes_from(right, byte, found):
            found.update(text_of(name) for name in (left, *descendants(left)) if "identifier" in name.type)
    return found


def _comes_from(expression: Syntax, byte: int, derived: set[str]) -> bool:
    inside = (expression, *descendants(expression))
    is_around = expression.start_byte <= byte < expression.end_byte
    return is_around or any(each.type == "identifier" and text_of(each) in derived for each in inside)


def _tagged(file: File, scope: Syntax, name: str) -> set[str]:
    """Go finds a field by its tag, or else by its name in any case."""
    tagged = re.findall(rf'(\w+)\s+\S+\s+`[^`]*json:"{re.escape(name)}[",]', text_of(file.root))
    selected = (text_of(each) for each in descendants(scope) if each.type == "field_identifier")
    return {name, *tagged, *(each for each in selected if each.lower() == name.replace("_", "").lower())}
