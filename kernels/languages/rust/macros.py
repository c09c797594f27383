"""The code inside macros, which the grammar leaves as bare tokens.

No macro is expanded. Its tokens are parsed again in place, so that every offset stays true: as
expressions, as items, or failing that as whatever chains of calls stand among them.
"""

import re
from itertools import pairwise

from tree_sitter import Node, Parser, Range

from ... import facts as f
from ...extraction.grammars import grammar
from . import terms
from .attributes import cfg_holds
from .expressions import Expressions
from .paths import last_segment, parts

_HOLD_NO_CODE = frozenset({"quote", "quote_spanned", "parse_quote", "stringify", "cfg", "concat", "env", "Token"})
_TAKE_A_PATTERN = frozenset({"matches", "assert_matches", "debug_assert_matches"})
_DECLARE_ITEMS = frozenset({"cfg_if", "lazy_static", "thread_local"})
_WORDS = frozenset({"identifier", "self", "super", "crate", "metavariable", "primitive_type", "default", "union"})
_MAY_FOLLOW = {".": _WORDS | {"integer_literal", "await"}, "::": _WORDS, "!": {"token_tree"}}
_HAVE_BODIES = frozenset({"function_item", "impl_item", "trait_item", "mod_item"})
_GROUPS = frozenset({"token_tree", "token_repetition"})
_CAPTURED_CONSTANT = re.compile(rb"(?<!\{)\{([A-Z][A-Z0-9_]+)[:}]")
_NO_EXPRESSION = re.compile(rb"\b(fn|impl|struct|enum|trait|mod|const|static|type|macro_rules)\b|\$\(")
_UNWRAPPING = re.compile(rb"match\s+\$\w+\s*\{\s*[\w:$]*\b(?:Ok|Some|Ready)\((\w+)\)\s*=>\s*\1\b")
_STATIC_REF = re.compile(rb"\bstatic\s+(ref)\b")

_END_OF_STATEMENT = b";"
_END_OF_MATCH = b"=>0}"


