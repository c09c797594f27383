"""The second layer of the extractor: names, types, and the declarators that wrap them."""

from dataclasses import dataclass, field

from tree_sitter import Node

from ... import facts as f
from . import terms
from .directives import Directives

_TEMPLATES = frozenset({"template_type", "template_function", "template_method"})
_POINTERS = frozenset(
    {"pointer_declarator", "abstract_pointer_declarator", "array_declarator", "abstract_array_declarator"}
)
_FUNCTIONS = frozenset({"function_declarator", "abstract_function_declarator"})
_WRAPPERS = frozenset(
    {
        "reference_declarator",
        "abstract_reference_declarator",
        "parenthesized_declarator",
        "abstract_parenthesized_declarator",
        "attributed_declarator",
        "variadic_declarator",
    }
)
SAME_PRIMITIVE = {
    "unsigned int": "unsigned",
    "uint32_t": "unsigned",
    "int32_t": "int",
    "long int": "long",
    "int64_t": "long",
    "ssize_t": "long",
    "ptrdiff_t": "long",
    "size_t": "unsigned long",
    "uint64_t": "unsigned long",
    "uint8_t": "unsigned char",
    "uint16_t": "unsigned short",
    "int16_t": "short",
    "nullptr_t": "nullptr",
    "va_list": "va_list",
    "wchar_t": "wchar_t",
}


@dataclass(slots=True)
class Declarator:
    name: Node | None = None
    function: Node | None = None
    """The part with the parameters, if a function is what is declared."""
    value: Node | None = None
    layers: list[Node] = field(default_factory=list)
    """The pointers, arrays and parameter lists that build on the type, from the type inwards."""
    reference: str = ""


@dataclass(slots=True)
class Name:
    last: Node
    qualifiers: list[Node]
    arguments: Node | None = None
    is_global: bool = False


def unwrap(node: Node | None) -> Declarator:
    found = Declarator()
    while node is not None:
        kind = node.type
        if kind == "init_declarator":
            found.value = node.child_by_field_name("value")
        elif kind in _POINTERS or kind in _FUNCTIONS:
            found.layers.append(node)
        elif kind in _WRAPPERS:
            if "reference" in kind:
                found.reference = node.children[0].type
            inner = [each for each in node.named_children if "declarator" in each.type or "ident" in each.type]
            node = inner[-1] if inner else node.named_child(0) if node.named_child_count else None
            continue
        else:
            found.name = None if node.is_missing else node
            break
        node = node.child_by_field_name("declarator")
    if found.layers and found.layers[-1].type in _FUNCTIONS:
        found.function = found.layers.pop()
    return found


def split_name(node: Node) -> Name:
    name = Name(node, [])
    while True:
        kind = node.type
        if kind == "qualified_identifier":
            scope = node.child_by_field_name("scope")
            # Given two words in a row, the parser makes up a `::` between them.
            if scope is None:
                name.is_global = True
            elif not any(each.is_missing for each in node.children):
                name.qualifiers.append(scope)
            inner = node.child_by_field_name("name")
        elif kind in _TEMPLATES:
            name.arguments, inner = node.child_by_field_name("arguments"), node.child_by_field_name("name")
        elif kind == "dependent_name":
            inner = node.named_children[0]
        elif kind == "nested_namespace_specifier":
            *outer, inner = node.named_children
            name.qualifiers += outer
        else:
            inner = None
        if inner is None:
            name.last = node
            return name
        node = inner


class Types(Directives):
    def word(self, node: Node) -> str:
        """A name, with one spelling for `operator ()` and `operator()`."""
        text = self.text(node)
        return "".join(text.split()) if node.child_count else text

    def qualifier_of(self, name: Name) -> tuple[int, ...]:
        """The operands that make a lookup qualified: none, or the scope before the last `::`."""
        outer = (self.make(terms.GLOBAL),) if name.is_global else ()
        for node in name.qualifiers:
            if node.type == "decltype":
                outer = (self.visit(node),)
                continue
            if not outer and self.text(node) == "std":
                # It means the same in every scope, so the whole file shares what is found in it.
                outer = (self.make(terms.QUALIFIER, "std", 0, (self.make(terms.GLOBAL),)),)
                continue
            part = split_name(node)
            scope = self.make(terms.QUALIFIER, self.text(part.last), 0 if outer else self.scope, outer)
            outer = (self.applied(self.site(f.REFERS, part.last, scope), part.arguments),)
        return outer

    def named(self, name: Name, operation: int) -> int:
        outer = self.qualifier_of(name) if name.qualifiers or name.is_global else ()
        return self.make(operation, self.word(name.last), 0 if outer else self.scope, outer)

    def applied(self, generic: int, arguments: Node | None) -> int:
        if arguments is None or not generic:
            return generic
        return self.make(f.APPLY, operands=(generic, *map(self.type_in, arguments.named_children)))

    def type_in(self, node: Node | None, role: int = f.REFERS) -> int:
        """A value of the type that the node spells."""
        if node is None:
            return 0
        if node.type not in ("type_identifier", "qualified_identifier", "template_type"):
            return self.visit(node)
        name = split_name(node)
        word = self.text(name.last)
        if word in SAME_PRIMITIVE:
            return self.primitive(word)
        if name.last.type == "type_identifier" and not name.qualifiers and word in self.locals:
            return self.locals[word]
        return self.instance(
            self.applied(self.site(role, name.last, self.named(name, terms.TYPE_NAME)), name.arguments)
        )

    def on_type_identifier(self, node: Node) -> int:
        return self.type_in(node)

    on_template_type = on_type_identifier

    def on_dependent_type(self, node: Node) -> int:
        return self.type_in(node.named_children[-1])

    def on_decltype(self, node: Node) -> int:
        return self.held(self.visit(node.named_children[0])) if node.named_child_count else 0

    def on_primitive_type(self, node: Node) -> int:
        return self.primitive(" ".join(self.text(node).split()))

    on_sized_type_specifier = on_primitive_type

    def primitive(self, name: str) -> int:
        return self.make(terms.PRIMITIVE, SAME_PRIMITIVE.get(name, name))

    def pointer(self, target: int) -> int:
        return self.make(terms.POINTER, operands=(target,))

    def on_type_descriptor(self, node: Node) -> int:
        return self.declared(self.base_type(node), unwrap(node.child_by_field_name("declarator")))

    def base_type(self, declaration: Node) -> int:
        """The type before a declaration's declarators."""
        node = declaration.child_by_field_name("type")
        base = self.type_in(node)
        return self.of(terms.CONST, base) if node and self.is_const(declaration, node) else base

    def is_const(self, declaration: Node, type_: Node) -> bool:
        if self.is_c:
            return False
        code, end = self.file.code, type_.end_byte
        return b"const " in code[declaration.start_byte : type_.start_byte] or code.startswith(b" const", end)

    def declared(self, base: int, declarator: Declarator) -> int:
        """The type of the variable, or the result of the function."""
        for layer in declarator.layers:
            if layer.type in _POINTERS:
                self.field(layer, "size")
                base = self.pointer(base)
            else:
                base = self.signature(base, layer)
        return base

    def value_type(self, base: int, declarator: Declarator) -> int:
        """As `declared`, where a function is a type like any other."""
        type_ = self.declared(base, declarator)
        return self.signature(type_, declarator.function) if declarator.function else type_

    def signature(self, result: int, function: Node) -> int:
        parameters = function.child_by_field_name("parameters")
        types = [self.on_type_descriptor(each) for each in parameters.named_children] if parameters else []
        return self.make(f.SIGNATURE, operands=(result, *types))
