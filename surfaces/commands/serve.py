"""Serve the dashboard, the HTTP API, MCP and metrics. The first line printed ends with the address to open.

It answers this machine only. To serve a team, give the name by which they reach it and a certificate for that name,
and give each person a token with `wakeline token`.

Example: wakeline serve --port 7421
"""

import argparse
import json
import os
import signal
import socket
import ssl
from contextlib import suppress

import uvicorn

from ...errors import WakelineError
from ..arguments import count
from ..mcp import http
from ..mcp.calling import PATIENCE_SECONDS
from ..mcp.server import Service
from ..session import Session
from ..web.app import application
from ..web.callers import ServedCallers
from ..web.context import Context
from ..web.guard import LOOPBACK_NAMES

PORT = 7421
CONNECTIONS_MAX = 512
EVERY_ADDRESS = "0.0.0.0"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=count, default=PORT, help=f"0 takes a free one (default: {PORT})")
    parser.add_argument("--team", metavar="NAME", help="serve other machines too, under this host name")
    parser.add_argument("--cert", metavar="FILE", type=os.path.abspath, help="the team's certificate chain, in PEM")
    parser.add_argument("--key", metavar="FILE", type=os.path.abspath, help="its private key, if it is in another file")
    parser.add_argument("--bind", metavar="ADDRESS", help=f"the team's address to listen on (default: {EVERY_ADDRESS})")


def run(args: argparse.Namespace) -> None:
    _check_team(args)
    context, directory = _opened(args)
    listener = http.listening(args.port, (args.bind or EVERY_ADDRESS) if args.team else http.HOST)
    port, token = listener.getsockname()[1], http.token_of(context.store)
    service = Service(context.store, context.log, ServedCallers(context, directory), context.desks, PATIENCE_SECONDS)
    settings = uvicorn.Config(
        application(context, service, [*LOOPBACK_NAMES, *filter(None, [args.team])], port, token),
        log_level="error",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=CONNECTIONS_MAX,
        timeout_graceful_shutdown=1,
        ssl_certfile=args.cert,
        ssl_keyfile=args.key,
    )
    url = f"{f'https://{args.team}' if args.team else f'http://{http.HOST}'}:{port}/?token={token}"
    # Paths in calls are relative to the caller's checkout, wherever this process started.
    os.chdir("/")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(json.dumps({"url": url, "token": token}) if args.json else f"serving {url}", flush=True)
        _Server(settings, context).run([listener])
    service.end()


def _check_team(args: argparse.Namespace) -> None:
    if args.team is None:
        if args.cert or args.key or args.bind:
            raise WakelineError("--cert, --key and --bind go with --team NAME")
        return
    if not args.team or "/" in args.team or args.team.count(":") == 1:
        raise WakelineError("--team takes a bare host name, such as wakeline.internal; the port goes in --port")
    if not args.cert:
        raise WakelineError("a team is served over TLS only, so --team needs --cert FILE")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(args.cert, args.key, password="")
    except OSError as error:
        raise WakelineError(
            f"--cert and --key must be a certificate and its unencrypted key, in PEM: {error}"
        ) from error


def _opened(args: argparse.Namespace) -> tuple[Context, str]:
    with Session.of(args) as session:
        return Context(session.store, session.checkout.id), str(session.tree.root)


class _Server(uvicorn.Server):
    """An open stream would hold the shutdown up, and then be cut with a traceback."""

    def __init__(self, settings: uvicorn.Config, context: Context) -> None:
        super().__init__(settings)
        self._context = context

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._context.end_streams()
        await super().shutdown(sockets)
