"""Precision and recall of `wakeline export calls`, against a compiler that finds the calls and their targets itself.

    python benchmarks/calls LANGUAGE FOLDER [--flags='-Iinclude -DNAME'] [--errors]

  python                  pyright-langserver
  typescript, javascript  node, with the package typescript on NODE_PATH
  go                      go
  java                    a JDK, with the project's libraries on CLASSPATH
  rust                    rust-analyzer, cargo and the standard library's source
  c, cpp                  clang for its headers, and the Python package libclang

The work is done on a copy of FOLDER. `prepare.sh` downloads the code bases of docs/languages.md, which has the method.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from rows import Row, parse_rows
from servers import python_calls, rust_calls

HERE = Path(__file__).resolve().parent
PROGRAMS = {
    "typescript": ["node", str(HERE / "calls.cjs"), ".ts", ".tsx", ".mts", ".cts"],
    "javascript": ["node", str(HERE / "calls.cjs"), ".js", ".jsx", ".mjs", ".cjs"],
    "go": ["go", "run", str(HERE / "calls.go")],
    "java": ["java", str(HERE / "Calls.java")],
}
TOOLS = {"python": "pyright-langserver", "rust": "rust-analyzer", "c": "clang", "cpp": "clang"}
TOOLS |= {language: command[0] for language, command in PROGRAMS.items()}


def output(command: list[str], root: Path, **environment: str) -> str:
    done = subprocess.run(command, cwd=root, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def wakeline_calls(root: Path) -> list[Row]:
    output(["git", "init", "--quiet"], root)
    command = [sys.executable, "-m", "wakeline", "export", "calls", "--store", str(root.parent / "store")]
    return parse_rows(output(command, root, XDG_CONFIG_HOME=str(root.parent)).splitlines()[1:])


def compiler_calls(language: str, root: Path, flags: list[str]) -> Iterable[Row]:
    if language in PROGRAMS:
        return parse_rows(output(PROGRAMS[language], root).splitlines())
    if language in ("c", "cpp"):
        from libclang_calls import clang_calls

        return clang_calls(root, [".c"] if language == "c" else [".cc", ".cpp", ".cxx"], flags)
    return python_calls(root) if language == "python" else rust_calls(root)


def report(truth: set[Row], found: set[Row], errors: bool) -> None:
    judged = {row.site for row in truth if row.answered}
    unanswered = {row.site for row in truth} - judged
    expected = {row for row in truth if row.has_target}
    claimed = {row for row in found if row.site in judged}
    if not expected or not claimed:
        sys.exit(f"Nothing to score: the compiler resolved {len(expected)} calls, and Wakeline {len(claimed)} of them.")
    if errors:
        for label, rows in (("wrong", claimed - expected), ("missed", expected - claimed)):
            for row in sorted(rows):
                print(label, *row, sep="\t")
    right, compiled = len(claimed & expected), {row.path for row in truth}
    unjudged = sum(row.path in compiled for row in found - claimed)
    print(f"{len(judged)} sites judged in {len(compiled)} files; the compiler had no answer for {len(unanswered)} more")
    print(f"{unjudged} of Wakeline's calls in those files are not judged")
    print(f"precision {right / len(claimed):.3f} ({right} of {len(claimed)})")
    print(f"recall    {right / len(expected):.3f} ({right} of {len(expected)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language", choices=sorted(TOOLS), metavar="LANGUAGE")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--flags", type=shlex.split, default=[], help="for clang, with paths relative to FOLDER")
    parser.add_argument("--errors", action="store_true", help="list the wrong and the missed calls")
    args = parser.parse_args()
    if not args.folder.is_dir():
        sys.exit(f"{args.folder} is not a folder.")
    if not shutil.which(TOOLS[args.language]):
        sys.exit(f"{TOOLS[args.language]} is not on PATH.")
    if TOOLS[args.language] == "clang" and not find_spec("clang"):
        sys.exit("The Python package libclang is not installed.")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "code"
        shutil.copytree(args.folder, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        # Wakeline goes first, so that it sees nothing that a compiler writes.
        found = set(wakeline_calls(root))
        report(set(compiler_calls(args.language, root, args.flags)), found, args.errors)


if __name__ == "__main__":
    main()
