"""What stood behind an edit when it was made: a session, a prompt, a tool call and decisions."""

from collections.abc import Iterator

from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ..swarm.agents import parent_of
from . import kinds
from .folding import SECOND, Entry
from .record import Record
from .tables import DECIDED, REVISED

TURN_NS = 3600 * SECOND
"""How far a turn is taken to reach where no prompt or reply bounds it."""
CALL_NS = 3600 * SECOND
DECISIONS_READ = 20
CARRIED_OUT, ON_RECORD = "carried out", "on record"


def latest(record: Record, agent: str | None, kind: str, time: int) -> Entry | None:
    """The agent's own, else its parent's. It goes by time, since a transcript is imported long after it was said."""
    while agent:
        condition = "agent = ? AND kind = ? AND time <= ? ORDER BY time DESC LIMIT 1"
        if found := next(record.entries(condition, agent, kind, time), None):
            return found
        agent = parent_of(agent)
    return None


def prompt_of(record: Record, edit: Entry) -> Entry | None:
    return latest(record, edit.agent, kinds.PROMPT, edit.time)


def call_of(record: Record, edit: Entry, began: int) -> Entry | None:
    """A host reports a call when it is over. Gemini's calls have no id, so the same one may come again later."""
    condition = "agent = ? AND kind = ? AND time BETWEEN ? AND ? AND ref = ? ORDER BY time LIMIT 1"
    start = began if began < edit.time else edit.time - 10 * SECOND
    return next(record.entries(condition, edit.agent, kinds.CALL, start, edit.time + CALL_NS, edit.ref), None)


def task_of(record: Record, edit: Entry) -> bytes | None:
    """The hash of its task's text."""
    if edit.run and edit.task:
        for entry in record.entries("run = ? AND +kind = 'run' ORDER BY moment LIMIT 1", edit.run):
            for task in record.fields(entry.moment).get("tasks", ()):
                if f"{edit.run}/{task['id']}" == edit.task:
                    return task["goal"]
    first = next(record.entries("task = ? AND +ref = task ORDER BY moment LIMIT 1", edit.task), None)
    return record.fields(first.moment).get("entry", {}).get("text") if first else None


def decisions_of(record: Record, edit: Entry, changed: list[Key]) -> list[tuple[Entry, str]]:
    """Those of its turn that the edit carried out, and then those that were on record about the code."""
    turn = list(_in_turn(record, edit))
    about = {each.moment: _about(record, each) for each in turn}
    own = [each for each in turn if any(keys.overlaps(changed, about[each.moment]))]
    # A decision about other code may still be what this edit follows from, as when a caller is adapted.
    open_ended = [each for each in turn if not about[each.moment]] if own else turn
    nearest = [each for each in open_ended if each.time <= edit.time][-1:]
    own += nearest or [each for each in open_ended if not about[each.moment]][:1]
    found = [(each, CARRIED_OUT) for each in own]
    for path in dict.fromkeys(path for path, _ in changed):
        for each in decided_about(record, edit.repository, path, edit.moment):
            is_live = (revision(record, each) or edit.moment) >= edit.moment
            if each.moment not in about and is_live and any(keys.overlaps(changed, _about(record, each))):
                found.append((each, ON_RECORD))
    return found


def decided_about(record: Record, repository: str | None, path: str, before: int) -> Iterator[Entry]:
    mentioned = "SELECT moment FROM mentions WHERE facet = ? AND name = ? AND moment < ?"
    condition = f"moment IN ({mentioned}) AND repository = ? ORDER BY moment DESC LIMIT ?"
    return record.entries(condition, DECIDED, path, before, repository, DECISIONS_READ)


def revision(record: Record, decision: Entry) -> int | None:
    """The moment at which it was superseded or forgotten."""
    return record.value("SELECT min(moment) FROM mentions WHERE facet = ? AND name = ?", REVISED, decision.ref)


def _in_turn(record: Record, edit: Entry) -> Iterator[Entry]:
    bound = "SELECT {}(time) FROM entries WHERE agent = ? AND kind = ? AND time {} ?"
    starts, ends = (
        [time for kind in (kinds.PROMPT, kinds.REPLY) if (time := record.value(query, edit.agent, kind, edit.time))]
        for query in (bound.format("max", "<="), bound.format("min", ">"))
    )
    start, end = max(starts, default=edit.time - TURN_NS), min(ends, default=edit.time + TURN_NS)
    condition = "agent = ? AND kind = ? AND time BETWEEN ? AND ? AND repository = ? ORDER BY abs(time - ?) LIMIT ?"
    values = (edit.agent, kinds.DECISION, start, end, edit.repository, edit.time, DECISIONS_READ)
    return iter(sorted(record.entries(condition, *values), key=lambda each: each.time))


def _about(record: Record, decision: Entry) -> list[Key]:
    anchors = record.fields(decision.moment).get("entry", {}).get("about", ())
    return [(path, f"{symbol}.*" if symbol else keys.WHOLE) for path, symbol, *_ in anchors]
