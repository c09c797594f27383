"""The calls and definitions of a Python or Rust file. It shares the grammars with Wakeline, and no code."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from tree_sitter import Node, Parser, Query, QueryCursor, Range
from tree_sitter_language_pack import get_language

RUST_CALLEE = """[(identifier) @call (scoped_identifier name: (_) @call)
    (field_expression field: (field_identifier) @call)]"""
# Any name within a @scope that is no @definition is a local, a parameter, a field or a derive.
QUERIES = {
    "python": """
        (call function: [(identifier) @call (attribute attribute: (_) @call)])
        (decorator [(identifier) @call (attribute attribute: (_) @call)])
        [(function_definition name: (_) @definition) (class_definition name: (_) @definition) (lambda)] @scope
        (decorated_definition (decorator) @decorator (function_definition name: (_) @overload)
            (#match? @decorator "[@.]overload"))""",
    "rust": f"""
        ; For `Self` the server shows the impl. `fn` is a type among a macro's arguments.
        (call_expression function: {RUST_CALLEE} (#not-match? @call "^(Self|fn)$"))
        (call_expression function: (generic_function function: {RUST_CALLEE}))
        [(function_item name: (_) @definition) (struct_item name: (_) @definition)
            (enum_variant name: (_) @definition) (closure_expression) (attribute_item)] @scope
        (macro_invocation (token_tree) @arguments)""",
}


@cache
def _query(language: str) -> Query:
    return Query(get_language(language), QUERIES[language])


class Source:
    def __init__(self, path: Path, language: str) -> None:
        self.text, self.language = path.read_bytes(), language
        self.lines = self.text.split(b"\n")
        self.captured: defaultdict[str, list[Node]] = defaultdict(list)
        self.roots: list[Node] = []
        self._read(None)

    def _read(self, ranges: list[Range] | None) -> None:
        root = Parser(get_language(self.language), included_ranges=ranges).parse(self.text).root_node
        self.roots.append(root)
        captures = QueryCursor(_query(self.language)).captures(root)
        for kind, nodes in captures.items():
            self.captured[kind] += nodes
        # The grammar leaves a macro's arguments as tokens. With their brackets, most parse as a tuple or a block.
        for arguments in captures.get("arguments", []):
            self._read([arguments.range])

    def position(self, node: Node) -> dict[str, int]:
        row, column = node.start_point
        return {"line": row, "character": len(self.lines[row][:column].decode().encode("utf-16-le")) // 2}

    def definition_at(self, line: int, character: int) -> Node | None:
        """The name that is defined there, or that of its implementation if it is an overload."""
        before = self.lines[line].decode().encode("utf-16-le")[: 2 * character].decode("utf-16-le")
        point = (line, len(before.encode()))
        names = sorted(self.captured["definition"], key=lambda name: name.start_byte)
        if name := next((name for name in names if name.start_point == point), None):
            later = (each for each in names if each.text == name.text and each.start_byte >= name.start_byte)
            return next((each for each in later if each not in self.captured["overload"]), name)
        if any(scope.start_point <= point < scope.end_point for scope in self.captured["scope"]):
            return None
        return self.roots[0].descendant_for_point_range(point, point)
