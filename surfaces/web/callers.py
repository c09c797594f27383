"""The callers of MCP on a served store. A person is known by their token, and no hook speaks for them."""

from collections.abc import Mapping
from typing import Any

from ..mcp.actions import Call
from ..mcp.callers import Caller, Callers, Request, query_of
from .access import Access
from .context import Context
from .permissions import permit


class ServedCallers(Callers):
    def __init__(self, context: Context, directory: str) -> None:
        super().__init__(context.store, context.log, directory, is_pinned=False)
        self._context = context

    def of_call(self, request: Request, tool: str, arguments: Mapping[str, Any] | None) -> Caller:
        access, repo = _access_of(request), query_of(request).get("repo")
        if access.is_owner and repo is None:
            return super().of_call(request, tool, arguments)
        root = self._context.present(self._context.checkout(access, repo)).root
        return Caller(self.of_connection(request), root, is_hooked=False, is_confined=access.is_limited)

    def of_connection(self, request: Request) -> str:
        access = _access_of(request)
        return super().of_connection(request) if access.is_owner else access.agent(query_of(request).get("agent"))

    def of_mailbox(self, request: Request, named: str) -> str:
        return _access_of(request).agent(named)

    def admit(self, request: Request, call: Call) -> None:
        permit(_access_of(request), call)


def _access_of(request: Request) -> Access:
    return request.request.state.access  # pyright: ignore[reportOptionalMemberAccess]
