"""The things that have intent: functions, types, files and folders. Each is its own code and its parts."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from hashlib import sha256
from textwrap import dedent

from tree_sitter import Node as Syntax

from ...kernels import facts
from ...kernels.extraction.grammars import parse
from ...kernels.intent.fingerprint import Span, fingerprint
from ...kernels.intent.prompts import RECIPE
from ...kernels.languages import is_test_path, language_of
from ...kernels.links import Symbol
from ..graph.graph import Graph

ROOT = "./"
FILE, SUBSYSTEM = "file", "subsystem"
FILES_KEPT = 16

Place = tuple[str, str]
"""A path, which for a folder ends in a slash, and a qualified name or nothing."""


class Unit:
    """The overloads of a name are one unit."""

    def __init__(self, units: "Units", path: str, symbols: list[Symbol]) -> None:
        self._units, self._symbols = units, symbols
        self.path = path
        self.symbol = symbols[0].qualified if symbols else ""
        self.line = symbols[0].line if symbols else 1
        self.kind = symbols[0].kind if self.symbol else FILE if symbols else SUBSYSTEM

    @property
    def place(self) -> Place:
        return self.path, self.symbol

    @property
    def name(self) -> str:
        return self.symbol or self.path.rstrip("/").rpartition("/")[2]

    @property
    def title(self) -> str:
        language = language_of(self.path)
        words = (language.name if language else "", self.kind, self.name)
        return "whole repository" if self.path == ROOT else " ".join(filter(None, words))

    @cached_property
    def parts(self) -> list["Unit"]:
        return self._units.parts_of(self)

    @cached_property
    def height(self) -> int:
        return 1 + max((part.height for part in self.parts), default=-1)

    @cached_property
    def key(self) -> str:
        """The same for the same code, wherever it lies and however it is laid out."""
        own = []
        for each in self._symbols:
            source, span = self._units.source(self.path), (each.start_byte, each.end_byte)
            own += (fingerprint(self._units.syntax(self.path), source, span, self._holes, self.kind != FILE).hex(),)
            own += each.doc.split() if self.symbol else ()
        return key_of(self.title, *own, *sorted(part.key for part in self.parts))

    @property
    def code(self) -> str:
        """Without its parts, and after the comment that describes it."""
        pieces = []
        for symbol in self._symbols:
            source = self._units.source(self.path)
            opening = source[source.rfind(b"\n", 0, symbol.start_byte) + 1 : symbol.start_byte]
            kept, at = [b"" if opening.strip() else opening], symbol.start_byte
            for start, end in self._holes:
                if symbol.start_byte <= start and end <= symbol.end_byte:
                    kept.append(source[at:start])
                    at = max(at, end)
            lines = b"".join([*kept, source[at : symbol.end_byte]]).decode(errors="replace").split("\n")
            text = dedent("\n".join(line.rstrip() for line in lines if line.strip()))
            is_described = "".join(symbol.doc.split())[:40] in "".join(text.split())
            pieces.append(text if is_described else f"({symbol.doc})\n{text}")
        return "\n".join(pieces)

    def with_parts(self) -> Iterator["Unit"]:
        """Itself first, and then all that is in it."""
        yield self
        for part in self.parts:
            yield from part.with_parts()

    def holds(self, place: Place) -> bool:
        path, symbol = place
        if self.kind == SUBSYSTEM:
            return self.path == ROOT or path.startswith(self.path)
        return path == self.path and (not self.symbol or f"{symbol}.".startswith(f"{self.symbol}."))

    @cached_property
    def _holes(self) -> list[Span]:
        inner = (each for part in self.parts for each in part.with_parts())
        return sorted((symbol.start_byte, symbol.end_byte) for each in inner for symbol in each._symbols)


class Units:
    """Of one version of a repository. A file is parsed when a key in it is first asked for."""

    def __init__(self, graph: Graph, source: Callable[[str], bytes]) -> None:
        self.graph = graph
        self.source = lru_cache(FILES_KEPT)(source)
        self.syntax = lru_cache(FILES_KEPT)(self._syntax)
        self._units: dict[Place, Unit | None] = {}
        self._outlines: dict[str, tuple[dict[str, list[Symbol]], dict[str, list[str]]]] = {}

    def at(self, path: str, symbol: str = "") -> Unit | None:
        if (path, symbol) not in self._units:
            self._units[path, symbol] = self._find(path, symbol)
        return self._units[path, symbol]

    def parts_of(self, unit: Unit) -> list[Unit]:
        if unit.kind != SUBSYSTEM:
            names = self._outline(unit.path)[1].get(unit.symbol, ())
            return [part for name in names if (part := self.at(unit.path, name))]
        paths = sorted(self._folders[unit.path])
        product = [path for path in paths if path in self._product]
        parts = (part for path in product or paths if (part := self.at(path)))
        # A folder around one thing has nothing to add to it.
        return [part.parts[0] if part.kind == SUBSYSTEM and len(part.parts) == 1 else part for part in parts]

    def _find(self, path: str, symbol: str) -> Unit | None:
        if path.endswith("/"):
            return Unit(self, path, []) if path in self._folders else None
        symbols = self._outline(path)[0].get(symbol) if is_code(path) and self.graph.has(path) else None
        return Unit(self, path, symbols) if symbols else None

    def _syntax(self, path: str) -> Syntax:
        language = language_of(path)
        return parse(self.source(path), language.grammar if language else "").root_node

    def _outline(self, path: str) -> tuple[dict[str, list[Symbol]], dict[str, list[str]]]:
        """By name, the definitions, and the names of the parts. What lies in a function is only its code."""
        if path not in self._outlines:
            symbols = self.graph.symbols(path)
            named, parts, has_tests = {"": symbols[:1]}, dict[str, list[str]](), is_test_path(path)
            owners: dict[int, str | None] = {0: ""}
            taken = {""}
            for number, symbol in enumerate(symbols[1:], 1):
                name, owner = symbol.qualified, owners.get(symbol.parent)
                named.setdefault(name, []).extend([symbol] if name else [])
                is_type = symbol.kind in facts.TYPE_KINDS and symbol.kind != "variant"
                has_body = symbol.kind in facts.FUNCTION_KINDS or (symbol.kind == "property" and symbol.complexity > 0)
                is_left_out = symbol.flags & facts.DECLARATION or (symbol.flags & facts.TEST and not has_tests)
                if owner is not None and (is_type or has_body) and not is_left_out and name not in taken:
                    parts.setdefault(owner, []).append(name)
                    taken.add(name)
                owners[number] = None if has_body or owner is None else name if is_type and name in taken else owner
            self._outlines[path] = named, parts
        return self._outlines[path]

    @cached_property
    def _files(self) -> list[str]:
        """Those that define something."""
        return [path for path in self.graph.paths if is_code(path) and len(self.graph.symbols(path)) > 1]

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders: dict[str, set[str]] = {}
        for path in self._files:
            for inner, outer in zip((path, *_folders_around(path)), _folders_around(path), strict=False):
                folders.setdefault(outer, set()).add(inner)
        return folders

    @cached_property
    def _product(self) -> set[str]:
        """The files that are not tests, and the folders around them."""
        return {each for path in self._files if not is_test_path(path) for each in (path, *_folders_around(path))}


def is_code(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.is_code)


def key_of(*words: str) -> str:
    return sha256("\0".join((str(RECIPE), *words)).encode(errors="replace")).hexdigest()[:24]


def _folders_around(path: str) -> list[str]:
    """From the innermost."""
    return [path[: end + 1] for end in reversed(range(len(path))) if path[end] == "/"] + [ROOT]
