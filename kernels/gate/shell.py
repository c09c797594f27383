"""What a shell command plainly writes. Whatever this misses is found after the command has run."""

import os
import re
import shlex
from itertools import takewhile
from typing import Any

import msgspec
from tree_sitter import Node

from ..extraction.grammars import parse
from ..extraction.nodes import text_of

COMMAND_BYTES_MAX = 1_000_000
NESTING_MAX = 4

READS, GIT, FORMATS, UNKNOWN = "reads", "git", "formatter", "shell"
MIXED = "mixed"
"""As in `git pull && make`, where nothing tells which of the two changed a file."""


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_READERS = _names(
    "ls cat head tail less wc grep egrep fgrep rg ag echo printf pwd cd pushd popd which type true false test ["
    " diff cmp stat file du df tree date sleep cut tr nl jq basename dirname realpath readlink ps export set mkdir"
)
_FORMATTERS = _names(
    "black isort yapf autopep8 prettier gofmt goimports gofumpt rustfmt clang-format google-java-format ktlint"
    " shfmt dprint pre-commit"
)
_FORMATTING_VERBS = frozenset({"fmt", "format", "spotless:apply", "spotlessApply"})
_GIT_READS = _names("status log diff show blame grep ls-files rev-parse branch tag remote fetch push add config commit")
_GIT_WRITES_ANYTHING = frozenset({"apply", "rm", "mv"})
_WRAPPERS = frozenset({"sudo", "env", "command", "exec", "time", "nice", "nohup", "timeout", "npx", "uvx", "bunx"})
_RUNNERS = frozenset({("uv", "run"), ("poetry", "run"), ("pnpm", "exec"), ("python", "-m"), ("python3", "-m")})
_LITERAL = frozenset({"word", "number", "raw_string", "string", "string_content", "concatenation", "command_name"})
_SCRIPT_OPTIONS = "-[a-hj-zA-Z0-9]*[ef]|--expression|--file"
_OPTIONS_WITH_VALUE = {"truncate": "-s|-r", "sed": _SCRIPT_OPTIONS, "perl": _SCRIPT_OPTIONS}
_EXPANDED = "\0"
"""Stands for a word whose value only the shell knows."""


class Write(msgspec.Struct):
    path: str
    """Absolute. It may hold the shell's wildcards."""
    text: str | None = None
    """What is written, where the command spells it out."""
    appends: bool = False
    removes: bool = False
    copy_of: str | None = None
    """For `cp` and `mv`: the source. If `path` is a folder, the file of that name in it is meant."""


class Effects(msgspec.Struct):
    writes: list[Write] = []
    patches: list[tuple[str, str]] = []
    """(folder, text) of each `apply_patch`."""
    reads: list[tuple[str, int, int | None]] = []
    """(file, first line, last line) of what it plainly prints."""
    natures: set[str] = set()
    wakeline_calls: list[list[str]] = []
    """The arguments of each `wakeline` command, up to the first that the shell expands."""

    @property
    def nature(self) -> str:
        """That of the least harmless of its commands."""
        if UNKNOWN in self.natures and not self.natures.isdisjoint((GIT, FORMATS)):
            return MIXED
        return next((each for each in (UNKNOWN, GIT, FORMATS) if each in self.natures), READS)


class _Redirects(msgspec.Struct):
    command: Node | None
    nodes: list[Node]


_Step = Node | _Redirects | tuple[str | None]
"""A node to read, the redirections of a command that has been read, or the folder to go back to after a subshell."""


def effects(command: str, folder: str) -> Effects:
    found = Effects()
    _Reader(found, folder, 0).read(command)
    if found.writes or found.patches:
        found.natures.add(UNKNOWN)
    return found