class Macros(Expressions):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._parser = Parser(grammar("rust"))
        self._scratch = bytearray(source + _END_OF_STATEMENT + _END_OF_MATCH)
        """The source, with a few tokens overwritten, and the endings that make a fragment whole."""

    def on_macro_invocation(self, node: Node) -> int:
        path, tokens = node.child_by_field_name("macro"), node.children[-1]
        if path is None or tokens.type != "token_tree":
            return 0
        name_node = last_segment(path)
        name = self.text(name_node)
        macro = self.path(path, terms.MACROS, None)
        self.call(name_node, macro, ())
        if name in _HOLD_NO_CODE or tokens.child_count < 3:
            return self.builtin("Vec") if name == "vec" else self.call(None, macro, ())
        is_among_items = self.definitions[self.scope].kind in ("module", "impl", "trait")
        if (is_among_items or name in _DECLARE_ITEMS) and self._items(tokens, name):
            return 0
        if name in _TAKE_A_PATTERN and (matching := self._as_match(node, tokens)):
            self.visit(matching)
            return self.builtin("bool")
        first = self._expressions(tokens)
        if name == "vec":
            return self.builtin("Vec", first)
        if name in ("try", "r#try"):
            return self.of(terms.TRY, first)
        return (
            self.builtin("String") if name == "format" else first if name == "dbg" else self.call(None, macro, [first])
        )

    def _expressions(self, tokens: Node) -> int:
        """Visit the arguments, and return the value of the first."""
        for captured in _CAPTURED_CONSTANT.finditer(self.source, tokens.start_byte, tokens.end_byte):
            self._captured(tokens, captured)
        if tokens.child_count == 3 and tokens.children[1].type.endswith("string_literal"):
            return 0
        whole = self._expression(tokens, tokens)
        if whole is None:
            self.scan(tokens)
            return 0
        if whole.type == "block":
            return self.visit(whole)
        values = [self.visit(self._without_key(each)) for each in parts(whole)]
        return values[0] if values else 0

    def _without_key(self, argument: Node) -> Node | None:
        """In `format!("{a}", a = 1)`, the key names nothing."""
        is_keyed = argument.type == "assignment_expression" and argument.children[0].type == "identifier"
        return argument.child_by_field_name("right") if is_keyed else argument

    def _captured(self, tokens: Node, captured: re.Match[bytes]) -> None:
        holder = tokens.descendant_for_byte_range(*captured.span(1))
        if holder and holder.type == "string_content" and holder.parent and holder.parent.parent == tokens:
            name, byte = captured[1].decode(), captured.start(1)
            line = holder.start_point[0] + 1 + self.source.count(b"\n", holder.start_byte, byte)
            constant = self.make(f.NAME, name + terms.VALUES, self.item_scope)
            self.sites.append((f.REFERS, name, constant, self.scope, line, byte))

    def _as_match(self, invocation: Node, tokens: Node) -> Node | None:
        """Read `matches!(a, B if c)` as `match a { B if c => 0 }`."""
        inner = tokens.children[1:-1]
        commas = [n for n, each in enumerate(inner) if each.type == ","]
        if not commas:
            return None
        last = inner[commas[1] - 1 if len(commas) > 1 else -1]
        start, end, comma = invocation.start_byte, inner[0].start_byte, inner[commas[0]].start_byte
        self._scratch[start:end] = b"match " + re.sub(rb"[^\n]", b" ", self.source[start + 6 : end])
        self._scratch[comma] = ord("{")
        root = self._parse(invocation, last, _END_OF_MATCH)
        self._scratch[start : comma + 1] = self.source[start : comma + 1]
        return root.named_child(0) if root else None

    def _items(self, tokens: Node, name: str) -> bool:
        """Whether the tokens are items, which are then defined as if the macro were not there."""
        if tokens.child_count < 3:
            return False
        if name == "cfg_if":
            self._branches(tokens)
            return True
        if name == "lazy_static":
            for found in _STATIC_REF.finditer(self.source, tokens.start_byte, tokens.end_byte):
                self._scratch[found.start(1) : found.end(1)] = b"   "
        last = tokens.children[-2]
        root = self._parse(tokens.children[1], last, b"" if last.type in (";", "token_tree") else _END_OF_STATEMENT)
        root = root or (self._parse(tokens.children[1], last, _END_OF_STATEMENT) if name in _DECLARE_ITEMS else None)
        if root is None:
            return False
        first = len(self.definitions)
        self.walk(root)
        for each in self.definitions[first:] if name == "thread_local" else ():
            each.type = self.builtin("LocalKey", each.type)
        if name and name not in _DECLARE_ITEMS:
            self._note_macro_around(first, name, tokens)
        return True

    def _note_macro_around(self, first: int, name: str, tokens: Node) -> None:
        """The macro may add a `cfg`, which only the resolver can know, since another file may define it."""
        for number, each in enumerate(self.definitions[first:], first):
            each.flags |= terms.IN_MACRO
            if each.parent == self.scope and each.kind != "marker":
                self.define(name, "marker", tokens, tokens, parent=number, flags=f.UNLISTED, lookup=terms.MACROS_AROUND)

    def switches_off(self, side: Node) -> bool:
        """Whether the right side of a rule is `$( #[cfg(…)] $item )*`, with a condition that is false."""
        tokens = parts(side)
        if len(tokens) == 1 and tokens[0].type == "token_repetition":
            tokens = parts(tokens[0])
        if not tokens or tokens[-1].type != "metavariable":
            return False
        attributes = [self.text(each) for each in tokens[:-1]]
        conditions = [each[4:] for each in attributes if each.startswith("[cfg(")]
        return all(each.startswith("[") for each in attributes) and not all(map(cfg_holds, conditions))

    def _branches(self, tokens: Node) -> None:
        """`if #[cfg(a)] { … } else { … }`, of which only the first that holds is on."""
        holds, is_decided = True, False
        for group in tokens.named_children:
            if self.source.startswith(b"[cfg", group.start_byte):
                holds = cfg_holds(self.text(group)[4:])
            elif self.source.startswith(b"{", group.start_byte):
                first = len(self.definitions)
                if not self._items(group, ""):
                    self._expressions(group)
                for each in self.definitions[first:] if is_decided or not holds else ():
                    each.flags |= terms.DORMANT
                holds, is_decided = True, is_decided or holds

    def expansion(self, tokens: Node) -> int:
        """Visit the right side of a rule. The items in it are templates, and define nothing."""
        if _UNWRAPPING.search(self.source, tokens.start_byte, tokens.end_byte):
            self.definitions[self.scope].flags |= terms.UNWRAPS
        if not _NO_EXPRESSION.search(self.source, tokens.start_byte, tokens.end_byte):
            return self._expressions(tokens) if tokens.child_count > 2 else 0
        self.scan(tokens)
        return 0

    def scan(self, group: Node) -> None:
        """Visit each chain such as `a::b(c).d()` among tokens that are not Rust as a whole."""
        tokens = [each for each in group.children if not each.is_extra]
        kinds = [each.type for each in tokens]
        start = 0
        while start < len(tokens):
            end = self._end_of_chain(tokens, kinds, start)
            is_declared = start > 0 and kinds[start - 1] in ("fn", "struct", "'")
            has_call = not is_declared and ("token_tree" in kinds[start + 1 : end] or "::" in kinds[start:end])
            if has_call and start > 0 and kinds[start - 1] in (".", "::"):
                self._scan_members(tokens[start:end])
            elif has_call and (chain := self._expression(tokens[start], tokens[end - 1])):
                self.visit(chain)
            else:
                for each in tokens[start:end]:
                    if each.type in _GROUPS and kinds[start - 1] != "#":
                        self.scan(each)
            start = end

    def _scan_members(self, tokens: list[Node]) -> None:
        """The rest of a chain whose start cannot be read, so each call in it is only possible."""
        for before, each in pairwise(tokens):
            if each.type == "token_tree":
                if before.type == "identifier" and self.source.startswith(b"(", each.start_byte):
                    self.call(before, 0, ())
                self.scan(each)

    def _end_of_chain(self, tokens: list[Node], kinds: list[str], start: int) -> int:
        end = start + 1
        if kinds[start] not in _WORDS:
            return end
        while end < len(kinds):
            kind, following = kinds[end], kinds[end + 1] if end + 1 < len(kinds) else ""
            if kind == "?" or (kind == "token_tree" and not self.source.startswith(b"{", tokens[end].start_byte)):
                end += 1
            elif following in _MAY_FOLLOW.get(kind, ()):
                end += 2
            else:
                break
        return end

    def _expression(self, first: Node, last: Node) -> Node | None:
        root = self._parse(first, last, _END_OF_STATEMENT)
        statement = root.named_child(0) if root and root.named_child_count else None
        return statement.named_child(0) if statement and statement.type == "expression_statement" else statement

    def _parse(self, first: Node, last: Node, ending: bytes) -> Node | None:
        """The tree of the tokens from `first` to `last`, unless they are not Rust."""
        ranges = [Range(first.start_point, last.end_point, first.start_byte, last.end_byte)]
        if ending:
            at = self._scratch.index(ending, len(self.source))
            ranges.append(Range(last.end_point, last.end_point, at, at + len(ending)))
        self._parser.included_ranges = ranges
        root = self._parser.parse(self._scratch).root_node
        # The grammar lacks a few forms of Rust, and one of them deep in a body should not cost whole items.
        is_whole = not root.has_error or all(not each.has_error or each.type in _HAVE_BODIES for each in root.children)
        return root if is_whole and not root.is_error else None
