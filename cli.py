"""The entry point: a table of commands, each imported only when it is called."""

import argparse
import gc
import importlib
import json
import os
import sys
from collections.abc import Sequence

from .errors import WakelineError
from .surfaces.arguments import count

# A command lives in the module of its name under `surfaces.commands`, with `_` between two words. That
# module's docstring is its help, and it has `configure(parser)` and `run(args) -> Answer | None`.
COMMANDS = {
    "Ask about code": {
        "context": "one packet of the code that bears on a question",
        "search": "find code by what it does",
        "map": "a repository's subsystems, entry points and hubs",
        "find": "where a symbol is defined",
        "outline": "the definitions in a file",
        "show": "the source of a definition",
        "callers": "who calls a symbol",
        "callees": "what a symbol calls",
        "refs": "every use of a symbol",
        "imports": "what a file imports",
        "importers": "the files that import a file or a symbol",
        "implementations": "the subtypes of a type, or the overrides of a method",
        "routes": "HTTP routes and their handlers",
        "dead": "definitions that nothing reaches",
        "impact": "what a symbol, or the uncommitted diff, can break",
        "tests": "the tests that reach a symbol, and a command that runs them",
        "export": "the graph, for other tools",
    },
    "Study its structure": {
        "cfg": "a function's control flow, and what follows from it",
        "graph": "paths, cycles, hubs, communities and cuts",
        "query": "ask in Cypher",
        "geometry curvature": "the bridges that couple subsystems, and each module's cohesion",
        "geometry cycles": "dependency cycles, and the commits that made and ended them",
        "geometry barcodes": "the components and loops that last as weak couplings are added",
        "geometry drift": "how far the structure has moved between versions",
        "geometry neighbours": "the code that sits nearest in the graph's shape",
    },
    "Change code safely": {
        "edit": "replace text or a symbol, insert beside one, or delete one",
        "rename": "rename a symbol in every file",
        "undo": "take back the last edit or rename",
        "suggest": "from an intent to the symbols and a ready command",
        "check": "judge the working tree or a patch by the rules",
        "contract": "what a symbol promises to its callers",
        "verify": "the consumers that a change breaks, in any repository",
        "compile": "have the local model write what each symbol is for",
        "spec": "read, edit, pin, link or export that intent",
    },
    "Work beside other agents": {
        "claim": "own symbols or paths, and their blast zone",
        "release": "give claims up, or hand them over",
        "claims": "who owns what",
        "agents": "who is at work",
        "send": "write to another agent, or hand work off",
        "inbox": "read, acknowledge or wait for mail",
        "hook": "the gate, as an agent's host calls it",
        "gate": "switch the gate off or on",
    },
    "Remember": {
        "digest": "what a new session should know",
        "remember": "keep a note",
        "recall": "find notes and decisions by meaning",
        "forget": "stop serving a note or a decision",
        "decide": "record a decision and its reason",
        "thread": "what led to a decision, and what followed",
        "task": "add, take, close and list tasks",
        "sessions": "the sessions, or what one of them did",
        "import": "read the transcripts of Claude Code, Codex or Gemini CLI",
        "chat": "page through or search a session's conversation",
        "adr": "list architecture decision records, or write a decision as one",
    },
    "Look back": {
        "why": "who changed a symbol or a line, and for what reason",
        "timeline": "what an agent, a session, a task or a run did, or what befell a file",
        "history": "a symbol's lifetime and churn, or those of a whole repository",
        "diff": "how the graph changed between two points",
    },
    "Prove it": {
        "audit verify": "check every event, blob and tree node",
        "audit checkpoint": "sign the state of the log",
        "audit key": "show, rotate or trust a signing key",
        "audit prove": "prove that the log holds an event, or extends a checkpoint",
        "audit export": "a signed bundle, a report or tables, of a repository, a run or a period",
        "audit import": "gather signed bundles into this store",
        "audit erase": "remove a leaked secret, and keep every proof valid",
        "audit prune": "remove superseded source and facts",
        "audit hold": "keep things from being pruned",
        "audit compact": "rewrite the log's file without what was erased",
    },
    "Run many agents and repositories": {
        "swarm plan": "check a plan, and show its waves",
        "swarm run": "run a plan's tasks, verify them and merge what passes",
        "swarm status": "the runs, or the report of one",
        "swarm cancel": "stop a run",
        "swarm clean": "remove a run's worktrees",
        "fleet index": "index many repositories, now or on a schedule",
        "fleet status": "each repository's freshness and last error",
        "model": "the local model: what is set, what fits, and whether it answers",
    },
    "Improve it overnight": {
        "rank": "the functions most likely to need a fix, or most exposed to outside input",
        "improve": "evolve faster or safer versions on branches, and keep what is proven",
        "attention": "trace what a local model attends to, with raw files and with graph context",
    },
    "Watch": {
        "serve": "the dashboard, the HTTP API and MCP, on one port",
        "token": "give a person access to a served store, or revoke it",
        "tui": "the feed, the code's heat and the agents, in the terminal",
    },
    "Connect an agent": {
        "setup": "register the server and the hooks with an agent's host",
        "mcp": "serve the tools over MCP",
    },
    "Keep the store": {
        "index": "bring the index of a repository up to date",
        "watch": "keep it up to date as files change",
        "repos": "the repositories and checkouts in the store",
        "log": "list or follow the events",
        "replay": "rebuild the views from the log, or step through a session or a run",
        "backup": "copy the store while agents write",
        "restore": "make a store from a backup",
        "doctor": "check the installation and the store",
    },
    "Run the actors on Ray": {
        "up": "start them",
        "status": "where each one runs",
        "down": "stop them",
    },
}
_SURVEYING = {*COMMANDS["Ask about code"], "index"}
"""These start by listing the files, and change none."""
DEFAULT_LIMIT = 50
HELP_COLUMNS = 110
INTERRUPTED = 130


