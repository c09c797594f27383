"""Folds events into the audit view's tables. It reads nothing but the events and their blobs."""

import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec

from ...events.agents import ENDED
from ...events.claims import EditMade
from ...events.commits import CommitsLinked
from ...events.event import Recorded
from ...events.indexing import Changes
from ...events.memory import TAKEN, TASK, USER_SCOPE
from ...events.runs import RUN_PREFIX, task_agent
from ..swarm.agents import parent_of
from ..swarm.runs import VERIFY
from . import kinds
from .origin import Origin
from .tables import AGENT, CLAIM, DECIDED, FAILED, FILE, PASSED, REVISED, SYMBOL, TESTED, moment_of, position_of

SECOND = 10**9
SERVICES = frozenset({"indexer", "coordinator", "memory", "geometry", "inference"})
"""They act for whoever asked."""
_OWN_STREAMS = ("session/", "agent/")
_OPENINGS = ("EditProposed", "ShellStarted")
_CLAIM_ENDS = ("ClaimsReleased", "ClaimsHandedOver")
_REMOVALS = ("Erased", "Pruned")
_COMMAND = ""
"""In place of a call's id among the openings: the call of a host in which the agent runs Wakeline itself."""
_WORK = " "
"""Likewise: an attempt at a swarm's task, whose edits may be logged only after they are committed."""

Fields = dict[str, Any]


class Entry(msgspec.Struct):
    moment: int
    time: int
    kind: str
    agent: str | None
    repository: str | None
    run: str | None = None
    task: str | None = None
    ref: str | None = None


