"""An entry of a timeline as a plain row. It reads bodies as they were written, so it can tell of any type of event."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ...events.event import Recorded
from ...kernels.gate import keys
from ...projections.audit import kinds
from ...projections.audit.folding import Entry
from ...projections.audit.record import Record
from ...projections.audit.tables import CLAIM, moment_of, position_of
from ..answer import Row
from ..memory.shelf import quoted
from ..times import iso
from .origins import provenance
from .wording import described, listed, place_of

QUOTED_CHARACTERS = 200
VALUE_CHARACTERS = 60
PATHS_MAX = 1000
_IDS = ("repository", "checkout", "base_checkout", "call", "run")

Fields = dict[str, Any]


def entry_row(record: Record, entry: Entry) -> Row:
    """Every value is a number, a text or None, but for `paths`, a list of texts."""
    paths = [each.path for each in record.changes("moment = ? ORDER BY path LIMIT ?", entry.moment, PATHS_MAX)]
    recorded = record.origin.event(position_of(entry.moment))
    if entry.moment % 2 or recorded is None:
        text = f"changed outside any agent's call: {listed(paths)}"
    else:
        text = _Teller(record, recorded, entry).text()
    return {
        "position": position_of(entry.moment),
        "time": iso(entry.time),
        "kind": entry.kind,
        "type": recorded and recorded.type,
        "agent": None if entry.kind == kinds.UNOWNED else entry.agent,
        "task": entry.task,
        "run": entry.run,
        "repository": entry.repository,
        "paths": paths,
        "text": text,
        **provenance(record.origin),
    }


def entry_line(row: Row) -> str:
    kind = row["type"] if row["kind"] in (kinds.ROUTINE, kinds.OTHER) else row["kind"]
    agent = row["agent"] or ("no agent" if row["kind"] == kinds.UNOWNED else "-")
    return f"{place_of(row)} {row['time']} {agent} {kind}: {row['text']}"


class _Teller:
    def __init__(self, record: Record, recorded: Recorded, entry: Entry) -> None:
        self._record = record
        self._recorded = recorded
        self._entry = entry

    def text(self) -> str:
        tell = _TELLERS.get(self._recorded.type)
        return tell(self, self._recorded.fields) if tell else self._generic(self._recorded.fields)

    def quote(self, hash: bytes | None) -> str:
        return quoted(self._record.origin.prose(hash), QUOTED_CHARACTERS)

    def edit(self, fields: Fields) -> str:
        what = _files(fields)
        if self._entry.kind == kinds.UNOWNED:
            how = "brought by a git command" if fields["means"] == "git" else "changed during a command"
            return f"{how} of {self._recorded.actor}: {what}"
        means = "a formatter, or in layout and comments only" if fields["means"] == "formatter" else fields["means"]
        how = f" by {self.quote(fields['summary'])}" if fields.get("summary") else f" by {means}"
        return f"{what}{how}, blast zone {len(fields['blast_zone'])}"

    def verdict(self, fields: Fields) -> str:
        asked = self._record.fields(moment_of(self._recorded.cause or 0))
        owned: dict[str, dict[str, None]] = {}
        for each in fields["clashes"]:
            owned.setdefault(each["owner"], {})[keys.spelled(each["key"])] = None
        causes = [f"{owner} owns {listed(list(names))}" for owner, names in owned.items()]
        causes += (f"rule {name}" for name in asked.get("broken_rules", ()))
        what = (
            f"edit of {_files(asked)}"
            if "files" in asked
            else f"claim on {_keys(asked.get('stake', {}).get('core', ()))}"
        )
        return f"{what}: {'; '.join(dict.fromkeys(causes))}"

    def released(self, fields: Fields) -> str:
        return f"{fields['why']}: {self.claims(fields)}"

    def claims(self, fields: Fields) -> str:
        query = "SELECT moment FROM mentions WHERE facet = ? AND name = ?"
        moments = (self._record.value(query, CLAIM, str(claim)) for claim in fields["claims"])
        grants = (self._record.fields(moment) for moment in moments if moment)
        return listed([f"the claim of {each['agent']} on {_keys(each['stake'].get('core', ()))}" for each in grants])

    def recorded(self, fields: Fields) -> str:
        entry = fields["entry"]
        because = f" because {self.quote(entry['why'])}" if entry.get("why") else ""
        about = f" on {_keys(anchor[:2] for anchor in entry['about'])}" if entry.get("about") else ""
        return f"{fields['id']} {self.quote(entry['text'])}{because}{about}"

    def linked(self, fields: Fields) -> str:
        told = []
        for each in fields["commits"]:
            if edits := [f"@{position}" for position in dict.fromkeys(edit[0] for edit in each.get("edits", ()))]:
                author, _, subject = self._record.origin.prose(each["caption"]).partition("\n")
                told.append(
                    f"{each['commit'][:12]} {quoted(subject, QUOTED_CHARACTERS)} by {author} carries {listed(edits)}"
                )
        return "; ".join(told) or f"{len(fields['commits'])} commits carry no edit"

    def planned(self, fields: Fields) -> str:
        tasks = [f"{task['id']} {self.quote(task['goal'])}" for task in fields["tasks"]]
        return f"{fields['run']} planned on {fields['base'][:12]}: {listed(tasks)}"

    def checked(self, fields: Fields) -> str:
        checks = [f"{each['name']} {'passed' if each['passed'] else 'failed'}" for each in fields["checks"]]
        return f"attempt {fields['attempt']} checked: {listed(checks)}"

    def _generic(self, fields: Fields) -> str:
        """Its type in words, and then its fields, less the hashes and the ids that every event of its place has."""
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self._recorded.type).lower()
        values = ((name, _plain(value)) for name, value in fields.items() if name not in _IDS)
        shown = ", ".join(f"{name} {value}" for name, value in values if value)
        return f"{words} ({shown})" if shown else words


def _plain(value: object) -> str:
    if isinstance(value, str):
        return value and quoted(value, VALUE_CHARACTERS)
    if isinstance(value, list | dict):
        return f"{len(value)} item{'s' * (len(value) != 1)}" if value else ""
    return str(value).lower() if isinstance(value, int | float) else ""


def _keys(named: Iterable[Any]) -> str:
    return listed([keys.spelled((path, name)) for path, name in named])


def _files(edit: Fields) -> str:
    return _keys((file["path"], name) for file in edit["files"] for name in file["symbols"] or [keys.WHOLE])


_TELLERS: dict[str, Callable[[_Teller, Fields], str]] = {
    "AgentDescribed": lambda _, f: described(f),
    "Prompted": lambda t, f: t.quote(f["text"]),
    "TurnEnded": lambda t, f: t.quote(f["reply"]) if f["reply"] else "the turn ended",
    "ToolCalled": lambda t, f: f"{f['tool']} {t.quote(f['summary'])}{' (failed)' * f['failed']}",
    "SubagentStarted": lambda _, f: f"{f['agent']} {f['kind']}".strip(),
    "StopHeld": lambda _, f: f"its stop was held, since the verify command failed at @{f['run']}",
    "CodeChanged": lambda _, f: _keys(f["keys"]) + (", as its transcript tells" if not f["edit"] else ""),
    "EditProposed": lambda _, f: _files(f),
    "EditMade": _Teller.edit,
    "EditDenied": _Teller.verdict,
    "ViolationRaised": _Teller.verdict,
    "ClaimRefused": _Teller.verdict,
    "ClaimGranted": lambda t, f: (
        _keys(f["stake"].get("core", ())) + (f" {t.quote(f['reason'])}" if f["reason"] else "")
    ),
    "ClaimsReleased": _Teller.released,
    "ClaimsHandedOver": lambda t, f: f"handed to {f['to']}: {t.claims(f)}",
    "GateSwitched": lambda _, f: f"the gate was switched {'on' if f['on'] else 'off'} at {iso(f['at'])}",
    "MailPosted": lambda t, f: f"{f['kind']} to {f['to']} {t.quote(f['text'])}",
    "EntryRecorded": _Teller.recorded,
    "NoteMerged": lambda t, f: f"{f['id']} was said again: {t.quote(f['text'])}",
    "EntryForgotten": lambda _, f: f"{f['id']} was forgotten",
    "TaskChanged": lambda _, f: f"{f['id']} " + (f"waits for {listed(f['blockers'])}" if f["blockers"] else f["state"]),
    "TaskVerified": lambda _, f: (
        f"{f['id']} verify " + (f"failed with status {f['status']}" if f["status"] else "passed")
    ),
    "TaskRefused": lambda _, f: f["reason"],
    "CommitsLinked": _Teller.linked,
    "RunPlanned": _Teller.planned,
    "TaskAssigned": lambda _, f: f"attempt {f['attempt']} assigned, from {f['start'][:12]}",
    "TaskDeferred": lambda t, f: f"waits for {f['owner']}: {t.quote(f['reason'])}",
    "WorkStarted": lambda _, f: f"attempt {f['attempt']} started",
    "WorkSubmitted": lambda _, f: f"attempt {f['attempt']} submitted {f['commit'][:12]}",
    "AttemptReported": _Teller.checked,
    "AttemptFailed": lambda t, f: f"attempt {f['attempt']} failed the check {f['check']}: {t.quote(f['detail'])}",
    "TaskPassed": lambda _, f: f"passed, and merged as {f['merge'][:12]}",
    "TaskFailed": lambda _, f: "failed, with no attempt left",
    "TaskBlocked": lambda t, f: f"blocked: {t.quote(f['reason'])}",
    "CancelOrdered": lambda _, f: f"cancelled by {f['by']}",
    "RunEnded": lambda _, f: f["how"],
    "BundleExported": lambda _, f: f"a bundle of {f['events']} events was exported",
    "BundleImported": lambda _, f: f"{f['events']} events of {f['project']['name']} were imported from {f['origin']}",
    "BlobsErased": lambda t, f: f"{len(f['blobs'])} blobs were erased {t.quote(f['reason'])}",
}
