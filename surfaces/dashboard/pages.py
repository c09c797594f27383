"""Answers a request for a view, and never keeps a page waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...errors import Ambiguous, NotFound, WakelineError
from ..answer import Row
from ..web.access import Access
from ..web.context import Context
from .rendering import render
from .visit import Visit

PATIENCE_SECONDS = 0.15
"""After this, a page is sent without its content, which the browser then asks for."""
UNFETCHED_SECONDS = 10
CANDIDATES = 30


class View(NamedTuple):
    path: str
    title: str
    template: str
    values: Callable[[Visit], Awaitable[Row]]
    section: str = ""
    """The path of its entry in the navigation, if that is not its own."""
    is_live: bool = False
    """It is drawn again when the log grows."""


class _Started(NamedTuple):
    visit: Visit
    task: "asyncio.Future[Row]"


class Pages:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._unfetched: dict[tuple[Access, str], _Started] = {}

    def route(self, view: View) -> Route:
        async def endpoint(request: Request) -> Response:
            return await self._answer(view, request)

        return Route(view.path, endpoint, name=view.path, include_in_schema=False)

    async def _answer(self, view: View, request: Request) -> Response:
        is_whole, visit = "hx-request" not in request.headers, None
        try:
            visit = Visit(self._context, request)
            key = (visit.access, visit.here())
            started = None if is_whole else self._unfetched.pop(key, None)
            visit, task = started = started or _Started(visit, asyncio.ensure_future(view.values(visit)))
            if is_whole and not (await asyncio.wait([task], timeout=PATIENCE_SECONDS))[0]:
                self._keep(key, started)
                return render("waiting", {"view": view, "visit": visit, "is_waiting": True}, is_whole)
            return render(view.template, {"view": view, "visit": visit} | await task, is_whole)
        except (WakelineError, OSError) as error:
            candidates = error.candidates[:CANDIDATES] if isinstance(error, WakelineError) else []
            values = {"view": view, "visit": visit, "message": str(error), "candidates": candidates}
            status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Ambiguous) else 400
            return render("problem", values, is_whole, status)

    def _keep(self, key: tuple[Access, str], started: _Started) -> None:
        """The browser's next request takes the work over, so that it is done once."""

        def drop() -> None:
            if self._unfetched.get(key) is started:
                del self._unfetched[key]
                if not started.task.cancel():
                    started.task.exception()  # Or asyncio would print it as never retrieved.

        self._unfetched[key] = started
        asyncio.get_running_loop().call_later(UNFETCHED_SECONDS, drop)
