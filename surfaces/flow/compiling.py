"""A function's graph by way of a compiler, which gets the indexed text of its file and of all that the file needs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from ...kernels.flow.bytecode import bytecode_graph
from ...kernels.flow.compiled import Subject
from ...kernels.flow.functions import Function, SourceFile
from ...kernels.flow.graph import FlowGraph, NoGraph
from ...kernels.flow.llvm import NotEmitted, llvm_graph
from ...workspace import compilers
from ...workspace.compilers import CompileFailed, Flags
from ...workspace.text import as_utf8
from ..session import Session

FILES_MAX = 3000

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include(?:_next)?[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
_PACKAGE = re.compile(r"(?>\s|//[^\n]*|/\*.*?\*/)*+package\s+(\w+(?:\.\w+)*)\s*;", re.DOTALL)


class Compiler:
    """For the functions of one file, which is compiled at most once in each way."""

    def __init__(self, session: Session, path: str, file: SourceFile) -> None:
        self._session, self._path, self._file = session, path, file
        self._outputs: dict[bool, str | CompileFailed] = {}

    @property
    def applies(self) -> bool:
        return self._file.language.family in ("c", "java")

    def graph(self, function: Function) -> FlowGraph:
        if function.symbol is None:
            raise NoGraph("a function without a name is read from its syntax")
        if self._file.language.grammar == "cuda":
            raise NoGraph("CUDA is not compiled")
        name, is_java = function.symbol.name, self._file.language.family == "java"
        rivals = [
            each for each in self._file.functions if each.symbol and each.symbol.name == name and each != function
        ]
        lines = {function.line, function.end_line}
        namesakes = sum(bool(lines & {each.line, each.end_line}) for each in rivals)
        subject = Subject(name, function.line, function.end_line, self._file.source.split(b"\n"), namesakes)
        if is_java:
            return bytecode_graph(self._output(), subject, function.symbol.kind == "constructor")
        try:
            return llvm_graph(self._output(), posixpath.basename(self._path), subject)
        except NotEmitted:
            return llvm_graph(self._output(unused_too=True), posixpath.basename(self._path), subject)

    def _output(self, unused_too: bool = False) -> str:
        if unused_too not in self._outputs:
            try:
                is_java = self._file.language.family == "java"
                self._outputs[unused_too] = self._run_javac() if is_java else self._run_clang(unused_too)
            except CompileFailed as failure:
                self._outputs[unused_too] = failure
        if isinstance(output := self._outputs[unused_too], CompileFailed):
            raise NoGraph(str(output))
        return output

    def _run_clang(self, unused_too: bool) -> str:
        from ...kernels.languages.c.flow import is_cpp

        root, by_name = self._session.tree.root, _by_file_name(self._paths())
        files, guessed, waiting = {}, {}, [self._path]
        for path in waiting:
            if path in files:
                continue
            files[path] = self._source(path, len(files))
            for sign, spelled in _INCLUDE.findall(files[path]):
                spelling = posixpath.normpath(spelled.decode(errors="replace"))
                waiting += (namesakes := by_name.get(posixpath.basename(spelling), []))
                fitting = [each for each in namesakes if f"/{each}".endswith(f"/{spelling}")]
                if nearest := max(fitting, key=lambda each: _shared_folders(each, path), default=None):
                    # A folder that is only guessed must not hide a header of the system.
                    guessed["-iquote" if sign == b'"' else "-idirafter", root / nearest.removesuffix(spelling)] = None
        recorded = compilers.recorded_flags(root, self._path)
        flags = recorded or Flags()
        flags = flags._replace(folders=[*flags.folders, *guessed])
        try:
            reads_as_cpp = is_cpp(self._file.source, self._file.language) or (
                self._file.language.name == "c-header" and "++" in flags.standard
            )
            return compilers.llvm_ir(root, files, self._path, reads_as_cpp, flags, unused_too)
        except CompileFailed as failure:
            helps = recorded is None and "clang failed" in str(failure)
            raise CompileFailed(f"{failure}; a compile_commands.json may help" if helps else str(failure)) from None

    def _run_javac(self) -> str:
        """The file's needs are the files named after any word in it, and theirs in turn."""
        from ...kernels.languages.java.flow import without_annotations

        nearest_first = sorted(self._paths(), key=lambda each: -_shared_folders(each, self._path))
        by_name = _by_file_name(nearest_first)
        files: dict[str, bytes] = {}
        waiting = [self._path]
        for path in waiting:
            source = self._source(path, len(files))
            package = declared[1] if (declared := _PACKAGE.match(source.decode(errors="replace"))) else ""
            if (place := posixpath.join(*package.split("."), posixpath.basename(path))) not in files:
                files[place] = source = without_annotations(source) if b"@" in source else source
                for word in set(re.findall(r"[\w$]+", source.decode(errors="replace"))):
                    waiting += by_name.pop(f"{word}.java", [])
        try:
            return compilers.bytecode_listing(files, next(iter(files)))
        except CompileFailed as failure:
            helps = re.search("does not exist|cannot find symbol", str(failure))
            raise CompileFailed(f"{failure}; name libraries in CLASSPATH" if helps else str(failure)) from None

    def _source(self, path: str, files_so_far: int) -> bytes:
        if files_so_far >= FILES_MAX:
            raise CompileFailed(f"it needs more than {FILES_MAX:,} files to compile")
        if self._session.graph.has(path):
            return self._session.source(path)
        try:
            return as_utf8((self._session.tree.root / path).read_bytes())
        except OSError as error:
            raise CompileFailed(f"it needs {path}, which cannot be read: {error.strerror}") from None

    def _paths(self) -> list[str]:
        """The index takes a generated table for minified code and skips it, but a compiler still needs it."""
        graph = self._session.graph
        return sorted(path for path, file in graph.files.items() if graph.has(path) or file.skipped == "minified")


def _by_file_name(paths: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in paths:
        found[posixpath.basename(path)].append(path)
    return found


def _shared_folders(one: str, other: str) -> int:
    return len(PurePosixPath(posixpath.commonpath([one, other])).parts)
