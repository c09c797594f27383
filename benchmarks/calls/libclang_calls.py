"""C and C++: libclang compiles each file, and calls are linked to definitions in other files by their USR."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from ctypes import byref, c_uint
from functools import cache
from os.path import relpath
from pathlib import Path

from clang.cindex import Cursor, Diagnostic, File, Index, c_object_p, conf
from clang.cindex import CursorKind as Kind
from rows import NO_ANSWER, NO_TARGET, Row

FUNCTIONS = (Kind.FUNCTION_DECL, Kind.CXX_METHOD, Kind.CONSTRUCTOR, Kind.FUNCTION_TEMPLATE)
TYPES = (Kind.TYPE_REF, Kind.TEMPLATE_REF)
NAMES = (Kind.DECL_REF_EXPR, Kind.MEMBER_REF_EXPR)

Place = tuple[str, int]


def clang_calls(root: Path, suffixes: list[str], flags: list[str]) -> Iterator[Row]:
    headers = subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip()
    definitions: defaultdict[str, set[Place]] = defaultdict(set)
    calls: set[tuple[Place, str, Place, str]] = set()
    with chdir(root):
        for path in sorted(path for path in Path().rglob("*") if path.suffix in suffixes):
            unit = Index.create().parse(path, ["-w", "-resource-dir", headers, *flags])
            if errors := [each for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
                print(f"{path} is not judged: {errors[0].spelling}", file=sys.stderr)
                continue
            for cursor in _walk([each for each in unit.cursor.get_children() if _place(each) != NO_TARGET]):
                if cursor.kind in FUNCTIONS and cursor.is_definition():
                    definitions[cursor.get_usr()].add(_place(cursor))
                elif cursor.kind in (Kind.CALL_EXPR, Kind.CXX_NEW_EXPR):
                    calls.update(_call(cursor))
    for place, name, target, undefined in calls:
        # Where several programs define the function, only the linker could say which is meant.
        linked = definitions.get(undefined, {target})
        yield Row(*place, name, *(min(linked) if len(linked) == 1 else NO_ANSWER))


def _walk(pending: list[Cursor]) -> Iterator[Cursor]:
    while pending:
        yield (cursor := pending.pop())
        pending += cursor.get_children()


def _call(call: Cursor) -> Iterator[tuple[Place, str, Place, str]]:
    """Nothing unless the name is written there, as it is not for an operator, an implicit call or a macro's body."""
    children = list(call.get_children())
    made = children[-1] if call.kind == Kind.CXX_NEW_EXPR and children else call
    if made.kind != Kind.CALL_EXPR:
        return
    if made.referenced is not None and made.referenced.kind == Kind.CONSTRUCTOR:
        name = next(
            (each for each in children if each.kind in TYPES and each.referenced.spelling == made.spelling), call
        )
        spelling, target = made.spelling, (_place(made.referenced.semantic_parent), "")
    else:
        name = children[0] if children and made is call else None
        while name is not None and name.kind in (Kind.UNEXPOSED_EXPR, Kind.PAREN_EXPR):
            name = next(name.get_children(), None)
        # The first child may also be an operator's operand.
        if name is None or name.kind not in NAMES or call.spelling not in ("", name.spelling):
            return
        overloaded = (each.spelling for each in name.get_children() if each.kind == Kind.OVERLOADED_DECL_REF)
        spelling, target = name.spelling or next(overloaded, ""), _target(call)
    path, line, offset = _written_at(name)
    if spelling.isidentifier() and _place(name) != NO_TARGET and _words(path).get(offset) == spelling:
        yield (path, line), spelling, *target


def _target(call: Cursor) -> tuple[Place, str]:
    """The definition, or else the declaration and the USR under which another file may define it."""
    called = call.referenced
    if called is None or called.kind == Kind.OVERLOADED_DECL_REF:
        return NO_ANSWER, ""
    if called.kind not in FUNCTIONS:
        is_global = called.kind == Kind.VAR_DECL and called.semantic_parent.kind not in FUNCTIONS
        return _place(called) if is_global else NO_TARGET, ""
    # A builtin is declared where it is first called, with no return type before its name.
    if called.kind == Kind.FUNCTION_DECL and called.extent.start == called.location:
        return NO_TARGET, ""
    if (definition := called.get_definition()) is not None:
        return _place(definition), ""
    return _place(called), "" if _place(called.canonical) == NO_TARGET else called.get_usr()


def _place(cursor: Cursor) -> Place:
    path, line, _ = _written_at(cursor)
    return NO_TARGET if path.startswith("..") else (path, line)


def _written_at(cursor: Cursor) -> tuple[str, int, int]:
    # `Cursor.location` would put a macro's arguments at the macro's name.
    file, line, offset = c_object_p(), c_uint(), c_uint()
    conf.lib.clang_getFileLocation(cursor.location, byref(file), byref(line), None, byref(offset))
    return relpath(File(file).name) if file else "..", line.value, offset.value


@cache
def _words(path: str) -> dict[int, str]:
    return {word.start(): word[0].decode() for word in re.finditer(rb"\w+", Path(path).read_bytes())}
