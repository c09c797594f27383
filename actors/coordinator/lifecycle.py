"""What follows from an agent's signs of life, and from the end of its turn or its session."""

from msgspec.structs import replace

from ...events.agents import (
    AGENTS,
    CLEARED,
    ENDED,
    IDLE,
    WORKING,
    ActivityReported,
    AgentJoined,
    AgentSeen,
    agent_stream,
    mail_stream,
)
from ...events.claims import CLAIMS, ClaimsHandedOver, ClaimsReleased, ClaimsRenewed
from ...events.log import Log
from ...projections.swarm.agents import LEASE_NS, Agent, agent_named, agents, parent_of
from ...projections.swarm.claims import SECOND, Claims, is_within
from ...projections.swarm.mail import cursor
from ..actor import Outcome
from .post import Entries

CLEARED_NS = 60 * SECOND
"""A cleared session is continued by one that starts within this time."""
RECENT_AGENTS = 200


def outcome_of(log: Log, claims: Claims, agent: str, report: ActivityReported, now: int) -> Outcome:
    """It has no events when nothing has changed and no heartbeat is due."""
    outcome = presence(log, agent, report, now)
    held = tuple(claim.claim for claim in claims.held_by(agent, now))
    if report.state == WORKING:
        # A parent that waits for its subagent gives no sign of life of its own.
        ours = (claim for claim in claims.live(now) if is_within(agent, claim.agent))
        due = tuple(claim.claim for claim in ours if claim.expires - now < claim.seconds * SECOND // 2)
        outcome.events += [(CLAIMS, ClaimsRenewed(due, now))] if due else []
    elif report.state == IDLE:
        taken = tuple(claim.claim for claim in claims.held_by(agent, now) if not claim.explicit)
        outcome.events += [(CLAIMS, ClaimsReleased(taken, "turn ended"))] if taken else []
    elif report.state == ENDED and (parent := parent_of(agent)):
        outcome.events += [(CLAIMS, ClaimsHandedOver(held, parent))] if held else []
        outcome.events += _forwarded(log, agent, parent, cursor(log, agent)[0].shown) if outcome.events else []
    elif report.state == ENDED:
        family = tuple(claim.claim for claim in claims.live(now) if is_within(claim.agent, agent))
        outcome.events += [(CLAIMS, ClaimsReleased(family, "session ended"))] if family else []
    if report.continues and (before := _just_cleared(log, agent, report, now)):
        outcome.events += _succession(log, claims, before, agent, now)
        outcome.expect[agent_stream(before.id)] = log.stream_version(agent_stream(before.id))
    if any(stream == CLAIMS for stream, _ in outcome.events):
        outcome.expect[CLAIMS] = claims.version
    return outcome


def presence(log: Log, agent: str, report: ActivityReported, now: int) -> Outcome:
    known = agent_named(log, agent)
    last = known.last if known else AgentSeen("", None)
    seen = AgentSeen(
        report.state,
        report.checkout or last.checkout,
        report.host or last.host,
        report.host_process or last.host_process,
    )
    if known is None:
        return Outcome([(AGENTS, AgentJoined(agent)), (agent_stream(agent), seen)], {agent_stream(agent): 0})
    is_news = (seen.state, seen.checkout) != (last.state, last.checkout) or now - known.seen > LEASE_NS // 2
    return Outcome([(agent_stream(agent), seen)] if is_news else [], {})


def _just_cleared(log: Log, agent: str, report: ActivityReported, now: int) -> Agent | None:
    """A host gives a cleared session a new id, and does not say which it was."""
    cleared = [
        other
        for other in agents(log, RECENT_AGENTS)
        if other.last.state == CLEARED and other.last.checkout == report.checkout and other.id != agent
        if now - other.seen < CLEARED_NS
    ]
    return max(cleared, key=lambda other: (other.last.host_process == report.host_process, other.seen), default=None)


def _succession(log: Log, claims: Claims, before: Agent, agent: str, now: int) -> Entries:
    held = tuple(claim.claim for claim in claims.live(now) if is_within(claim.agent, before.id))
    return [
        (agent_stream(before.id), replace(before.last, state=ENDED, successor=agent)),
        *([(CLAIMS, ClaimsHandedOver(held, agent))] if held else []),
        # What was shown but not acknowledged has gone with the cleared context.
        *_forwarded(log, before.id, agent, cursor(log, before.id)[0].acknowledged),
    ]


def _forwarded(log: Log, agent: str, heir: str, after: int) -> Entries:
    return [(mail_stream(heir), each.event) for each in log.read_stream(mail_stream(agent), after)]
