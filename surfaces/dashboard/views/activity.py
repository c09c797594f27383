"""What agents are doing, where they collide, and what they have decided."""

from itertools import islice

from ....events.agents import WORKING
from ....events.memory import DECISION, NOTE
from ....projections.audit.record import Record
from ....projections.swarm.agents import LEASE_NS
from ....projections.swarm.claims import SECOND
from ...answer import Answer, Row
from ...audit.changes import decision_row
from ...live import feed as live
from ...live.coordination import Coordination, coordination
from ...live.heat import heat, since
from ...live.vantage import Vantage
from ...session import Session
from ..visit import Visit

FEED_ROWS, DECISIONS_IN_BRIEF, DECISIONS = 16, 4, 40


async def overview(visit: Visit) -> Row:
    def gather(vantage: Vantage) -> Row:
        return _team(coordination(vantage, visit.now), visit.now) | {
            "heat": heat(vantage, since("day", visit.now)),
            "rows": live.feed(vantage, limit=FEED_ROWS),
            "decisions": vantage.audited(lambda record: _latest_decisions(record, vantage)),
        }

    return await visit.read(gather)


async def feed(visit: Visit) -> Row:
    show, agent = visit.choice("show", ["all", *live.GROUPS]), visit.text("agent")
    kinds, before = live.GROUPS.get(show, ()), visit.number("before")
    rows = await visit.read(live.feed, kinds, agent or None, before=before, limit=live.ROWS + 1)
    # Two rows can share a position, and a page must not end between them.
    following = rows[live.ROWS]["position"] if rows[live.ROWS :] else None
    rows = [row for row in rows if row["position"] != following]
    return {"rows": rows, "show": show, "groups": live.GROUPS, "agent": agent, "older": following and following + 1}


async def agents(visit: Visit) -> Row:
    return _team(await visit.read(coordination, visit.now), visit.now)


async def decisions(visit: Visit) -> Row:
    show, skipped = visit.choice("show", ["decisions", "notes"]), visit.number("skip") or 0

    def question(session: Session) -> Answer:
        kind = DECISION if show == "decisions" else NOTE
        items = [item for item in reversed(session.shelf.entries.items.values()) if item.kind == kind]
        return Answer({"rows": session.shelf.rows(items[skipped : skipped + DECISIONS]), "total": len(items)})

    fields = (await visit.ask(question)).fields
    return fields | {"show": show, "older": skipped + DECISIONS if skipped + DECISIONS < fields["total"] else None}


def _team(team: Coordination, now: int) -> Row:
    """A claim expires and an agent falls silent with no event, so the page is told when to look again."""
    lapses = [claim["expires"] for claim in team.claims]
    lapses += (agent["time"] + LEASE_NS for agent in team.agents if agent["state"] == WORKING)
    return {"team": team, "stale_in_seconds": max((min(lapses) - now) // SECOND, 0) + 2 if lapses else None}


def _latest_decisions(record: Record, vantage: Vantage) -> list[Row]:
    rows = (decision_row(record, each) | {"time": each.time} for each in live.seen(record, vantage, [DECISION]))
    return list(islice((row for row in rows if not row["withdrawn_at"]), DECISIONS_IN_BRIEF))
