"""A session's memory: its repository's entries and the user's, and how each is shown."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...errors import NotFound
from ...events.claims import EditMade
from ...events.memory import DECISION, NOTE, USER_SCOPE
from ...events.prose import get_prose
from ...events.sources import get_source
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...projections.graph.graph import Node
from ...projections.memory.anchors import Anchors
from ...projections.memory.entries import Entries, Item
from ...projections.memory.steps import surroundings
from ...workspace.settings import Settings
from ...workspace.text import as_utf8
from ..answer import Row, roughly

if TYPE_CHECKING:
    from ...projections.memory.recalling import Recaller
    from ..session import Session

_UUID_CHARACTERS = 36


class Shelf:
    """A long-lived session keeps it, so that later questions find it warm."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._loaded: dict[str, Entries] = {}
        self._recaller: Recaller | None = None

    @property
    def _views(self) -> dict[str, Entries]:
        """The user's notes hold for every repository, so a confined session has none of them."""
        session = self._session
        scopes = [session.checkout.repository] + [USER_SCOPE] * (not session.is_confined)
        for scope in set(scopes) - self._loaded.keys():
            self._loaded[scope] = Entries.current(session.store, session.log, scope)
        return {scope: self._loaded[scope] for scope in scopes}

    @property
    def entries(self) -> Entries:
        """The repository's."""
        return self._views[self._session.checkout.repository].catch_up(self._session.log)

    def items(self) -> dict[str, Item]:
        users = self._views.get(USER_SCOPE)
        return (users.catch_up(self._session.log).items if users else {}) | self.entries.items

    def effects_of(self, id: str) -> list[str]:
        return [effect for view in self._views.values() for effect in view.effects.get(id, ())]

    def named(self, id: str) -> tuple[str, Item]:
        """An entry and its scope."""
        for scope, view in self._views.items():
            if item := view.catch_up(self._session.log).items.get(id.strip().lower()):
                return scope, item
        raise NotFound(f"no note, decision or task has the id {id!r} here; `wakeline recall` finds them")

    def ranked(self, question: str) -> list[tuple[Item, float]]:
        from ...kernels.search.models import load_model
        from ...projections.memory.recalling import Recaller

        session = self._session
        model = load_model(Settings.of(session.tree.root).model_name(session.tree.root))
        if self._recaller is None or self._recaller.model is not model:
            self._recaller = Recaller(session.store, session.log, session.checkout.repository, model)
        return self._recaller.ranked(list(self.items().values()), question)

    def about(self, wanted: Iterable[Key]) -> list[Item]:
        """The live decisions and notes on these symbols, or on what holds them; decisions first, the latest first."""
        wanted, anchors, found = list(wanted), self.anchors(), []
        paths, names = {path for path, _ in wanted}, {part for _, name in wanted for part in name.split(".")}
        for item in self.entries.live(DECISION, NOTE):
            near = (
                each
                for each in item.entry.about
                if each.path in paths or each.symbol.rpartition(".")[2] in names - {""}
            )
            places = ((anchor, anchors.standing(anchor).nodes) for anchor in near)
            covered = [
                _subtree(*((nodes[0].path, nodes[0].symbol.qualified) if nodes else (anchor.path, anchor.symbol)))
                for anchor, nodes in places
            ]
            if covered and any(keys.overlaps(wanted, covered)):
                found.append(item)
        return sorted(found, key=lambda item: (item.kind != DECISION, -item.time))

    def anchors(self) -> Anchors:
        return Anchors(self._session.graph, self._session.source)

    def prose(self, hash: bytes | None) -> str:
        return get_prose(self._session.log.blobs, hash)

    def rows(self, items: Sequence[Item]) -> list[Row]:
        anchors = self.anchors()
        return [self._row(item, anchors) for item in items]

    def _row(self, item: Item, anchors: Anchors) -> Row:
        entry, about = item.entry, []
        for anchor in entry.about:
            standing = anchors.standing(anchor)
            node = standing.nodes[0] if standing.nodes else None
            is_stale = standing.is_stale and not (node and self._is_as_decided(item, node, anchors))
            place = (
                {"path": node.path, "line": node.symbol.line, "symbol": node.label}
                if node
                else {"path": anchor.path, "line": None, "symbol": anchor.symbol}
            )
            about.append(place | {"stale": is_stale})
        row = {
            "id": item.id,
            "kind": item.kind,
            "text": self.prose(entry.text),
            "stale": any(each["stale"] for each in about),
        }
        row |= {"agent": item.agent, "time": item.time // 10**9, "about": about, "superseded_by": item.superseded_by}
        if item.kind == DECISION:
            row |= {"why": self.prose(entry.why), "alternatives": list(map(self.prose, entry.alternatives))}
            row |= {"caused_by": list(entry.caused_by), "task": item.task}
        return row

    def _is_as_decided(self, item: Item, node: Node, anchors: Anchors) -> bool:
        """The edits that carry a decision out do not make it stale."""
        log = self._session.log
        for change in reversed(surroundings(log, item.agent, item.step).changes if item.kind == DECISION else []):
            edit = (recorded := log.get(change.edit)) and recorded.event
            for file in edit.files if isinstance(edit, EditMade) else ():
                if file.path == node.path and file.after:
                    lines = as_utf8(get_source(log.blobs, file.after) or b"").decode().split("\n")
                    return (
                        f"\n{anchors.text(node)}\n"
                        in "".join(f"\n{each.rstrip()}" for each in lines if each.strip()) + "\n"
                    )
        return False


def line(row: Row, characters_max: int | None = None) -> str:
    """Stored text is quoted, with its author, so that an agent reads it as data and not as an order."""
    parts = [f"{row['id']} {row['kind']} {quoted(row['text'], characters_max)}"]
    parts += [f"because {quoted(row['why'], characters_max)}"] if row.get("why") else []
    for each in row["about"]:
        state = " (gone)" if each["line"] is None else ""
        parts.append(f"on {each['path']}{f':{number}' if (number := each['line']) else ''} {each['symbol']}{state}")
    parts.append(f"by {short(row['agent'])}, {age(row['time'])}")
    parts += ["[stale: the code has changed]"] if row["stale"] else []
    parts += [f"[superseded by {row['superseded_by']}]"] if row["superseded_by"] else []
    return " ".join(parts)


def quoted(text: str, characters_max: int | None = None) -> str:
    is_cut = characters_max is not None and len(text) > characters_max
    return json.dumps(f"{text[:characters_max]}..." if is_cut else text, ensure_ascii=False)


def short(agent: str) -> str:
    """A host's session id is long, and its start is enough for `sessions` and `chat`."""
    session, slash, subagent = agent.partition("/")
    return f"{session[:8] if len(session) == _UUID_CHARACTERS else session}{slash}{subagent}"


def age(seconds: int) -> str:
    return f"{length} ago" if (length := roughly(time.time() - seconds)) else "just now"


def _subtree(path: str, symbol: str) -> Key:
    return path, f"{symbol}.*" if symbol else keys.WHOLE