class _Reader:
    def __init__(self, found: Effects, folder: str | None, nesting: int) -> None:
        self.found = found
        self.folder = folder
        """None after a `cd` to a place that only the shell knows."""
        self.nesting = nesting

    def read(self, command: str) -> None:
        source = command.encode(errors="replace")
        if len(source) > COMMAND_BYTES_MAX or self.nesting > NESTING_MAX:
            self.found.natures.add(UNKNOWN)
            return
        root = parse(source, "bash").root_node
        self.found.natures |= {UNKNOWN} if root.has_error else set()
        # The walk keeps its own stack, since a long chain of `&&` is a deep tree.
        pending: list[_Step] = [root]
        while pending:
            match node := pending.pop():
                case (folder,):
                    self.folder = folder
                case _Redirects():
                    self._redirected(node)
                case Node():
                    pending += self._steps(node)[::-1]

    def _steps(self, node: Node) -> list[_Step]:
        if node.type == "command":
            self._command(_words(node))
            own = node.children_by_field_name("redirect")
            return [*node.named_children, _Redirects(node, own)]
        if node.type == "redirected_statement":
            # The grammar hangs a redirection on the whole list, where the shell gives it to the last command.
            last = node.child_by_field_name("body")
            while last and last.type in ("list", "pipeline"):
                last = last.named_children[-1]
            body, *rest = node.named_children
            return [body, _Redirects(last, [each for each in node.named_children if "redirect" in each.type]), *rest]
        return [*node.named_children, (self.folder,)] if node.type == "subshell" else list(node.named_children)

    def _redirected(self, redirects: _Redirects) -> None:
        nodes = [
            *redirects.nodes,
            *(inner for each in redirects.nodes for inner in each.children_by_field_name("redirect")),
        ]
        words = _words(redirects.command) if redirects.command and redirects.command.type == "command" else []
        given = next((_here_document(each) for each in nodes if each.type == "heredoc_redirect"), None)
        if given is not None and words[:1] in (["apply_patch"], ["applypatch"]) and self.folder:
            self.found.patches.append((self.folder, given))
        for node in nodes:
            operator = next((child.type for child in node.children if not child.is_named), "")
            target = node.child_by_field_name("destination")
            if target and operator in (">", ">>", ">|", "&>", "&>>"):
                is_output = node.child_by_field_name("descriptor") is None
                text = _output(words, given) if is_output else None
                self._write(_word(target), text=text, appends=operator.endswith(">>"))

    def _command(self, words: list[str]) -> None:
        words = _unwrapped(words)
        if not words:
            return
        name, arguments = os.path.basename(words[0]), words[1:]
        operands = [each for each in arguments if not each.startswith("-")]
        self.found.natures.add(_nature(name, arguments, operands))
        if name in ("cd", "pushd"):
            self.folder = self._absolute(operands[0]) if operands else None
        elif name == "wakeline":
            self.found.wakeline_calls.append(list(takewhile(_EXPANDED.__ne__, arguments)))
        elif name in ("sh", "bash", "zsh", "dash") and operands and any(re.fullmatch("-[a-z]*c", a) for a in arguments):
            _Reader(self.found, self.folder, self.nesting + 1).read(operands[0])
        elif name == "apply_patch" and operands and self.folder:
            self.found.patches.append((self.folder, operands[0]))
        elif name == "git" and operands[:1] in (["rm"], ["mv"]) and "--cached" not in arguments:
            self._program(operands[0], arguments, operands[1:])
        else:
            self._program(name, arguments, operands)

    def _program(self, name: str, arguments: list[str], operands: list[str]) -> None:
        if name in ("cat", "nl", "head", "tail") or (name == "sed" and not _edits_in_place(arguments)):
            span = re.fullmatch(r"(\d{1,9}),(\d{1,9})p", operands[0]) if name == "sed" and operands else None
            for file in filter(None, map(self._absolute, _files_of(name, arguments))):
                self.found.reads.append((file, int(span[1]), int(span[2])) if span else (file, 1, None))
        elif name in ("rm", "unlink", "shred"):
            for each in operands:
                self._write(each, removes=True)
        elif name in ("cp", "mv", "install", "ln", "rsync") and len(operands) > 1:
            folder = arguments[arguments.index("-t") + 1] if "-t" in arguments[:-1] else operands[-1]
            for each in (each for each in operands if each is not folder):
                self._write(folder, copy_of=self._absolute(each))
                if name == "mv":
                    self._write(each, removes=True)
        elif name == "dd":
            for each in (each for each in operands if each.startswith("of=")):
                self._write(each[3:])
        elif name in ("tee", "truncate", "sponge") or (name in ("sed", "perl") and _edits_in_place(arguments)):
            for each in _files_of(name, arguments):
                self._write(each)

    def _write(self, typed: str, **how: Any) -> None:
        if (path := self._absolute(typed)) is None:
            self.found.natures.add(UNKNOWN)
        elif not path.startswith("/dev/"):
            self.found.writes.append(Write(path, **how))

    def _absolute(self, typed: str) -> str | None:
        if typed == _EXPANDED or not typed or (self.folder is None and not typed.startswith(("/", "~"))):
            return None
        return os.path.join(self.folder or "/", os.path.expanduser(typed))


