"""Answer one hook of an agent's host, with the host's JSON on standard input.

Before an edit it checks the rules and the claims, and passes silently or denies. After one, it logs it.
It also keeps the agent's claims alive, hands it its mail, and holds it at a stop while its task's verify
command fails. It always exits 0, and answers in the host's JSON. `wakeline setup` registers it.

Example: wakeline hook claude < event.json
"""

import argparse
import json
import os
import select
import sys
import time
from contextlib import suppress

from ...errors import WakelineError, reason_of
from ...workspace.deadline import Parent, last_message
from ..gate.hosts import BEFORE_TOOL, HOSTS, HookCall

DEADLINE_SECONDS = 5.0
INPUT_BYTES_MAX = 64_000_000
REMEDY = "`wakeline doctor` checks the set-up, and a person can switch the gate off with `wakeline gate off`."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    help_text = f"deny an edit that is not judged in this time (default: {DEADLINE_SECONDS:g})"
    parser.add_argument("--deadline", metavar="SECONDS", type=float, default=DEADLINE_SECONDS, help=help_text)


def run(args: argparse.Namespace) -> None:
    if args.agent:
        os.environ["WAKELINE_AGENT"] = args.agent
    call = HookCall(args.host, {"cwd": args.directory})
    try:
        call = HookCall.parse(args.host, _input(args.deadline))
    except WakelineError as error:
        reply = _failed(call, f"{error}; check the hook in the host's settings")
    else:
        host_process = os.getppid()
        message, failure = last_message(lambda parent: _answer(call, args.store, host_process, parent), args.deadline)
        reply = json.loads(message) if message else _failed(call, f"it {failure}")
        if failure and (message or call.phase != BEFORE_TOOL):
            print(f"wakeline: the hook {failure}, so the log may lack this event", file=sys.stderr)
    if reply:
        print(reply)


def _answer(call: HookCall, store: str | None, host_process: int, parent: Parent) -> None:
    """Each message replaces the last. A pass is sent as soon as it is safe, so that a later crash denies nothing."""
    # What is imported before the fork is copied page by page after it.
    from ..answer import printable

    replies: list[str] = []

    def reply(text: str) -> None:
        replies.append(text)
        parent.send(json.dumps(text).encode())

    try:
        from ..gate.hook import Hook

        hook = Hook(call, store, host_process)
        if objection := hook.objection_to_stop(parent.allow):
            reply(call.holding("\n".join(map(printable, objection))))
            return
        denials = hook.run(harmless=lambda: reply(call.passing()))
        lines = ["Wakeline denied this change:", *denials] if denials else hook.context
        text = "\n".join(map(printable, lines))
        reply(call.denying(text) if denials else call.passing(text))
        hook.index_changes()
    except Exception as error:
        cause = reason_of(error)
        print(f"wakeline: {printable(cause)}", file=sys.stderr, flush=True)
        if os.environ.get("WAKELINE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        if not replies:
            reply(_failed(call, cause))


def _failed(call: HookCall, cause: str) -> str:
    """The gate fails closed, unless a person has switched it off. That needs no store."""
    from ...workspace.tree import WorkingTree
    from ..gate.switch import off_since

    with suppress(WakelineError, OSError, ValueError):
        if call.phase != BEFORE_TOOL or off_since(WorkingTree.around(call.folder)):
            return call.passing()
    return call.denying(f"Wakeline denied this change, because its gate could not judge it: {cause}. {REMEDY}")


def _input(seconds: float) -> bytes:
    chunks, size, end = [], 0, time.monotonic() + seconds
    while select.select([0], [], [], max(end - time.monotonic(), 0))[0]:
        if not (chunk := os.read(0, 1 << 20)):
            return b"".join(chunks)
        chunks.append(chunk)
        if (size := size + len(chunk)) > INPUT_BYTES_MAX:
            raise WakelineError(f"its input is over {INPUT_BYTES_MAX} bytes")
    raise WakelineError(f"its input did not end in {seconds:g} s")
