"""The routes under /api. An answer is the object that the command of the same name prints with `--json`."""

import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from ...errors import Ambiguous, NotFound, WakelineError
from ..answer import Row, as_json
from ..mcp.calling import ROWS
from ..mcp.mailbox import await_unread
from ..mcp.tools import SEARCH_ROWS, TOOLS, WITHOUT_GRAPH
from . import following
from .access import Access, Forbidden
from .context import Context
from .openapi import document
from .operations import OPERATIONS, Operation
from .permissions import permit

Endpoint = Callable[[Context, Request], Awaitable[Row | Response]]

_STATUSES = {Forbidden: 403, NotFound: 404, Ambiguous: 409}
_ADDRESSING = ("repo", "agent", "token")


def routes(context: Context) -> list[BaseRoute]:
    def route(path: str, endpoint: Endpoint, method: str = "GET") -> Route:
        return Route(path, partial(_respond, endpoint, context), methods=[method], name=path)

    return [
        *(route(each.path, partial(_operate, each), each.method) for each in OPERATIONS),
        route("/api/repos", _repos),
        route("/api/events", following.events),
        route("/api/timeline", following.timeline),
        route("/api/openapi.json", _openapi),
    ]


async def _respond(endpoint: Endpoint, context: Context, request: Request) -> Response:
    try:
        found = await endpoint(context, request)
    except WakelineError as error:
        failure = {"error": str(error), "candidates": error.candidates[:ROWS], "total": len(error.candidates)}
        return _json(failure, _STATUSES.get(type(error), 400))
    except OSError as error:
        return _json({"error": str(error), "candidates": [], "total": 0}, 500)
    return found if isinstance(found, Response) else _json(found)


def _json(found: Row, status: int = 200) -> Response:
    # Escaped to ASCII, a name that is not valid Unicode still gets through.
    return Response(json.dumps(found), status, {"cache-control": "no-store"}, "application/json")


async def _operate(operation: Operation, context: Context, request: Request) -> Row:
    access: Access = request.state.access
    tool, given = TOOLS[operation.tool], await _arguments(operation, request)
    call = tool.checked(given | ({"action": operation.action} if len(tool.actions) > 1 else {}))
    permit(access, call)
    checkout = context.checkout(access, request.query_params.get("repo"))
    agent = access.agent(request.query_params.get("agent"))
    if call.action == "inbox":
        await await_unread(context.log, agent, call.arguments.get("wait", 0))
    found = await context.ask(access, checkout, call.run, needs_graph=call.action not in WITHOUT_GRAPH, agent=agent)
    limit = call.arguments.get("limit", SEARCH_ROWS if tool.name == "search" else ROWS)
    return as_json(found, limit) | {"ok": not found.exit_code}


async def _arguments(operation: Operation, request: Request) -> dict[str, Any]:
    given: dict[str, Any] = {name: value for name, value in request.query_params.items() if name not in _ADDRESSING}
    try:
        if operation.method == "POST" and (body := await request.body()):
            given |= msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise WakelineError(f"the body must be one JSON object: {error}") from error
    if unknown := sorted(given.keys() - operation.arguments.keys()):
        raise WakelineError(
            f"{operation.name} has no argument {unknown[0][:60]!r}; it has {', '.join(operation.arguments)}"
        )
    return given


async def _repos(context: Context, request: Request) -> Row:
    known = context.known
    rows = [
        {"repo": known.name(each.repository), "repository": each.repository, "checkout": each.id}
        | {"remote": known.remotes[each.repository], "path": str(each.root), "gone": known.is_gone(each.id)}
        for each in context.checkouts(request.state.access)
    ]
    return {"results": rows, "total": len(rows), "truncated": False}


async def _openapi(context: Context, request: Request) -> Row:
    return document()
