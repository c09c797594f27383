"""The declarations, types, errors and effects of TypeScript and JavaScript, for contracts."""

import re
from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace
from tree_sitter import Node

from ... import facts
from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import ancestors, children, field
from ...contracts.terms import Term, Type
from ...extraction.nodes import text_of
from ...links import Symbol
from .terms import GLOBAL, OFFERED

_SORTS = {
    t.ANY: "any unknown never this Object",
    t.NOTHING: "void undefined null",
    t.BOOLEAN: "boolean true false",
    t.NUMBER: "number bigint",
    t.TEXT: "string",
    t.LIST: "Array ReadonlyArray",
    t.FUNCTION: "Function",
    t.PROMISE: "Promise PromiseLike",
    t.OBJECT: "object Record Partial Required Pick Omit",
    t.ITERABLE: "Iterable IterableIterator ArrayLike",
    t.OUTSIDE: "Map Set WeakMap WeakSet Date RegExp Error symbol",
}
_SEQUENCE = "length at concat includes indexOf lastIndexOf slice"
_MEMBERS = {
    t.NOTHING: "",
    t.BOOLEAN: "",
    t.PROMISE: "then catch finally",
    t.NUMBER: "toFixed toPrecision toExponential",
    t.TEXT: rf"{_SEQUENCE} char\w+ codePointAt \w+sWith localeCompare match\w* normalize pad\w+ repeat replace\w*"
    r" search split substr\w* to\w+Case trim\w*",
    t.LIST: rf"{_SEQUENCE} copyWithin entries every fill filter find\w* flat\w* forEach join keys map pop push"
    r" reduce\w* reverse (un)?shift some sort splice to[A-Z]\w+ values with",
}
_OF_COLLECTIONS = "size clear delete entries forEach has keys values"
_OF_BASES = {
    "Error": "name message stack cause",
    "Array": rf"{_MEMBERS[t.LIST]} from of isArray",
    "Map": rf"{_OF_COLLECTIONS} get\w* set",
    "Set": rf"{_OF_COLLECTIONS} add union intersection \w*[dD]ifference is\w+",
}
_OF_EVERY_OBJECT = "toString toLocaleString valueOf constructor hasOwnProperty"
_NODE = r"(node:)?"


