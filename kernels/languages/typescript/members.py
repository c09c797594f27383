"""Whatever has members: classes, interfaces, enums, and the literals of objects and of types."""

from abc import ABC
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from ... import facts as f
from . import terms
from .expressions import Expressions
from .names import FUNCTIONS, NAMING, parts, unwrapped

_PLAIN_DATA = frozenset({"string", "number", "true", "false", "null", "undefined", "regex"})
_METHODS = frozenset({"method_definition", "method_signature", "abstract_method_signature"})
_FIELDS = frozenset({"public_field_definition", "field_definition", "property_signature"})
_SIGNATURES = {"call_signature": terms.CALL_SIGNATURE, "construct_signature": terms.CONSTRUCT_SIGNATURE}
_MODIFIER_FLAGS = {"static": f.STATIC, "static get": f.STATIC, "abstract": f.ABSTRACT}
_BOTH_SPACES = ("", terms.TYPE_MARK)


class Members(Expressions, ABC):
    @contextmanager
    def generic(self, number: int, node: Node) -> Iterator[None]:
        """Walk a type's declaration, with its type parameters in scope."""
        outer = self.scope, self.enclosing_type, self.generics, self.this
        frame, self.scope = self.open_block(), number
        if self.definitions[number].kind != "type":
            self.enclosing_type = number
        listed = self.type_parameters(node.child_by_field_name("type_parameters"))
        tags = self.tags(self.wrappers.get(node.id, node))
        self.definitions[number].type_parameters = listed + self.templates(tags, node)
        yield
        self.close_block(frame)
        self.scope, self.enclosing_type, self.generics, self.this = outer

    # Declarations

    def on_class_declaration(self, node: Node) -> int:
        name = node.child_by_field_name("name")
        return self.class_(node, self.declare(name, "class", node, _BOTH_SPACES)) if name else self.walk(node)

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> int:
        name = node.child_by_field_name("name")
        details = {"flags": f.UNBOUND | f.ENTRY, "signature": self.header(node, node.child_by_field_name("body"))}
        return self.class_(node, self.define(self.text(name) or "class", "class", name or node, node, **details))

    def class_(self, node: Node, number: int) -> int:
        definition, itself = self.definitions[number], self.make(f.DEFINITION, "", number)
        definition.flags |= f.ABSTRACT if node.type == "abstract_class_declaration" else 0
        whole = self.wrappers.get(node.id, node)
        around = whole.children_by_field_name("decorator") if whole != node else []
        self.decorate(around + node.children_by_field_name("decorator"), number)
        with self.generic(number, node):
            if node.type == "class" and (name := node.child_by_field_name("name")):
                for mark in _BOTH_SPACES:
                    own = self.local(mark + self.text(name), name)
                    own.held, own.is_alias, own.is_variable = itself, True, False
            heritage = [
                each for child in node.named_children if child.type == "class_heritage" for each in parts(child)
            ]
            bases = [base for clause in heritage for base in self._bases(clause)]
            definition.bases = tuple(filter(None, [*bases, self.tagged(self.tags(whole), "extends", node)]))
            self._members_of(node.child_by_field_name("body"), number)
        return itself

    def _bases(self, clause: Node) -> list[int]:
        if clause.type in ("implements_clause", "extends_type_clause"):
            return [self.named_type(each, f.INHERITS) for each in parts(clause)]
        base = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
        if base and base.type == "identifier":
            value = self.use(base, role=f.INHERITS)
        elif base and base.type == "member_expression":
            value = self.on_member_expression(base, f.INHERITS)
        else:
            value = self.visit(base)
        arguments = self.type_arguments(clause) if clause.type == "extends_clause" else []
        if value and any(arguments):
            value = self.make(f.APPLY, operands=(value, *arguments))
        return [self.of(terms.NEW, value)]

    def on_interface_declaration(self, node: Node) -> int:
        if name := node.child_by_field_name("name"):
            number = self.declare(name, "interface", node, (terms.TYPE_MARK,))
            self.definitions[number].flags |= f.ABSTRACT
            with self.generic(number, node):
                clauses = [child for child in node.named_children if child.type == "extends_type_clause"]
                self.definitions[number].bases = tuple(base for each in clauses for base in self._bases(each))
                self._members_of(node.child_by_field_name("body"), number)
        return 0

    def on_type_alias_declaration(self, node: Node) -> int:
        if name := node.child_by_field_name("name"):
            number = self.declare(name, "type", node, (terms.TYPE_MARK,))
            with self.generic(number, node):
                self.definitions[number].type = self.field(node, "value")
        return 0

    def on_enum_declaration(self, node: Node) -> int:
        name = node.child_by_field_name("name")
        number = self.declare(name, "enum", node, _BOTH_SPACES) if name else 0
        for member in parts(node.child_by_field_name("body")) if number else ():
            key = member.child_by_field_name("name") or member
            details = {"lookup": terms.STATIC_MARK + self.key(key), "signature": self.header(member)}
            self.add(self.key(key), "constant", key, member, parent=number, flags=f.STATIC, **details)
            self.field(member, "value")
        return 0

    def on_object_type(self, node: Node) -> int:
        children = parts(node)
        if not children:
            return 0
        if (
            children[0].type == "index_signature"
            and (clause := children[0].named_children[0]).type == "mapped_type_clause"
        ):
            return self.mapped_type(children[0], clause)
        number, instance = self.record(node)
        self._members_of(node, number)
        return instance

    # Their members

    def _members_of(self, body: Node | None, owner: int) -> None:
        decorators: list[Node] = []
        this = self.make(f.SELF, "", owner)
        for node in parts(body):
            kind = node.type
            if kind == "decorator":
                decorators.append(node)
                continue
            if kind in _METHODS or kind in _FIELDS:
                self._member(node, owner, this, decorators)
            elif kind in _SIGNATURES:
                lookup = _SIGNATURES[kind]
                self.function(node, self.add(lookup, "method", node, node, parent=owner, flags=f.UNLISTED))
            elif kind == "index_signature":
                held = self.field(node, "type")
                self.add(terms.INDEX_SIGNATURE, "field", node, node, parent=owner, flags=f.UNLISTED, type=held)
            else:
                outer, self.this = self.this, self.of(f.TYPE_OF, this)
                self.visit(node)
                self.this = outer
            decorators = []

    def _member(self, node: Node, owner: int, this: int, decorators: list[Node], expected: int = 0) -> None:
        key = node.child_by_field_name("name") or node.child_by_field_name("property")
        if key is None:
            return
        name, flags, accessor = self.key(key), 0, ""
        for child in node.children if key.start_byte > node.start_byte else ():
            if child.start_byte >= key.start_byte:
                break
            kind = child.type
            flags |= _MODIFIER_FLAGS.get(kind, 0)
            if kind == "decorator":
                decorators = [*decorators, child]
            elif kind in ("get", "set", "static get"):
                accessor = kind[-3:]
            elif kind == "accessibility_modifier" and self.text(child) == "private":
                flags |= terms.PRIVATE
        if key.type == "computed_property_name":
            self.walk(key)
            flags |= f.ENTRY
        flags |= terms.PRIVATE if name.startswith("#") else 0
        lookup, this = (terms.STATIC_MARK + name, self.of(f.TYPE_OF, this)) if flags & f.STATIC else ("", this)
        details = {"parent": owner, "flags": flags, "lookup": lookup}
        value = node.child_by_field_name("value")
        function = node if node.type in _METHODS else value and unwrapped(value)
        if function and (function == node or function.type in FUNCTIONS):
            number = self.define_function(name, "method", key, node, function, **details)
            self._classify_method(number, node, accessor)
        else:
            function = None
            number = self.add(name, "field", key, node, signature=self.header(node), doc=self.doc(node), **details)
        definition = self.definitions[number]
        if decorators and decorators[0].start_byte < definition.start_byte:
            first = decorators[0]
            definition.start_byte, definition.first_line = first.start_byte, first.start_point[0] + 1
            definition.doc = self.doc(first)
        self.decorate(decorators, number)
        outer, self.scope, self.this = (self.scope, self.this), number, this
        if function:
            declared = 0 if function == node else self.field(node, "type")
            definition.bases = (declared,) if declared else ()
            self.function(function, number, declared or self.of(f.MEMBER, expected, name), this, node)
        else:
            self._field(node, number, value)
        self.scope, self.this = outer

    def _classify_method(self, number: int, node: Node, accessor: str) -> None:
        definition = self.definitions[number]
        owner = self.definitions[definition.parent]
        if accessor:
            definition.kind = "property"
            definition.flags |= f.ENTRY if accessor == "set" else 0
        elif definition.name == "constructor" and owner.kind == "class":
            definition.kind, definition.lookup = "constructor", terms.CONSTRUCTOR
        elif definition.name in ("toString", "toJSON", "valueOf", "then"):
            definition.flags |= f.ENTRY
        if node.type == "method_signature":
            definition.flags |= f.DECLARATION if owner.kind == "class" else f.ABSTRACT

    def _field(self, node: Node, number: int, value: Node | None) -> None:
        definition, annotation = self.definitions[number], node.child_by_field_name("type")
        declared = self.visit(annotation) or self.tagged(self.tags(node), "type", node)
        given = self.held(self.expecting(value, declared))
        definition.type = declared if annotation or declared else given
        definition.flags |= 0 if annotation or declared else f.INFERRED
        if node.type == "property_signature":
            definition.flags |= terms.CALLED_BY_NAME | f.ABSTRACT
            owner = self.definitions[definition.parent]
            is_inline = owner.kind == "record" and self.definitions[owner.parent].kind != "type"
            definition.flags |= f.UNLISTED if is_inline and declared in self.primitives.values() else 0

    def parameter_property(self, parameter: Node, name: Node, value: int) -> None:
        signature = self.header(parameter)
        details = {"parent": self.enclosing_type, "flags": terms.PRIVATE if "private " in signature else 0}
        self.add(self.text(name), "field", name, parameter, type=value, signature=signature, **details)

    # Object literals

    def on_object(self, node: Node, expected: int = 0, names_others: bool = False) -> int:
        """With `names_others`, as in `module.exports = { run }`, a member is only another name for its value."""
        children = [child for child in parts(node) if not _is_plain_data(child)]
        if not children:
            return self.builtin("Object")
        number, instance = self.record(node, terms.LITERAL)
        this = instance if self.is_javascript else self.union((expected, instance))
        spread = self.literal_members(children, number, this, expected, names_others or self.is_javascript)
        self.definitions[number].bases = tuple(filter(None, (*reversed(spread), expected)))
        return instance

    def literal_members(self, nodes: list[Node], owner: int, this: int, expected: int, names_others: bool) -> list[int]:
        """Give `owner` the members of a literal, and return what the literal spreads."""
        spread = []
        for node in nodes:
            kind = node.type
            if kind == "method_definition":
                self._member(node, owner, this, [], expected)
            elif kind == "spread_element":
                spread.append(self.on_parenthesized_expression(node))
            elif kind == "shorthand_property_identifier":
                self._property(node, owner, self.use(node), names_others=True)
            elif (key := node.child_by_field_name("key")) and (value := node.child_by_field_name("value")):
                name = self.key(key)
                if key.type == "computed_property_name":
                    self.walk(key)
                wanted = self.of(f.MEMBER, expected, name) if expected and self.holds_a_function(value) else 0
                if value.type in FUNCTIONS:
                    method = self.define_function(name, "method", key, node, value, parent=owner)
                    self.function(value, method, wanted, this, node)
                elif value.type == "object" and self.holds_a_function(value):
                    # As the scope of the inner literal, the field joins the qualified names of its methods.
                    outer, self.scope = self.scope, self.add(name, "field", key, node, parent=owner, flags=f.UNLISTED)
                    self.definitions[self.scope].type = self.on_object(value, wanted, names_others)
                    self.scope = outer
                else:
                    # `{ a: b }` must mean what `{ a }` does, since a rename turns one into the other.
                    is_alias = names_others or value.type == "identifier"
                    self._property(key, owner, self.expecting(value, wanted), is_alias)
            else:
                self.walk(node)
        return spread

    def _property(self, key: Node, owner: int, value: int, names_others: bool) -> None:
        if value:
            kind = "import" if names_others and self.expressions[value][0] in NAMING else "field"
            self.add(self.key(key), kind, key, key, parent=owner, flags=f.UNLISTED, type=value)


def _is_plain_data(member: Node) -> bool:
    value, key = member.child_by_field_name("value"), member.child_by_field_name("key")
    return bool(value and key and value.type in _PLAIN_DATA and key.type != "computed_property_name")
