"""The fields of what a route takes and returns, as far as its handler's code and types spell them out."""

import re
from collections.abc import Iterator

import msgspec
from tree_sitter import Node as Syntax

from ...kernels.contracts import terms as t
from ...kernels.contracts.dialect import children, descendants, field
from ...kernels.contracts.terms import Type
from ...kernels.contracts.values import NAMES
from ...kernels.extraction.nodes import text_of
from ..graph.graph import Node
from ..graph.routes import BoundRoute
from .code import is_type
from .types import Types

DEPTH_MAX = 5

_SENDERS = re.compile(
    r"jsonify|json|Json\w*|JSON\w*|\w+JSON|json_response|Response|make_response|send|Encode|Marshal|dumps|ok|Ok|body|dict"
)
_LITERALS = ("dictionary", "object", "literal_value")
_WRAPPERS = ("literal_element", "expression_list", "tuple", "list", "array", "await", "await_expression")
_WRAPPERS += ("parenthesized_expression", "unary_expression", "list_comprehension", "as_expression")
_REQUEST_PART = r"\b(?:request|req|ctx|c)\.(?:args|form|json|get_json\(\)|values|GET|POST|data|query_params|body|query)"
_GETTERS = re.compile(r"""\b(?:Query\(\)\.Get|(?:Post)?FormValue|(?:Default)?Query|PostForm|QueryParam)\("([^"]+)\"""")
_DECODERS = ("Decode", "Unmarshal", "Bind", "BindJSON", "ShouldBind", "ShouldBindJSON", "BodyParser")
_INJECTED = re.compile(r"Request|Response|Depends|Context|Session|BackgroundTasks|Writer|State<|Model\b")
_WIRE_NAME = re.compile(r"""(?:json:|JsonProperty\(|\brename ?= ?|alias ?= ?)["']([\w-]+)""")


class Fields(msgspec.Struct):
    names: dict[str, bool] = {}
    """Whether each is required. A nested one has its path, with dots."""
    is_complete: bool = True
    """False if some part is computed, so that there may be others."""


def handlers(types: Types, route: BoundRoute) -> list[Node]:
    """A class serves a route through its methods that are named for one of HTTP's."""
    if route.handler is None or not is_type(route.handler):
        return [route.handler] if route.handler else []
    verbs = ("get", "post", "put", "patch", "delete") if route.method == "ANY" else (route.method.lower(),)
    return [each for name, each in types.code.all_members(route.handler).items() if name in verbs]


def response_of(types: Types, route: BoundRoute) -> Fields:
    reader = _Reader(types)
    for path, function in _functions(types, route):
        around = function.parent if function.parent and function.parent.type == "decorated_definition" else function
        model = re.search(r"response_model ?= ?([\w.\[\]]+)", text_of(around).partition("def ")[0])
        written = model[1] if model else "".join(types.code.file(path).dialect.results_of(function)[:1])
        if not reader.of_type(_unwrapped(types, path, written), "", DEPTH_MAX):
            reader.of_function(path, function, "", DEPTH_MAX)
    reader.fields.is_complete &= bool(reader.fields.names)
    return reader.fields


