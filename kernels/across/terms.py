"""What a wire is, and the quick test that spares most files the parser."""

import re

import msgspec

HTTP, TABLE, TOPIC = "http", "table", "topic"
READS, WRITES, DEFINES, PUBLISHES, SUBSCRIBES = "reads", "writes", "defines", "publishes to", "subscribes to"

NAMED = "\2"
"""Two of these enclose the name of a value that the file does not set. The graph may know it as a constant."""

_SIGNS = {
    HTTP: (
        rb"fetch|axios|urlopen|useswr|request(?:withcontext)?\(|\b(?:ky|got)\(|\.(?:get|post|put|patch|delete|head|uri|url|exchange|open|stream)",
        rb"""["'`}sv]/[\w{$%]|://|base_?url|prefixurl""",
    ),
    TABLE: (
        rb"""["'`]\s*(?:select|insert|update|delete|with|create|alter|drop)\s|table_?name|db_table|table\(|@entity""",
    ),
    TOPIC: (rb"publish|subscribe|produce|consume|kafka|rabbit|jms|sendtoqueue|broker|xadd",),
}


class Wire(msgspec.Struct, array_like=True, frozen=True):
    """A place that calls a URL, or names a table or a topic."""

    kind: str
    role: str
    """For HTTP, the method."""
    name: str
    """It may hold `urls.HOLE`s and `NAMED` values."""
    line: int
    byte: int
    client: str = ""
    """For HTTP, what makes the call, as it is spelled. It may name the service."""


def may_have(source: bytes, kind: str) -> bool:
    lowered = source.lower()
    return all(re.search(sign, lowered) for sign in _SIGNS[kind])