class Folder:
    """For one transaction, since it remembers some of what the tables hold."""

    def __init__(self, tables: sqlite3.Connection, origin: Origin) -> None:
        self._run = tables.execute
        self._run_each = tables.executemany
        self._origin = origin
        self._places: dict[str, str | None] = {}
        self._tasks: dict[str, str | None] = {}

    def apply(self, recorded: Recorded) -> None:
        fields = recorded.fields
        entry = self._entry(recorded, fields)
        match recorded.type:
            case "EditMade":
                self._edited(entry, recorded)
            case "CheckoutIndexed":
                self._indexed(entry, fields, is_first=recorded.version == 1)
            case "CommitsLinked":
                self._linked(entry, recorded)
            case "CheckoutBound":
                self._run("REPLACE INTO checkouts VALUES (?, ?)", (fields["checkout"], fields["repository"]))
            case "CallBound" if fields["fingerprints"]:
                self._open(entry, _COMMAND, fields["call"])
            case "CallBound":
                self._close(entry, _COMMAND)
            case "ShellEnded":
                self._close(entry, fields["call"])
            case "EditDenied" | "ViolationRaised" | "ClaimRefused":
                self._mention(AGENT, (clash["owner"] for clash in fields["clashes"]), entry)
                self._mention(FILE, (clash["key"][0] for clash in fields["clashes"]), entry)
                self._mention_as(recorded.cause, entry)
            case "ClaimGranted":
                self._mention(CLAIM, [str(fields["claim"])], entry)
                self._mention(FILE, _claimed(fields) if fields["explicit"] else (), entry)
            case "WorkStarted":
                self._open(entry, _WORK)
            case "ClaimsReleased" if entry.kind == kinds.OVERRIDE:
                self._overridden(entry, fields["claims"])
            case "MailPosted" | "ClaimsHandedOver":
                self._mention(AGENT, [fields["to"]], entry)
            case "CodeChanged" if entry.kind == kinds.EDIT:
                self._mention(FILE, (path for path, _ in fields["keys"]), entry)
            case "EntryRecorded" | "EntryForgotten" | "TaskChanged" | "TaskVerified" | "TaskRefused":
                self._remembered(entry, recorded.type, fields)
            case "AgentSeen" if fields["state"] == ENDED:
                self._ended(entry.agent, fields.get("successor"))
            case name if name in _OPENINGS:
                self._open(entry, fields["call"])
            case name if name.endswith(_REMOVALS):
                # They would outlast the versions that they compare, and so answer what a rebuilt view could not.
                self._run("DELETE FROM hunks")
        if (has_passed := _test_outcome(recorded.type, fields)) is not None:
            self._mention(TESTED, [PASSED if has_passed else FAILED], entry)
        self._insert(entry)

    def _entry(self, recorded: Recorded, fields: Fields) -> Entry:
        agent, repository, run = recorded.actor, self._repository_named(recorded, fields), recorded.correlation
        if agent in SERVICES and (asked := self._asked(recorded.cause)):
            agent, repository, run = asked[0], repository or asked[1], run or asked[2]
        if recorded.stream.startswith(_OWN_STREAMS):
            agent = recorded.stream.partition("/")[2]
        elif recorded.type in ("EntryRecorded", "TaskChanged", "ClaimGranted"):
            agent = fields["agent"]
        if agent and agent.startswith(RUN_PREFIX) and "/" in agent:
            run = agent.partition("/")[0]
        run = run if run and run.startswith(RUN_PREFIX) else None
        if run and (task := _text(fields, "task")) and recorded.stream.startswith(("run/", "requests/")):
            agent = task_agent(run, task)
        if run and not repository:
            repository = self._one("SELECT repository FROM entries WHERE run = ? ORDER BY moment", run)
        said = fields.get("said")
        time, kind = said if isinstance(said, int) else recorded.time, kinds.kind_of(recorded.type, fields)
        entry = Entry(moment_of(recorded.position), time, kind, agent, repository, run)
        if agent:
            entry.repository, entry.task = self._placed(agent, repository), self._task_of(agent)
        entry.repository = self._origin.repository or entry.repository
        entry.ref = fields["call"] if kind == kinds.CALL else None
        return entry

    def _asked(self, cause: int | None) -> tuple[str | None, str | None, str | None] | None:
        query = "SELECT agent, repository, run FROM entries WHERE moment = ?"
        return self._run(query, (moment_of(cause),)).fetchone() if cause else None

    def _repository_named(self, recorded: Recorded, fields: Fields) -> str | None:
        if repository := _text(fields, "repository"):
            return repository
        kind, _, name = recorded.stream.partition("/")
        if kind == "memory" and name != USER_SCOPE:
            return name
        if recorded.type in _CLAIM_ENDS and fields["claims"] and fields.get("why") in (None, "overridden"):
            # Whoever overrides a claim may last have been at work in another repository.
            granted = "SELECT repository FROM entries JOIN mentions USING (moment) WHERE facet = ? AND name = ?"
            return self._one(granted, CLAIM, str(fields["claims"][0]))
        checkout = name if kind == "edits" else _text(fields, "checkout")
        return self._one("SELECT repository FROM checkouts WHERE checkout = ?", checkout) if checkout else None

    def _placed(self, agent: str, repository: str | None) -> str | None:
        """An event that names no repository is of the one in which its agent was last at work."""
        if agent not in self._places:
            self._places[agent] = self._one("SELECT repository FROM agents WHERE agent = ?", agent)
        if repository and repository != self._places[agent]:
            if self._places[agent] is None:
                self._run(
                    "UPDATE entries SET repository = ? WHERE agent = ? AND repository IS NULL", (repository, agent)
                )
            self._run("REPLACE INTO agents VALUES (?, ?)", (agent, repository))
            self._places[agent] = repository
        return self._places[agent]

    def _task_of(self, agent: str) -> str | None:
        """A swarm's task, else the one that the agent took last, else its parent's."""
        if agent.startswith(RUN_PREFIX) and "/" in agent:
            return "/".join(agent.split("/")[:2])
        if agent not in self._tasks:
            held = self._one("SELECT task FROM holdings WHERE agent = ? ORDER BY moment DESC", agent)
            self._tasks[agent] = held or ((parent := parent_of(agent)) and self._task_of(parent))
        return self._tasks[agent]

    def _remembered(self, entry: Entry, type: str, fields: Fields) -> None:
        entry.ref = fields["id"]
        if entry.kind == TASK or type == "TaskRefused":
            entry.task = fields["id"]
        if type == "EntryRecorded":
            paths = [anchor[0] for anchor in fields["entry"].get("about", ())]
            self._mention(FILE, paths, entry)
            self._mention(DECIDED, paths if entry.kind == kinds.DECISION else (), entry)
            self._mention(REVISED, fields["entry"].get("supersedes", ()), entry)
        elif type == "EntryForgotten":
            self._mention(REVISED, [fields["id"]], entry)
        elif type == "TaskChanged" and not fields.get("blockers"):
            self._run("DELETE FROM holdings WHERE task = ?", (entry.task,))
            if fields["state"] == TAKEN:
                self._run("INSERT INTO holdings VALUES (?, ?, ?)", (entry.task, entry.agent, entry.moment))
            self._tasks.clear()

    def _ended(self, agent: str | None, successor: str | None) -> None:
        self._run("UPDATE holdings SET agent = ? WHERE agent = ?", (successor, agent))
        self._run("DELETE FROM openings WHERE agent = ?", (agent,))
        self._tasks.clear()

    def _overridden(self, entry: Entry, claims: list[int]) -> None:
        for claim in claims:
            grant = self._one("SELECT moment FROM mentions WHERE facet = ? AND name = ?", CLAIM, str(claim))
            if granted := grant and self._origin.event(position_of(grant)):
                self._mention(AGENT, [granted.fields["agent"]], entry)
                self._mention(FILE, _claimed(granted.fields), entry)

    def _open(self, entry: Entry, call: str, ref: str | None = None) -> None:
        entry.ref = ref
        # A shell command's foreseen writes are proposed just before it starts, and either time will do.
        self._run("REPLACE INTO openings VALUES (?, ?, ?, ?)", (entry.agent, call, entry.moment, entry.time))

    def _close(self, entry: Entry, call: str) -> None:
        self._run("DELETE FROM openings WHERE agent = ? AND call = ?", (entry.agent, call))

    def _opening(self, entry: Entry, call: str) -> tuple[int, int] | None:
        return self._run(
            "SELECT moment, time FROM openings WHERE agent = ? AND call = ?", (entry.agent, call)
        ).fetchone()

    def _edited(self, entry: Entry, recorded: Recorded) -> None:
        edit = recorded.event
        if not isinstance(edit, EditMade):
            return
        opened, began = self._opening(entry, edit.call) or self._opening(entry, _WORK) or (None, entry.time)
        entry.ref = edit.call
        if edit.means == "tool":
            self._close(entry, edit.call)
        if edit.summary and (command := self._opening(entry, _COMMAND)):
            entry.ref = self._one("SELECT ref FROM entries WHERE moment = ?", command[0])
        author = edit.author if entry.kind == kinds.EDIT else None
        for file in edit.files:
            self._catch_up_with(entry, edit.checkout, file.path, (file.before, file.after), opened)
            self._change(entry, edit.checkout, file.path, (file.before, file.after), author, began)
            self._mention(SYMBOL, (name.rpartition(".")[2] for name in file.symbols if name), entry)
        if author:
            self._run("INSERT OR IGNORE INTO repositories VALUES (?, ?)", (edit.repository, began))
            # A command may have committed this very edit before it was logged.
            self._run("DELETE FROM examined WHERE repository = ? AND time > ?", (edit.repository, began - SECOND))
        else:
            entry.task = None

    def _catch_up_with(
        self, entry: Entry, checkout: str, path: str, hashes: tuple[bytes | None, bytes | None], opened: int | None
    ) -> None:
        """An edit may start from another version than the last that was seen."""
        seen = self._run("SELECT hash FROM files WHERE checkout = ? AND path = ?", (checkout, path)).fetchone()
        if seen is None or seen[0] == hashes[0]:
            return
        # The indexer can be quicker than the hook. What it saw during the call is then this edit, not somebody's.
        latest = "SELECT moment, before FROM changes WHERE checkout = ? AND path = ? ORDER BY moment DESC"
        for moment, before in self._run(latest, (checkout, path)):
            if moment % 2 == 0 or not (moment > opened if opened else seen[0] == hashes[1]):
                break
            if before == hashes[0]:
                return self._explain(checkout, path, moment)
        self._unowned(entry, checkout, path, (seen[0], hashes[0]))

    def _explain(self, checkout: str, path: str, first: int) -> None:
        place = "FROM changes WHERE checkout = ? AND path = ? AND moment >= ?"
        moments = self._run(f"SELECT moment {place}", (checkout, path, first)).fetchall()
        self._run(f"DELETE {place}", (checkout, path, first))
        for (moment,) in moments:
            self._run("DELETE FROM mentions WHERE facet = ? AND name = ? AND moment = ?", (FILE, path, moment))
            if not self._one("SELECT 1 FROM changes WHERE moment = ?", moment):
                self._run("DELETE FROM entries WHERE moment = ?", (moment,))

    def _indexed(self, entry: Entry, fields: Fields, is_first: bool) -> None:
        listed = self._origin.blob(fields["changes"]) if fields["changes"] else None
        checkout = fields["checkout"]
        for path, file in msgspec.msgpack.decode(listed, type=Changes).items() if listed else ():
            seen = self._run("SELECT hash FROM files WHERE checkout = ? AND path = ?", (checkout, path)).fetchone()
            before, after = seen and seen[0], file and file.source
            if file and not after:
                self._run("DELETE FROM files WHERE checkout = ? AND path = ?", (checkout, path))
            elif is_first and seen is None:
                self._run("INSERT INTO files VALUES (?, ?, ?)", (checkout, path, after))
            elif before != after:
                self._unowned(entry, checkout, path, (before, after))

    def _unowned(self, finder: Entry, checkout: str, path: str, hashes: tuple[bytes | None, bytes | None]) -> None:
        entry = Entry(finder.moment - 1, finder.time, kinds.UNOWNED, None, finder.repository)
        self._insert(entry)
        self._change(entry, checkout, path, hashes, None, finder.time)

    def _change(
        self,
        entry: Entry,
        checkout: str,
        path: str,
        hashes: tuple[bytes | None, bytes | None],
        author: str | None,
        began: int,
    ) -> None:
        row = (checkout, path, entry.moment, entry.repository, *hashes, author, began)
        self._run("REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._run("REPLACE INTO files VALUES (?, ?, ?)", (checkout, path, hashes[1]))
        self._mention(FILE, [path], entry)

    def _linked(self, entry: Entry, recorded: Recorded) -> None:
        # Whoever asked for the links made none of the commits.
        entry.agent = entry.task = entry.run = None
        for each in linked.commits if isinstance(linked := recorded.event, CommitsLinked) else ():
            self._run("REPLACE INTO examined VALUES (?, ?, ?)", (entry.repository, each.commit, each.time))
            for position, path, committed in each.edits:
                link = (moment_of(position), path, each.commit, committed, each.time, each.caption)
                self._run("REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)", link)
                self._mention(FILE, [committed], entry)
                self._mention(AGENT, (self._asked(position) or ())[:1], entry)

    def _insert(self, entry: Entry) -> None:
        self._run("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", msgspec.structs.astuple(entry))

    def _mention(self, facet: str, names: Iterable[str | None], entry: Entry) -> None:
        rows = [(facet, name, entry.moment) for name in names if name]
        self._run_each("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)", rows)

    def _mention_as(self, request: int | None, entry: Entry) -> None:
        """A verdict is about the files of its request."""
        fields = asked.fields if (asked := self._origin.event(request or 0)) else {}
        self._mention(FILE, [file["path"] for file in fields.get("files", ())] + _claimed(fields), entry)

    def _one(self, query: str, *values: object) -> Any:
        row = self._run(query, values).fetchone()
        return row and row[0]


def _test_outcome(type: str, fields: Fields) -> bool | None:
    """None for an event that ran no tests."""
    if type == "ToolCalled" and fields.get("runs_tests"):
        return not fields["failed"]
    if type == "TaskVerified":
        return not fields["status"]
    checks = fields["checks"] if type == "AttemptReported" else ()
    return next((check["passed"] for check in checks if check["name"] == VERIFY), None)


def _claimed(fields: Fields) -> list[str]:
    return [path for path, _ in fields.get("stake", {}).get("core", ())]


def _text(fields: Fields, name: str) -> str | None:
    """An event of an unknown type may mean anything by a name."""
    return value if isinstance(value := fields.get(name), str) else None
