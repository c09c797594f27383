"""The function that a user means, with its graphs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ...errors import Ambiguous, WakelineError
from ...kernels import facts
from ...kernels.flow.builder import has_flow
from ...kernels.flow.functions import Function, Outline, SourceFile
from ...kernels.flow.graph import FlowGraph, NoGraph
from ...kernels.languages import language_of
from ...projections.graph import parts
from ...projections.graph.graph import Node
from ..answer import Row
from ..session import Session


def source_file(session: Session, path: str) -> SourceFile:
    language = language_of(path)
    if language is None or not has_flow(language):
        raise WakelineError(f"{path}: control flow is not modelled for {language.name if language else 'this file'}")
    return SourceFile(session.source(path), language, session.graph.symbols(path))


class Studied:
    def __init__(self, session: Session, typed: str, syntax: bool = False) -> None:
        self._session, self._wants_syntax = session, syntax
        self.path, self.file, self.function = _meant(session, typed)
        self.fallback = ""
        """Why `graph` is not from a compiler, where it could have been."""

    @cached_property
    def outline(self) -> Outline:
        with self.bounded():
            return self.file.outline(self.function)

    @contextmanager
    def bounded(self) -> Iterator[None]:
        try:
            yield
        except NoGraph as reason:
            raise WakelineError(f"{self.place()} {self.function.label} is too large: {reason}") from None

    @cached_property
    def graph(self) -> FlowGraph:
        from .compiling import Compiler

        written, compiler = self.outline.graph, Compiler(self._session, self.path, self.file)
        if compiler.applies and not self._wants_syntax:
            try:
                return compiler.graph(self.function)
            except NoGraph as reason:
                from ...kernels.redaction import mask

                self.fallback = mask(str(reason).encode()).decode(errors="replace")
        return written

    def place(self, line: int = 0) -> str:
        return f"{self.path}:{line or self.function.line}"

    def fields(self) -> Row:
        function = self.function
        return {"path": self.path, "line": function.line, "end_line": function.end_line, "symbol": function.label}

    def notes(self) -> list[str]:
        notes = [f"this is the syntax graph, because {self.fallback}"] if self.fallback else []
        if self.function.node.has_error:
            notes.append("the parser could not read all of this function, so its syntax graph may lack parts")
        return notes


def _meant(session: Session, typed: str) -> tuple[str, SourceFile, Function]:
    nodes = session.symbol(typed)
    if all(node.symbol.flags & facts.DECLARATION for node in nodes):
        nodes = parts.with_bodies(session.graph, nodes)
    files = {path: source_file(session, path) for path in dict.fromkeys(node.path for node in nodes)}
    found = [(node.path, function) for node in nodes if (function := files[node.path].function_of(node.symbol))]
    if len(nodes) == 1 and (at := re.search(r"(?<!:):(\d+)(?::\d+)?\s*$", typed)):
        path, line = nodes[0].path, int(at[1])
        around = [each for each in files[path].functions if each.line <= line <= each.end_line]
        if around and not (found and found[0][1].line == line):
            found = [(path, next((each for each in around if each.line == line), around[-1]))]
    if len(found) > 1:
        raise Ambiguous(
            f"{len(found)} functions match {typed!r}; name one as path:line", [_row(*each) for each in found]
        )
    if not found:
        raise _no_body(nodes[0], files[nodes[0].path])
    path, function = found[0]
    return path, files[path], function


def _no_body(node: Node, file: SourceFile) -> WakelineError:
    symbol = node.symbol
    inside = [each for each in file.functions if symbol.start_byte <= each.node.start_byte < symbol.end_byte]
    what = "has no body" if symbol.kind in facts.FUNCTION_KINDS - {"macro"} else f"is no function, but a {symbol.kind}"
    advice = "; name one of the functions in it" if inside else ""
    return WakelineError(
        f"{node.path}:{symbol.line} {node.label} {what}{advice}", [_row(node.path, each) for each in inside]
    )


def _row(path: str, function: Function) -> Row:
    return {"path": path, "line": function.line, "symbol": function.label}
