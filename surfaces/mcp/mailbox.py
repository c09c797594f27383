"""Mail as a resource, which a client can subscribe to at either revision of the protocol."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import unquote

import mcp_types as types
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from mcp.shared.exceptions import MCPError

from ...errors import WakelineError
from ...events.agents import mail_stream
from ...events.log import Log
from ...projections.swarm import mail
from ..answer import printable
from .callers import Callers, Request

URI = "wakeline://mail"
LOOK_SECONDS = 0.2
"""A look at a mailbox takes microseconds, and happens only while someone waits."""
WAIT_SECONDS_MAX = 600
SUBSCRIPTIONS_MAX = 256


async def await_unread(log: Log, agent: str, seconds: int) -> None:
    if seconds > WAIT_SECONDS_MAX:
        raise WakelineError(f"`wait` is at most {WAIT_SECONDS_MAX} seconds")
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not mail.unread_count(log, agent):
                await asyncio.sleep(LOOK_SECONDS)


class Mailboxes:
    def __init__(self, log: Log, callers: Callers) -> None:
        self._log = log
        self._callers = callers
        self._subscriptions: dict[tuple[str | None, str], asyncio.Task[None]] = {}

    async def listing(self, request: Request, _: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
        about = "Your unacknowledged mail from other agents."
        return types.ListResourcesResult(resources=[types.Resource(uri=URI, name="mail", description=about)])

    async def templates(
        self, request: Request, _: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        about = "Any agent's unacknowledged mail."
        template = types.ResourceTemplate(uri_template=f"{URI}/{{agent}}", name="mail of an agent", description=about)
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read(self, request: Request, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        agent = self._owner(request, params.uri)
        waiting = mail.messages(self._log, agent, mail.cursor(self._log, agent)[0].acknowledged)
        text = "\n".join(printable(message.quoted()) for message in waiting) or "no mail"
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])

    async def listen(
        self, request: Request, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """Each stream has a bus of its own, since one address is a different mailbox for each client."""
        bus, following = InMemorySubscriptionBus(), []
        try:
            for uri in set(params.notifications.resource_subscriptions or ()):
                following.append(self._follow(request, uri, lambda uri: bus.publish(ResourceUpdated(uri))))
            return await ListenHandler(bus)(request, params)
        finally:
            for task in following:
                task.cancel()

    async def subscribe(self, request: Request, params: types.SubscribeRequestParams) -> types.EmptyResult:
        key = _subscription(request, params.uri)
        if key not in self._subscriptions:
            self._subscriptions[key] = self._follow(request, params.uri, request.session.send_resource_updated)
        # An HTTP client can vanish without a word.
        if len(self._subscriptions) > SUBSCRIPTIONS_MAX:
            self._subscriptions.pop(next(iter(self._subscriptions))).cancel()
        return types.EmptyResult()

    async def unsubscribe(self, request: Request, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        if task := self._subscriptions.pop(_subscription(request, params.uri), None):
            task.cancel()
        return types.EmptyResult()

    def _follow(self, request: Request, uri: str, tell: Callable[[str], Awaitable[None]]) -> asyncio.Task[None]:
        def state() -> tuple[str, int]:
            agent = self._owner(request, uri)
            return agent, self._log.stream_version(mail_stream(agent))

        async def follow(seen: tuple[str, int]) -> None:
            while True:
                await asyncio.sleep(LOOK_SECONDS)
                if seen != (seen := state()):
                    await tell(uri)

        return asyncio.create_task(follow(state()))

    def _owner(self, request: Request, uri: str) -> str:
        try:
            if uri == URI:
                return self._callers.of_connection(request)
            if uri.startswith(f"{URI}/") and (agent := unquote(uri.removeprefix(f"{URI}/")).strip()):
                return self._callers.of_mailbox(request, agent)
        except WakelineError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from error
        raise MCPError(types.INVALID_PARAMS, f"the resources are {URI} and {URI}/AGENT")


def _subscription(request: Request, uri: str) -> tuple[str | None, str]:
    return request.request.headers.get("mcp-session-id") if request.request else None, uri
