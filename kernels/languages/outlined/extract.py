"""One extractor for every outlined language: definitions, and sites that are known only by name."""

import re
from collections.abc import Iterable
from functools import cache

from tree_sitter import Node

from ... import facts as f
from ...extraction.extractor import Extractor, Handler, counting, summary
from ...extraction.grammars import grammar
from ...facts import Facts
from .. import Language
from .dialects import DIALECTS, Dialect

# Grammars that share one type of node between several kinds tell them apart by a keyword.
_KIND_BY_KEYWORD = {"interface": "interface", "enum": "enum", "struct": "struct", "extension": "extension"}
_ANNOTATIONS = frozenset({"attribute_list", "annotation", "attribute"})
_TYPE_ARGUMENTS = frozenset({"type_arguments", "type_argument_list"})
_MARKS_A_TEST = frozenset({"Test", "Fact", "Theory", "TestMethod", "TestCase", "ParameterizedTest", "DataTestMethod"})
_WORD = re.compile(r"\w+")
_FLAGS = {"abstract": f.ABSTRACT, "static": f.STATIC, "override": f.ENTRY}


def extract(source: bytes, language: Language) -> Facts:
    return Outliner(source, language.grammar).run()


def follow(node: Node, trails: str) -> list[Node]:
    found = []
    for trail in _steps(trails):
        nodes = [node]
        for step in trail:
            if isinstance(step, str):
                nodes = [child for each in nodes for child in each.children_by_field_name(step)]
            elif isinstance(step, int):
                nodes = [each.named_children[step] for each in nodes if each.named_child_count > max(step, 0)]
            else:
                nodes = [child for each in nodes for child in each.children if child.type in step]
        found += nodes
    return found


@cache
def _steps(trails: str) -> list[list[str | int | list[str]]]:
    return [
        [
            step[1:] if step[0] == ":" else int(step) if step[-1].isdigit() else step.split("|")
            for step in trail.split("/")
        ]
        for trail in trails.split()
    ]


@cache
def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


