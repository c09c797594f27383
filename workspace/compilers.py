"""Runs clang or javac on a copy of some files, in a temporary folder, and none of the repository's own programs."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from .commands import TIMED_OUT, run_shell
from .text import as_utf8

SECONDS_MAX = 30
KILOBYTES_MAX = 4 << 20
DATABASE_BYTES_MAX = 200 << 20

# Others can add options to a compiler's command line, such as one that loads a plugin.
_PASSED_VARIABLES = ("PATH", "JAVA_HOME", "SDKROOT", "DEVELOPER_DIR", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_DATABASES = [f"{folder}compile_commands.json" for folder in ("", "build*/", "build*/*/", "out/", "cmake-build-*/")]
_TAKEN_FLAG = re.compile(r"(-I|-isystem|-iquote|-idirafter|-D|-U)(.*)", re.DOTALL)
_STANDARD = re.compile(r"-std=(?:c|gnu)(\+\+)?\w{2}")
_CLANG = (
    *("-S", "-emit-llvm", "-O0", "-gline-tables-only", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"),
    *("-w", "-ferror-limit=1", "-fno-caret-diagnostics", "-fno-crash-diagnostics"),
)


class CompileFailed(Exception):
    """The message is the reason that the user sees."""


class Flags(NamedTuple):
    folders: Sequence[tuple[str, Path]] = ()
    """Where to look for includes, each after its option."""
    macros: Sequence[str] = ()
    standard: str = ""


class _Command(msgspec.Struct):
    file: str
    directory: str = ""
    command: str = ""
    arguments: list[str] = []


def recorded_flags(root: Path, path: str) -> Flags | None:
    """Those of the file in the nearest `compile_commands.json`, or else of its nearest neighbour there."""
    file = root / path
    folders = (root / each for each in Path(path).parents)
    found = (each for folder in folders for pattern in _DATABASES for each in sorted(folder.glob(pattern)))
    if (database := next(filter(Path.is_file, found), None)) is None:
        return None
    try:
        if database.stat().st_size > DATABASE_BYTES_MAX:
            raise ValueError(f"it is over {DATABASE_BYTES_MAX >> 20} MB")
        commands = msgspec.json.decode(as_utf8(database.read_bytes()), type=list[_Command])

        def nearness(command: _Command) -> tuple[bool, int]:
            other = os.path.normpath(database.parent / command.directory / command.file)
            return other == str(file), len(Path(os.path.commonpath([other, file])).parts)

        if (command := max(commands, key=nearness, default=None)) is None:
            return None
        return _taken(command.arguments or shlex.split(command.command), database.parent / command.directory)
    except (msgspec.DecodeError, ValueError, OSError) as error:
        raise CompileFailed(f"{database.relative_to(root)} cannot be read: {error}") from None


def _taken(words: Sequence[str], folder: Path) -> Flags:
    """Each value is joined to its option, so that none can pass for an option of its own."""
    folders, macros, standard = [], [], ""
    rest = iter(word for word in words[1:] if "\0" not in word)
    for word in rest:
        if _STANDARD.fullmatch(word):
            standard = word
        elif (flag := _TAKEN_FLAG.fullmatch(word)) and (value := flag[2] or next(rest, "")):
            if flag[1] not in ("-D", "-U"):
                folders.append((flag[1], Path(os.path.normpath(folder / value))))
            elif re.match(r"\w", value):
                macros.append(flag[1] + value)
    return Flags(folders, macros, standard)


def llvm_ir(root: Path, files: Mapping[str, bytes], path: str, is_cpp: bool, flags: Flags, unused_too: bool) -> str:
    """`files` stand in for those of the repository at `root`, which is read only for what they lack."""
    with _copy_of(files) as folder:
        sources = folder / "sources"
        searched = [("-iquote", (root / path).parent), *flags.folders]
        copied = [(option, sources / each.relative_to(root)) for option, each in searched if each.is_relative_to(root)]
        standard = flags.standard if ("++" in flags.standard) == is_cpp else ""
        options = [
            *("-x", "c++" if is_cpp else "c"),
            *filter(None, [standard or ("-std=gnu++17" if is_cpp else ""), "-femit-all-decls" if unused_too else ""]),
            *(f"{option}{each}" for option, each in copied + searched),
            *flags.macros,
        ]
        _run("clang", [*_CLANG, *options, "-o", "module.ll", str(sources / path)], folder)
        return (folder / "module.ll").read_text("utf-8", "replace")


def bytecode_listing(files: Mapping[str, bytes], path: str) -> str:
    """`files` are laid out by package. Libraries are found on the user's CLASSPATH."""
    with _copy_of(files) as folder:
        (folder / "empty").mkdir()
        libraries = [os.path.abspath(each) for each in os.environ.get("CLASSPATH", "").split(os.pathsep) if each]
        options = [
            # Without a processor path of its own, javac would start any plugin that a library holds.
            *("-proc:none", "-processorpath", "empty", "-classpath", os.pathsep.join(libraries) or "empty"),
            *("-sourcepath", "sources", "-Xprefer:source", "-implicit:none", "-d", "classes"),
            *("-g", "-encoding", "UTF-8", "-nowarn", "-Xmaxerrs", "1"),
        ]
        quick = ["-J-Xmx1g", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData"]
        _run("javac", [*quick, *options, str(folder / "sources" / path)], folder)
        classes = sorted(map(str, (folder / "classes").rglob("*.class")))
        _run("javap", [*quick, "-c", "-l", "-p", *classes], folder)
        return (folder / "output").read_text("utf-8", "replace")


@contextmanager
def _copy_of(files: Mapping[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wakeline-") as name:
        folder = Path(name).resolve()
        for path, data in files.items():
            (copy := folder / "sources" / path).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        yield folder


def _run(program: str, arguments: Sequence[str], folder: Path) -> None:
    found = shutil.which(program, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))
    if found is None:
        raise CompileFailed(f"{program} is not installed")
    variables = [f"{name}={os.environ[name]}" for name in _PASSED_VARIABLES if name in os.environ]
    words = ["/usr/bin/env", "-i", "LC_ALL=C.UTF-8", *variables, found, *arguments]
    # A script holds the command, which may be longer than one argument can be.
    (folder / "compile").write_bytes(
        os.fsencode(f"ulimit -c 0; ulimit -d {KILOBYTES_MAX}; exec {shlex.join(words)} >output")
    )
    status, errors = run_shell(". ./compile", folder, SECONDS_MAX)
    if status == TIMED_OUT:
        raise CompileFailed(f"{program} did not finish in {SECONDS_MAX} s")
    if status:
        lines = errors.replace(f"{folder}/", "").splitlines()
        line = next((each for each in lines if "error" in each.lower()), f"exit status {status}")
        raise CompileFailed(f"{program} failed: {line.removeprefix('sources/')[:300]}")