def _words(command: Node) -> list[str]:
    name = command.child_by_field_name("name")
    return [_word(node) for node in [name, *command.children_by_field_name("argument")]] if name else []


def _word(node: Node) -> str:
    parts = [node]
    for part in parts:
        if part.type not in _LITERAL:
            return _EXPANDED
        parts += part.named_children
    try:
        return "".join(shlex.split(text_of(node)))
    except ValueError:
        return _EXPANDED


def _here_document(redirect: Node) -> str | None:
    body = next((child for child in redirect.named_children if child.type == "heredoc_body"), None)
    if body is None or any(child.type != "heredoc_content" for child in body.named_children):
        return None
    # The body's node leaves out the indentation of its first line.
    before = text_of(redirect).encode()[: body.start_byte - redirect.start_byte].decode(errors="replace")
    return before.rpartition("\n")[2] + text_of(body)


def _output(words: list[str], given: str | None) -> str | None:
    if words == ["cat"]:
        return given
    is_plain = _EXPANDED not in words and not any(word.startswith("-") for word in words[1:2])
    return " ".join(words[1:]) + "\n" if words[:1] == ["echo"] and is_plain else None


def _unwrapped(words: list[str]) -> list[str]:
    start = 0
    while start < len(words):
        name = os.path.basename(words[start])
        if (name, *words[start + 1 : start + 2]) in _RUNNERS:
            start += 2
        elif name in _WRAPPERS or (start and re.fullmatch(r"-.*|\w+=.*|[0-9.]+[smh]?", words[start])):
            start += 1
        else:
            break
    return words[start:]


def _nature(name: str, arguments: list[str], operands: list[str]) -> str:
    if name == "git":
        pairs = zip(["", *arguments], arguments, strict=False)
        verb = next((word for before, word in pairs if not word.startswith("-") and before not in ("-C", "-c")), "")
        return READS if verb in _GIT_READS else UNKNOWN if verb in _GIT_WRITES_ANYTHING else GIT
    if name in _FORMATTERS or not _FORMATTING_VERBS.isdisjoint(operands[: 2 if operands[:1] == ["run"] else 1]):
        return FORMATS
    if name == "find":
        return UNKNOWN if any(each.startswith(("-delete", "-exec", "-ok", "-fprint")) for each in arguments) else READS
    if name == "wakeline":
        # Its own edits pass through the gate and log themselves. A check or a task's verify command does not.
        return UNKNOWN if "--check" in arguments or {"task", "done"} <= set(arguments) else READS
    return READS if name in _READERS or (name == "sed" and not _edits_in_place(arguments)) else UNKNOWN


def _edits_in_place(arguments: list[str]) -> bool:
    return any(re.match("--in-place|-[a-hj-zA-HJ-LN-Z0-9]*i", each) for each in arguments)


def _files_of(name: str, arguments: list[str]) -> list[str]:
    """The operands that are files: not a script, and not the value of an option."""
    takes_value = _OPTIONS_WITH_VALUE.get(name)
    is_value = [bool(takes_value and re.fullmatch(takes_value, before)) for before in ["", *arguments]]
    operands = [word for word, skip in zip(arguments, is_value, strict=False) if word and word[0] != "-" and not skip]
    has_script = any(is_value) or any(each.startswith("--expression=") for each in arguments)
    return operands[1:] if name in ("sed", "perl") and not has_script else operands
