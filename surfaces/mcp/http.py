"""Streamable HTTP, on loopback and behind a token. The SDK checks Host and Origin."""

import hmac
import secrets
import socket
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ...errors import WakelineError
from ...workspace.store import Store, write_atomically

HOST = "127.0.0.1"
PATH = "/mcp"


def token_of(store: Store) -> str:
    """It outlives the server, so that a host's settings stay valid."""
    file = store.root / "mcp" / "token"
    with store.lock("mcp-token"):
        if not file.is_file() or not file.read_text().strip():
            write_atomically(file, secrets.token_urlsafe(32).encode())
    return file.read_text().strip()


def listening(port: int, address: str = HOST) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise WakelineError(f"cannot listen on port {port} of {address}: {error}; --port 0 takes a free one") from error
    # Connections inherit it. Without it, a reply that is written in two parts waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(server: Server[Any], listener: socket.socket, token: str) -> None:
    app = _guarded(server.streamable_http_app(streamable_http_path=PATH, host=HOST), token)
    settings = uvicorn.Config(app, log_level="error", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
    uvicorn.Server(settings).run([listener])


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
                advice = "send the header that `wakeline mcp --port` printed: Authorization: Bearer TOKEN"
                return await PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        await app(scope, receive, send)

    return guarded
