"""Which events and blobs may leave the store, for one repository, run or period. Every format goes by this."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...errors import WakelineError
from ...events import references
from ...events.event import Recorded
from ...events.imports import Scope
from ...projections.audit import kinds, reasons
from ...projections.audit.folding import Entry
from ...projections.audit.record import Record
from ...projections.audit.tables import moment_of, position_of
from .container import SPLIT_ADVICE
from .contents import EVENTS_MAX, TYPES

_UNPLACED = ("Prompted", "TurnEnded", "ToolCalled", "MailPosted", "CodeChanged", "CallBound")
"""They name no repository, yet can tell of one."""
_IN_THE_CLEAR = ("CodeChanged", "CallBound")
"""Those of them that have paths in their bodies."""
NEVER_TOLD = ("WorkStarted",)
"""A worker's packet quotes the user's own notes, which belong to no repository."""


class Choice(NamedTuple):
    asked: set[int]
    """Positions."""
    context: set[int]
    """Those outside the scope without which it cannot be read, such as the prompt and the decision behind an edit."""
    prose: set[bytes]
    listings: set[bytes]
    withheld: set[bytes]
    """The prose of agents that worked in other repositories too."""


def in_scope(repository: str, scope: Scope) -> tuple[str, list[object]]:
    """A condition on entries, and its values."""
    tests = {"repository = ?": repository, "run = ?": scope.run, "time >= ?": scope.since, "time <= ?": scope.until}
    given = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(given), list(given.values())


def choose(record: Record, repository: str, scope: Scope, bindings: Iterable[Recorded]) -> Choice:
    """`bindings` are the events that give checkouts their ids."""
    condition, values = in_scope(repository, scope)
    _require_within_limit(record.value(f"SELECT count(*) FROM entries WHERE {condition}", *values))
    chooser = _Chooser(record, repository)
    for entry in record.entries(condition, *values):
        if chooser.add(position_of(entry.moment)):
            chooser.choice.asked.add(position_of(entry.moment))
            for position in _behind(record, entry) if entry.kind == kinds.EDIT else ():
                chooser.add(position)
    chooser.add_loose_ends(bindings)
    _require_within_limit(len(chooser.added))
    return chooser.choice._replace(context=chooser.added - chooser.choice.asked)


def _require_within_limit(count: int) -> None:
    if count > EVENTS_MAX:
        raise WakelineError(f"that is {count} events, and an export holds at most {EVENTS_MAX}; {SPLIT_ADVICE}")


def versions_in(record: Record, choice: Choice) -> set[bytes]:
    """Those of the files that agents edited, since a line is followed through anybody's changes of its file."""
    changes = [each for each in record.changes("1") if position_of(each.moment) in choice.asked]
    edited = {each.path for each in changes if each.author}
    moved = (record.moved_from(each) for each in changes if each.path in edited)
    edited |= {each.path for each in moved if each}
    kept = [each for each in changes if each.path in edited]
    # What an unowned change starts from is named only by an earlier event, which may be outside the scope.
    return {hash for each in kept for hash in (each.after, None if each.moment % 2 else each.before) if hash}


class _Chooser:
    def __init__(self, record: Record, repository: str) -> None:
        self._record = record
        self._repository = repository
        own = record.tables.execute("SELECT checkout FROM checkouts WHERE repository = ?", (repository,))
        self._checkouts = {checkout for (checkout,) in own}
        elsewhere = "SELECT DISTINCT agent FROM entries WHERE repository != ? AND agent IS NOT NULL"
        self._roaming = {_session_of(agent) for (agent,) in record.tables.execute(elsewhere, (repository,))}
        self._named_checkouts: set[str] = set()
        self._causes: list[int] = []
        self.added: set[int] = set()
        self.choice = Choice(set(), set(), set(), set(), set())

    def add(self, position: int) -> bool:
        """Whether it may be shown."""
        if position in self.added:
            return True
        recorded = self._record.origin.event(position)
        if recorded is None or recorded.type not in TYPES or self._is_foreign(recorded):
            return False
        is_doubtful = recorded.type in _UNPLACED and _session_of(self._agent_of(position)) in self._roaming
        if is_doubtful and recorded.type in _IN_THE_CLEAR:
            return False
        self.added.add(position)
        self._causes += [recorded.cause] if recorded.cause else []
        self._named_checkouts.add(recorded.fields.get("checkout") or "")
        for role, hash, _ in references.named_by(recorded):
            if role == references.CHANGES:
                self.choice.listings.add(hash)
            elif role == references.PROSE and recorded.type not in NEVER_TOLD:
                (self.choice.withheld if is_doubtful else self.choice.prose).add(hash)
        return True

    def add_loose_ends(self, bindings: Iterable[Recorded]) -> None:
        """The commits that carry the edits, the requests that led to the events, and the checkouts that they name."""
        record = self._record
        for entry in record.entries("repository = ? AND kind = ?", self._repository, kinds.COMMIT):
            edits = (edit for commit in record.fields(entry.moment)["commits"] for edit in commit.get("edits", ()))
            if any(position in self.choice.asked for position, _, _ in edits):
                self.add(position_of(entry.moment))
        while self._causes:
            self.add(self._causes.pop())
        for binding in bindings:
            if binding.fields.get("checkout", False) in self._named_checkouts:
                self.add(binding.position)

    def _is_foreign(self, recorded: Recorded) -> bool:
        """The view puts an event that names no repository where its agent last was. Its request may know better."""
        kind, _, name = recorded.stream.partition("/")
        fields = recorded.fields
        if repository := fields.get("repository") or fields.get("scope") or (name if kind == "memory" else None):
            return repository != self._repository
        if checkout := name if kind == "edits" else fields.get("checkout"):
            return checkout not in self._checkouts
        request = self._record.origin.event(recorded.cause) if recorded.cause else None
        return bool(request and request.type in TYPES and recorded.type not in _UNPLACED and self._is_foreign(request))

    def _agent_of(self, position: int) -> str:
        return self._record.value("SELECT agent FROM entries WHERE moment = ?", moment_of(position)) or ""


def _session_of(agent: str) -> str:
    return agent.partition("/")[0]


def _behind(record: Record, entry: Entry) -> Iterator[int]:
    """The positions that `why` reads for an edit."""
    if (edit := record.edit(entry.moment)) is None:
        return
    began = record.value("SELECT began FROM changes WHERE moment = ?", entry.moment) or entry.time
    changed = [(file.path, name) for file in edit.files for name in file.symbols or [""]]
    decisions = [each for each, _ in reasons.decisions_of(record, entry, changed)]
    found = [
        reasons.latest(record, entry.agent, kinds.SESSION, entry.time),
        reasons.prompt_of(record, entry),
        reasons.call_of(record, entry, began),
        *decisions,
        *record.entries("task = ? AND +ref = task AND +moment < ?", entry.task, entry.moment),
        *record.entries("run = ? AND +kind = 'run' ORDER BY moment LIMIT 1", entry.run),
    ]
    revisions = (reasons.revision(record, each) for each in decisions)
    yield from map(position_of, filter(None, [*(each.moment for each in found if each), *revisions]))
