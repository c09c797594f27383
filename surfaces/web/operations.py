"""The operations of the HTTP API. Each is an action of an MCP tool, under the name of its command."""

from typing import NamedTuple

from ..mcp.actions import AT, COUNT, Kind, parameters_of, required_of
from ..mcp.tools import TOOLS


class Operation(NamedTuple):
    name: str
    tool: str
    action: str
    summary: str

    @property
    def path(self) -> str:
        return f"/api/{self.name}"

    @property
    def method(self) -> str:
        """A patch is too long for an address."""
        return "POST" if TOOLS[self.tool].writes or self.name in ("check", "verify") else "GET"

    @property
    def arguments(self) -> dict[str, Kind]:
        tool = TOOLS[self.tool]
        taken = {*parameters_of(tool.actions[self.action]), AT, *["path"] * tool.narrows}
        return {name: kind for name, kind in tool.arguments.items() if name in taken} | {"limit": COUNT}

    @property
    def required(self) -> list[str]:
        return required_of(TOOLS[self.tool].actions[self.action])


OPERATIONS = (
    Operation("context", "context", "context", "The code that bears on a question, or with no text a map"),
    Operation("search", "search", "search", "Find code by what it does, or by name"),
    Operation("show", "show", "show", "The source of a definition, or the outline of a file"),
    Operation("callers", "graph", "callers", "Who calls a symbol"),
    Operation("callees", "graph", "callees", "What a symbol calls"),
    Operation("refs", "graph", "refs", "Every use of a symbol"),
    Operation("implementations", "graph", "implementations", "The subtypes of a type, or the overrides of a method"),
    Operation("imports", "graph", "imports", "What a file imports"),
    Operation("importers", "graph", "importers", "The files that import a file or a symbol"),
    Operation("routes", "graph", "routes", "HTTP routes and their handlers"),
    Operation("dead", "graph", "dead", "Definitions that nothing reaches"),
    Operation("impact", "graph", "impact", "What a symbol, or the uncommitted diff, can break"),
    Operation("tests", "graph", "tests", "The tests that reach a symbol, or the uncommitted diff"),
    Operation("contract", "check", "contract", "What a symbol promises to its callers"),
    Operation("check", "check", "rules", "Judge the working tree or a patch by the rules"),
    Operation("verify", "check", "verify", "The consumers that a change breaks"),
    Operation("digest", "status", "digest", "What a new session should know"),
    Operation("recall", "recall", "search", "Find notes and decisions by meaning"),
    Operation("thread", "recall", "thread", "What led to a decision, and what followed"),
    Operation("why", "recall", "why", "Who changed a symbol or a line, and for what reason"),
    Operation("sessions", "recall", "sessions", "The sessions, or what one of them did"),
    Operation("tasks", "status", "tasks", "The task board, or one task"),
    Operation("remember", "remember", "note", "Keep a note"),
    Operation("decide", "remember", "decide", "Record a decision and its reason"),
    Operation("agents", "status", "agents", "Who is at work"),
    Operation("claims", "status", "claims", "Who owns what"),
    Operation("claim", "coordinate", "claim", "Own symbols or paths, and their blast zone"),
    Operation("release", "coordinate", "release", "Give claims up, or hand them over"),
    Operation("send", "coordinate", "send", "Write to another agent"),
    Operation("inbox", "coordinate", "inbox", "Read, acknowledge or wait for mail"),
)
