"""The server, and its standard input and output."""

import asyncio
import os
import signal
import sys
from importlib.metadata import version
from typing import Any, NoReturn

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...events.log import Log
from ...workspace.store import Store
from .callers import Callers, Request
from .calling import Calls
from .desk import Desks
from .mailbox import Mailboxes
from .tools import INSTRUCTIONS, TOOLS


class Service:
    """Making one opens no repository, so the handshake waits for none."""

    def __init__(self, store: Store, log: Log, callers: Callers, desks: Desks, patience_seconds: float) -> None:
        mailboxes = Mailboxes(log, callers)
        self._calls = Calls(store, log, callers, desks, patience_seconds)
        self.server: Server[Any] = Server(
            "wakeline",
            version=version("wakeline"),
            instructions=INSTRUCTIONS,
            on_list_tools=_list_tools,
            on_call_tool=self._calls.answer,
            on_list_resources=mailboxes.listing,
            on_list_resource_templates=mailboxes.templates,
            on_read_resource=mailboxes.read,
            on_subscriptions_listen=mailboxes.listen,
            on_subscribe_resource=mailboxes.subscribe,
            on_unsubscribe_resource=mailboxes.unsubscribe,
        )

    async def over_stdio(self) -> None:
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(ending, self.end)
        # A client that has died leaves nobody to answer.
        try:
            async with stdio_server() as (incoming, outgoing):
                await self.server.run(incoming, outgoing, self.server.create_initialization_options())
        except* BrokenPipeError:
            pass

    def end(self) -> NoReturn:
        """An ordinary exit would wait for threads that read standard input, or wait for another process's lock."""
        try:
            self._calls.close()
            sys.stderr.flush()
        finally:
            os._exit(0)


async def _list_tools(request: Request, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool.listing()) for tool in TOOLS.values()])
