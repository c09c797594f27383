"""Server-sent events that tell an open page to draw itself again. Each holds only a position."""

import asyncio
import time
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from ...errors import WakelineError
from ...projections.audit.tables import moment_of
from ..live.vantage import Vantage
from ..web.context import Context
from .rendering import HEADERS
from .visit import Visit

GAP_SECONDS = 0.2
"""However fast the log grows, a page is drawn no more often than this."""
HEARTBEAT_SECONDS = 25
LIFE_SECONDS = 300
"""Then the browser connects again, and its token is checked again."""


async def news(context: Context, request: Request) -> Response:
    try:
        visit = Visit(context, request)
        visit.given["after"] = request.headers.get("last-event-id") or visit.text("after")
        after = min(visit.number("after") or 0, visit.head)
    except WakelineError as error:
        return PlainTextResponse(str(error), 400, HEADERS)
    return StreamingResponse(_positions(visit, after), headers=HEADERS, media_type="text/event-stream")


async def _positions(visit: Visit, seen: int) -> AsyncIterator[str]:
    context, end = visit.context, time.monotonic() + LIFE_SECONDS
    yield "retry: 500\n\n"
    while not context.is_closing and time.monotonic() < end:
        before, seen = seen, await context.head_above(seen, HEARTBEAT_SECONDS)
        visit.vantage = context.vantage(visit.access, visit.checkout)
        if seen == before:
            yield ":\n\n"
        elif not visit.access.is_limited or await visit.read(_has_news, before):
            yield f"id: {seen}\ndata: {seen}\n\n"
        await asyncio.sleep(GAP_SECONDS)


def _has_news(vantage: Vantage, after: int) -> bool:
    """A limited token must not learn even when other repositories are busy."""
    query = "SELECT 1 FROM entries WHERE moment > ? AND repository = ?"
    return bool(vantage.audited(lambda record: record.value(query, moment_of(after), vantage.repository)))
