"""Rust's items: modules, types, traits, impls, functions and macros."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tree_sitter import Node

from ... import facts as f
from ...extraction.extractor import summary
from ...facts import Definition, Facts, Parameter
from .. import MANIFEST, Language
from . import MODULE_OFFER, file_stem, terms
from .attributes import Attributes
from .imports import Imports
from .manifest import read_manifest
from .paths import last_segment, parts
from .routes import Routes, serves_http

_DERIVED_BY_PRELUDE = frozenset({"Clone", "Default"})
_ALWAYS_IN_SCOPE = frozenset({"Box", "Option", "Result", "String", "Vec"})


def extract(source: bytes, language: Language) -> Facts:
    return read_manifest(source) if language.depth == MANIFEST else RustExtractor(source).run()


class RustExtractor(Imports):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._folders: list[str] = []
        """The inline modules around the walk, as the folders that they stand for."""
        self._trait_impls: list[tuple[int, int, str, str]] = []
        """(impl, the site of its trait, the first segments of its type and of its trait)."""
        self._routes = Routes(self) if serves_http(source) else None

    def on_source_file(self, node: Node) -> int:
        self.definitions[0].doc = self._inner_doc(node)
        self.walk(node)
        self._settle_trait_impls()
        self.provides = list(dict.fromkeys(self.provides))
        return 0

    def _inner_doc(self, body: Node) -> str:
        comments = [each for each in body.named_children[:40] if self.source.startswith(b"//!", each.start_byte)]
        return summary(self.text(each)[3:] for each in comments)

    def _doc(self, item: Node) -> str:
        lines: list[str] = []
        above = item.prev_sibling
        while above and (above.is_extra or above.type == "attribute_item"):
            if above.is_extra and above.child_by_field_name("outer"):
                lines[:0] = self.text(above.child_by_field_name("doc")).splitlines() or [""]
            above = above.prev_sibling
        return summary(line.strip().removeprefix("*") for line in lines)

    def _item(self, node: Node, kind: str, flags: int = 0, **fields: Any) -> tuple[int, Attributes]:
        """Define an item, whose span takes in its attributes."""
        name_node, attributes = node.child_by_field_name("name") or node, Attributes(node, self.source)
        name = self.text(name_node) if name_node is not node else "_"
        holder = self.definitions[self.scope]
        flags |= self.visibility(node) | attributes.flags() | (holder.flags & terms.DORMANT)
        if holder.kind in ("trait", "enum", "variant"):
            flags |= holder.flags & (f.EXPORTED | terms.PUBLIC)
        if kind not in f.FUNCTION_KINDS:
            flags &= ~(f.ENTRY | f.TEST)
        body = node.child_by_field_name("body") or node.child_by_field_name("value")
        if kind == "macro":
            body = name_node.next_sibling
        elif body and body.type == "ordered_field_declaration_list":
            body = None
        signature = self.header(node, body).removesuffix(" =")
        number = self.define(
            name, kind, name_node, node, flags=flags, signature=signature, doc=self._doc(node), **fields
        )
        if attributes.listed:
            definition, top = self.definitions[number], attributes.listed[0][2]
            definition.first_line, definition.start_byte = top.start_point[0] + 1, top.start_byte
        if holder.kind == "impl":
            self.provides.append(terms.key("member", holder.lookup.removeprefix("impl "), name))
        elif holder.kind == "trait":
            self.provides.append(terms.key("trait", name))
            self._file_under(terms.traits_with(name), self.scope, node)
        return number, attributes

    def _file_under(self, name: str, number: int, node: Node) -> None:
        """Let other files find a definition from the top of this one, however deep it is."""
        filed = self.make(f.DEFINITION, "", number)
        self.define(name, "marker", node, node, parent=0, flags=f.UNLISTED, type=filed)

    @contextmanager
    def _within(self, number: int, node: Node) -> Iterator[None]:
        """Walk an item with its type parameters. It sees none of the locals around it."""
        outer = self.scope, self.locals, self.generics, self.shadowed
        inherits = self.definitions[self.scope].kind in ("impl", "trait", "enum")
        self.scope, self.locals, self.shadowed = number, {}, []
        self.generics = self.generics.copy() if inherits else {}
        if self.definitions[number].kind in ("struct", "enum", "union", "trait"):
            self.generics["Self"] = self.make(f.SELF, "", number)
        self._declare_type_parameters(node)
        yield
        self.scope, self.locals, self.generics, self.shadowed = outer

    def _declare_type_parameters(self, node: Node) -> None:
        declared = []
        for each in parts(node.child_by_field_name("type_parameters")):
            if each.type != "lifetime_parameter" and (name_node := each.child_by_field_name("name")):
                name = self.text(name_node)
                number = self.define(name, "type_parameter", name_node, each, flags=f.UNLISTED | f.UNBOUND)
                self.generics[name] = self.make(f.DEFINITION, "", number)
                declared.append(self.generics[name])
        self.definitions[self.scope].type_parameters = tuple(declared)

    def _bound_type_parameters(self, node: Node) -> None:
        clauses = [each for child in node.named_children if child.type == "where_clause" for each in parts(child)]
        for each in parts(node.child_by_field_name("type_parameters")) + clauses:
            subject = each.child_by_field_name("name") or each.child_by_field_name("left")
            operation, _, number, _ = self.expressions[self.generics.get(self.text(subject), 0)]
            bounds = self.bounds(each.child_by_field_name("bounds"))
            if operation == f.DEFINITION:
                self.definitions[number].bases += bounds
                if default := each.child_by_field_name("default_type"):
                    self.definitions[number].type = self.type(default)
            elif each.type == "where_predicate":
                self.type(subject)

    # Modules

    def on_mod_item(self, node: Node) -> int:
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name_node is None:
            return 0
        if body is None:
            return self._file_module(node, name_node)
        number, attributes = self._item(node, "module")
        self.definitions[number].doc = self.definitions[number].doc or self._inner_doc(body)
        self._folders.append(attributes.string("path") or self.text(name_node).removeprefix("r#"))
        outer, self.item_scope = self.item_scope, number
        with self._within(number, node):
            self.walk(body)
        self.item_scope = outer
        self._folders.pop()
        return 0

    def _file_module(self, node: Node, name_node: Node) -> int:
        name, attributes = self.text(name_node), Attributes(node, self.source)
        path = attributes.string("path").replace("\\\\", "/")
        spelling = "/".join([*self._folders, path or name.removeprefix("r#")])
        if path:
            spelling = ("=" if self._folders else "@") + spelling
        if not spelling:
            return 0
        module = self.site(f.IMPORTS, name_node, self.make(terms.FILE_MODULE, spelling, self.scope))
        self.define_import(name, name_node, module, self.visibility(node) | (attributes.flags() & terms.DORMANT))
        self.provides.append(MODULE_OFFER + spelling)
        self.data = self.data or {}
        self.data.setdefault(file_stem(spelling.lstrip("@=")), []).append([spelling, self.scope])
        return 0

    # Types

    def on_struct_item(self, node: Node) -> int:
        number, attributes = self._item(node, node.type.removesuffix("_item"))
        derived = [each for each in attributes.derived() if each in _DERIVED_BY_PRELUDE]
        self.definitions[number].bases = tuple(map(self.builtin, derived))
        with self._within(number, node):
            self._bound_type_parameters(node)
            self.field(node, "body")
        return 0

    on_enum_item = on_union_item = on_struct_item

    def on_enum_variant(self, node: Node) -> int:
        with self._within(self._item(node, "variant")[0], node):
            self.field(node, "body")
            self.field(node, "value")
        return 0

    def on_field_declaration(self, node: Node) -> int:
        name = self.text(node.child_by_field_name("name"))
        self.definitions[self.scope].flags |= terms.HAS_NAMED_FIELDS
        number, _ = self._item(node, "field", lookup=terms.FIELD_MARK + name)
        self.definitions[number].type = self.type(node.child_by_field_name("type"))
        return 0

    def on_ordered_field_declaration_list(self, node: Node) -> int:
        types = [self.type(each) for each in node.children_by_field_name("type")]
        self.definitions[self.scope].parameters = tuple(Parameter(str(n), each) for n, each in enumerate(types))
        self.definitions[self.scope].flags |= terms.HAS_TUPLE_FIELDS
        return 0

    def on_type_item(self, node: Node) -> int:
        number, _ = self._item(node, "type", f.ABSTRACT if node.type == "associated_type" else 0)
        definition = self.definitions[number]
        aliased = node.child_by_field_name("type")
        if aliased and self.definitions[self.scope].kind == "module":
            self.renamed.setdefault(definition.name, self._type_name(aliased))
        with self._within(number, node):
            self._bound_type_parameters(node)
            definition.type, definition.bases = self.type(aliased), self.bounds(node.child_by_field_name("bounds"))
        return 0

    on_associated_type = on_type_item

    def on_const_item(self, node: Node) -> int:
        number, _ = self._item(node, "constant", f.STATIC)
        with self._within(number, node):
            self.definitions[number].type = self.type(node.child_by_field_name("type"))
            self.wanted(node.child_by_field_name("value"), self.definitions[number].type)
        return 0

    on_static_item = on_const_item

    # Traits and impls

    def on_trait_item(self, node: Node) -> int:
        number, _ = self._item(node, "trait", f.ABSTRACT)
        with self._within(number, node):
            self._bound_type_parameters(node)
            self.definitions[number].bases = self.bounds(node.child_by_field_name("bounds"), f.INHERITS)
            self.field(node, "body")
        return 0

    def on_impl_item(self, node: Node) -> int:
        """An impl is an unlisted scope. Its `type` is its `Self`, and its one base is its trait."""
        subject, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        if subject is None:
            return 0
        flags = f.UNLISTED | (
            (Attributes(node, self.source).flags() | self.definitions[self.scope].flags) & terms.DORMANT
        )
        number = self.define("", "impl", subject, node, flags=flags)
        definition = self.definitions[number]
        with self._within(number, node):
            definition.name = filed_as = self._type_name(subject)
            if filed_as in self.generics:
                # `impl<T> A for &T` only forwards, and a reference is already taken for its target.
                filed_as = "&" if subject.type == "reference_type" else terms.ANY_TYPE
            filed_as = self.renamed.get(filed_as, filed_as)
            definition.lookup = terms.impls_in_scope(filed_as)
            definition.type = self.generics["Self"] = self.type(subject)
            self._bound_type_parameters(node)
            if trait:
                definition.bases = (self.type(trait, f.INHERITS),)
                self._note_trait_impl(number, subject, trait, filed_as)
            self.field(node, "body")
        if self.scope:
            self._file_under(terms.impls_below(filed_as), number, node)
        return 0

    def _type_name(self, type_: Node) -> str:
        while type_.type in ("reference_type", "pointer_type", "dynamic_type", "bounded_type") and parts(type_):
            type_ = parts(type_)[0 if type_.type == "bounded_type" else -1]
        unnamed = {"array_type": "Slice", "tuple_type": "tuple", "unit_type": "tuple", "function_type": "fn"}
        return unnamed.get(type_.type) or self.text(last_segment(type_))

    def _note_trait_impl(self, number: int, subject: Node, trait: Node, filed_as: str) -> None:
        name_node = last_segment(trait)
        if filed_as == terms.ANY_TYPE:
            name = self.text(name_node)
            self.provides.append(terms.key("blanket", self.renamed.get(name, name)))
        else:
            self.provides.append(terms.key("traits", filed_as))
        recent = range(len(self.sites) - 1, -1, -1)
        site = next((n for n in recent if self.sites[n][5] <= name_node.start_byte), -1)
        if site >= 0 and self.sites[site][0] == f.INHERITS:
            first = [self.text(each).lstrip("& ").partition("<")[0].partition("::")[0] for each in (subject, trait)]
            self._trait_impls.append((number, site, first[0], first[1]))

    def _settle_trait_impls(self) -> None:
        """Give each `impl A for B` to B, and mark the methods that code outside the crate may call."""
        types = {(each.parent, each.name): n for n, each in enumerate(self.definitions) if each.kind in f.TYPE_KINDS}
        own = self.from_own_crate | {name for _, name in types}
        imported = {each.name for each in self.definitions if each.kind == "import"} | _ALWAYS_IN_SCOPE
        foreign = set()
        for number, site, subject_start, trait_start in self._trait_impls:
            impl = self.definitions[number]
            role, name, expression, holder, line, byte = self.sites[site]
            holder = types.get((impl.parent, impl.name), holder)
            is_from_glob = "*" in imported and impl.name not in imported and _names_a_type(impl)
            if holder == number and (subject_start in own or (is_from_glob and subject_start == impl.name)):
                role = f.REFERS  # The type's own file has the edge, from `Rules.implied`.
            self.sites[site] = (role, name, expression, holder, line, byte)
            if trait_start not in own:
                foreign.add(number)
        for each in self.definitions:
            if each.parent in foreign and each.kind != "type_parameter":
                each.flags |= f.ENTRY

    # Functions and macros

    def on_function_item(self, node: Node) -> int:
        holder, body = self.definitions[self.scope], node.child_by_field_name("body")
        is_method = holder.kind in ("impl", "trait")
        flags = f.STATIC if is_method else 0
        if body is None:
            flags |= f.ABSTRACT if is_method else f.DECLARATION
        number, attributes = self._item(node, "method" if is_method else "function", flags)
        definition = self.definitions[number]
        if (definition.name == "main" and not self.scope) or (body and " extern " in f" {definition.signature}"):
            definition.flags |= f.ENTRY
        outer, self.forwarding = self.forwarding, definition.name if holder.kind == "impl" and holder.bases else ""
        first_site = len(self.sites)
        with self._within(number, node):
            self._bound_type_parameters(node)
            self._parameters(node.child_by_field_name("parameters"))
            definition.type = self.type(node.child_by_field_name("return_type"))
            self.visit(body)
            if self._routes and body:
                self._routes.read_function(body, attributes, first_site)
        self.forwarding = outer
        return 0

    on_function_signature_item = on_function_item

    def _parameters(self, listed: Node | None) -> None:
        definition, passed = self.definitions[self.scope], []
        for each in parts(listed):
            pattern = each.child_by_field_name("pattern")
            declared = self.type(each.child_by_field_name("type") if each.type == "parameter" else None)
            if each.type == "self_parameter" or (pattern and pattern.type == "self"):
                definition.flags &= ~f.STATIC
                self.locals["self"] = declared or self.generics.get("Self", 0)
                # A method has no other use for a base, so that is where the resolver finds `Pin<&mut Self>`.
                definition.bases = (declared,) if declared else ()
            else:
                passed.append(Parameter(self.text(pattern), declared, variadic=each.type == "variadic_parameter"))
                self.match(pattern, declared)
        definition.parameters = tuple(passed)

    def on_macro_definition(self, node: Node) -> int:
        number, _ = self._item(node, "macro", terms.PUBLIC)
        self._file_under(terms.macros_named(self.definitions[number].name), number, node)
        self.provides.append(terms.key("macro", self.definitions[number].name))
        with self.inside(number):
            sides = [side for rule in node.named_children if (side := rule.child_by_field_name("right"))]
            if sides and all(map(self.switches_off, sides)):
                self.definitions[number].flags |= terms.SWITCHES_OFF
            self.definitions[number].type = self.merged([self.expansion(each) for each in sides])
        return 0


def _names_a_type(impl: Definition) -> bool:
    """Whether it is for a declared type, and not for a primitive or a parameter."""
    return impl.name[:1].isupper() and impl.lookup == terms.impls_in_scope(impl.name)
