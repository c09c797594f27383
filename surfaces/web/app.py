"""The application: the API, MCP, the metrics and the dashboard, behind one guard."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route
from starlette.types import ASGIApp

from .. import dashboard
from ..mcp.server import Service
from . import api
from .access import Tokens
from .context import Context
from .guard import Guard
from .metrics import Metrics

BODY_BYTES_MAX = 4 << 20


def application(context: Context, service: Service, names: Sequence[str], port: int, owner_token: str) -> ASGIApp:
    # The guard has checked Host and Origin, and knows the team's names too.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp, metrics = service.server.streamable_http_app(transport_security=unchecked), Metrics(context)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with service.server.session_manager.run():
            yield

    routes = [*api.routes(context), *mcp.routes, Route("/metrics", metrics.page), *dashboard.routes(context)]
    app = Starlette(
        routes=routes, middleware=[Middleware(metrics.counting)], lifespan=lifespan, max_body_size=BODY_BYTES_MAX
    )
    return Guard(app, names, port, owner_token, Tokens(context.store))
