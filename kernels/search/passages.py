"""The text that stands for each symbol of a file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import facts
from ..languages import is_test_path
from ..links import Symbol

TEST_BODY_BYTES_MAX = 300
"""A test is sought by its name and its subject, which come first. The rest can be most of a repository."""

# What a file is named after when its own name only marks the root of a folder.
_FOLDER_ROOTS = frozenset({"__init__", "mod", "index", "lib", "main", "readme"})
_OWN_TEXT_KINDS = facts.FUNCTION_KINDS | facts.TYPE_KINDS | facts.MODULE_KINDS | {"section"}
_COMMENT_STARTS = (b"//", b"/*", b"*", b"# ", b"#[", b"#:", b"-- ", b"@")
_COMMENT_LINES_MAX = 400
_RE_EXPORT = re.compile(rb"\n[ \t]*(?:pub use [^;]*|export (?:type )?\{[^}]*)| as (\w+)\b")
_LAST_NAME = re.compile(rb"\b(\w+)\s*[,}]")
_LICENCE = re.compile(rb"copyright|spdx-license", re.IGNORECASE)


class Passage(NamedTuple):
    name: str
    owner: str
    summary: str
    body: bytes
    """With the comment above it, and without the definitions inside it, so the narrowest match wins."""


def passages(path: str, symbols: Sequence[Symbol], source: bytes) -> Iterator[Passage]:
    """One for each symbol. A file's name is that of the file, and its owner is its folder."""
    is_test = is_test_path(path)
    # A field of a test's class is found by its own name, and by the text of that class.
    starts = [0] + [
        each.end_byte if is_test and each.kind == "field" else _with_comment(source, each.start_byte)
        for each in symbols[1:]
    ]
    body_bytes_max = TEST_BODY_BYTES_MAX if is_test else None
    holes: dict[int, list[tuple[int, int, bytes]]] = {}
    for symbol, start in zip(symbols[1:], starts[1:], strict=True):
        # A field describes its type, and a closure is a part of its function, so those stay in both.
        is_part = symbol.kind not in _OWN_TEXT_KINDS or symbols[symbol.parent].kind in facts.FUNCTION_KINDS
        if not symbol.parent or not is_part:
            holes.setdefault(symbol.parent, []).append((start, symbol.end_byte, symbol.name.encode()))
    for number, (symbol, start) in enumerate(zip(symbols, starts, strict=True)):
        end = symbol.end_byte if number else len(source)
        if number in holes:
            pieces = []
            for hole_start, hole_end, name in sorted(holes[number]):
                pieces += source[start:hole_start], name if number else b""
                start = max(start, hole_end)
            body = b" ".join([*pieces, source[start:end]])
        else:
            body = source[start:end]
        name, owner = (symbol.name, symbol.qualified.removesuffix(symbol.name)) if number else _file_names(path)
        summary = "" if not number and _LICENCE.search(symbol.doc.encode()) else symbol.doc
        yield Passage(name, owner, summary, body[:body_bytes_max])


def re_exports(top_level: bytes) -> set[str]:
    """The names that a file imports in order to offer them. Python marks one by `name as name`."""
    found: set[bytes] = set()
    for match in _RE_EXPORT.finditer(b"\n" + top_level):
        if not match[1]:
            found.update(_LAST_NAME.findall(match[0] + b","))
        elif match.string.endswith(b" " + match[1], 0, match.start()):
            found.add(match[1])
    return {name.decode() for name in found}


def _file_names(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    if folder and stem.lower() in _FOLDER_ROOTS:
        folder, _, stem = folder.rpartition("/")
    return stem, folder


def _with_comment(source: bytes, start: int) -> int:
    """Where the comment that ends just above `start` begins."""
    line_start = source.rfind(b"\n", max(start - 200, 0), start) + 1
    if source.endswith(b"\n\n", 0, line_start):
        return start
    for _ in range(_COMMENT_LINES_MAX):
        if not line_start:
            break
        above = source.rfind(b"\n", 0, line_start - 1) + 1
        if not source[above : min(line_start, above + 80)].lstrip().startswith(_COMMENT_STARTS):
            break
        start = line_start = above
    return start
