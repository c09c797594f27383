"""The sessions in a repository, and what one of them did."""

from ...errors import Ambiguous, NotFound
from ...events import sessions as events
from ...events.agents import agent_stream, description_stream
from ...events.chat import IMPORTER
from ...events.event import Recorded
from ...events.log import Log
from ...events.sessions import session_stream
from ...kernels.gate import keys
from ...projections.chat.pages import last_batch
from ...projections.checkouts import Checkouts
from ...projections.memory.steps import time_of
from ...projections.swarm.agents import Agent, agents
from ..answer import Answer, Row, Section
from ..session import Session
from .shelf import age, quoted

STEPS_READ_FOR_A_TITLE = 20


def latest_agents(session: Session) -> list[tuple[Agent, int]]:
    """Those of this repository, each with when it was last at work. The latest come first."""
    log = session.log
    here = {checkout.id for checkout in Checkouts.fold(log).of_repository(session.checkout.repository)}
    found = [(agent, _last_at_work(log, agent)) for agent in agents(log) if agent.last.checkout in here]
    return sorted(found, key=lambda pair: -pair[1])


def sessions(session: Session, limit: int) -> Answer:
    log = session.log
    rows: list[Row] = []
    for number, (agent, seen) in enumerate(latest_agents(session)):
        stream = session_stream(agent.id)
        opening = log.read_stream(stream, 0, STEPS_READ_FOR_A_TITLE if number < limit or not limit else 0)
        prompt = next((event.text for each in opening if isinstance(event := each.event, events.Prompted)), None)
        row = {"agent": agent.id, "host": agent.last.host or None, "time": seen // 10**9}
        described = last.fields if (last := log.last(description_stream(agent.id))) else {}
        row |= {name: described.get(name) or None for name in ("user", "machine", "model")}
        rows.append(row | {"steps": log.stream_version(stream), "prompt": session.shelf.prose(prompt)})
    return Answer(
        header=[] if rows else ["no sessions yet; the hooks record them, and `wakeline import` reads earlier ones"],
        sections=[Section("results", rows, _session_line)],
    )


def steps_of(session: Session, typed: str, after: int = 0) -> Answer:
    agent = agent_meant(session, typed)
    described = ((each, _described(session, each)) for each in session.log.read_stream(session_stream(agent), after))
    rows = [
        {"step": each.version, "time": time_of(each) // 10**9, "kind": said[0], "text": said[1]}
        for each, said in described
        if said
    ]
    return Answer(
        {"agent": agent},
        sections=[Section("results", rows, lambda row: f"{row['step']} {row['kind']} {quoted(row['text'], 200)}")],
    )


def agent_meant(session: Session, typed: str) -> str:
    """An id, or the start of just one."""
    if typed.strip() and session.log.stream_version(session_stream(typed)):
        return typed
    head, slash, subagent = typed.partition("/")
    found = [
        each.id
        for each in agents(session.log)
        if each.id.startswith(head) and each.id.partition("/")[1:] == (slash, subagent)
    ]
    if len(found) > 1:
        raise Ambiguous(f"{len(found)} sessions start with {typed!r}, such as {found[0]} and {found[1]}")
    if not found:
        raise NotFound(f"no session {typed!r}; `wakeline sessions` lists them")
    return found[0]


def _last_at_work(log: Log, agent: Agent) -> int:
    if (batch := last_batch(log, agent.id)) is None:
        return agent.seen
    seen = log.last(agent_stream(agent.id))
    return batch.ended if seen and seen.actor == IMPORTER else max(batch.ended, agent.seen)


def _described(session: Session, recorded: Recorded) -> tuple[str, str] | None:
    prose = session.shelf.prose
    match event := recorded.event:
        case events.Prompted():
            return "prompt", prose(event.text)
        case events.TurnEnded():
            return "reply", prose(event.reply)
        case events.ToolCalled():
            kind = "test" if event.runs_tests else event.tool
            return f"{kind} (failed)" if event.failed else kind, prose(event.summary)
        case events.StopHeld():
            return "held", "a task's verify command failed"
        case events.SubagentStarted():
            return "subagent", f"{event.agent} {event.kind}".strip()
        case events.CodeChanged():
            return "edit", ", ".join(map(keys.spelled, event.keys))
        case events.EntryMarked() if item := session.shelf.entries.items.get(event.id):
            return f"{item.kind} {item.id}", prose(item.entry.text)
    return None


def _session_line(row: Row) -> str:
    prompt = f" {quoted(row['prompt'], 80)}" if row["prompt"] else ""
    model = f" ({row['model']})" if row["model"] else ""
    return f"{row['agent']} {row['host'] or 'command line'}{model}, {age(row['time'])}, {row['steps']} steps{prompt}"
