"""One change to a file as a row: who made it, why, what it was and where it went."""

from collections.abc import Collection

from ...kernels import line_diff
from ...kernels.gate import keys
from ...kernels.line_diff import Hunk
from ...projections.audit import kinds, reasons
from ...projections.audit.folding import Entry
from ...projections.audit.lineage import NOW
from ...projections.audit.record import Change, Record
from ...projections.audit.tables import position_of
from ..answer import Row
from ..times import iso
from .origins import provenance

CONTEXT_LINES = 2
NOT_STORED = "[erased, pruned or never stored]"
UNOWNED: Row = {
    **dict.fromkeys(("position", "time", "agent", "session", "user", "machine", "host", "model", "means", "during")),
    **dict.fromkeys(("tool_call", "command", "prompt", "task", "run", "diff", "arrival", "origin", "signer")),
    **{key: [] for key in ("decisions", "symbols", "blast_zone", "broken_rules", "commits")},
    "violation": False,
}
"""Every row has these keys."""


def changes_with_diffs(
    record: Record, entry: Entry, limit: int, live_commits: Collection[str] | None = None
) -> list[Row]:
    return [
        change_row(record, each, live_commits)
        | {"diff": diff_of(record, each, (record.moved_from(each) or each).before)}
        for each in list(record.changes("moment = ? ORDER BY path LIMIT ?", entry.moment, limit))
    ]


def change_row(record: Record, change: Change, live_commits: Collection[str] | None = None) -> Row:
    """Less its diff. `live_commits` are those that a branch still holds, if that is known."""
    row = UNOWNED | {"changed_path": change.path} | provenance(record.origin)
    entry = next(record.entries("moment = ?", change.moment), None) if change.moment != NOW else None
    if entry is None:
        return row
    row |= {"position": position_of(change.moment), "time": iso(entry.time)}
    if (edit := record.edit(change.moment)) is None:
        return row
    symbols = [name for file in edit.files if file.path == change.path for name in file.symbols]
    row |= {"means": edit.means, "symbols": symbols, "broken_rules": list(edit.broken_rules)}
    row["blast_zone"] = [{"path": path, "symbol": name} for path, name in edit.blast_zone]
    if call := reasons.call_of(record, entry, change.began):
        fields = record.fields(call.moment)
        row["tool_call"] = {"position": position_of(call.moment), "tool": fields["tool"]}
        row["tool_call"]["summary"] = record.origin.prose(fields["summary"])
    if not change.author:
        return row | {"during": entry.agent}
    row |= {"agent": change.author, "session": change.author.partition("/")[0], "run": entry.run}
    row |= {"command": record.origin.prose(edit.summary) or None, "commits": _commits(record, change, live_commits)}
    row["violation"] = _is_violation(record, entry)
    return row | description(record, entry) | _reasons(record, entry, [(change.path, name) for name in symbols or [""]])


def description(record: Record, entry: Entry) -> Row:
    """A subagent's model may differ from its parent's, so nothing is taken over from a parent."""
    found = reasons.latest(record, entry.agent, kinds.SESSION, entry.time)
    fields = record.fields(found.moment) if found and found.agent == entry.agent else {}
    return {name: fields.get(name) or None for name in ("user", "machine", "host", "model")}


def decision_row(record: Record, decision: Entry) -> Row:
    fields, revised = record.fields(decision.moment)["entry"], reasons.revision(record, decision)
    row = {"id": decision.ref, "text": record.origin.prose(fields["text"]), "agent": decision.agent}
    return row | {"why": record.origin.prose(fields.get("why")), "withdrawn_at": revised and position_of(revised)}


def diff_of(record: Record, change: Change, before: bytes | None, hunks: list[Hunk] | None = None) -> str:
    """From the version `before`. With `hunks`, only of those."""
    old, new = record.lines(before), record.lines(change.after)
    # The working tree may still hold what was erased from the log.
    is_borrowed = before in record.unlogged or (change.moment != NOW and change.after in record.unlogged)
    if old is None or new is None or is_borrowed:
        return NOT_STORED
    every = record.hunks(before, change.after) or []
    # Context is taken from the old version, so a hunk that falls within it must be shown too.
    shown = every if hunks is None else _with_neighbours(every, hunks)
    return b"\n".join(line_diff.unified(old, new, shown, CONTEXT_LINES)).decode(errors="replace")


def _with_neighbours(every: list[Hunk], wanted: list[Hunk]) -> list[Hunk]:
    groups: list[list[Hunk]] = []
    for hunk in every:
        if groups and hunk[0] - groups[-1][-1][1] <= 2 * CONTEXT_LINES:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return [hunk for group in groups if not set(group).isdisjoint(wanted) for hunk in group]


def _reasons(record: Record, entry: Entry, changed: list[keys.Key]) -> Row:
    prose, prompt = record.origin.prose, reasons.prompt_of(record, entry)
    decisions = reasons.decisions_of(record, entry, changed)
    return {
        "prompt": prompt and prose(record.fields(prompt.moment)["text"]),
        "task": entry.task and {"id": entry.task, "text": prose(reasons.task_of(record, entry))},
        "decisions": [decision_row(record, each) | {"relation": relation} for each, relation in decisions],
    }


def _is_violation(record: Record, edit: Entry) -> bool:
    condition = "agent = ? AND kind = 'violation' AND time >= ? ORDER BY time LIMIT 1"
    verdict = next(record.entries(condition, edit.agent, edit.time), None)
    recorded = verdict and record.origin.event(position_of(verdict.moment))
    return bool(recorded and recorded.cause == position_of(edit.moment))


def _commits(record: Record, change: Change, live: Collection[str] | None) -> list[Row]:
    query = "SELECT commit_id, time, caption FROM links WHERE moment = ? AND path = ? ORDER BY time DESC, commit_id"
    rows = []
    for commit, time, caption in record.tables.execute(query, (change.moment, change.path)):
        author, _, subject = record.origin.prose(caption).partition("\n")
        is_live = None if live is None else commit in live
        rows.append({"commit": commit, "author": author, "subject": subject, "time": iso(time), "reachable": is_live})
    return sorted(rows, key=lambda row: not row["reachable"])
