"""Which calls a token permits, over the API and over MCP alike."""

from ..mcp.actions import Call
from .access import Access, Forbidden

# Listed by what is allowed, so that a new action is closed to a limited token until someone has thought about it.
_WITHIN_ONE_REPOSITORY = {
    "context": "context",
    "search": "search",
    "show": "show",
    "graph": "callers callees refs implementations impact tests imports importers routes dead chain flow",
    "check": "rules verify contract",
    "recall": "search why adrs",
    "status": "tasks claims",
    "edit": "replace before after delete rename undo",
    "remember": "note decide adr forget",
    "task": "add take done reopen drop",
    "coordinate": "claim release inbox",
}


def permit(access: Access, call: Call) -> None:
    if access.read_only and call.tool.writes:
        raise Forbidden("this token is read-only")
    if call.action not in _WITHIN_ONE_REPOSITORY.get(call.tool.name, "").split():
        access.require_whole_store(f"`{call.action}`")
