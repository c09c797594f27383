"""Serve the tools over MCP: on standard input and output until the input closes, or with --port over HTTP.

HTTP is for this machine only. The first line printed has the address, and the header that a client must send.

Example: wakeline mcp --port 7420
"""

import argparse
import asyncio
import gc
import json
import os
import signal
from contextlib import suppress

from ...events.log import Log
from ...workspace.identity import acting
from ...workspace.store import Store
from ..arguments import count
from ..mcp.callers import Callers
from ..mcp.calling import PATIENCE_SECONDS
from ..mcp.desk import Desks
from ..mcp.server import Service


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=count, help="serve streamable HTTP; 0 takes a free port")
    help_text = f"how long a call waits for an index before it says so (default: {PATIENCE_SECONDS})"
    parser.add_argument("--patience", metavar="SECONDS", type=count, default=PATIENCE_SECONDS, help=help_text)


def run(args: argparse.Namespace) -> None:
    if args.agent:
        os.environ["WAKELINE_AGENT"] = acting(args.agent)
    store, directory = Store.locate(args.store), os.path.abspath(os.path.expanduser(args.directory))
    log = Log.open(store.log_folder)
    service = Service(
        store, log, Callers(store, log, directory, args.directory != "."), Desks(store.root), args.patience
    )
    # Paths in calls are relative to the caller's checkout, wherever this process started.
    os.chdir("/")
    gc.freeze()
    if args.port is None:
        asyncio.run(service.over_stdio())
    else:
        _over_http(args, service, store)
    service.end()


def _over_http(args: argparse.Namespace, service: Service, store: Store) -> None:
    from ..mcp import http

    token, listener = http.token_of(store), http.listening(args.port)
    url = f"http://{http.HOST}:{listener.getsockname()[1]}{http.PATH}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        line = f"serving {url} to clients that send Authorization: Bearer {token}"
        print(json.dumps({"url": url, "token": token}) if args.json else line, flush=True)
        http.serve(service.server, listener, token)
