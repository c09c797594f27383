"""Blanks the macros that stand where the grammar allows no name, such as `API int f() LOCKS(mutex);`.

Their definitions are in other files, so they are known by their capitals and their place alone.
"""

import re
from dataclasses import dataclass

from .preprocessor import Span, blank

ARGUMENT_BYTES_MAX = 2000

_MACRO = re.compile(
    rb"\b(?=[A-Z_])(?<!::)(?<!->)(?<!\.)(?:_*[A-Z][A-Z0-9_]{2,}|__\w+|_[A-Z][a-z]\w*_)\b(?!\s*(?:[-+./|^?\]<>]|[=!]=|::))"
)
_OPENING = re.compile(rb"[ \t]*\(")
_PARENTHESIS = re.compile(rb"[()]")
_NEXT = re.compile(rb"\s*(\w+|\S|\Z)")
_LAST = re.compile(rb"\s*(\w+|\S|\Z)")  # It reads reversed text.
_BEFORE_A_TYPE = re.compile(
    rb"""\s*(?:(?:const|volatile)\s+)*
    (?:(?:void|int|char|long|short|unsigned|signed|float|double|bool|auto|static|inline|extern|struct|class|enum|union
        |typedef|template|namespace|using|constexpr|virtual|explicit|friend|typename|public|private|protected)\b
    |~|\[\[|(?!operator\b|const\b|volatile\b)[A-Za-z_]\w*(?:\s+[A-Za-z_]|\s*(?:[*&<]|::)|\s+\(\*\w+\)\s*\())""",
    re.VERBOSE,
)
_CLASS_HEAD = re.compile(rb"\s*(?!final\b)[A-Za-z_][\w:]*\s*(?:[{<]|:(?!:)|final\b|[A-Z_]\w*\s*[{:])")
_FUNCTION_NAME = re.compile(rb"\s*[A-Za-z_]\w*\s*\(")
_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z)")
_TEST = re.compile(rb"(?:\w+_)?(?:TEST|SCENARIO)(?:_\w+)?|UTEST(?:_\w)?")
_NOT_A_TEST = re.compile(rb"SUITE|_END|END_")
_EXTENSION = re.compile(
    rb"__(?:attribute|declspec|global|device|host|shared|constant|managed|forceinline|noinline|launch_bounds|restrict"
    rb"|inline|extension|align|grid_constant|cdecl|stdcall|user|iomem|force|thread)(?:__)?"
)
_CONSTRAINT = re.compile(rb"ENABLE_IF|REQUIRES")
_EMPTY_DEFAULT = re.compile(rb"= \{\}(?=[,)])")
_GUARDED_NAME = re.compile(rb"\n(?!(?:if|while|for|switch|return|else)\b)\w[\w \t*]*[ *](\(\w+\))[ \t]*\(")
_WRAPPED_HEAD = re.compile(rb"\s*\(((?!new\b|delete\b)\w+[\s*]+(?:\w+[\s*]+)*\w+\([^()]*\))\)")
_NO_EXPRESSION = re.compile(
    rb"[(,]\s*((?:const|unsigned|signed|void|bool|char|short|int|long|float|double|struct|\w+_t)\b[\w *&]*"
    rb"|\w+ ?\*+|[-+*/%&|^<>=!]{1,2})(?=[,)])"
)
_MULTIPLIES = re.compile(rb"\w+ \* ")
_SPECIFIER = re.compile(rb"DEVICE|HOST|INLINE|CONSTEXPR|API|EXPORT|EXPLICIT|NODISCARD|DEPRECATED")
_NO_TYPE = frozenset(
    b"return else do case goto new delete throw sizeof if while for switch co_return co_await and or not static inline"
    b" extern const volatile typedef virtual explicit friend constexpr struct class union enum namespace using typename"
    b" unsigned signed long short operator mutable register".split()
)
_AFTER_PARAMETERS = frozenset({b"const", b"noexcept", b"override", b"final"})
_STATEMENT_ENDS = frozenset({b"", b";", b"{", b"}", b":"})


