"""The entry point: it runs one command, and prints its answer or its failure."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Sequence

from .errors import WakelineError, reason_of
from .surfaces.command_line import complete, parse
from .surfaces.command_table import COMMANDS

_SURVEYING = {*COMMANDS["Ask about code"], "index"}
"""These start by listing the files, and change none."""
INTERRUPTED = 130


def program() -> int:
    """`main`, for a process that does nothing else."""
    if "_ARGCOMPLETE" in os.environ:
        complete(os.environ["COMP_LINE"])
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
    args = parse(sys.argv[1:] if argv is None else list(argv))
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
    except Exception as error:
        if os.environ.get("WAKELINE_DEBUG") and not isinstance(error, OSError):
            raise
        return _report(WakelineError(reason_of(error)), args)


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
