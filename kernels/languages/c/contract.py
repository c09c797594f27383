"""The declarations, errors and effects of C and C++, for contracts. Their types convert too freely to be compared."""

import re
from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace
from tree_sitter import Node

from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import ancestors, children, descendants, field
from ...contracts.terms import Term, Type
from ...extraction.nodes import text_of
from ...links import Symbol

_EFFECTS = {
    d.FILES: r"f?open|freopen|creat|unlink|remove|rename|mkdir|rmdir|opendir|tmpfile|mkstemp|[io]?fstream"
    r"|filesystem\.(remove\w*|copy\w*|create_\w+|rename)",
    d.NETWORK: r"socket|connect|listen|accept|sendto|recvfrom|getaddrinfo|gethostbyname|curl_easy_perform",
    d.DATABASE: r"sqlite3_(open\w*|exec|prepare\w*|step)|PQ(connectdb|exec\w*)|mysql_(real_)?(connect|query)",
    d.PROCESSES: r"system|popen|v?fork|exec[lv]p?e?|posix_spawnp?|kill|_?exit|CreateProcess[AW]?",
    d.ENVIRONMENT: r"(secure_)?getenv|setenv|putenv|unsetenv",
}


class Syntax(d.Dialect):
    functions = frozenset({"function_definition", "lambda_expression"})
    calls: ClassVar = {"call_expression": "function", "new_expression": "type"}
    members: ClassVar = {"field_expression": ("argument", "field"), "qualified_identifier": ("scope", "name")}
    spreads = frozenset({"parameter_pack_expansion"})
    has_overloads = True
    has_truthiness = True
    effects: ClassVar = {effect: rf"(std)?(\.|::)?({names})" for effect, names in _EFFECTS.items()}
    effects_by_name: ClassVar = effects

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        found = super().shape(name, symbol)
        is_pure = bool(re.search(r"=\s*0\s*;", text_of(self.declaration(name).parent))) and found.parameters is not None
        parameters = None if symbol.kind == "macro" else found.parameters
        return replace(found, parameters=parameters, is_abstract=is_pure and found.is_abstract, is_static=False)

    def declaration(self, name: Node) -> Node:
        return next((each for each in ancestors(name) if each.type != "qualified_identifier"), name)

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        for each in children(listed):
            declarator = field(each, "declarator")
            inside = (declarator, *descendants(declarator)) if declarator else ()
            name = text_of(next((inner for inner in inside if inner.type == "identifier"), None))
            if "variadic" not in each.type and text_of(each) != "void":
                yield s.Parameter(name, self.type_text(field(each, "type")), bool(field(each, "default_value")))
        if "..." in text_of(listed):
            yield s.Parameter("", passing=s.REST)

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        for member in (declaration, *ancestors(declaration)):
            if (body := member.parent) and body.type == "field_declaration_list":
                labels = [e for e in body.children if e.type == "access_specifier" and e.end_byte <= member.start_byte]
                is_class = body.parent and body.parent.type == "class_specifier"
                return text_of(labels[-1]).strip(": ") if labels else s.PRIVATE if is_class else s.PUBLIC
        return s.FILE if symbol.signature.startswith("static ") else s.PUBLIC

    def type(self, written: str) -> Type:
        return (Term(t.ANY),)
