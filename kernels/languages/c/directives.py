"""The first layer of the extractor: what the preprocessor's directives define, include and call."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any

from ... import facts as f
from ...extraction.extractor import SIGNATURE_CHARACTERS_MAX, Extractor, summary
from ...extraction.grammars import parse
from ...facts import Definition, Parameter
from . import terms
from .annotations import Annotations
from .macros import handings
from .preprocessor import Macro, Preprocessed, Span

_NAME = re.compile(rb"(\.|->|#)?[\s\\]*\b([A-Za-z_]\w*(?:::[A-Za-z_]\w*)*)(\s*(?:\(|##|<<<))?")
_WORD = re.compile(rb"\w+")
_OPENS_NAMESPACE = re.compile(rb"[\s\\]*namespace\s+(\w+)[\s\\]*\{[^}]*")
_NAMESPACE_MACRO = re.compile(r"(?=.*(?:NAMESPACE|(?:^|_)NS(?:_|$))).*(?:(BEGIN|START|OPEN)|END|CLOSE)")
_ONLY_CPP = re.compile(rb"::|\b(?:template\s*<|(?:class|namespace|using|virtual|operator|constexpr)\s+[\w{]|public:)")
_KEYWORDS = frozenset(
    b"alignof asm auto bool break case catch char class const constexpr continue decltype default defined delete do"
    b" double else enum extern false float for goto if inline int long namespace new noexcept nullptr operator private"
    b" public return short signed sizeof static static_assert struct switch template this throw true try typedef"
    b" typename typeof union unsigned using virtual void volatile while NULL".split()
)


class Directives(Extractor):
    def __init__(self, source: bytes, grammar_name: str) -> None:
        self.file = Preprocessed(source)
        self.annotations = Annotations(self.file.code)
        code = bytes(self.file.code)
        if b"<<<" in code and grammar_name != "c":
            grammar_name = "cuda"
        elif not grammar_name:
            grammar_name = "cpp" if _is_cpp(code) else "c"
        super().__init__(code, grammar_name)
        self.source = source
        self.is_c = grammar_name == "c"
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
        self._in_branch: dict[tuple[Span, str], int] = {}

    def read_directives(self) -> None:
        self.data = [each.spelling for each in self.file.includes]
        for include in self.file.includes:
            self.site_at(f.IMPORTS, include.spelling[1:], self.make(f.MODULE, include.spelling), 0, include.byte)
        for macro in self.file.macros:
            self._define_macro(macro)
        own = {macro.name.encode() for macro in self.file.macros}
        for offset, condition in self.file.tested:
            is_first = offset == self.file.tested[0][0]
            for word in _WORD.finditer(condition):
                # The first condition is mostly an include guard, which is no definition.
                if word[0][:1].isalpha() and word[0] != b"defined" and (not is_first or word[0] in own):
                    self._refer(word[0].decode(), 0, offset + word.start())

    def refer_to_annotations(self) -> None:
        """A blanked macro belongs to the innermost definition around it."""
        starts = sorted((each.start_byte, number) for number, each in enumerate(self.definitions))
        for blanked in self.annotations.blanked:
            start, end = blanked.span
            if blanked.name.startswith("__"):
                continue
            holder = starts[bisect_left(starts, (start + 1, 0)) - 1][1]
            while holder and self.definitions[holder].end_byte < start:
                holder = self.definitions[holder].parent
            text, named = self.source[start:end].partition(b'"')[0], len(blanked.name) * blanked.is_attribute
            if named:
                self._refer(blanked.name, holder, start)
            self.scan(b" " * named + text[named:], start, holder, frozenset(), calls_only=True)

    def note_opening_macros(self) -> None:
        """Only the file that defines `LIB_BEGIN_NAMESPACE` knows which namespace that is."""
        offsets, stacks = [0], [list[str]()]
        for blanked in self.annotations.blanked:
            if macro := _NAMESPACE_MACRO.match(blanked.name):
                offsets.append(blanked.span[0])
                stacks.append([blanked.name, *stacks[-1]] if macro[1] else stacks[-1][1:])
        for each in self.definitions[1:] if len(offsets) > 1 else ():
            is_wanted = not each.parent and (each.kind in ("function", "import") or each.kind in f.TYPE_KINDS)
            if is_wanted and (stack := stacks[bisect_right(offsets, each.name_byte) - 1]):
                each.bases += (self.make(terms.OPENED_BY, " ".join(stack)),)

    def _define_macro(self, macro: Macro) -> None:
        parameters: list[bytes] = _WORD.findall(macro.parameters or b"")
        is_function = macro.parameters is not None
        number = self.define_at(
            macro.name,
            "macro" if is_function else "constant",
            macro.name_byte,
            macro.span,
            flags=terms.MACRO | terms.INTERNAL,
            signature=self.spelled(macro.span[0], macro.body_byte if is_function else macro.span[1]),
            parameters=(Parameter("", variadic=True),) if is_function else (),
        )
        if opened := _OPENS_NAMESPACE.fullmatch(macro.body):
            # Files that use this macro seem to declare globally what their users find in this namespace.
            namespace = self.define_at(opened[1].decode(), "namespace", macro.name_byte, macro.span, flags=f.UNLISTED)
            self.definitions[number].bases = (self.make(terms.OPENS, opened[1].decode()),)
            everything = self.make(terms.GLOBAL)
            self.define_at("*", "import", macro.name_byte, macro.span, namespace, flags=f.UNLISTED, type=everything)
            opening = self.make(terms.QUALIFIER, opened[1].decode(), 0, (everything,))
            self.define_at("*", "import", macro.name_byte, macro.span, flags=f.UNLISTED, type=opening)
        else:
            if not is_function and macro.body.strip().decode(errors="replace").isidentifier():
                self.definitions[number].type = self.make(terms.VALUE_NAME, macro.body.strip().decode())
            self.scan(macro.body, macro.body_byte, number, frozenset(parameters))
            if parameters and self.is_c:
                listed = dict.fromkeys(handings(macro.body, parameters))
                self.definitions[number].bases = tuple(
                    self._hands(number, *each) for each in listed if each[1].encode() not in _KEYWORDS
                )

    def _hands(self, macro: int, parameter: int, callee: str, argument: int) -> int:
        if not callee:
            return self.make(terms.HANDS, str(parameter))
        onward = self.make(terms.HANDED, str(argument), 0, (self.make(terms.VALUE_NAME, callee, macro), 0))
        return self.make(terms.HANDS, str(parameter), 0, (onward,))

    def scan(self, text: bytes, offset: int, holder: int, bound: frozenset[bytes], calls_only: bool = False) -> None:
        """Find sites by their look, in text that need not be whole statements."""
        anything = self.make(f.KEYWORD, "*", 0, (0,))
        for match in _NAME.finditer(text):
            before, name, after = match[1], match[2], (match[3] or b"").strip()
            if before == b"#" or after == b"##" or name in bound or name in _KEYWORDS or name.startswith(b"__"):
                continue
            if not after and (before or (calls_only and match.start())):
                continue
            *qualifiers, last = name.decode().split("::")
            outer: tuple[int, ...] = ()
            for qualifier in qualifiers:
                outer = (self.make(terms.QUALIFIER, qualifier, holder, outer),)
            named = 0 if before else self.make(terms.VALUE_NAME, last, holder, outer)
            if after and named:
                named = self.make(f.CALL, operands=(named, anything))
            self.site_at(f.CALLS if after else f.REFERS, last, named, holder, offset + match.end(2) - len(last))

    def _refer(self, name: str, holder: int, byte: int) -> None:
        self.site_at(f.REFERS, name, self.make(terms.VALUE_NAME, name, holder), holder, byte)

    # Places

    def line_of(self, byte: int) -> int:
        return bisect_right(self._line_starts, byte)

    def site_at(self, role: int, name: str, expression: int, holder: int, byte: int) -> None:
        self.sites.append((role, name, expression, holder, self.line_of(byte), byte))

    def spelled(self, start: int, end: int) -> str:
        words = self.source[start : min(end, start + 4 * SIGNATURE_CHARACTERS_MAX)].decode(errors="replace").split()
        return " ".join(word for word in words if word != "\\").rstrip(":;{ ")[:SIGNATURE_CHARACTERS_MAX]

    def define_at(self, name: str, kind: str, name_byte: int, span: Span, parent: int = 0, **fields: Any) -> int:
        start, end = span
        lines = self.line_of(name_byte), self.line_of(start), self.line_of(max(start, end - 1))
        definition = Definition(name, kind, parent, *lines, name_byte, start, end, **fields)
        definition.complexity = int(kind in f.FUNCTION_KINDS)
        if not definition.flags & f.UNLISTED:
            definition.doc = self.doc_above(start)
        if branch := self._unlikely_branch(name_byte):
            definition.flags |= terms.UNLIKELY
            if not parent and kind in f.FUNCTION_KINDS and self.is_c and not definition.flags & f.UNBOUND:
                self._in_branch[branch, name] = len(self.definitions)
        self.definitions.append(definition)
        return len(self.definitions) - 1

    def in_same_branch(self, name: str, byte: int) -> int:
        """The function of this name in the same unlikely branch, which outranks its likelier namesakes there."""
        branch = self._unlikely_branch(byte) if self._in_branch else None
        number = self._in_branch.get((branch, name)) if branch else None
        return self.make(f.DEFINITION, "", number) if number else 0

    def _unlikely_branch(self, byte: int) -> Span | None:
        branches = self.file.unlikely
        at = bisect_left(branches, (byte, byte)) - 1
        return branches[at] if at >= 0 and byte < branches[at][1] else None

    def doc_above(self, start: int) -> str:
        comments, lines = self.file.comments, []
        for at in range(bisect_left(comments, (start, 0)) - 1, -1, -1):
            begin, end = comments[at]
            if start - end > 80 or self.source[end:start].strip() or self.source.count(b"\n", end, start) > 1:
                break
            if self.source[self._line_starts[self.line_of(begin) - 1] : begin].strip():
                break
            lines[:0] = self.source[begin:end].decode(errors="replace").splitlines()
            start = begin
        return summary(line.strip().removesuffix("*/").lstrip("/*!") for line in lines) if lines else ""


def _is_cpp(header: bytes) -> bool:
    if _ONLY_CPP.search(header):
        return True
    return parse(header, "c").root_node.has_error and not parse(header, "cpp").root_node.has_error
