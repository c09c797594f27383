"""Reads a command line, or completes one. Only the command that it names is imported."""

import argparse
import importlib
from types import ModuleType

from .arguments import count
from .command_table import COMMANDS, FIRST_STEPS

DEFAULT_LIMIT = 50
HELP_COLUMNS = 110

_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}


def parse(argv: list[str]) -> argparse.Namespace:
    top = _parser("wakeline", f"{FIRST_STEPS}\n\n{_command_list(COMMANDS)}")
    top.usage = "wakeline COMMAND [options]"
    top.add_argument("--version", action="store_true", help="print the version")
    top.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    args = top.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print("wakeline", version("wakeline"))
        top.exit()
    if not args.words:
        top.exit(2, top.format_help())
    name, words = _command(top, args.words)
    module = module_of(name)
    parser = _parser(f"wakeline {name}", module.__doc__)
    module.configure(parser)
    args.run, args.argv = module.run, argv
    return parser.parse_args(words, args)


def module_of(command: str) -> ModuleType:
    return importlib.import_module(f".commands.{command.replace(' ', '_')}", __package__)


def complete(line: str) -> None:
    """Answer a shell's request for completions, and exit."""
    from argcomplete import autocomplete

    top = _parser("wakeline", None)
    choices = {"": top.add_subparsers()}
    for name, summary in _SUMMARIES.items():
        family, _, last = name.rpartition(" ")
        if family not in choices:
            choices[family] = choices[""].add_parser(family).add_subparsers()
        parser = choices[family].add_parser(last, help=summary, parents=[_parser(name, None)], add_help=False)
        if f" {name} " in " ".join([*line.split(), ""]):
            module_of(name).configure(parser)
    autocomplete(top, always_complete_options=False)


def _command(top: argparse.ArgumentParser, words: list[str]) -> tuple[str, list[str]]:
    """The name of the command that the words start with, and the words after it."""
    for length in (2, 1):
        if (name := " ".join(words[:length])) in _SUMMARIES:
            return name, words[length:]
    family = {name: summary for name, summary in _SUMMARIES.items() if name.startswith(f"{words[0]} ")}
    if not family:
        top.error(f"no command {words[0]!r}; `wakeline --help` lists them")
    listing = _command_list({f"usage: wakeline {words[0]} ACTION [options]\n\nActions": family})
    if {"-h", "--help"} & set(words):
        print(listing)
        top.exit()
    top.exit(2, f"{listing}\n")


def _parser(program: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        program,
        description=description,
        # Left to find the width itself, argparse imports shutil and its compressors at every start.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=HELP_COLUMNS),
        allow_abbrev=False,
    )
    add = parser.add_argument_group("common options").add_argument
    add("-C", dest="directory", metavar="DIR", default=".", help="use the repository around DIR")
    add("--store", metavar="DIR", help="the store (default: $WAKELINE_STORE, else the user's)")
    add("--agent", metavar="ID", help="who acts (default: $WAKELINE_AGENT, else the user)")
    add("--json", action="store_true", help="print one JSON object")
    add("--limit", metavar="N", type=count, default=DEFAULT_LIMIT, help="rows a list; 0 is all (default: 50)")
    add("--budget", metavar="TOKENS", type=count, default=0, help="bound the text, at 4 bytes a token")
    return parser


def _command_list(groups: dict[str, dict[str, str]]) -> str:
    return "\n\n".join(
        "\n".join([f"{title}:", *(f"  {name:<20}{summary}" for name, summary in group.items())])
        for title, group in groups.items()
    )
