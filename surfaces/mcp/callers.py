"""Who makes a request, and in which checkout."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from mcp.server.context import ServerRequestContext

from ...errors import WakelineError
from ...events.log import Log
from ...projections.swarm.agents import continuing
from ...workspace.identity import acting
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from .. import identity
from .actions import Call

Request = ServerRequestContext[Any, Any]


class Caller(msgspec.Struct, frozen=True):
    agent: str
    root: Path
    is_hooked: bool
    """Its hook then logs the call, and keeps its claims alive."""
    is_confined: bool = False


class Callers:
    def __init__(self, store: Store, log: Log, directory: str, is_pinned: bool) -> None:
        """A server that `is_pinned` to a repository follows an agent only into that one's worktrees."""
        self.own_id = f"mcp-{os.urandom(4).hex()}"
        self._log = log
        self._bindings = identity.Bindings(store, log)
        self._directory = directory
        self._is_pinned = is_pinned

    def of_call(self, request: Request, tool: str, arguments: Mapping[str, Any] | None) -> Caller:
        # A host may pass its id for the call in `_meta`, under a key of its own.
        call_ids = [value for value in (request.meta or {}).values() if isinstance(value, str)]
        announced = self._bindings.take([identity.of_tool(tool, arguments)], call_ids)
        named = query_of(request).get("directory")
        home = os.path.join(self._directory, named or "")
        if announced is None:
            return Caller(self.of_connection(request), WorkingTree.around(home).root, is_hooked=False)
        tree = WorkingTree.around(os.fsdecode(announced.bound.root) or home)
        if named or self._is_pinned:
            with suppress(WakelineError):
                pinned = WorkingTree.around(home)
                tree = tree if tree.git_folder and tree.git_folder == pinned.git_folder else pinned
        return Caller(announced.agent, tree.root, is_hooked=True)

    def of_connection(self, request: Request) -> str:
        """The agent when no hook speaks. A host's variable goes on naming a session after it has been cleared."""
        if request.request is None:
            named = identity.from_environment() or self.own_id
        else:
            # An HTTP server is no child of its clients' hosts, and the current revision has no sessions.
            client = request.session.client_params
            connection = request.request.headers.get("mcp-session-id") or (client and client.client_info.name)
            own = f"{self.own_id}-{identity.fingerprint(connection)[:4]}"
            named = query_of(request).get("agent", "").strip() or os.environ.get("WAKELINE_AGENT", "").strip() or own
        return continuing(self._log, acting(named))

    def of_mailbox(self, request: Request, named: str) -> str:
        return acting(named)

    def admit(self, request: Request, call: Call) -> None:
        """Raises if the caller may not make this call. One who reaches a local server may make any."""


def query_of(request: Request) -> Mapping[str, str]:
    return request.request.query_params if request.request else {}
