"""The web dashboard. It only reads, so every route is a GET, and none is under /api, /mcp or /metrics."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from ..audit.telling import entry_line
from ..live.feed import feed
from ..web.context import Context


def routes(context: Context) -> list[BaseRoute]:
    async def latest(request: Request) -> Response:
        access = request.state.access
        rows = await run_in_threadpool(feed, context.vantage(access, context.checkout(access)))
        return PlainTextResponse("\n".join(map(entry_line, rows)))

    return [Route("/", latest)]