@dataclass
class Blanked:
    name: str
    span: Span
    is_attribute: bool = False
    """It is inside a declaration, so it runs nothing. One that starts a statement may."""


class Annotations:
    def __init__(self, code: bytearray) -> None:
        self.code = code
        self.blanked: list[Blanked] = []
        self.tests: dict[int, Blanked] = {}
        """The heads of test cases, by offset. Each now reads as that of a function."""
        self.conditions: set[int] = set()
        """The offsets of macros such as `ENABLE_IF(condition)`. Each now reads as a parameter with that default."""
        self._simplify()
        done = 0
        for match in _MACRO.finditer(bytes(code)):
            start, end = match.span()
            if start < done:
                continue
            if opening := _OPENING.match(code, end):
                end = self._closing(opening.end())
            if end and self._rewrite(match[0], start, end):
                done = end

    def _simplify(self) -> None:
        """The grammar misreads two more things: a default argument of `{}`, and `Type (name)(int)`."""
        code = bytes(self.code)
        for default in _EMPTY_DEFAULT.finditer(code):
            self.code[default.start() : default.end()] = b"= 0 "
        for name in _GUARDED_NAME.finditer(code):
            self.code[name.start(1)] = self.code[name.end(1) - 1] = ord(" ")

    def _rewrite(self, name: bytes, start: int, end: int) -> bool:
        following = _NEXT.match(self.code, end)
        after = bytes(following[1]) if following else b""
        if after == b"{" and self._is_test(name, start, end):
            blank(self.code, start, end)
            self.code[start : start + 5] = b"T t()"
            self.tests[start] = Blanked(name.decode(), (start, end))
        elif after in (b">", b",") and _CONSTRAINT.search(name):
            has_condition = end > start + len(name) and name.endswith((b"ENABLE_IF", b"REQUIRES"))
            blank(self.code, start, start + len(name) if has_condition else end)
            self.code[start : start + 5] = b"int= " if has_condition else b"int=0"
            self.conditions.add(start)
        elif _EXTENSION.fullmatch(name) or self._is_annotation(start, end, end > start + len(name), after):
            blank(self.code, start, end)
            is_attribute = self._before(start)[0] not in (*_STATEMENT_ENDS, b",")
            self.blanked.append(Blanked(name.decode(), (start, end), is_attribute))
        else:
            if end > start + len(name) and b"_" in name:
                self._simplify_arguments(start, start + len(name), end, after)
            return False
        return True

    def _simplify_arguments(self, start: int, opening: int, end: int, after: bytes) -> None:
        """A macro may be given what no function can be: a type, an operator, or a function's whole head."""
        code = self.code
        if after in (b"{", b";") and (head := _WRAPPED_HEAD.fullmatch(code, opening, end)):
            if self._before(start)[0] in _STATEMENT_ENDS and not _MULTIPLIES.match(head[1]):
                blank(code, start, head.start(1))
                blank(code, end - 1, end)
        elif spans := [
            each.span(1) for each in _NO_EXPRESSION.finditer(code, opening, end) if self._is_own(each, opening)
        ]:
            before = self._before(start)[0]
            if not _is_name(before) and before not in (b"*", b"&", b">", b"~") and after != b"{":
                for span in spans:
                    blank(code, *span)
                    code[span[0]] = ord("0")

    def _is_own(self, argument: re.Match[bytes], opening: int) -> bool:
        """As against a cast, or an argument of an inner call."""
        return (
            self.code.count(b"(", opening, argument.start(1)) == self.code.count(b")", opening, argument.start(1)) + 1
        )

    def _is_test(self, name: bytes, start: int, end: int) -> bool:
        is_named_so = _TEST.fullmatch(name) and not _NOT_A_TEST.search(name)
        return bool(is_named_so) and end > start + len(name) and self._before(start)[0] in _STATEMENT_ENDS

    def _is_annotation(self, start: int, end: int, has_arguments: bool, after: bytes) -> bool:
        code = self.code
        if after in (b")", b",", b"*", b"&") and not has_arguments:
            return False
        before, before_start = self._before(start)
        if before in (b"class", b"struct", b"union", b"enum"):
            return bool(_CLASS_HEAD.match(code, end)) or (before == b"class" and _is_name(after) and after != b"final")
        if before in _AFTER_PARAMETERS:
            earlier = self._before(before_start)[0]
            if earlier == b")" or earlier in _AFTER_PARAMETERS:
                return True
        if before == b")":
            return self._ends_parameters(before_start)
        if after in (b";", b"=", b"{", b",", b")"):
            return self._ends_declarator(before, before_start)
        if _BEFORE_A_TYPE.match(code, end):
            return before not in (b"=", b"return", b"new", b'"')
        if _FUNCTION_NAME.match(code, end) and after not in _NO_TYPE:
            if before in (b"*", b"&") or (_is_name(before) and before not in _NO_TYPE):
                return True  # a calling convention
            # Left alone, it is a return type. That cannot be so before a constructor.
            is_specifier = _SPECIFIER.search(code, start, end) and b"_" in code[start:end] and b"::" in code
            return (
                bool(is_specifier)
                or self._names_a_constructor(after, start)
                or (has_arguments and self._is_alone(before, end))
            )
        return self._is_alone(before, end) and (
            (_is_name(after) and (has_arguments or b"_" in code[start:end])) or (after in b"}" and before != b",")
        )

    def _is_alone(self, before: bytes, end: int) -> bool:
        return (before in _STATEMENT_ENDS or before == b",") and _LINE_END.match(self.code, end) is not None

    def _names_a_constructor(self, name: bytes, start: int) -> bool:
        nearby = self.code[max(0, start - 4 * ARGUMENT_BYTES_MAX) : start]
        return (
            any(
                (at := nearby.rfind(keyword + name)) >= 0 and nearby[at + len(keyword + name) :][:1] in b" \r\n:{<"
                for keyword in (b"class ", b"struct ")
            )
            and b"::" in self.code
        )

    def _ends_parameters(self, closing: int) -> bool:
        """As against the condition of an `if`, or a cast."""
        depth, at = 1, closing
        while depth and at > max(0, closing - ARGUMENT_BYTES_MAX):
            at -= 1
            depth += (self.code[at] == 41) - (self.code[at] == 40)
        name, name_start = self._before(at)
        if depth or name in _NO_TYPE:
            return False
        if _is_name(name):
            earlier = self._before(name_start)[0]
            return earlier not in _STATEMENT_ENDS or not (name.isupper() or b"each" in name)
        return b"operator" in self.code[max(0, at - 12) : at]

    def _ends_declarator(self, name: bytes, name_start: int) -> bool:
        """Whether a type and a variable's name have gone before."""
        if name == b"]":
            return True
        if not _is_name(name) or name in _NO_TYPE or name in (b"int", b"char", b"double"):
            return False
        earlier, earlier_start = self._before(name_start)
        if earlier == b"const":
            return self._before(earlier_start)[0] == b"*"
        return earlier in (b"*", b"&", b">", b"long", b"class") or (_is_name(earlier) and earlier not in _NO_TYPE)

    def _before(self, offset: int) -> tuple[bytes, int]:
        """The token before an offset, and where it starts."""
        for width in (96, 16384):
            match = _LAST.match(self.code[max(0, offset - width) : offset][::-1])
            if match and match[1] and (match.end() < width or width > 96):
                return bytes(match[1][::-1]), offset - match.end()
        return b"", 0

    def _closing(self, offset: int) -> int:
        depth = 1
        for parenthesis in _PARENTHESIS.finditer(self.code, offset, offset + ARGUMENT_BYTES_MAX):
            depth += 1 if parenthesis[0] == b"(" else -1
            if not depth:
                return parenthesis.end()
        return 0


def _is_name(token: bytes) -> bool:
    return token[:1].isalpha() or token[:1] == b"_"
