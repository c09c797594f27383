"""The last layer of the extractor: declarations, and the keys by which other files find this one."""

from tree_sitter import Node

from ... import facts as f
from ...facts import Facts
from .. import Language
from . import terms
from .compile_commands import read_compile_commands
from .declarators import Declarator, split_name, unwrap
from .functions import Functions, conversion_in

_TAGS = frozenset({"struct_specifier", "union_specifier", "class_specifier", "enum_specifier"})


def extract(source: bytes, language: Language) -> Facts:
    if language.name == "compile-commands":
        return read_compile_commands(source)
    return CExtractor(source, "" if language.name == "c-header" else language.grammar).run()


class CExtractor(Functions):
    def run(self) -> Facts:
        self.read_directives()
        facts = super().run()
        self.refer_to_annotations()
        self.note_opening_macros()
        if self.is_c:
            self._allow_overloads()
        self.sites.sort(key=lambda site: site[5])
        facts.provides = sorted({*self.provides, *self._keys()})
        return facts

    def _allow_overloads(self) -> None:
        """A header that reads as C is C++ after all where it gives one name two lists of parameters."""
        first: dict[str, f.Definition] = {}
        for each in self.definitions:
            if each.kind == "function" and each.parameters and not each.flags & (terms.UNLIKELY | terms.INTERNAL):
                other = first.setdefault(each.name, each)
                if each.flags & other.flags & f.DECLARATION and _spellings(each) != _spellings(other):
                    each.flags &= ~terms.PLAIN_C
                    other.flags &= ~terms.PLAIN_C

    def _keys(self) -> list[str]:
        keys: list[str] = []
        prefixes: dict[int, str] = {0: ""}
        for number, each in enumerate(self.definitions[1:], 1):
            if (prefix := prefixes.get(each.parent)) is None or each.name.startswith(terms.STORED):
                continue
            if each.kind == "namespace":
                prefixes[number] = f"{prefix}{each.name}."
                continue
            if not each.flags & f.UNBOUND and not each.qualifier:
                keys.append(terms.DECLARES + prefix + (each.lookup or each.name))
            if not each.flags & (terms.INTERNAL | f.DECLARATION | f.UNLISTED | f.UNBOUND) and each.kind != "type":
                scope = f"{each.qualifier}." if each.qualifier else "" if each.flags & terms.PLAIN_C else prefix
                keys.append(terms.DEFINES + terms.last_two(scope + each.name))
        return keys

    # Variables and prototypes

    def on_declaration(self, node: Node) -> int:
        declarators = [unwrap(each) for each in node.children_by_field_name("declarator")]
        if self.in_function:
            for declarator in self.declare_locals(node, declarators):
                self.function(node, declarator, None)
            return 0
        base: int | None = None
        for declarator in declarators:
            name = declarator.name
            if name and (declarator.function or conversion_in(name)) and not self.is_construction(declarator):
                self.function(node, declarator, None)
            elif name:
                number = self._variable(node, declarator, name)
                with self.inside(number):
                    base = self._variable_base(node, name, number) if base is None else base
                    type_ = self.declared(base, declarator)
                    value = self.start(type_, declarator, node.child_by_field_name("default_value"))
                    self.definitions[number].type = type_ or value
        if not declarators:
            self.base_type(node)
        return 0

    on_field_declaration = on_declaration

    def _variable(self, node: Node, declarator: Declarator, name_node: Node) -> int:
        name, flags = split_name(name_node), self.specifiers(node, name_node)
        is_field = self.definitions[self.scope].kind in f.TYPE_KINDS
        if flags & f.STATIC and not is_field:
            flags = terms.INTERNAL
        if declarator.value:
            flags &= ~f.DECLARATION
        is_constant = b"const" in self.file.code[node.start_byte : name_node.start_byte] and not declarator.layers
        kind = "field" if is_field or name.qualifiers else "constant" if is_constant else "variable"
        word = self.text(name.last)
        return self.add(word, kind, name.last, node, declarator.value, flags=flags, **self.placement(name, word))

    def _variable_base(self, node: Node, name: Node, variable: int) -> int:
        type_ = node.child_by_field_name("type")
        if type_ is None or type_.type not in _TAGS or not type_.child_by_field_name("body"):
            return self.base_type(node)
        with self.inside(self.definitions[variable].parent):
            is_unnamed = type_.child_by_field_name("name") is None
            return self.on_struct_specifier(type_, name, f.UNLISTED | f.UNBOUND if is_unnamed else 0)


def _spellings(function: f.Definition) -> list[str]:
    return [each.name for each in function.parameters]
