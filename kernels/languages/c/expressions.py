"""The third layer of the extractor: expressions, and the calls and references in them."""

from tree_sitter import Node

from ... import facts as f
from . import terms
from .declarators import SAME_PRIMITIVE, Name, Types, split_name, unwrap

_NAMES = frozenset({"identifier", "qualified_identifier", "template_function", "type_identifier", "template_type"})
_CASTS = frozenset({"static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"})
_LOGICAL = frozenset({"&&", "||", "and", "or"})
_COMPARING = frozenset({"==", "!=", "<", ">", "<=", ">="})
_CHARACTERS = {b"L": "wchar_t", b"u": "char16_t", b"U": "char32_t"}
_SAME_STRUCT = frozenset({f.INSTANCE, terms.POINTER, terms.POINTEE, terms.ARROW, terms.INDEXED, terms.CONST})


class Expressions(Types):
    leaves = frozenset({"attribute_specifier", "attribute_declaration", "statement_identifier", "field_designator"})
    branches = frozenset(
        {
            "if_statement",
            "for_statement",
            "for_range_loop",
            "while_statement",
            "do_statement",
            "conditional_expression",
            "catch_clause",
        }
    )

    def on_case_statement(self, node: Node) -> int:
        if node.child_by_field_name("value"):
            self.count_branch()
        return self.walk(node)

    # Literals

    def on_number_literal(self, node: Node) -> int:
        text = self.text(node).lower()
        if not text.startswith("0x") and ("." in text or "e" in text):
            return self.primitive("float" if text.endswith("f") else "double")
        size = "long long" if "ll" in text else "long" if "l" in text else "int"
        return self.primitive(f"unsigned {size}" if "u" in text else "0" if text == "0" else size)

    def on_string_literal(self, node: Node) -> int:
        return self.pointer(self.on_char_literal(node))

    def on_concatenated_string(self, node: Node) -> int:
        self.walk(node)
        return self.on_string_literal(node)

    def on_char_literal(self, node: Node) -> int:
        prefix = self.source[node.start_byte : node.start_byte + 2].rstrip(b"R'\"")
        return self.primitive(_CHARACTERS.get(prefix, "char"))

    def on_true(self, node: Node) -> int:
        return self.primitive("bool")

    on_false = on_true

    def on_null(self, node: Node) -> int:
        return self.primitive("nullptr")

    def on_sizeof_expression(self, node: Node) -> int:
        self.walk(node)
        return self.primitive("size_t")

    # Names and members

    def on_identifier(self, node: Node) -> int:
        name = self.text(node)
        local = self.locals.get(name)
        if local is not None or not name:
            return local or 0
        return self.site(f.REFERS, node, self.make(terms.VALUE_NAME, name, self.scope), name)

    def on_qualified_identifier(self, node: Node) -> int:
        name = split_name(node)
        return self.applied(self.site(f.REFERS, name.last, self.named(name, terms.VALUE_NAME)), name.arguments)

    on_template_function = on_qualified_identifier

    def on_this(self, node: Node) -> int:
        return self.pointer(self.make(f.SELF, "", self.scope))

    def on_field_expression(self, node: Node) -> int:
        name, member = self._member(node)
        return self.site(f.REFERS, name.last, member) if name else 0

    def _member(self, node: Node) -> tuple[Name | None, int]:
        owner, field = self.field(node, "argument"), node.child_by_field_name("field")
        if field is None:
            return None, 0
        name, operator = split_name(field), node.child_by_field_name("operator")
        if name.qualifiers:
            return name, self.named(name, terms.VALUE_NAME)
        if operator and operator.type == "->":
            owner = self.of(terms.ARROW, owner)
        return name, self.of(terms.ACCESS, owner, self.word(name.last))

    # Operators

    def on_parenthesized_expression(self, node: Node) -> int:
        value = 0
        for child in node.named_children:
            value = self.visit(child)
        return value

    on_comma_expression = on_update_expression = on_parenthesized_expression

    def on_pointer_expression(self, node: Node) -> int:
        operand = self.field(node, "argument")
        return self.of(terms.POINTEE, operand) if self.source[node.start_byte] == ord("*") else self.pointer(operand)

    def on_subscript_expression(self, node: Node) -> int:
        values = [self.visit(each) for each in node.named_children]
        return self.of(terms.INDEXED, values[0]) if values else 0

    def on_unary_expression(self, node: Node) -> int:
        operand = self.field(node, "argument")
        return self.primitive("bool") if self.source[node.start_byte] == ord("!") else self.held(operand)

    def on_binary_expression(self, node: Node) -> int:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = node.child_by_field_name("operator")
        symbol = operator.type if operator else ""
        if symbol in _LOGICAL:
            self.count_branch()
        if symbol in _LOGICAL or symbol in _COMPARING:
            return self.primitive("bool")
        return self.held(left) if self.is_c or not left else self.make(terms.ARITHMETIC, symbol, 0, (left, right))

    def on_conditional_expression(self, node: Node) -> int:
        values = [self.visit(each) for each in node.named_children][1:]
        known = tuple(each for each in values if each and self.expressions[each][1] not in ("nullptr", "0"))
        return self.make(f.FIRST, operands=known) if known else 0

    def on_cast_expression(self, node: Node) -> int:
        self.field(node, "value")
        return self.field(node, "type")

    def on_assignment_expression(self, node: Node) -> int:
        left, right = self.field(node, "left"), self.field(node, "right")
        if self.expressions[left][0] == terms.ACCESS:
            self._note_stored(self.expressions[left][1], left, right, node)
        return self.held(left)

    # Initialisers

    def on_compound_literal_expression(self, node: Node) -> int:
        type_, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if type_ and type_.type in _NAMES:
            return self.call_of(type_, self.arguments(value))
        return self.initialise(self.visit(type_), value)

    def on_initializer_list(self, node: Node) -> int:
        return self.initialise(0, node)

    def initialise(self, type_: int, node: Node | None) -> int:
        """Walk what a value of a type starts as, following the designators and positions in braces."""
        if node is None or node.type != "initializer_list":
            return self.visit(node)
        element = self.expressions[type_][3][0] if self.expressions[type_][0] == terms.POINTER else 0
        for position, child in enumerate(node.named_children):
            if child.type == "initializer_pair":
                place, key = self._designated(type_, child)
                value = child.child_by_field_name("value")
            elif element or child.type not in ("identifier", "pointer_expression", "qualified_identifier"):
                place, key, value = element, "", child
            else:
                place, key, value = self.of(terms.FIELD_AT, type_, str(position)), self._type_word(type_), child
            self._note_stored(key, place, self.initialise(place, value), child)
        return type_

    def _designated(self, type_: int, pair: Node) -> tuple[int, str]:
        key = ""
        for designator in pair.children_by_field_name("designator"):
            if designator.type == "field_designator":
                name = designator.named_children[0]
                key = self.text(name)
                type_ = self.site(f.REFERS, name, self.of(terms.ACCESS, type_, key))
            else:
                self.walk(designator)
                type_, key = self.of(terms.INDEXED, type_), ""
        return type_, key

    def _type_word(self, type_: int) -> str:
        operation, label, scope, operands = self.expressions[type_]
        if operation == f.DEFINITION:
            return self.definitions[scope].name
        return self._type_word(operands[0]) if operands and not label else label

    def _tag_around(self, expression: int) -> str:
        """The `struct` that a field is taken from, if this file spells it out."""
        operation, label, _, operands = self.expressions[self.expressions[expression][3][0]]
        while operation in _SAME_STRUCT and operands:
            operation, label, _, operands = self.expressions[operands[0]]
        return label if operation == terms.TAG_NAME and not operands else ""

    def _note_stored(self, key: str, place: int, value: int, node: Node) -> None:
        """A call through the field `place` may reach `value`, if that turns out to be a function."""
        if self.expressions[value][0] == terms.POINTER:
            value = self.expressions[value][3][0]
        operation, name, _, _ = self.expressions[value]
        if key and place and operation == terms.VALUE_NAME and not name.isupper() and not name.endswith("_"):
            span = node.start_byte, node.end_byte
            if self.is_c and self.expressions[place][0] == terms.ACCESS and (tag := self._tag_around(place)):
                key = f"{tag}.{key}"
            self.define_at(terms.STORED + key, "variable", span[0], span, flags=f.UNLISTED, type=value, bases=(place,))
            self.provides.append(terms.STORES + key)

    # Calls

    def arguments(self, node: Node | None) -> tuple[int, ...]:
        return tuple([self.visit(each) for each in node.named_children]) if node else ()

    def on_parameter_pack_expansion(self, node: Node) -> int:
        self.walk(node)
        return self.make(f.KEYWORD, "*", 0, (0,))

    def on_call_expression(self, node: Node) -> int:
        callee = node.child_by_field_name("function")
        if node.named_child_count > 2:
            self.visit(node.named_children[1])  # A kernel's launch configuration.
        arguments = self.arguments(node.child_by_field_name("arguments"))
        while callee and callee.type == "parenthesized_expression" and callee.named_child_count == 1:
            callee = callee.named_children[0]
            if callee.type == "identifier" and self.text(callee) not in self.locals:
                # `(size)(x)` is a cast or a call, and only the name's meaning tells which.
                named = self.make(terms.VALUE_NAME, self.text(callee), self.scope)
                return self.call(callee, self.of(terms.DECLARED, named), arguments)
            if callee.type == "pointer_expression":
                callee = callee.child_by_field_name("argument")
        if self.is_c and callee and callee.type == "identifier" and self.text(callee) not in self.locals:
            self._hand_names(callee, node.child_by_field_name("arguments"), arguments)
        return self.call_of(callee, arguments) if callee else 0

    def _hand_names(self, callee: Node, listed: Node | None, arguments: tuple[int, ...]) -> None:
        """The callee may be a macro that calls a function which it is given by name."""
        given = zip(listed.named_children if listed else (), arguments, strict=True)
        for place, (node, argument) in enumerate(each for each in given if each[0].type != "comment"):
            if node.type == "identifier" and (name := self.text(node)) not in self.locals and not name.isupper():
                macro = self.make(terms.VALUE_NAME, self.text(callee), self.scope)
                handed = self.make(terms.HANDED, str(place), 0, (macro, argument))
                self.call(node, handed, (self.make(f.KEYWORD, "*", 0, (0,)),))

    def call_of(self, callee: Node, arguments: tuple[int, ...]) -> int:
        kind = callee.type
        if kind == "field_expression":
            name, member = self._member(callee)
            return self.call(name.last, self.applied(member, name.arguments), arguments) if name else 0
        if kind == "primitive_type":
            return self.visit(callee)
        if kind not in _NAMES:
            return self.call(None, self.visit(callee), arguments)
        name = split_name(callee)
        word = self.word(name.last)
        if name.qualifiers or name.is_global:
            named = self.named(name, terms.VALUE_NAME)
        elif word in self.locals:
            return self.call(name.last, self.locals[word], arguments, through_local=True)
        elif word in _CASTS:
            return next(iter(self.arguments(name.arguments)), 0)
        elif self.is_c:
            named = self.in_same_branch(word, callee.start_byte) or self.make(terms.VALUE_NAME, word, self.scope)
        else:
            named = self.make(terms.CALLEE, word, self.scope, arguments)
        return self.call(name.last, self.applied(named, name.arguments), arguments)

    def on_new_expression(self, node: Node) -> int:
        self.field(node, "placement")
        self.field(node, "declarator")
        arguments = self.arguments(node.child_by_field_name("arguments"))
        return self.pointer(self.construct(node.child_by_field_name("type"), arguments, is_call=True))

    def construct(self, type_: Node | None, arguments: tuple[int, ...], is_call: bool = False) -> int:
        """A new value of a type. Without `is_call`, it calls the type only if that has a constructor."""
        if type_ is None or type_.type not in _NAMES:
            return self.type_in(type_)
        name = split_name(type_)
        if self.text(name.last) in SAME_PRIMITIVE:
            return self.type_in(type_)
        constructed = self.applied(self.named(name, terms.TYPE_NAME), name.arguments)
        self.call(name.last, constructed if is_call else self.of(terms.DECLARED, constructed), arguments)
        return self.instance(constructed)

    def on_lambda_expression(self, node: Node) -> int:
        with self.inside(self.scope):
            captures = node.child_by_field_name("captures")
            for capture in captures.named_children if captures else ():
                if capture.type == "lambda_capture_initializer":
                    value = self.held(self.field(capture, "right"))
                    self.locals[self.text(capture.child_by_field_name("left"))] = value
            declarator = node.child_by_field_name("declarator")
            types = [each.type for each in self.bind_parameters(declarator)]
            result = self.trailing_type(declarator)
            self.field(node, "body")
        return self.make(f.SIGNATURE, operands=(result, *types))

    # Parameters

    def trailing_type(self, function: Node | None) -> int:
        for child in function.named_children if function and not self.is_c else ():
            if child.type == "trailing_return_type":
                return self.visit(child.named_children[-1])
        return 0

    def bind_parameters(self, function: Node | None) -> tuple[f.Parameter, ...]:
        """No call names a parameter, so `name` holds its type's spelling: that pairs prototypes with definitions."""
        listed = function.child_by_field_name("parameters") if function else None
        found: list[f.Parameter] = []
        for node in listed.children if listed else ():
            kind = node.type
            if kind in ("...", "variadic_parameter"):
                found.append(f.Parameter("...", variadic=True))
            elif kind == "identifier":
                self.locals[self.text(node)] = 0
            elif kind.endswith("parameter_declaration"):
                declarator, base = unwrap(node.child_by_field_name("declarator")), self.base_type(node)
                type_ = self.value_type(base, declarator)
                self.field(node, "default_value")
                if declarator.name:
                    self.locals[self.text(declarator.name)] = type_
                is_const = self.expressions[base][0] == terms.CONST and (declarator.layers or declarator.reference)
                spelling = "const " * bool(is_const) + self._type_word(base) + "*" * len(declarator.layers)
                if spelling != "void" or declarator.function:
                    optional, variadic = kind.startswith("optional"), kind.startswith("variadic")
                    found.append(f.Parameter(spelling + declarator.reference, type_, optional, variadic))
        return tuple(found)
