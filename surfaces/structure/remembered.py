"""The rows of the Cypher tables about sessions, edits, decisions, notes and tasks."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, cached_property

from ...events.memory import DECISION, TASK
from ...events.sessions import CodeChanged, Prompted, session_stream
from ...kernels.gate import keys
from ...projections.cypher.schema import TABLES, Rows, key_of
from ...projections.memory.entries import Item
from ...projections.memory.steps import surroundings, time_of
from ...projections.swarm.agents import parent_of
from ..memory.sessions import latest_agents
from ..session import Session

PROMPT_CHARACTERS = 500


def memory_rows(session: Session) -> Rows:
    return _Gathering(session).rows()


class _Gathering:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rows: Rows = defaultdict(list)
        self._items = session.shelf.items()
        self._edits: dict[tuple[str, CodeChanged], int] = {}
        self._symbols: Callable[[str], list[tuple[int, str, int]]] = cache(self._symbols_of)

    def rows(self) -> Rows:
        agents = {agent.id: (agent.last.host, seen) for agent, seen in latest_agents(self._session)}
        # Whoever uses the command line with no session of a host is an author too.
        for item in reversed(self._items.values()):
            for author in filter(None, (item.agent, item.owner)):
                agents.setdefault(author, ("", item.time))
        for agent, (host, seen) in agents.items():
            self._add_session(agent, host, seen)
            if (parent := parent_of(agent)) in agents:
                self._add("STARTED", parent, agent)
        for item in self._items.values():
            self._add_entry(item)
        return self._rows

    def _add(self, name: str, *row: object, source: str = "", target: str = "") -> None:
        self._rows[key_of(name, source, target)].append(row)

    def _add_session(self, agent: str, host: str, seen: int) -> None:
        prompt, steps = None, 0
        for step in self._session.log.read_stream(session_stream(agent)):
            steps = step.version
            match event := step.event:
                case Prompted():
                    prompt = prompt or event.text
                case CodeChanged():
                    self._edits[agent, event] = step.position
                    self._add("Edit", step.position, _timestamp(time_of(step)))
                    self._add("MADE", agent, step.position, target="Edit")
                    self._add_changes(step.position, event)
        self._add(
            "Session", agent, host, _timestamp(seen), steps, self._session.shelf.prose(prompt)[:PROMPT_CHARACTERS]
        )

    def _add_changes(self, edit: int, change: CodeChanged) -> None:
        changed = [key for key in change.keys if self._session.graph.has(key[0])]
        for path in sorted({path for path, _ in changed}):
            self._add("TOUCHED", edit, path)
            for number, name, _ in self._symbols(path):
                if any(keys.covers(key, (path, name)) for key in changed):
                    self._add("CHANGED", edit, number)

    def _add_entry(self, item: Item) -> None:
        shelf, label, entry = self._session.shelf, item.kind.title(), item.entry
        (row,) = shelf.rows([item])
        row |= {"time": _timestamp(item.time), "superseded": bool(item.superseded_by)}
        if item.kind == TASK:
            row["state"] = shelf.entries.standing(self._session.log, item)
        self._add(label, *(row[name] for name in TABLES[label].types))
        self._add("MADE", item.agent, item.id, target=label)
        if item.owner:
            self._add("TOOK", item.owner, item.id)
        for place in row["about"]:
            for number, name, line in self._symbols(place["path"]):
                if (name or "<module>", line) == (place["symbol"], place["line"]):
                    self._add("ABOUT", item.id, number, source=label)
        ties = {"CAUSED_BY": entry.caused_by, "SUPERSEDES": entry.supersedes, "BLOCKED_BY": entry.blockers}
        for name, ids in (ties | {"PART_OF": (item.task or "",)}).items():
            for other in filter(None, map(self._items.get, ids)):
                if label in TABLES[name].sources and other.kind.title() in TABLES[name].targets:
                    self._add(name, item.id, other.id, source=label, target=other.kind.title())
        for change in surroundings(self._session.log, item.agent, item.step).changes if item.kind == DECISION else ():
            if edit := self._edits.get((item.agent, change)):
                self._add("LED_TO", item.id, edit)

    def _symbols_of(self, path: str) -> list[tuple[int, str, int]]:
        """The id, the qualified name and the line of each."""
        numbered = enumerate(self._session.graph.symbols(path), self._first_ids.get(path, 0))
        return [(number, symbol.qualified, symbol.line) for number, symbol in numbered]

    @cached_property
    def _first_ids(self) -> dict[str, int]:
        from ...projections.network.cache import table_of

        table = table_of(self._session.graph, self._session.store)
        return dict(zip(table.paths, table.file_symbols.tolist(), strict=True))


def _timestamp(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%d %H:%M:%S.%f}"
