"""The tables that a query sees. They make the database, and what `wakeline query --schema` prints."""

from typing import NamedTuple

VERSION = 1
"""Raise it when a table, or the way that it is filled, changes."""

_TYPES = {
    "INT64": ("line", "end_line", "complexity", "lines", "sites", "steps"),
    "BOOL": ("is_test", "stale", "superseded"),
    "TIMESTAMP": ("time",),
}
_NUMBERED = ("Symbol", "Route", "Edit")


class Table(NamedTuple):
    name: str
    properties: str
    """Separated by spaces. The first of a node is its key."""
    meaning: str
    sources: str = ""
    """The labels that an edge can start from. A node has none."""
    targets: str = ""

    @property
    def types(self) -> dict[str, str]:
        known = {name: kind for kind, names in _TYPES.items() for name in names}
        known["id"] = "INT64" if self.name in _NUMBERED else "STRING"
        return {name: known.get(name, "STRING") for name in self.properties.split()}

    @property
    def pattern(self) -> str:
        """As a query would spell it."""
        properties = f" {{{', '.join(self.types)}}}" if self.properties else ""
        if not self.sources:
            return f"(:{self.name}{properties})"
        return f"(:{'|'.join(self.sources.split())})-[:{self.name}{properties}]->(:{'|'.join(self.targets.split())})"

    @property
    def definition(self) -> str:
        columns = [f"`{name}` {kind}" for name, kind in self.types.items()]
        if not self.sources:
            return f"CREATE NODE TABLE {self.name}({', '.join(columns)}, PRIMARY KEY ({self.properties.split()[0]}))"
        ends = [f"FROM {source} TO {target}" for source in self.sources.split() for target in self.targets.split()]
        return f"CREATE REL TABLE {self.name}({', '.join(ends + columns)})"


_ENTRIES = "Decision Note Task"

CODE = (
    Table(
        "Symbol",
        "id name symbol path line end_line kind signature complexity is_test",
        "a definition, or a file's top level; `symbol` is its qualified name",
    ),
    Table("File", "path language lines is_test", "an indexed file"),
    Table("Route", "id method url path line", "an HTTP route, where it is declared"),
    Table("CALLS", "line sites", "resolved calls; `line` is the first", "Symbol", "Symbol"),
    Table("MAY_CALL", "line sites", "calls through a variable or a union", "Symbol", "Symbol"),
    Table("REFERS_TO", "line sites", "uses that are no call", "Symbol", "Symbol"),
    Table("INHERITS", "line sites", "a direct supertype", "Symbol", "Symbol"),
    Table("OVERRIDES", "line sites", "the method that it replaces or implements", "Symbol", "Symbol"),
    Table("HAS_MEMBER", "", "a definition directly inside it", "Symbol", "Symbol"),
    Table("DEFINES", "", "each of its symbols", "File", "Symbol"),
    Table("IMPORTS", "line sites", "imports of the file, or of what it defines", "File", "File"),
    Table("HANDLED_BY", "", "its handler", "Route", "Symbol"),
)
MEMORY = (
    Table("Session", "id host time steps prompt", "an agent's session; its last activity and its first prompt"),
    Table("Edit", "id time", "a change that a session made"),
    Table("Decision", "id text why time stale superseded", "`stale` if its code has changed since"),
    Table("Note", "id text time stale superseded", "what `remember` kept"),
    Table("Task", "id text state time", "ready, blocked, taken, done or dropped"),
    Table("MADE", "", "its author", "Session", f"Edit {_ENTRIES}"),
    Table("STARTED", "", "a subagent", "Session", "Session"),
    Table("TOOK", "", "who holds it, or closed it", "Session", "Task"),
    Table("CHANGED", "", "a symbol that is still there", "Edit", "Symbol"),
    Table("TOUCHED", "", "a file that is still there", "Edit", "File"),
    Table("ABOUT", "", "where that code is now", _ENTRIES, "Symbol"),
    Table("LED_TO", "", "the edits of the same turn", "Decision", "Edit"),
    Table("CAUSED_BY", "", "what `--caused-by` named", "Decision", _ENTRIES),
    Table("SUPERSEDES", "", "what no longer holds", "Decision Note", "Decision Note"),
    Table("PART_OF", "", "the task that its author held", "Decision Note", "Task"),
    Table("BLOCKED_BY", "", "what must close first", "Task", "Task"),
)
TABLES = {table.name: table for table in (*CODE, *MEMORY)}

Key = tuple[str, str, str]
"""A table's name; and for edges, the labels of their two ends."""
Rows = dict[Key, list[tuple[object, ...]]]
"""A row has a table's properties in order. That of an edge starts with the keys of its ends."""


def key_of(name: str, source: str = "", target: str = "") -> Key:
    """An end needs naming only if it can have several labels."""
    return name, source or TABLES[name].sources, target or TABLES[name].targets
