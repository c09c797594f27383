"""The sixth layer of the extractor: namespaces, templates and types."""

import re
from bisect import bisect_left
from typing import Any

from tree_sitter import Node

from ... import facts as f
from . import terms
from .declarators import Name, split_name, unwrap
from .templates import Templates

_EXPORTS = re.compile(rb"EXPORT|EXTERN|API\b|PUBLIC|VISIBLE|dllexport|visibility")
_RUNS_UNCALLED = re.compile(rb"\(\s*_*(?:constructor|destructor|used)")
_TAGS = frozenset({"struct_specifier", "union_specifier", "class_specifier", "enum_specifier"})


class Scopes(Templates):
    def __init__(self, source: bytes, grammar_name: str) -> None:
        super().__init__(source, grammar_name)
        self._linkage = terms.PLAIN_C if self.is_c else 0
        """The flags that an `extern "C"` block or an unnamed namespace gives to all that is in it."""
        self._template: Node | None = None
        """The `template <...>` that belongs to the next definition."""
        self._blanked_ends = [each.span[1] for each in self.annotations.blanked]

    def add(self, name: str, kind: str, name_node: Node, whole: Node, body: Node | None = None, **fields: Any) -> int:
        template, self._template = self._template, None
        start = self._with_annotations((template or whole).start_byte)
        head_end = body.start_byte if body else whole.end_byte
        flags = fields.pop("flags", 0) | self._linkage
        head = self.source[start : name_node.start_byte]
        if _EXPORTS.search(head) or self.definitions[self.scope].flags & f.EXPORTED:
            flags |= f.EXPORTED
        if _RUNS_UNCALLED.search(head):
            flags |= f.ENTRY
        parent, span = fields.pop("parent", self.scope), (start, whole.end_byte)
        signature = self.spelled(start, head_end)
        number = self.define_at(
            name, kind, name_node.start_byte, span, parent, flags=flags, signature=signature, **fields
        )
        if template:
            self.define_type_parameters(number, template, head_end)
        return number

    def _with_annotations(self, start: int) -> int:
        """The start of a definition with the macros that were blanked before it on its line."""
        for at in range(bisect_left(self._blanked_ends, start + 1) - 1, -1, -1):
            begin, end = self.annotations.blanked[at].span
            if start - end > 16 or self.source[end:start].strip(b" \t"):
                break
            start = begin
        return start

    # Scopes

    def on_namespace_definition(self, node: Node) -> int:
        name, outer = node.child_by_field_name("name"), (self.scope, self._linkage)
        if name is None:
            self._linkage |= terms.INTERNAL
        elif node.children[0].type != "inline":
            split = split_name(name)
            for part in (*split.qualifiers, split.last):
                span = node.start_byte, node.end_byte
                self.scope = self.define_at(self.text(part), "namespace", part.start_byte, span, self.scope)
        self.field(node, "body")
        self.scope, self._linkage = outer
        return 0

    def on_linkage_specification(self, node: Node) -> int:
        outer, language = self._linkage, node.child_by_field_name("value")
        if language and self.source.startswith(b'"C"', language.start_byte):
            self._linkage |= terms.PLAIN_C | (0 if self.is_c else f.EXPORTED)
        self.field(node, "body")
        self._linkage = outer
        return 0

    def on_using_declaration(self, node: Node) -> int:
        name = split_name(node.named_children[-1])
        if any(each.type == "namespace" for each in node.children):
            self.define_import("*", node, self.named(name, terms.QUALIFIER))
        elif name.qualifiers and self.text(split_name(name.qualifiers[-1]).last) == self.text(name.last):
            self.define_import(
                terms.CONSTRUCTOR, node, self.of(f.MEMBER, self.qualifier_of(name)[0], terms.CONSTRUCTOR)
            )
        else:
            imported = self.site(f.REFERS, name.last, self.named(name, terms.VALUE_NAME))
            self.define_import(self.word(name.last), node, imported)
        return 0

    def on_namespace_alias_definition(self, node: Node) -> int:
        target = self.named(split_name(node.named_children[-1]), terms.QUALIFIER)
        self.define_import(self.text(node.child_by_field_name("name")), node, target)
        return 0

    def on_template_declaration(self, node: Node) -> int:
        self._template = node
        for child in node.named_children[1:]:
            if child.type != "requires_clause":
                self.visit(child)
        self._template = None
        return 0

    def on_template_instantiation(self, node: Node) -> int:
        return 0

    # Types

    def on_struct_specifier(self, node: Node, alias: Node | None = None, flags: int = 0) -> int:
        """`alias` names it if it has no name of its own."""
        name_node, body = node.child_by_field_name("name") or alias, node.child_by_field_name("body")
        kind = node.type.removesuffix("_specifier")
        if name_node is None or name_node.is_missing:
            self._members(body, kind, 0)
            return 0
        name = split_name(name_node)
        if body is None:
            return self.instance(self.site(f.REFERS, name.last, self.named(name, terms.TAG_NAME)))
        word = self.text(name.last)
        number = self.add(word, kind, name.last, node, body, flags=flags, **self.placement(name, word))
        definition = self.definitions[number]
        if self.in_function:
            definition.flags |= terms.INTERNAL
        self._read_class_head(node, name, number)
        with self.inside(number):
            is_scoped = any(each.type in ("class", "struct") for each in node.children[1:2])
            self._members(body, kind, 0 if is_scoped else number)
        return self.instance(self.make(f.DEFINITION, "", number))

    on_union_specifier = on_class_specifier = on_enum_specifier = on_struct_specifier

    def _read_class_head(self, node: Node, name: Name, number: int) -> None:
        """Its names are looked up from outside the class, whose members are not known until its bases are."""
        definition, first_site = self.definitions[number], len(self.sites)
        with self.inside(self.scope):
            for parameter in definition.type_parameters:
                self.locals[self.definitions[self.expressions[parameter][2]].name] = parameter
            if name.arguments:
                definition.lookup = definition.name + terms.SPECIALISED
                self.provides.append(terms.SPECIALISES + definition.name)
                definition.parameters = tuple(f.Parameter("", self.type_in(n)) for n in name.arguments.named_children)
            for clause in node.named_children:
                if clause.type == "base_class_clause":
                    definition.bases += tuple(
                        filter(None, [self.type_in(n, f.INHERITS) for n in clause.named_children])
                    )
        self.sites[first_site:] = [(*site[:3], number, *site[4:]) for site in self.sites[first_site:]]

    def placement(self, name: Name, word: str) -> dict[str, Any]:
        """The fields of a definition that is written outside the scope that it belongs to."""
        if not name.qualifiers:
            return {}
        qualifier = ".".join(self.text(split_name(each).last) for each in name.qualifiers)
        return {"qualifier": qualifier, "lookup": terms.OUT_OF_LINE + word, "bases": self.owned(self._owner(name))}

    def _owner(self, name: Name) -> int:
        """Its template arguments are left out, since they name parameters that are not yet defined."""
        owner = 0
        for node in name.qualifiers:
            last, outer = split_name(node).last, (owner,) if owner else ()
            owner = self.site(f.REFERS, last, self.make(terms.QUALIFIER, self.text(last), self.scope, outer))
        return owner

    def owned(self, owner: int) -> tuple[int, ...]:
        return (self.make(terms.OWNER, operands=(owner,)),)

    def _members(self, body: Node | None, kind: str, open_enum: int) -> None:
        """The names of an `open_enum` are also those of the scope around it."""
        outer, self.in_function = self.in_function, False
        if kind != "enum":
            self.visit(body)
        for node in body.named_children if body and kind == "enum" else ():
            if name := node.child_by_field_name("name"):
                is_typed = self.definitions[self.scope].kind == "enum"
                type_ = self.instance(self.make(f.DEFINITION, "", self.scope)) if is_typed else self.primitive("int")
                parent = self.definitions[open_enum].parent if open_enum else self.scope
                self.add(self.text(name), "constant", name, node, type=type_, parent=parent, flags=terms.INTERNAL)
                self.field(node, "value")
        self.in_function = outer

    def on_type_definition(self, node: Node) -> int:
        declarators = [unwrap(each) for each in node.children_by_field_name("declarator")]
        type_ = node.child_by_field_name("type")
        first = declarators[0].name if declarators and not declarators[0].layers else None
        if type_ and first and type_.type in _TAGS and type_.child_by_field_name("body"):
            number, tag = len(self.definitions), type_.child_by_field_name("name")
            base = self.on_struct_specifier(type_, first)
            if tag is None or self.text(tag) == self.text(first):
                self.definitions[number].doc = self.doc_above(node.start_byte)
                del declarators[0]
                if tag:
                    self.site(f.REFERS, first, self.make(f.DEFINITION, "", number))
        else:
            base = self.base_type(node)
        for declarator in declarators:
            if name := declarator.name:
                body = type_.child_by_field_name("body") if type_ else None
                self.add(self.text(name), "type", name, node, body, type=self.value_type(base, declarator))
        return 0

    def on_alias_declaration(self, node: Node) -> int:
        if name := node.child_by_field_name("name"):
            number = self.add(self.text(name), "type", name, node)
            with self.inside(number):
                self.definitions[number].type = self.field(node, "type")
        return 0

    def on_concept_definition(self, node: Node) -> int:
        if name := node.child_by_field_name("name"):
            with self.inside(self.add(self.text(name), "type", name, node)):
                self.visit(node.named_children[-1])
        return 0

    def on_field_declaration_list(self, node: Node) -> int:
        for child in node.named_children:
            if not self._declares_forward(child):
                self.visit(child)
        return 0

    on_translation_unit = on_declaration_list = on_field_declaration_list

    def _declares_forward(self, node: Node) -> bool:
        if node.type == "template_declaration":
            node = node.named_children[-1]
        elif node.type == "field_declaration" and node.named_child_count == 1:
            node = node.named_children[0]
        name = node.child_by_field_name("name") if node.type in _TAGS else None
        if name is None or name.type != "type_identifier" or node.child_by_field_name("body"):
            return False
        number = self.define(self.text(name), "class", name, node, flags=f.UNLISTED | f.DECLARATION | terms.FORWARD)
        self.site(f.REFERS, name, self.make(f.DEFINITION, "", number))
        return True
