"""What led to a decision, and what came of it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from ...errors import NotFound, WakelineError
from ...events.event import Recorded
from ...events.memory import DECISION
from ...events.runs import RUN_PREFIX, RunPlanned, run_stream
from ...events.sessions import ToolCalled
from ...kernels.gate import keys
from ...projections.memory.entries import Item
from ...projections.memory.steps import surroundings
from ..answer import Answer, Row, Section
from ..queries.listings import fitted, line_size, room_in
from ..session import Session
from .shelf import line, quoted

BUDGET_TOKENS = 300
CHAIN_MAX = 50
DECISION_LEAD = 0.85
"""A decision is preferred to a note or a task that matches a little better."""


def thread(session: Session, text: str, budget_tokens: int = 0) -> Answer:
    """`text` is an id, a symbol or a question; or a swarm's run, or `RUN/TASK`."""
    if re.fullmatch(rf"{RUN_PREFIX}[\w./-]{{1,200}}", text.strip()) and _run(session, text.strip()):
        from ..swarm.tracing import thread_of

        return thread_of(session, text.strip(), budget_tokens)
    shelf, room = session.shelf, room_in(session, budget_tokens or BUDGET_TOKENS)
    try:
        item, items = _meant(session, text), shelf.items()
    except NotFound:
        from ..swarm.tracing import task_about, thread_of

        if task := task_about(session, text):
            return thread_of(session, task, budget_tokens)
        raise
    (row,), share = shelf.rows([item]), max(room // 5, 40)
    around = surroundings(session.log, item.agent, item.step)

    def chain(key: str, title: str, neighbours: Callable[[str], Iterable[str]]) -> Section:
        rows = shelf.rows([items[id] for id in _walk(item.id, neighbours) if id in items])
        return Section(key, rows, lambda row: line(row, share // 2), title)

    def texts(key: str, title: str, blobs: Iterable[bytes | None]) -> Section:
        rows = [{"text": shelf.prose(blob)} for blob in dict.fromkeys(blobs) if blob]
        return Section(key, rows, lambda row: quoted(row["text"], share // 2), title)

    def calls(key: str, title: str, made: list[ToolCalled]) -> Section:
        rows = [{"tool": call.tool, "summary": shelf.prose(call.summary), "failed": call.failed} for call in made]
        return Section(key, rows[::-1], _call_line, title)

    sections = [
        chain("effects", "led to", shelf.effects_of),
        chain("causes", "came from", lambda id: items[id].causes if id in items else ()),
        Section("changed", [{"path": key[0], "symbol": key[1]} for key in around.keys], _changed_line, "changed"),
        texts("rejected", "instead of", item.entry.alternatives),
        texts("prompts", "asked", [around.prompt or _goal(session, item.agent)]),
        texts("reasoning", "reasoned", (call.reasoning for call in reversed(around.calls))),
        calls("tests", "tested", around.tests),
        calls("calls", "after the calls", around.calls),
    ]
    head = line(row, share)
    lines, fields = fitted(sections, room - line_size(head))
    return Answer({"entry": row, **fields}, [head, *lines], budget_tokens=budget_tokens or BUDGET_TOKENS)


def _run(session: Session, agent: str) -> Recorded | None:
    """The plan of the run that an id starts with."""
    return next(session.log.read_stream(run_stream(agent.partition("/")[0]), 0, 1), None)


def _goal(session: Session, agent: str) -> bytes | None:
    plan = _run(session, agent)
    tasks = planned.tasks if plan and isinstance(planned := plan.event, RunPlanned) else ()
    return next((task.goal for task in tasks if [task.id] == agent.split("/")[1:2]), None)


def _meant(session: Session, text: str) -> Item:
    shelf = session.shelf
    if not text.strip():
        raise WakelineError("name a decision by its id, by a symbol or in words")
    if text.strip().lower() in shelf.items() or re.fullmatch(r"[dnt][0-9.]+", text.strip()):
        return shelf.named(text)[1]
    if " " not in text.strip():
        with suppress(WakelineError):
            if found := shelf.about((node.path, f"{node.symbol.qualified}.*") for node in session.symbol(text)):
                return found[0]
    ranked = shelf.ranked(text)[:CHAIN_MAX]
    if not ranked:
        raise NotFound("no decision, note or task bears on that")
    return max(ranked, key=lambda pair: pair[1] * (1 if pair[0].kind == DECISION else DECISION_LEAD))[0]


def _walk(start: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    """Nearest first."""
    found = [start]
    for id in found:
        found += [each for each in dict.fromkeys(neighbours(id)) if each not in found][: CHAIN_MAX + 1 - len(found)]
    return found[1:]


def _changed_line(row: Row) -> str:
    return keys.spelled((row["path"], row["symbol"]))


def _call_line(row: Row) -> str:
    return f"{row['tool']} {quoted(row['summary'], 80)}{' (failed)' if row['failed'] else ''}"
