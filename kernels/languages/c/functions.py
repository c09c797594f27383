"""The seventh layer of the extractor: functions, and the test cases that macros make."""

import re

from tree_sitter import Node

from ... import facts as f
from . import terms
from .annotations import Blanked
from .declarators import Declarator, split_name, unwrap
from .scopes import Scopes

_SPECIFIER_FLAGS = {
    b"static": f.STATIC,
    b"virtual": terms.VIRTUAL,
    b"explicit": terms.EXPLICIT,
    b"extern": f.DECLARATION,
}
_SPECIFIER = re.compile(rb"\b(?:" + b"|".join(_SPECIFIER_FLAGS) + rb")\b")
_ENTRY_NAMES = re.compile(r"w?main|w?WinMain|DllMain|LLVMFuzzer\w+|PyInit_\w+|luaopen_\w+|Java_\w+|~.*|operator\W.*")
_MACRO_ARGUMENT = re.compile(rb'"((?:[^"\\]|\\.)*)"|([\w:]+)')
_MACRO_HEAD = re.compile(rb"(?:static\s+)?([A-Z][A-Z0-9_]+)\s*\([^(){};]*\)\s*")
_TAKES_FIXTURE = re.compile(r"_[FP]$|TYPED_TEST|FIXTURE|METHOD")
_PURE = re.compile(rb"=\s*0\s*;")


