"""What `verify` reports."""

from hashlib import sha256

import msgspec

from ..graph.graph import Node

KINDS = {
    "removed": "A consumer uses a symbol that was removed",
    "renamed": "A consumer uses a symbol by its old name",
    "moved": "A consumer looks for a symbol where it no longer is",
    "visibility": "A consumer uses a symbol that it may no longer see",
    "arguments": "A call's arguments no longer fit the parameters",
    "type": "A value no longer has the type that its consumer needs",
    "results": "A call takes another number of results than the function gives",
    "async": "A call no longer agrees with its function on being asynchronous",
    "unimplemented": "A type lacks a member that a supertype or an interface requires",
    "override": "An override no longer fits the method that it overrides",
    "route": "A client calls a route that is no longer served",
    "request-field": "A client does not send a field that a route now requires",
    "response-field": "A client reads a field that a route no longer returns",
    "effect": "A pinned symbol has an effect that its contract does not promise",
    "error": "A pinned symbol raises an error that its contract does not promise",
    "contract": "A pinned symbol is gone, or no longer has the interface that was promised",
    "clause": "The check of a pinned clause fails",
    "rule": "The change breaks a rule",
}


class Finding(msgspec.Struct, frozen=True):
    kind: str
    path: str
    line: int
    symbol: str
    """The one around the place that breaks."""
    message: str
    cause: tuple[str, int, str]
    """The path, line and symbol of the change that breaks it."""
    change: str
    """What became of the cause, with no position in it. Accepting a finding accepts exactly this."""
    doubt: str = ""
    """Why it is only possible. Such a finding fails nothing."""
    repo: str = ""
    evidence: str = ""
    caveat: str = ""

    @property
    def id(self) -> str:
        """It survives moving lines, and not another change to the cause, or another consumer."""
        parts = (self.kind, self.repo, self.path, self.symbol, self.cause[0], self.cause[2], self.change)
        return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:10]


def cause(node: Node) -> tuple[str, int, str]:
    return node.path, node.symbol.line, node.label