class Syntax(d.Dialect):
    functions = frozenset(
        {"function_declaration", "function_expression", "arrow_function", "method_definition"}
        | {"generator_function", "generator_function_declaration"}
    )
    calls: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    members: ClassVar = {"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")}
    assignments: ClassVar = {
        "variable_declarator": ("name", "value"),
        "public_field_definition": ("name", "value"),
        "assignment_expression": ("left", "right"),
    }
    declarations = frozenset({"variable_declarator"})
    binders: ClassVar = {"for_in_statement": "left", "catch_clause": "parameter"}
    pairs: ClassVar = {"pair": ("key", "value")}
    loops: ClassVar = {"for_in_statement": "right"}
    spreads = frozenset({"spread_element"})
    transparent = frozenset({"parenthesized_expression", "non_null_expression", "satisfies_expression"})
    literals: ClassVar = {
        **dict.fromkeys(("string", "template_string"), Term(t.TEXT)),
        **dict.fromkeys(("true", "false"), Term(t.BOOLEAN)),
        **dict.fromkeys(("null", "undefined"), Term(t.NOTHING)),
        **dict.fromkeys(("arrow_function", "function_expression"), Term(t.FUNCTION)),
        "number": Term(t.NUMBER),
        "array": Term(t.LIST),
        "object": Term(t.OBJECT),
    }
    plain_types: ClassVar = {name: sort for sort, names in _SORTS.items() for name in names.split()}
    is_structural = True
    has_truthiness = True
    effects: ClassVar = {
        d.FILES: rf"{_NODE}(fs|fs/promises|fs-extra)\.[a-z][\w.]*|Deno\.(read|write)\w*File\w*|Bun\.(file|write)",
        d.NETWORK: rf"(window\.|globalThis\.)?fetch|(axios|got|ky|node-fetch|superagent|undici)(\.[a-z]\w*)*|WebSocket"
        rf"|XMLHttpRequest|EventSource|{_NODE}(https?|http2|net|tls|dgram)\.(get|request|connect|create\w+)",
        d.DATABASE: r"(pg|mysql2?(/promise)?|(better-)?sqlite3|mongodb|mongoose|knex|ioredis|redis|@prisma/client"
        r"|typeorm|sequelize)\.[\w.$]+|(localStorage|indexedDB)\.\w+",
        d.PROCESSES: rf"{_NODE}child_process\.\w+|execa(\.\w+)?|process\.(exit|kill)|Bun\.spawn",
        d.ENVIRONMENT: r"process\.env|Deno\.env|dotenv\.config",
    }
    effects_by_name: ClassVar = {
        d.DATABASE: r"(.*\.)?(db|pool|connection|knex)\.(query|execute|raw)|(.*\.)?prisma\.\w+\.\w+"
    }

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        found, declaration = super().shape(name, symbol), self.declaration(name)
        marks = {each.type for each in declaration.children}
        if declaration.type == "type_alias_declaration":
            return replace(found, results=(self.type_text(field(declaration, "value")),))
        if marks & {"get", "set"}:
            held = found.results or tuple(each.type for each in found.parameters or ())
            return replace(found, parameters=None, results=held, is_abstract="abstract" in marks)
        is_declared = declaration.type in ("property_signature", "method_signature", "interface_declaration")
        in_class = bool(declaration.parent and declaration.parent.type == "class_body")
        if symbol.kind == "field" and (declared := field(declaration, "type")):
            found = replace(found, results=(self.type_text(declared),), parameters=None)
        return replace(
            found,
            is_optional="?" in marks,
            is_abstract="?" not in marks and ("abstract" in marks or (is_declared and not in_class)),
        )

    def function_of(self, declaration: Node) -> Node | None:
        value = field(declaration, "value")
        is_held = value and value.type in self.functions and not field(declaration, "type")
        return value if is_held else super().function_of(declaration)

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        for each in children(listed):
            name = text_of(field(each, "pattern", "left") or each)
            type_ = self.type_text(field(each, "type"))
            is_optional = each.type in ("optional_parameter", "assignment_pattern") or bool(field(each, "value"))
            if name.startswith("..."):
                element = type_.removesuffix("[]") if type_.endswith("[]") else "".join(t.generic(type_, "<")[1][:1])
                yield s.Parameter(name[3:], element, passing=s.REST)
            elif name != "this":
                yield s.Parameter(name, type_, is_optional or type_ == "void")

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        if symbol.parent:
            marks = (text_of(each) for each in declaration.children if each.type == "accessibility_modifier")
            return next(marks, s.PRIVATE if symbol.name.startswith("#") else s.PUBLIC)
        return s.PUBLIC if symbol.flags & (OFFERED | GLOBAL | facts.EXPORTED) else s.FILE

    def type_text(self, node: Node | None) -> str:
        return super().type_text(node).removeprefix(":").strip()

    def type(self, written: str) -> Type:
        written = written.removeprefix("readonly ")
        if len(list(t.split(written, " extends "))) > 1 or written.startswith(("typeof ", "keyof ", "asserts ")):
            return (Term(t.ANY),)
        if len(list(t.split(written, "=>"))) > 1:
            return (Term(t.FUNCTION),)
        if re.match(r"\w+ is ", written):
            return (Term(t.BOOLEAN),)
        options = [each for each in t.split(written, "|") if each]
        if options != [written]:
            return tuple(term for each in options for term in self.type(each)) or (Term(t.ANY),)
        if len(parts := [each for each in t.split(written, "&") if each]) > 1:
            return self.type(parts[0])
        if written.endswith("[]"):
            return (Term(t.LIST, element=self.type(written[:-2])),)
        if written.startswith("("):
            return self.type(written[1:-1].strip())
        if sort := {"{": t.OBJECT, "[": t.TUPLE, "'": t.TEXT, '"': t.TEXT, "`": t.TEXT}.get(written[0]):
            return (Term(t.ANY if written == "{}" or (sort == t.OBJECT and written[-1] == "]") else sort),)
        name, arguments = t.generic(written, "<")
        if name == "Readonly" and arguments and written.endswith(">"):
            return self.type(arguments[0])
        is_whole = name.replace("$", "_").isidentifier() and not written.endswith("]")
        sort = t.NUMBER if written.isdigit() else self.plain_types.get(name, t.NAMED) if is_whole else t.ANY
        return (Term(sort, name, self.type(arguments[0]) if arguments and sort in (t.LIST, t.PROMISE) else ()),)

    def has_member(self, term: Term, name: str) -> bool:
        listed = _MEMBERS.get(term.sort)
        return listed is None or _is_listed(listed, name)

    def may_inherit(self, outside_base: str, name: str) -> bool:
        listed = _OF_BASES.get(outside_base)
        return not name.startswith("#") and (listed is None or _is_listed(listed, name))

    def is_guarded(self, name: Node) -> bool:
        statement = next((each for each in ancestors(name) if each.type.endswith(("statement", "declaration"))), name)
        return "@ts-" in text_of(statement.prev_sibling) and bool(
            statement.prev_sibling and statement.prev_sibling.is_extra
        )

    def caught(self, statement: Node) -> Iterator[str]:
        handler = field(statement, "handler")
        if handler and not re.search(
            rf"\bthrow {re.escape(text_of(field(handler, 'parameter')))}\b(?! \w)", text_of(handler)
        ):
            yield d.EVERYTHING


def _is_listed(patterns: str, name: str) -> bool:
    return bool(re.fullmatch("|".join(f"{patterns} {_OF_EVERY_OBJECT}".split()), name))
