"""One tool call, from its arguments to its text."""

import asyncio
import os
import sys
import threading
import time
from concurrent.futures import Future

from mcp_types import CallToolRequestParams, CallToolResult, TextContent

from ...errors import WakelineError, reason_of
from ...events.log import Log
from ...projections.swarm.mail import unread_count
from ...workspace.store import Store
from ..answer import Answer, as_text, printable
from ..memory.reading import keys_shown
from ..queries.rows import place
from ..resident import Resident
from ..session import Session
from .actions import AT, Call
from .callers import Caller, Callers, Request
from .desk import Desk, Desks
from .mailbox import await_unread
from .scribe import Scribe, Step
from .tools import SEARCH_ROWS, TOOLS, WITHOUT_GRAPH

ROWS = 50
PATIENCE_SECONDS = 45
BUDGET_TOKENS = 2500
CANDIDATES_SHOWN = 20
PROGRESS_SECONDS = 1.0


class Calls:
    def __init__(self, store: Store, log: Log, callers: Callers, desks: Desks, patience_seconds: float) -> None:
        self._log = log
        self._callers = callers
        self._patience_seconds = patience_seconds
        self._scribe = Scribe(store, log)
        self._desks = desks

    async def answer(self, request: Request, params: CallToolRequestParams) -> CallToolResult:
        try:
            if params.name not in TOOLS:
                raise WakelineError(f"there is no tool {params.name[:60]!r}; the tools are {', '.join(TOOLS)}")
            caller = self._callers.of_call(request, params.name, params.arguments)
            call = TOOLS[params.name].checked(params.arguments or {})
            self._callers.admit(request, call)
            if call.action == "inbox":
                await await_unread(self._log, caller.agent, call.arguments.get("wait", 0))
            found = await self._run(request, caller, call)
            return _result(self._text(found, caller, call), is_error=_is_refusal(found, call))
        except WakelineError as error:
            return _result(_explained(error), is_error=True)
        except Exception as error:
            if os.environ.get("WAKELINE_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            return _result(printable(reason_of(error)), is_error=True)

    def close(self) -> None:
        self._desks.close()
        self._scribe.flush()
        self._scribe.end(self._callers.own_id)

    async def _run(self, request: Request, caller: Caller, call: Call) -> Answer:
        # Whichever side takes this decides whether a write happens, so a call that has given up writes nothing.
        undecided = threading.Lock()

        def question(session: Session) -> Answer:
            if call.tool.writes and not undecided.acquire(blocking=False):
                return Answer(exit_code=1)
            session.is_confined = caller.is_confined
            return self._logged(session, caller, call)

        def job(resident: Resident) -> Answer:
            if call.action in WITHOUT_GRAPH:
                return question(resident.session_of(caller.agent))
            return resident.ask(caller.agent, question)

        desk = self._desks.of(caller.root)
        try:
            return await self._patiently(request, desk, desk.submit(job), undecided)
        finally:
            undecided.acquire(blocking=False)

    async def _patiently(self, request: Request, desk: Desk, job: Future[Answer], undecided: threading.Lock) -> Answer:
        """Hosts end a call that takes long, and say nothing useful. An index that has begun goes on regardless."""
        future, started = asyncio.wrap_future(job), time.monotonic()
        try:
            while not (await asyncio.wait([future], timeout=PROGRESS_SECONDS))[0]:
                waited, stage = time.monotonic() - started, desk.stage.text or "waiting for the index"
                await request.session.report_progress(round(waited, 1), message=stage)
                if waited >= self._patience_seconds and undecided.acquire(blocking=False):
                    raise WakelineError(
                        f"the repository is still being indexed ({stage}), and this call has changed nothing;"
                        " make it again in a little while"
                    )
            return future.result()
        finally:
            future.cancel()

    def _logged(self, session: Session, caller: Caller, call: Call) -> Answer:
        if call.tool.writes:
            # A decision is tied to the steps before it.
            self._scribe.flush()
        step = Step(caller, session.checkout, call, failed=True, read=[])
        try:
            found = call.run(session)
            step.failed = _is_refusal(found, call)
            step.read = [] if call.arguments.get(AT) else keys_shown(found)
            return found
        finally:
            self._scribe.note(step)

    def _text(self, found: Answer, caller: Caller, call: Call) -> str:
        if not caller.is_hooked and (unread := unread_count(self._log, caller.agent)):
            found.notes = [*found.notes, f"you have {unread} unread messages; `coordinate` has an inbox"]
        limit = call.arguments.get("limit", SEARCH_ROWS if call.tool.name == "search" else ROWS)
        # One who asks for more rows means to get them, and mail that is cut would count as shown all the same.
        is_unbounded = not 0 < limit <= ROWS or call.action == "inbox"
        budget = call.arguments.get("budget") or found.budget_tokens or (0 if is_unbounded else BUDGET_TOKENS)
        return as_text(found, limit, budget) or "no results"


def _is_refusal(found: Answer, call: Call) -> bool:
    """A check that finds violations has done its work. A write that is refused has not."""
    return call.tool.writes and found.exit_code != 0


def _explained(error: WakelineError) -> str:
    lines = [str(error), *map(place, error.candidates[:CANDIDATES_SHOWN])]
    if len(error.candidates) > CANDIDATES_SHOWN:
        lines.append(f"... {len(error.candidates) - CANDIDATES_SHOWN} more; `search` with mode exact lists them")
    return "\n".join(map(printable, lines))


def _result(text: str, is_error: bool) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
