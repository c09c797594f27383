"""Serve the dashboard on this machine. The first line printed ends with the address to open.

Example: wakeline serve --port 7421
"""

import argparse
import json
import signal
from contextlib import suppress

import uvicorn

from ..arguments import count
from ..mcp import http
from ..session import Session
from ..web.app import application
from ..web.context import Context

PORT = 7421


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=count, default=PORT, help=f"0 takes a free one (default: {PORT})")


def run(args: argparse.Namespace) -> None:
    with Session.of(args) as session:
        context = Context(session.store, session.checkout.id)
    token, listener = http.token_of(context.store), http.listening(args.port)
    url = f"http://{http.HOST}:{listener.getsockname()[1]}/?token={token}"
    app = application(context, token)
    settings = uvicorn.Config(app, log_level="error", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(json.dumps({"url": url, "token": token}) if args.json else f"serving {url}", flush=True)
        uvicorn.Server(settings).run([listener])
