"""Java's declarations, types, errors and effects, for contracts."""

import re
from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace
from tree_sitter import Node

from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import children, field
from ...contracts.terms import Term
from ...extraction.nodes import text_of
from ...links import Symbol
from .terms import PACKAGE_PRIVATE, PRIVATE

_SORTS = {
    t.ANY: "Object var CharSequence Number Comparable Serializable",
    t.NOTHING: "void",
    t.BOOLEAN: "boolean Boolean",
    t.NUMBER: "byte short int long float double char Byte Short Integer Long Float Double Character",
    t.TEXT: "String",
}


class Syntax(d.Dialect):
    functions = frozenset({"method_declaration", "constructor_declaration", "lambda_expression"})
    calls: ClassVar = {
        "method_invocation": "name",
        "object_creation_expression": "type",
        "explicit_constructor_invocation": "constructor",
    }
    members: ClassVar = {"field_access": ("object", "field"), "method_invocation": ("object", "name")}
    assignments: ClassVar = {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")}
    declarations = frozenset({"variable_declarator"})
    binders: ClassVar = {"enhanced_for_statement": "name"}
    literals: ClassVar = {
        **dict.fromkeys(("decimal_integer_literal", "decimal_floating_point_literal"), Term(t.NUMBER)),
        **dict.fromkeys(("true", "false"), Term(t.BOOLEAN)),
        "string_literal": Term(t.TEXT),
        "null_literal": Term(t.ANY),
    }
    plain_types: ClassVar = {name: sort for sort, names in _SORTS.items() for name in names.split()}
    is_exact = True
    has_overloads = True
    effects: ClassVar = {
        d.FILES: r"java\.nio\.file\.Files\.\w+|java\.io\.(File(Reader|Writer|(In|Out)putStream)|RandomAccessFile"
        r"|File\.(delete|mkdirs?|createNewFile|renameTo|list\w*|exists))",
        d.NETWORK: r"java\.net\.(\w*Socket|URL\.open\w+|\w*URLConnection\.connect|http\.HttpClient\.send\w*)"
        r"|okhttp3\.OkHttpClient\.newCall|org\.springframework\.web\..*(RestTemplate|WebClient|RestClient)\.\w+",
        d.DATABASE: r"java\.sql\.(DriverManager|Connection|\w*Statement)\.\w+|.*\.(EntityManager|JdbcTemplate)\.\w+",
        d.PROCESSES: r"java\.lang\.(ProcessBuilder|Runtime\.exec|System\.exit)",
        d.ENVIRONMENT: r"java\.lang\.System\.(getenv|[gs]etProperty)",
    }
    effects_by_name: ClassVar = {d.PROCESSES: r".*getRuntime\(\)\.exec", d.DATABASE: r".*\.execute(Query|Update|Batch)"}

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        found = super().shape(name, symbol)
        is_abstract = found.is_abstract or symbol.kind == "interface"
        return replace(found, is_abstract=is_abstract and symbol.kind != "field", is_record=symbol.kind == "record")

    def declaration(self, name: Node) -> Node:
        around = super().declaration(name)
        return around.parent if around.type == "variable_declarator" and around.parent else around

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        for each in children(listed):
            if each.type == "spread_parameter":
                yield s.Parameter(text_of(children(each)[-1]), passing=s.REST)
            elif each.type == "formal_parameter":
                yield s.Parameter(text_of(field(each, "name")), self.type_text(field(each, "type")))

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        if symbol.flags & (PRIVATE | PACKAGE_PRIVATE):
            return s.PRIVATE if symbol.flags & PRIVATE else s.PACKAGE
        return s.PROTECTED if re.search(r"\bprotected\b", symbol.signature) else s.PUBLIC

    def may_inherit(self, outside_base: str, name: str) -> bool:
        of_object = name in ("toString", "equals", "hashCode", "clone", "getClass")
        return of_object or not outside_base.endswith(("Object", "Serializable", "Cloneable"))

    def raised(self, node: Node) -> str | None:
        return text_of(node) if node.parent and node.parent.type == "throws" else super().raised(node)
