"""Rust's declarations, types, errors and effects, for contracts."""

import re
from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace
from tree_sitter import Node

from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import children, field
from ...contracts.terms import Term, Type
from ...extraction.nodes import text_of
from ...links import Symbol

_NUMBERS = [f"{kind}{bits}" for kind in "iu" for bits in (8, 16, 32, 64, 128, "size")] + ["f32", "f64"]


class Syntax(d.Dialect):
    functions = frozenset({"function_item", "closure_expression"})
    members: ClassVar = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    assignments: ClassVar = {"let_declaration": ("pattern", "value"), "assignment_expression": ("left", "right")}
    declarations = frozenset({"let_declaration"})
    binders: ClassVar = {"for_expression": "pattern", "match_arm": "pattern"}
    pairs: ClassVar = {"field_initializer": ("field", "value")}
    literals: ClassVar = {
        **dict.fromkeys(("integer_literal", "float_literal"), Term(t.NUMBER)),
        "boolean_literal": Term(t.BOOLEAN),
        "string_literal": Term(t.TEXT),
    }
    plain_types: ClassVar = dict.fromkeys(_NUMBERS, t.NUMBER) | {"bool": t.BOOLEAN, "str": t.TEXT, "String": t.TEXT}
    is_exact = True
    converts = False
    passes_receivers = True
    starts_unawaited = False
    effects: ClassVar = {
        d.FILES: r"(std|tokio)\.fs\.([a-z]\w+|File\.(open|create\w*)|OpenOptions\.new)",
        d.NETWORK: r"(std|tokio)\.net\.\w+\.(connect|bind)|(reqwest|ureq)\.([\w.]+\.)?(get|post|put|patch|delete|send)",
        d.DATABASE: r"(sqlx|diesel|rusqlite|(tokio_)?postgres|redis)\.([\w.]+\.)?(query\w*|execute|open|connect)",
        d.PROCESSES: r"(std|tokio)\.process\.(Command\.new|exit|abort)",
        d.ENVIRONMENT: r"std\.env\.(vars?(_os)?|set_var|remove_var)",
    }

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        declaration = self.declaration(name)
        listed = field(declaration, "parameters")
        return replace(
            super().shape(name, symbol),
            takes_receiver=bool(listed) and any(map(_is_receiver, children(listed))),
            is_static=False,
            is_abstract=declaration.type in ("function_signature_item", "trait_item"),
            is_record=symbol.kind == "struct",
        )

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        for each in children(listed):
            if each.type == "parameter" and not _is_receiver(each):
                yield s.Parameter(text_of(field(each, "pattern")), self.type_text(field(each, "type")))

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        owner = declaration.parent and declaration.parent.parent
        if owner and (owner.type in ("trait_item", "enum_item", "enum_variant") or field(owner, "trait")):
            return s.PUBLIC
        mark = next((text_of(each) for each in declaration.children if each.type == "visibility_modifier"), "")
        return s.PUBLIC if mark == "pub" else s.PACKAGE if mark else s.FILE

    def type(self, written: str) -> Type:
        """References coerce in too many ways to tell, so only what is behind one counts."""
        (term,) = super().type(re.sub(r"^&('\w+ )?(mut )?", "", written))
        return (Term(t.TEXT) if term.sort == t.TEXT else term,)

    def raised(self, node: Node) -> str | None:
        if node.type == "macro_invocation":
            return "panic" if text_of(field(node, "macro")) in ("panic", "todo", "unimplemented") else None
        is_error = node.type == "call_expression" and text_of(field(node, "function")) == "Err"
        named = re.match(r"\(\s*((?:\w+::)*[A-Z]\w*)", text_of(field(node, "arguments"))) if is_error else None
        return named[1] if named else "Err" if is_error else None


def _is_receiver(parameter: Node) -> bool:
    return parameter.type == "self_parameter" or text_of(field(parameter, "pattern")) == "self"
