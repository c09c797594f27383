"""The task board, and swarm runs as timelines."""

from ....errors import NotFound
from ....events import runs as events
from ....events.log import Log
from ....events.prose import get_prose
from ....projections.swarm.claims import SECOND
from ....projections.swarm.runs import FAILED, PASSED, RUNNING, Run, run_ids
from ...answer import Row
from ...geometry.drawing import Scale
from ...memory.tasks import board
from ...session import Session
from ...swarm.report import summary_of, task_row
from ..visit import Visit

CARDS, RUNS = 30, 8
COLUMNS = {"Blocked": ("blocked",), "Ready": ("ready",), "Taken": ("taken",), "Closed": ("done", "dropped")}
WORK, CHECKS = "work", "checks"


async def tasks(visit: Visit) -> Row:
    rows = (await visit.ask_without_graph(board)).sections[0].rows
    latest_first = sorted(rows, key=lambda row: -int(row["id"][1:]))
    columns = {title: [row for row in latest_first if row["state"] in states] for title, states in COLUMNS.items()}
    return {"columns": columns, "total": len(rows), "cards_max": CARDS}


async def runs(visit: Visit) -> Row:
    """The latest, or just the one that is named."""
    named, skipped = visit.text("run"), visit.number("skip") or 0

    def question(session: Session) -> Row:
        ids = list(run_ids(session.log, session.checkout.repository))[::-1]
        if named and named not in ids:
            raise NotFound(f"this repository has no run {named[:80]!r}")
        shown = [named] if named else ids[skipped : skipped + RUNS]
        older = skipped + RUNS if not named and ids[skipped + RUNS :] else None
        return {"runs": [_timeline(session, id, visit.now) for id in shown], "older": older, "named": named}

    return await visit.ask_without_graph(question)


def _timeline(session: Session, id: str, now: int) -> Row:
    run, log = Run.named(session.log, id), session.log
    summary, last = summary_of(session, run), log.last(events.run_stream(id))
    end = now if summary["state"] == RUNNING or last is None else last.time
    spans, scale = _spans(log, id, end), Scale(0, max((end - run.began) / SECOND, 0.1), 0, 100)
    for span in spans:
        start, stop = (scale((span[key] - run.began) / SECOND) for key in ("began", "ended"))
        span |= {"x": round(start, 2), "width": round(max(stop - start, 0.3), 2)}
        span["seconds"] = (span["ended"] - span["began"]) / SECOND
    rows = [
        task_row(session, run, task)
        | {"goal": get_prose(log.blobs, task.planned.goal), "follows": task.planned.follows}
        | {"agent": events.task_agent(id, name), "spans": [span for span in spans if span["task"] == name]}
        for name, task in run.tasks.items()
    ]
    ticks = [(round(x, 2), x / 100 * scale.high) for x, _ in scale.ticks() if x < 92]
    return summary | {"tasks": sorted(rows, key=lambda row: row["wave"]), "ticks": ticks, "seconds": scale.high}


def _spans(log: Log, run: str, end: int) -> list[Row]:
    """An attempt is a span of work and one of checks, and both take its outcome."""
    spans: list[Row] = []
    attempts: dict[str, list[Row]] = {}

    def begin(task: str, attempt: int, phase: str, time: int) -> None:
        spans.append(
            {"task": task, "attempt": attempt, "phase": phase, "began": time, "ended": end, "outcome": RUNNING}
        )
        for earlier in attempts.setdefault(task, [])[-1:]:
            earlier["ended"] = time
        attempts[task].append(spans[-1])

    def finish(task: str, outcome: str, time: int) -> None:
        for span in attempts.pop(task, ()):
            span |= {"outcome": outcome, "ended": min(span["ended"], time)}

    for recorded in log.read_stream(events.run_stream(run)):
        match event := recorded.event:
            case events.TaskAssigned():
                finish(event.task, events.INTERRUPTED, recorded.time)
                begin(event.task, event.attempt, WORK, recorded.time)
            case events.WorkSubmitted():
                begin(event.task, event.attempt, CHECKS, recorded.time)
            case events.AttemptFailed() | events.TaskPassed():
                finish(event.task, PASSED if isinstance(event, events.TaskPassed) else FAILED, recorded.time)
            case events.RunEnded():
                for task in list(attempts):
                    finish(task, events.INTERRUPTED, recorded.time)
    return spans