def request_of(types: Types, route: BoundRoute) -> Fields:
    reader = _Reader(types)
    names = reader.fields.names
    for path, function in _functions(types, route):
        dialect, source, listed = types.code.file(path).dialect, text_of(function), field(function, "parameters")
        for each in dialect.parameters(listed) if listed else ():
            is_injected = (
                not each.type or _INJECTED.search(each.type) or f"{each.name}: {each.type} = Depends" in source
            )
            if not is_injected and not reader.of_type(_unwrapped(types, path, each.type), "", DEPTH_MAX):
                is_plain = any(term.sort in t.SCALARS for term in types.written(path, each.type))
                if is_plain and not re.search(rf"\b{re.escape(each.name)}\b", route.url):
                    names[each.name] = each.is_required and path.endswith(".py")
        aliases = re.findall(rf"(\w+) = (?:await )?{_REQUEST_PART}(?:\(\))?\s*(?:;|$|or )", source, re.MULTILINE)
        part = "(?:" + "|".join([_REQUEST_PART, *(rf"\b{each}" for each in aliases)]) + ")"
        names |= dict.fromkeys(
            re.findall(rf"""{part}(?:\.get(?:list)?\(["']|\.(?=\w+\b[^(]))([\w-]+)""", source), False
        )
        names |= dict.fromkeys(re.findall(rf"""{part}\[["']([\w-]+)""", source), path.endswith(".py"))
        for pattern in re.findall(rf"\{{([^{{}}]*)\}}\s*=\s*{part}", source):
            names |= dict.fromkeys(re.findall(r"(?:^|,)\s*(\w+)", pattern), False)
        names |= dict.fromkeys(_GETTERS.findall(source), False)
        for call in (each for each in descendants(function) if each.type in dialect.calls):
            if text_of(dialect.last_name(call)) in _DECODERS and (arguments := dialect.call(call).arguments):
                reader.of_type(types.of(path, arguments[-1]), "", DEPTH_MAX)
    return reader.fields


def wire_name(types: Types, member: Node) -> str | None:
    """What a field is called in JSON, if it is sent at all."""
    renamed = _WIRE_NAME.search(f"{member.symbol.signature} {types.code.text(member).decode(errors='replace')}")
    name, shape = renamed[1] if renamed else member.symbol.name, types.code.shape(member)
    is_hidden = (
        name in ("-", "model_config")
        or name[0] == "_"
        or (member.path.endswith(".go") and shape.visibility != "public")
    )
    return None if member.symbol.kind != "field" or shape.is_static or is_hidden else name


def _functions(types: Types, route: BoundRoute) -> Iterator[tuple[str, Syntax]]:
    """A handler that has no name is the last function on its route's line."""
    code = types.code
    named = [each for each in handlers(types, route) if code.shape(each).parameters is not None]
    for each in named:
        dialect = code.file(each.path).dialect
        declaration = dialect.declaration(code.file(each.path).at(each.symbol.name_byte))
        yield each.path, dialect.function_of(declaration) or declaration
    if not named and not (route.handler and is_type(route.handler)):
        file = code.file(route.path)
        inline = (each for each in descendants(file.root) if each.type in file.dialect.functions)
        yield from [(route.path, each) for each in inline if each.start_point[0] + 1 == route.line][:1]


def _unwrapped(types: Types, path: str, written: str) -> Type:
    """The `User` of `ResponseEntity<List<User>>` or `Json<User>`."""
    for name in re.findall(r"\w+", written):
        if (found := types.written(path, name))[0].sort == t.OURS:
            return found
    return ()


