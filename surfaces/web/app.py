"""The application: the dashboard's routes, behind a token."""

import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ...workspace.identity import USER
from ..dashboard import routes
from .context import Access, Context

COOKIE = "wakeline"


def application(context: Context, token: str) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        context.close()

    app = Starlette(routes=routes(context), lifespan=lifespan)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            in_address = request.query_params.get("token")
            in_header = request.headers.get("authorization", "").partition(" ")[2]
            given = in_address or in_header or request.cookies.get(COOKIE, "")
            if not hmac.compare_digest(given.strip().encode(), token.encode()):
                return await PlainTextResponse("open the address that `wakeline serve` printed", 401)(
                    scope, receive, send
                )
            if in_address:
                response = RedirectResponse(request.url.remove_query_params("token"), 303)
                response.set_cookie(COOKIE, token, httponly=True, samesite="strict")
                return await response(scope, receive, send)
            request.state.access = Access(USER)
        await app(scope, receive, send)

    return guarded