def program() -> int:
    """`main`, for a process that does nothing else."""
    # Most of what a command allocates stays in use to its end, where a last collection would only delay the exit.
    gc.set_threshold(100_000)
    name, *words = sys.argv[1:] or [""]
    if name in _SURVEYING and not any(word.startswith(("-C", "--at", "-h", "--help")) for word in words):
        from .workspace.listing import begin_here

        begin_here()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(sys.argv[1:] if argv is None else list(argv))
    try:
        status = _run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        print("wakeline: interrupted; what was finished is kept", file=sys.stderr)
        return INTERRUPTED
    except WakelineError as error:
        return _report(error, args)
    except OSError as error:
        return _report(WakelineError(str(error)), args)
    except Exception as error:
        if os.environ.get("WAKELINE_DEBUG"):
            raise
        return _report(WakelineError(f"internal error: {error!r}; WAKELINE_DEBUG=1 shows where"), args)


def _run(args: argparse.Namespace) -> int:
    answer = args.run(args)
    if answer is None:
        return 0
    from .surfaces.answer import as_json, as_text

    if args.json:
        print(json.dumps(as_json(answer, args.limit)))
    else:
        sys.stdout.buffer.write(as_text(answer, args.limit, args.budget).encode())
    return answer.exit_code


def _report(error: WakelineError, args: argparse.Namespace) -> int:
    from .surfaces.answer import printable

    shown = error.candidates[: args.limit or None]
    if args.json:
        print(json.dumps({"error": str(error), "candidates": shown, "total": len(error.candidates)}))
    lines = [f"wakeline: {error}", *(f"{row['path']}:{row['line']} {row['symbol']}" for row in shown)]
    if len(shown) < len(error.candidates):
        lines.append(f"... {len(error.candidates) - len(shown)} more; --limit 0 shows all")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    return error.exit_code


def _parse(argv: list[str]) -> argparse.Namespace:
    """Find the command first, so that only its module is imported and only its parser is built."""
    top = _parser("wakeline", "A local-first backend for AI coding agents.", _command_list(COMMANDS))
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
    module = importlib.import_module(f".surfaces.commands.{name.replace(' ', '_')}", __package__)
    parser = _parser(f"wakeline {name}", module.__doc__)
    module.configure(parser)
    args.run, args.argv = module.run, argv
    return parser.parse_args(words, args)


def _command(top: argparse.ArgumentParser, words: list[str]) -> tuple[str, list[str]]:
    """The name of the command that the words start with, and the words after it."""
    summaries = {name: summary for group in COMMANDS.values() for name, summary in group.items()}
    for length in (2, 1):
        if (name := " ".join(words[:length])) in summaries:
            return name, words[length:]
    family = {name: summary for name, summary in summaries.items() if name.startswith(f"{words[0]} ")}
    if not family:
        top.error(f"no command {words[0]!r}; `wakeline --help` lists them")
    listing = _command_list({f"usage: wakeline {words[0]} ACTION [options]\n\nActions": family})
    if {"-h", "--help"} & set(words):
        print(listing)
        top.exit()
    top.exit(2, f"{listing}\n")


def _parser(program: str, description: str | None, epilog: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        program,
        description=description,
        epilog=epilog,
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