class Functions(Scopes):
    def on_function_definition(self, node: Node, is_friend: bool = False) -> int:
        declarator = unwrap(node.child_by_field_name("declarator"))
        body = node.child_by_field_name("body") or next((n for n in node.children if n.type == "try_statement"), None)
        if test := self.annotations.tests.get(node.start_byte):
            self._made_by_macro(node, test, body, is_test=True)
        elif self.in_function:
            # A loop macro, as in `for_each(item, list) { ... }`.
            self.scan_head(node, body)
            self.visit(body)
        elif head := self._macro_head(node, declarator, body):
            self._made_by_macro(node, head, body, is_test=False)
        elif declarator.name and (declarator.function or conversion_in(declarator.name)):
            self.function(node, declarator, body, is_friend)
        else:
            # What was misread is mostly a block of declarations, such as a class with an unknown word in its head.
            for child in body.named_children if body else ():
                self.visit(child)
        return 0

    def _macro_head(self, node: Node, declarator: Declarator, body: Node | None) -> Blanked | None:
        """The head of `DEFINE_COMMAND(quit) { ... }`, which has no return type."""
        if body is None or self.definitions[self.scope].kind in f.TYPE_KINDS:
            return None
        head = _MACRO_HEAD.fullmatch(self.file.code, node.start_byte, body.start_byte)
        return Blanked(head[1].decode(), (head.start(1), body.start_byte)) if head else None

    def _made_by_macro(self, node: Node, head: Blanked, body: Node | None, is_test: bool) -> None:
        start, end = head.span
        arguments = list(_MACRO_ARGUMENT.finditer(self.source, start + len(head.name), end))
        titled = next((each for each in arguments if each[1] is not None), None)
        has_suite = is_test and len(arguments) > 1 and titled is not arguments[0]
        chosen = titled or next(iter(arguments[has_suite:]), None)
        if has_suite and "FIXTURE_TEST_CASE" in head.name and not titled:
            chosen, arguments = arguments[0], arguments[1:]
        name = (chosen[1] or chosen[2] or b"").decode(errors="replace") if chosen else ""
        number = self.define_at(
            name or head.name,
            "function",
            chosen.start(1 if titled else 2) if chosen else start,
            (node.start_byte, node.end_byte),
            self.scope,
            flags=f.UNBOUND | (f.TEST if is_test else f.ENTRY),
            signature=self.spelled(start, end),
        )
        self.site_at(f.REFERS, head.name, self.make(terms.VALUE_NAME, head.name, self.scope), number, start)
        if has_suite:
            suite, definition = arguments[0][0].decode().rpartition(":")[2], self.definitions[number]
            definition.qualifier = "" if titled else suite
            if _TAKES_FIXTURE.search(head.name):
                fixture = self.make(terms.TYPE_NAME, suite, self.scope)
                definition.bases = self.owned(fixture)
                self.site_at(f.REFERS, suite, fixture, number, arguments[0].end() - len(suite))
        with self.inside(number):
            self.walk_body(body)

    def function(self, node: Node, declarator: Declarator, body: Node | None, is_friend: bool = False) -> None:
        name = split_name(declarator.name or node)
        conversion = conversion_in(name.last)
        function = unwrap(conversion.child_by_field_name("declarator")).function if conversion else declarator.function
        word = self.word(name.last)
        if conversion:
            word = "operator " + self.spelled(conversion.start_byte + 8, (function or conversion).start_byte)
        outer = self.definitions[self.scope]
        in_class = outer.kind in f.TYPE_KINDS and not is_friend
        class_name = self.text(split_name(name.qualifiers[-1]).last) if name.qualifiers else outer.name * in_class
        needs_type = word != class_name and word[:1] != "~" and not conversion
        if needs_type and body is None and node.child_by_field_name("type") is None:
            self.scan_head(node, None)
            return
        kind = "constructor" if word == class_name else "method" if class_name else "function"
        fields = self.placement(name, word)
        if not fields and (kind == "constructor" or conversion):
            fields["lookup"] = terms.CONVERSION if conversion else terms.CONSTRUCTOR
        if is_friend:
            fields["parent"] = outer.parent
        flags = self._function_flags(node, name.last, function, body, in_class) | (f.UNLISTED * self.in_function)
        if conversion or _ENTRY_NAMES.fullmatch(word):
            flags |= f.ENTRY
        template = self._template
        number = self.add(word, kind, name.last, node, body, flags=flags, **fields)
        definition = self.definitions[number]
        if is_friend:
            definition.bases = self.owned(self.make(f.DEFINITION, "", self.scope))
        if flags & f.ABSTRACT:
            outer.flags |= f.ABSTRACT
        with self.inside(number):
            base = self.base_type(conversion or node)
            definition.parameters = self.bind_parameters(function)
            definition.type = self.trailing_type(function) or self.declared(base, declarator)
            self.constrain(definition, template, node, function)
            for child in node.named_children if body else ():
                if child.type in ("field_initializer_list", "declaration"):
                    self.walk_body(child)
            returned = self.walk_body(body)
            definition.type = definition.type or (returned if kind != "constructor" else 0)

    def _function_flags(self, node: Node, name: Node, function: Node | None, body: Node | None, in_class: bool) -> int:
        flags = self.specifiers(node, name) & ~f.DECLARATION
        if flags & f.STATIC and not in_class:
            flags = terms.INTERNAL
        parameters = function.child_by_field_name("parameters") if function else None
        end = body.start_byte if body else node.end_byte
        tail = self.file.code[parameters.end_byte if parameters else end : end]
        if tail.lstrip().startswith(b"const"):
            flags |= terms.CONST_METHOD
        if b"override" in tail or b"final" in tail:
            flags |= terms.VIRTUAL
        if body is None and b"default" not in tail.rpartition(b"=")[2]:
            flags |= f.ABSTRACT | terms.VIRTUAL if _PURE.search(tail) else f.DECLARATION
        return flags

    def specifiers(self, node: Node, name: Node) -> int:
        flags = 0
        for word in _SPECIFIER.findall(self.file.code, node.start_byte, name.start_byte):
            flags |= _SPECIFIER_FLAGS[bytes(word)]
        return flags

    def on_friend_declaration(self, node: Node) -> int:
        """A friend defined in a class is a function of the namespace, which sees the class's members."""
        for child in node.named_children:
            if child.type == "function_definition":
                self.on_function_definition(child, is_friend=True)
            elif child.type != "declaration":
                self.type_in(child)
        return 0


def conversion_in(name: Node) -> Node | None:
    last = split_name(name).last
    return last if last.type == "operator_cast" else None
