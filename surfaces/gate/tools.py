"""From a host's tool call to the files that it would write."""

import os
import stat
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from ...errors import WakelineError
from ...workspace.text import as_utf8
from .hosts import HookCall

if TYPE_CHECKING:
    from ...kernels.gate.shell import Effects, Write

EDIT_TOOLS = frozenset(
    {"Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "StrReplace", "apply_patch", "write_file", "replace"}
)
SHELL_TOOLS = frozenset({"Bash", "Shell", "run_shell_command"})
READ_BYTES_MAX = 20_000_000
FILES_MAX = 2000

Content = bytes | None


class Unforeseen(Exception):
    """The file will be written, but what it will hold cannot be told."""


class Intent(msgspec.Struct):
    path: str
    """Absolute, but with its `..` and its links as the agent gave them."""
    result: Callable[[Content], Content]
    """From the file's content to its new content."""
    follows_link: bool = True


def content_of(path: str | os.PathLike[str]) -> Content:
    """None where there is no plain file. Of a huge one, its stamp stands in for its bytes."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return b"\0link " + os.fsencode(os.readlink(path)) if stat.S_ISLNK(status.st_mode) else None
    if status.st_size > READ_BYTES_MAX:
        return f"\0{status.st_size} bytes at {status.st_mtime_ns}".encode()
    with open(path, "rb") as file:
        return file.read()


def edit_intents(call: HookCall) -> list[Intent]:
    given = call.tool_input
    if call.tool == "apply_patch":
        return patch_intents(
            call.folder, given if isinstance(given, str) else _text(given, "command", "input", "patch")
        )
    named = _text(given, "file_path", "notebook_path", "path")
    is_geminis = call.tool in ("write_file", "replace")
    path = _as_gemini_reads(call.folder, named) if is_geminis else os.path.join(call.folder, os.path.expanduser(named))
    if call.tool == "replace" and given.get("old_string") and not (os.path.isabs(named) or os.path.exists(path)):
        return [Intent(path, partial(_sought_elsewhere, named))]
    if call.tool == "Delete":
        return [Intent(path, _removed, follows_link=False)]
    if call.tool == "NotebookEdit":
        return [Intent(path, _unforeseen)]
    if "edits" not in given and "old_string" not in given:
        content = _encoded(_text(given, "content", "contents"))
        return [Intent(path, lambda _: content)]
    edits = given.get("edits", [given])
    if not isinstance(edits, list):
        raise WakelineError("its tool_input.edits is not a list")
    steps = [(_text(each, "old_string"), _text(each, "new_string"), _replaces_all(each)) for each in edits]
    return [Intent(path, lambda before: _replaced(before, steps))]


def patch_intents(folder: str, text: str) -> list[Intent]:
    from ...kernels.gate import patch

    def patched(part: patch.FilePatch, before: Content) -> Content:
        if (after := patch.applied(part, _decoded(before))) is None:
            raise Unforeseen
        return _encoded(after)

    intents = []
    for part in patch.parse(text):
        path = os.path.join(folder, part.path)
        if part.action == "Delete" or part.moved_to:
            intents.append(Intent(path, _removed, follows_link=False))
        if part.moved_to:
            moved = os.path.join(folder, part.moved_to)
            intents.append(Intent(moved, lambda _, part=part, path=path: patched(part, content_of(path))))
        elif part.action != "Delete":
            intents.append(Intent(path, lambda before, part=part: patched(part, before)))
    return intents


def shell_effects(call: HookCall) -> "Effects":
    from ...kernels.gate.shell import effects

    given = call.tool_input
    command = given.get("command") if isinstance(given, dict) else None
    if isinstance(command, list):
        import shlex

        command = shlex.join(map(str, command))
    folder = given.get("dir_path") or given.get("workdir") if isinstance(given, dict) else None
    return effects(command or _text(given, "command", "cmd"), os.path.join(call.folder, str(folder or "")))


def shell_intents(found: "Effects") -> list[Intent]:
    intents = [intent for folder, text in found.patches for intent in patch_intents(folder, text)]
    for write in found.writes:
        for source in _expanded(write.copy_of) if write.copy_of else [None]:
            for target in _expanded(write.path):
                intents += islice(_written(write, target, source), FILES_MAX)
    return intents


def _as_gemini_reads(folder: str, named: str) -> str:
    """It drops the `@` with which users mention a file, unless that is part of a real name, and decodes `%20`."""
    from urllib.parse import unquote

    if named.startswith("@") and not os.path.exists(os.path.join(folder, named.partition("/")[0])):
        named = named[1:].lstrip("/")
    return os.path.join(folder, unquote(named))


def _sought_elsewhere(named: str, before: Content) -> Content:
    raise WakelineError(f"there is no file {named}, and Gemini would search for one; give its whole path")


def _written(write: "Write", target: str, source: str | None) -> Iterator[Intent]:
    if source:
        into_folder = os.path.isdir(target) or target.endswith("/")
        target = os.path.join(target, os.path.basename(source.rstrip("/"))) if into_folder else target
        for file in _files_under(source):
            yield Intent(
                target + file[len(source.rstrip("/")) :], lambda _, file=file: content_of(file) or _unforeseen(None)
            )
    elif write.removes:
        yield from (Intent(file, _removed, follows_link=False) for file in _files_under(target))
    elif write.text is None:
        yield Intent(target, _unforeseen)
    else:
        text = _encoded(write.text)
        yield Intent(target, lambda before: (before or b"") + text if write.appends else text)


def _files_under(path: str) -> Iterator[str]:
    if not os.path.isdir(path) or os.path.islink(path):
        yield path
        return
    for folder, _, names in os.walk(path.rstrip("/") or "/"):
        yield from (os.path.join(folder, name) for name in names)


def _expanded(pattern: str) -> list[str]:
    if not set("*?[") & set(pattern) or os.path.lexists(pattern):
        return [pattern]
    import glob

    return list(islice(glob.iglob(pattern), FILES_MAX)) or [pattern]


def _replaces_all(edit: dict[str, Any]) -> bool:
    return bool(edit.get("replace_all") or edit.get("allow_multiple") or edit.get("expected_replacements", 1) != 1)


def _replaced(before: Content, steps: list[tuple[str, str, bool]]) -> Content:
    text = _decoded(before)
    for old, new, everywhere in steps:
        old = old.replace("\r\n", "\n")
        # Some hosts mend text that does not match, so a miss does not mean that nothing will be written.
        if old not in text or (text and not old):
            raise Unforeseen
        text = text.replace(old, new, -1 if everywhere else 1)
    return _encoded(text)


def _removed(before: Content) -> Content:
    return None


def _unforeseen(before: Content) -> Content:
    raise Unforeseen


def _decoded(content: Content) -> str:
    return as_utf8(content or b"").decode().replace("\r\n", "\n")


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _text(given: Any, *names: str) -> str:
    for name in names:
        if isinstance(given, dict) and isinstance(given.get(name), str):
            return given[name]
    raise WakelineError(f"its tool_input has no text in {names[0]}")