class _Reader:
    def __init__(self, types: Types) -> None:
        self._types = types
        self.fields = Fields({})

    def of_type(self, type_: Type, prefix: str, depth: int) -> bool:
        """Whether it has fields."""
        code, count = self._types.code, len(self.fields.names)
        for term in type_ if depth else ():
            self.of_type(term.element, prefix, depth - 1)
            node = code.graph.node(term.address) if term.address else None
            for member in code.all_members(node).values() if node else ():
                if name := wire_name(self._types, member):
                    is_checked = member.path.endswith(".py") and not code.shape(member).is_optional
                    self.fields.names[prefix + name] = is_checked or 'binding:"required' in member.symbol.signature
                    self.of_type(self._types.held_by(member), f"{prefix}{name}.", depth - 2 if depth > 1 else 0)
        return len(self.fields.names) > count or any(each.address for each in type_)

    def of_function(self, path: str, function: Syntax, prefix: str, depth: int) -> None:
        dialect = self._types.code.file(path).dialect
        body = field(function, "body")
        for each in descendants(function):
            is_own = self._types.code.file(path).values.function_around(each) == function
            if each.type in dialect.calls and path.endswith((".go", "js", "ts", "sx")) and self._is_sender(path, each):
                self.of_value(path, each, prefix, depth)
            elif is_own and not path.endswith(".go") and (each.type == "return_statement" or each == body):
                is_block = each.type.endswith(("block", "statement"))
                value = (
                    next(iter(children(each)), None) if each.type == "return_statement" else None if is_block else each
                )
                self.of_value(path, value, prefix, depth)

    def of_value(self, path: str, value: Syntax | None, prefix: str, depth: int) -> None:
        if value is None or not depth:
            self.fields.is_complete &= value is None or bool(prefix)
            return
        types, file = self._types, self._types.code.file(path)
        dialect, body = file.dialect, field(value, "body")
        local = file.values.local(value) if value.type in NAMES else None
        if value.type in _WRAPPERS:
            self.of_value(path, next(iter(children(value)), None), prefix, depth)
        elif value.type in _LITERALS:
            self._of_literal(path, value, prefix, depth)
        elif value.type == "conditional_expression" or value.type == "ternary_expression":
            for each in (field(value, "consequence") or children(value)[0], children(value)[-1]):
                self.of_value(path, each, prefix, depth - 1)
        elif self.of_type(types.of(path, value), prefix, depth):
            pass
        elif value.type == "composite_literal":
            self.of_value(path, body, prefix, depth)
        elif local and local.value:
            self.of_value(path, local.value, prefix, depth - 1)
            scope, name = text_of(local.scope), re.escape(text_of(value))
            added = re.findall(rf"""\b{name}(?:\[["']|\.)([\w-]+)(?:["']\])? ?=[^=]""", scope)
            self.fields.names |= dict.fromkeys((prefix + each for each in added), False)
            self.fields.is_complete &= not re.search(rf"""\b{name}(\.update\(|\[[^"'])|assign\({name}\b""", scope)
        elif value.type in dialect.calls:
            self._of_call(path, value, prefix, depth)
        else:
            self.fields.is_complete &= value.type in dialect.literals or bool(prefix)

    def _of_literal(self, path: str, literal: Syntax, prefix: str, depth: int) -> None:
        for entry in children(literal):
            key = field(entry, "key") or (entry if entry.type == "shorthand_property_identifier" else None)
            if key is None:
                self.of_value(path, next(iter(children(entry)), entry), prefix, depth - 1)
            elif text_of(key)[0] in "\"'" or key.type.endswith("property_identifier"):
                name = prefix + text_of(key).strip("\"'")
                self.fields.names[name] = False
                self.of_value(path, field(entry, "value") or key, f"{name}.", depth - 1)
            else:
                self.fields.is_complete = False

    def _of_call(self, path: str, value: Syntax, prefix: str, depth: int) -> None:
        code = self._types.code
        dialect, callee = code.file(path).dialect, code.named_by(path, value)
        call = dialect.call(value)
        if callee and code.shape(callee).parameters is not None and not self._is_sender(path, value):
            file = code.file(callee.path)
            function = file.dialect.function_of(file.dialect.declaration(file.at(callee.symbol.name_byte)))
            if function:
                self.of_function(callee.path, function, prefix, depth - 1)
        elif self._is_sender(path, value):
            given = list(zip(call.keywords, call.arguments, strict=True))
            bodies = [each for keyword, each in given if keyword in ("", "*", "data", "content")]
            bodies = [each for each in bodies if dialect.literals.get(each.type, t.Term("")).sort != t.NUMBER]
            self.of_value(path, (bodies or [None])[-1 if path.endswith(".go") else 0], prefix, depth)
            for keyword, each in given if text_of(dialect.last_name(value)) in ("jsonify", "dict") else ():
                if keyword.isidentifier():
                    self.fields.names[prefix + keyword] = False
                    self.of_value(path, each, f"{prefix}{keyword}.", depth - 1)
        else:
            self.fields.is_complete &= bool(prefix)

    def _is_sender(self, path: str, call: Syntax) -> bool:
        dialect = self._types.code.file(path).dialect
        return bool(_SENDERS.fullmatch(text_of(dialect.last_name(call)))) and bool(dialect.call(call).arguments)
