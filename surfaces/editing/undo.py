"""Takes back the acting agent's last edit in this checkout."""

from ...workspace.journal import KEPT_HOURS, Conflict, Journal
from ..answer import Answer, Section
from ..session import Session
from .applying import gate_of, judged, recorded
from .refusal import Refusal, answering_refusals


@answering_refusals
def undo(session: Session) -> Answer:
    journal, gate = Journal(session.store, session.checkout), gate_of(session)
    entry = journal.last(session.actor)
    if entry is None:
        raise Refusal(f"{session.actor} has no edit to undo in this checkout; edits are kept for {KEPT_HOURS} hours")
    writes = [write.reversed() for write in entry.writes]
    try:
        journal.require_unchanged(writes)
    except Conflict as conflict:
        raise Refusal(f"{conflict} since `{entry.summary}`, and undoing that would lose the change") from None
    warnings = judged(session, gate, writes, is_preview=False)
    journal.undo(entry)
    rows = [{"path": write.path, "action": "removed" if write.after is None else "restored"} for write in writes]
    section = Section("results", sorted(rows, key=lambda row: row["path"]), "{0[path]} {0[action]}".format)
    notes = [*journal.notes, *warnings, *recorded(gate, writes, f"undo: {entry.summary}")]
    return Answer({"applied": True, "undone": entry.summary}, [], [section], [f"undone: {entry.summary}"], notes)
