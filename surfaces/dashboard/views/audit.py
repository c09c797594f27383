"""Whether the log can be trusted, and the replay of a run or a session."""

import asyncio
import time
from itertools import islice

from starlette.concurrency import run_in_threadpool

from ....errors import NotFound
from ....events.runs import run_stream
from ....events.signing import SIGNING, CheckpointWritten
from ....kernels.proofs.notes import encoded
from ....projections.audit import kinds
from ....projections.audit.folding import Entry
from ....projections.audit.record import Record
from ....projections.audit.selection import Selection, selected
from ....projections.audit.tables import position_of
from ....projections.swarm.runs import Run, run_ids
from ...answer import Row, as_json
from ...audit.changes import changes_with_diffs
from ...live import feed
from ...live.vantage import Vantage
from ...proof.verifying import verify
from ..visit import Visit

REPLAYS, SIGNINGS_READ, PROBLEMS = 12, 20, 20
STEPS_MAX, STEPS_AROUND, MARKS, FILES_A_STEP = 5000, 6, 300, 10


class Audit:
    """A verification reads the whole log and appends nothing, so the server remembers its last one."""

    def __init__(self) -> None:
        self._verification: asyncio.Future[Row] | None = None

    async def state(self, visit: Visit) -> Row:
        values, last = await visit.read(_replays), self._verification
        if visit.access.is_limited:
            return values | {"proof": None}
        is_running = bool(last and not last.done())
        verdict = last.result() if last and last.done() and not last.exception() else None
        return values | {"proof": await visit.read(_proof), "verdict": verdict, "is_running": is_running}

    async def verification(self, visit: Visit) -> Row:
        """Whoever asks while one runs shares its result."""
        if visit.access.is_limited:
            raise NotFound("a verification covers the whole store, and this token is limited to some repositories")
        if self._verification is None or self._verification.done():
            self._verification = asyncio.ensure_future(run_in_threadpool(_verified, visit.vantage))
        return {"verdict": await asyncio.shield(self._verification), "is_running": False}


async def replay(visit: Visit) -> Row:
    run, agent, wanted, at = visit.text("run"), visit.text("agent"), visit.number("step"), visit.number("at")
    if not run and not agent:
        raise NotFound("name a run or an agent to replay; the Audit page lists them")
    selection = Selection(repository=visit.checkout.repository, run=run or None, session=None if run else agent)

    def steps(record: Record) -> Row:
        entries = list(islice(feed.allowed(record, visit.vantage, selected(record, selection, True)), STEPS_MAX))[::-1]
        if not entries:
            raise NotFound(f"this repository has no steps of {(run or agent)[:80]!r}")
        reached = sum(position_of(each.moment) <= at for each in entries) if at else 1
        number = min(max(wanted or reached, 1), len(entries))
        first = max(min(number - STEPS_AROUND, len(entries) - 2 * STEPS_AROUND), 1)
        near = enumerate(entries[first - 1 : first + 2 * STEPS_AROUND], first)
        rows = {each: feed.row_of(record, visit.vantage, entry) for each, entry in near}
        values = {"rows": rows, "step": number, "total": len(entries), "is_cut": len(entries) == STEPS_MAX}
        tasks = _tasks_at(visit.vantage, run, position_of(entries[number - 1].moment)) if run else {}
        return values | {
            "changes": changes_with_diffs(record, entries[number - 1], FILES_A_STEP),
            "marks": _marks(entries),
            "tasks": tasks,
        }

    values = await visit.read(lambda vantage: vantage.audited(steps))
    return values | {"whose": {"run": run} if run else {"agent": agent}, "subject": run or agent}


def _replays(vantage: Vantage) -> Row:
    def sessions(record: Record) -> list[Entry]:
        latest: dict[str | None, Entry] = {}
        for entry in islice(feed.seen(record, vantage), STEPS_MAX // 5):
            if entry.agent and not entry.run and entry.kind != kinds.STORE:
                latest.setdefault(entry.agent.partition("/")[0], entry)
        return list(latest.values())[:REPLAYS]

    ids = list(run_ids(vantage.log, vantage.repository))[::-1][:REPLAYS]
    return {"runs": [Run.named(vantage.log, id) for id in ids], "sessions": vantage.audited(sessions)}


def _proof(vantage: Vantage) -> Row:
    log, head = vantage.log, vantage.log.head
    signings = log.read_stream(SIGNING, max(log.stream_version(SIGNING) - SIGNINGS_READ, 0))
    checkpoints = [
        {"time": each.time, "size": signed.size, "key": signed.key.partition("+")[0]}
        | {"holds": signed.size <= head and log.root(signed.size) == signed.root}
        for each in signings
        if isinstance(signed := each.event, CheckpointWritten)
    ]
    changes = feed.feed(vantage, [kinds.STORE, kinds.OVERRIDE], limit=REPLAYS)
    return {"events": head, "root": encoded(log.root(head)), "checkpoints": checkpoints[::-1][:3], "changes": changes}


def _verified(vantage: Vantage) -> Row:
    found = verify(vantage.store, [], [], lambda *_: None)
    return as_json(found, PROBLEMS) | {"lines": found.header, "time": time.time_ns()}


def _marks(entries: list[Entry]) -> list[tuple[float, str]]:
    """Where on the slider the steps that matter most are, in percent."""
    marked = (kinds.EDIT, kinds.DECISION, *feed.GROUPS["denials"])
    places = ((number / max(len(entries) - 1, 1), each.kind) for number, each in enumerate(entries))
    return list(
        {round(share * MARKS): (round(share * 100, 2), kind) for share, kind in places if kind in marked}.values()
    )


def _tasks_at(vantage: Vantage, id: str, position: int) -> dict[str, str]:
    run = Run(run_stream(id))
    for recorded in vantage.log.read_stream(run.stream):
        if recorded.position <= position:
            run.apply(recorded)
    return {name: task.status for name, task in run.tasks.items()}
