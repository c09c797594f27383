"""The log and a repository's timeline from a position on: one page, or server-sent events.

Each batch is read whole before any of it is sent, so a slow client holds no transaction open.
"""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from itertools import groupby, islice

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from ...errors import WakelineError
from ...events.log import Log
from ...projections.checkouts import Checkout
from ..answer import Row
from ..event_rows import event_row, iso_time
from ..live.feed import feed
from .access import Access
from .context import Context

POSITIONS_A_BATCH = 500
HEARTBEAT_SECONDS = 15

Reader = Callable[[int, int], list[Row]]
"""The rows after one position and up to another, oldest first."""


async def events(context: Context, request: Request) -> Row | Response:
    request.state.access.require_whole_store("the log")
    wanted = request.query_params.get("type", "").casefold()
    return await _from_position(context, request, partial(_logged, context.log, wanted))


async def timeline(context: Context, request: Request) -> Row | Response:
    access = request.state.access
    checkout = context.checkout(access, request.query_params.get("repo"))
    return await _from_position(context, request, partial(_told, context, access, checkout))


def _logged(log: Log, wanted: str, after: int, last: int) -> list[Row]:
    return [event_row(each) for each in islice(log.read(after), last - after) if wanted in ("", each.type.casefold())]


def _told(context: Context, access: Access, checkout: Checkout, after: int, last: int) -> list[Row]:
    rows = feed(context.vantage(access, checkout), after=after, before=last + 1, limit=4 * POSITIONS_A_BATCH)
    return [row | {"time": iso_time(row["time"])} for row in reversed(rows)]


async def _from_position(context: Context, request: Request, read: Reader) -> Row | Response:
    head, is_stream = context.log.head, "text/event-stream" in request.headers.get("accept", "")
    typed = request.headers.get("last-event-id") or request.query_params.get("after") or str(head * is_stream)
    if not (typed.isdecimal() and len(typed) < 20 and (after := int(typed)) <= head):
        raise WakelineError(f"the log has the positions 0 to {head}, and not {typed[:40]!r}")
    if is_stream:
        return StreamingResponse(_stream(context, read, after), 200, {"cache-control": "no-store"}, "text/event-stream")
    last = min(after + POSITIONS_A_BATCH, head)
    return {"results": await run_in_threadpool(read, after, last), "cursor": last, "more": last < head}


async def _stream(context: Context, read: Reader, after: int) -> AsyncIterator[str]:
    yield "retry: 500\n\n"
    while not context.is_closing:
        last = min(after + POSITIONS_A_BATCH, await context.head_above(after, HEARTBEAT_SECONDS))
        if last == after:
            yield ":\n\n"
        elif rows := await run_in_threadpool(read, after, last):
            yield "".join(_messages(position, list(same)) for position, same in groupby(rows, _position_of))
        after = last


def _position_of(row: Row) -> int:
    return row["position"]


def _messages(position: int, rows: list[Row]) -> str:
    """Only the last of a position's rows has the id, so a client that resumes has missed none of them."""
    *earlier, final = (f"data: {json.dumps(row)}\n\n" for row in rows)
    return f"{''.join(earlier)}id: {position}\n{final}"