class Outliner(Extractor):
    def __init__(self, source: bytes, grammar_name: str) -> None:
        super().__init__(source, grammar_name)
        self.dialect: Dialect = DIALECTS[grammar_name]
        self._by_kind = _handlers(grammar_name)
        self._names = _words(self.dialect.names)
        self._taken: set[int] = set()
        """Where the names start that are already a definition or a site."""
        self._variables: set[tuple[int, str]] = set()
        self._comments: dict[int, Node] = {}
        """By the line that each ends on. Grammars differ in which node they put a comment in."""

    def walk(self, node: Node) -> int:
        # Operators are unnamed nodes, and some of them are branches.
        handlers = self._by_kind
        for child in node.children:
            if handler := handlers.get(child.kind_id):
                handler(self, child)
            elif child.child_count:
                self.walk(child)
        return 0

    def visit(self, node: Node | None) -> int:
        return self.walk(node) if node else 0

    def last_name(self, node: Node) -> Node | None:
        compound = _words(self.dialect.compound_names)
        while node.type in compound:
            inner = [each for each in node.named_children if each.type not in _TYPE_ARGUMENTS and not each.is_extra]
            if not inner:
                return None
            node = inner[-1]
        return node if node.type in self._names and node.end_byte > node.start_byte else None

    # Declarations

    def declaration(self, node: Node) -> int:
        kind, trail = self.dialect.declarations[node.type]
        names = [each for each in follow(node, trail) if each.end_byte > each.start_byte]
        if kind in f.TYPE_KINDS:
            kind = next((_KIND_BY_KEYWORD[each.type] for each in node.children if each.type in _KIND_BY_KEYWORD), kind)
        if kind in ("field", "variable", "constant", "property", "parameter"):
            names = self._variable_names(node, names) if self._is_member(node, kind) else []
            kind = "property" if kind == "parameter" else kind
        else:
            names = names[:1]
        if not names:
            return self.walk(node)
        numbers = [self._define(name, kind, node) for name in names]
        with self.inside(numbers[0]):
            for supertype in follow(node, self.dialect.supertypes) if kind in (*f.TYPE_KINDS, "extension") else ():
                if name := self.last_name(supertype):
                    self.site(f.INHERITS, name, 0)
            return self.walk(node)

    def _is_member(self, node: Node, kind: str) -> bool:
        scope, parent = self.definitions[self.scope], node.parent
        if not parent or parent.type not in _words(self.dialect.member_lists) or scope.kind in f.FUNCTION_KINDS:
            return False
        if kind == "parameter":
            is_case_class = scope.signature.partition("class ")[0].endswith("case ")
            return is_case_class or any(each.type in ("binding_pattern_kind", "val", "var") for each in node.children)
        return True

    def _variable_names(self, node: Node, written: list[Node]) -> list[Node]:
        """A pattern may hold several, and a script may assign to one many times."""
        if node.type == "assignment":
            written = [each for each in written if each.start_byte == node.start_byte]
        names = [name for each in written for name in each.named_children or [each] if not name.child_count]
        fresh = [each for each in names if each.is_named and (self.scope, self.text(each)) not in self._variables]
        self._variables.update((self.scope, self.text(each)) for each in fresh)
        return fresh

    def _define(self, written: Node, kind: str, node: Node) -> int:
        name_node, outer = self.last_name(written) or written, self.definitions[self.scope]
        qualifier = self.source[written.start_byte : name_node.start_byte].decode(errors="replace")
        spelled = self.text(name_node)
        name = spelled.strip("`").removeprefix(":" if name_node.type == "simple_symbol" else "")
        is_in_type = bool(self.scope) and outer.kind in (*f.TYPE_KINDS, "extension", "namespace")
        if kind == "function" and is_in_type:
            kind = "constructor" if name in self.dialect.constructors else "method"
        elif kind in ("field", "property") and not self.scope:
            kind = "variable"
        annotations, start = self._annotations(node)
        body = next((each for each in node.children if each.type in _words(self.dialect.bodies)), None)
        self._taken.add(name_node.start_byte)
        number = self.define(name, kind, name_node, node, qualifier=".".join(_WORD.findall(qualifier)))
        definition = self.definitions[number]
        definition.name_byte += spelled.find(name)
        definition.signature, definition.doc = self._signature(node, start, written.end_byte - 1, body), self._doc(node)
        modifiers = _WORD.findall(self.source[start.start_byte : written.start_byte].decode(errors="replace"))
        definition.flags = self._flags(definition, outer, set(modifiers), annotations)
        return number

    def _annotations(self, node: Node) -> tuple[set[str], Node]:
        """Their words, and the first node after them."""
        words: set[str] = set()
        for child in node.children:
            for each in child.children if child.type == "modifiers" else [child]:
                if each.type not in _ANNOTATIONS:
                    return words, each
                words.update(_WORD.findall(self.text(each)))
        return words, node

    def _signature(self, node: Node, start: Node, name_end: int, body: Node | None) -> str:
        if body is None and self.dialect.binders:
            # Ruby's definitions end in a keyword, even with no body.
            body = node.children[-1] if node.children[-1].type == "end" else None
        comments = (each for each in node.children if each.is_extra and each.start_byte > name_end)
        end = min([*comments, *filter(None, [body])], key=lambda each: each.start_byte, default=None)
        head = self.header(node, end)
        skipped = " ".join(self.source[node.start_byte : start.start_byte].decode(errors="replace").split())
        return head.removeprefix(skipped).strip() or head

    def _flags(self, definition: f.Definition, outer: f.Definition, modifiers: set[str], annotations: set[str]) -> int:
        name, is_function = definition.name, definition.kind in f.FUNCTION_KINDS
        if definition.kind == "extension":
            # Its members are listed under the type's name, and it is no second definition of that type.
            return f.UNLISTED | (f.EXPORTED if "public" in modifiers else 0)
        flags = sum(_FLAGS.get(each, 0) for each in modifiers)
        flags |= f.ABSTRACT if definition.kind == "interface" else 0
        if self.dialect.private_by_default:
            inherits = outer.flags & f.EXPORTED and outer.kind in ("interface", "enum", "extension")
            is_public = bool(modifiers & {"public", "open", "protected"} or (inherits and "private" not in modifiers))
        else:
            is_public = not modifiers & {"private", "internal"}
        flags |= f.EXPORTED if is_public and outer.kind not in f.FUNCTION_KINDS else 0
        flags |= f.ENTRY if annotations or (is_function and name.lower() == "main") or name.startswith("__") else 0
        is_named_a_test = self.dialect.names_its_tests and name.startswith("test") and "Test" in outer.signature
        return flags | (f.TEST if is_function and (annotations & _MARKS_A_TEST or is_named_a_test) else 0)

    def comment(self, node: Node) -> int:
        start = node.start_byte
        if not self.source[max(0, start - node.start_point[1]) : start].strip():
            self._comments[node.end_point[0] - (not node.end_point[1])] = node
        return 0

    def _doc(self, node: Node) -> str:
        lines: list[str] = []
        row = node.start_point[0]
        while comment := self._comments.get(row - 1):
            lines[:0], row = self.text(comment).splitlines(), comment.start_point[0]
        plain = (re.sub(r"</?summary>", "", line).strip().removesuffix("*/") for line in lines)
        prose = [line.lstrip("/*#") for line in plain if not line.startswith("#!")]
        return summary("" if line.strip().startswith("@") else line for line in prose)

    # Sites

    def call_site(self, node: Node) -> int:
        callee = next(iter(follow(node, self.dialect.calls[node.type])), None)
        name_node = self.last_name(callee) if callee else None
        if callee and name_node and not self.source.startswith(b"[", callee.end_byte):
            name, receiver = self.text(name_node), node.child_by_field_name("receiver")
            self._taken.add(name_node.start_byte)
            if name in self.dialect.importing_calls and not receiver:
                self._import(follow(node, ":argument :arguments/0")[:1])
            elif name in self.dialect.declaring_calls and not receiver:
                for symbol in follow(node, ":arguments/simple_symbol"):
                    number = self.define(self.text(symbol)[1:], "property", symbol, node, flags=f.EXPORTED)
                    self.definitions[number].name_byte += 1
                    self.definitions[number].signature = f"{name} {self.text(symbol)}"
            else:
                # In Ruby, `Account.new` is the call of a constructor.
                created = self.last_name(receiver) if receiver and name == "new" else None
                self.site(f.CALLS, created or name_node, 0, self.text(created or name_node).strip("`"))
        elif callee and callee.type == "operator_identifier" and self.text(callee) in ("&&", "||"):
            self.count_branch()
        return self.walk(node)

    def import_site(self, node: Node) -> int:
        self._import(follow(node, self.dialect.imports[node.type]))
        return self.walk(node)

    def _import(self, written: list[Node]) -> None:
        if written:
            self.site(f.IMPORTS, written[0], 0, "".join(map(self.text, written)).strip("\"'")[:200])

    def binder(self, node: Node) -> int:
        self.locals.update(dict.fromkeys(map(self.text, follow(node, self.dialect.binders[node.type])), 0))
        return self.declaration(node) if node.type in self.dialect.declarations else self.walk(node)

    def bare_name(self, node: Node) -> int:
        if node.start_byte not in self._taken and self.text(node) not in self.locals:
            self.site(f.CALLS, node, 0)
        return 0


@cache
def _handlers(grammar_name: str) -> dict[int, Handler]:
    dialect, language = DIALECTS[grammar_name], grammar(grammar_name)
    tables: list[tuple[Iterable[str], Handler]] = [
        (("comment", "line_comment", "block_comment", "multiline_comment", "documentation_comment"), Outliner.comment),
        (dialect.declarations, Outliner.declaration),
        (dialect.calls, Outliner.call_site),
        (dialect.imports, Outliner.import_site),
        (dialect.binders, Outliner.binder),
        (["identifier"] if dialect.binders else [], Outliner.bare_name),
    ]
    by_type = {type_: handler for types, handler in tables for type_ in types}
    handlers = {}
    for kind_id in range(language.node_kind_count):
        type_, is_named = language.node_kind_for_id(kind_id) or "", language.node_kind_is_named(kind_id)
        handler = by_type.get(type_) if is_named else None
        # Ruby's `if` is both a statement and the keyword inside it.
        if type_ in _words(dialect.branches) and (is_named or not language.id_for_node_kind(type_, True)):
            handler = counting(handler or Outliner.walk)
        if handler:
            handlers[kind_id] = handler
    return handlers
