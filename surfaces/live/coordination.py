"""Who is at work, what each holds, where they have collided, and what they have told each other."""

from itertools import islice
from typing import NamedTuple

from ...events.agents import CLEARED, ENDED, WORKING
from ...events.claims import ClaimGranted
from ...events.prose import get_prose
from ...projections.audit import kinds
from ...projections.audit.folding import Entry
from ...projections.audit.record import Record
from ...projections.audit.tables import position_of
from ...projections.swarm.agents import agent_named
from ...projections.swarm.claims import Claims, minutes_left
from ...projections.swarm.mail import unread_count
from ..answer import Row
from .feed import GROUPS, latest, row_of, seen
from .vantage import Vantage

AGENTS, ROWS, ENTRIES_READ = 40, 30, 5000
_OUTCOMES = {"EditDenied": "denied", "ClaimRefused": "refused", "ViolationRaised": "violated"}


class Coordination(NamedTuple):
    """A key is (path, name), which `kernels.gate.keys.spelled` puts in words."""

    agents: list[Row]
    """Working first: `agent`, `state`, `host`, `time`, `claims`, `unread`, and `doing`, a row of the feed."""
    claims: list[Row]
    """`claim`, `agent`, `explicit`, the keys of its `core` and `zone`, `expires`, `minutes_left`, `reason`, and
    `is_elsewhere`, for a claim of another repository whose zone reaches into this one."""
    overlaps: list[Row]
    """Newest first: `agent` ran into the `part` (core, zone or callee) that `owner` held, at `keys`. `outcome` is
    denied, refused or violated, and `is_live` says that the claim still stands. Also `position` and `time`."""
    mail: list[Row]
    """Newest first: `from`, `to`, `kind`, `text`, `position`, `time`."""


def coordination(vantage: Vantage, now: int) -> Coordination:
    held = Claims.current(vantage.store, vantage.log).seen_from(vantage.repository, now)

    def gather(record: Record) -> Coordination:
        claims = [_claim(vantage, each, now) for each in reversed(held)]
        overlaps = _overlaps(record, vantage, {each.claim for each in held})
        return Coordination(_agents(record, vantage, held, now), claims, overlaps, _mail(record, vantage))

    return vantage.audited(gather)


def _agents(record: Record, vantage: Vantage, held: list[ClaimGranted], now: int) -> list[Row]:
    """Those of the latest events, and whoever holds a claim."""
    recent = record.tables.execute(
        "SELECT agent, max(time) FROM (SELECT agent, time FROM entries WHERE repository = ? AND agent IS NOT NULL"
        " ORDER BY moment DESC LIMIT ?) GROUP BY agent ORDER BY 2 DESC LIMIT ?",
        (vantage.repository, ENTRIES_READ, AGENTS),
    )
    times = dict.fromkeys(each.agent for each in held if each.repository == vantage.repository) | dict(recent)
    rows = [
        {
            "agent": agent.id,
            "state": agent.state(now),
            "host": agent.last.host,
            "time": time or agent.seen,
            "claims": sum(each.agent == agent.id for each in held),
            "unread": unread_count(vantage.log, agent.id),
            "doing": _doing(record, vantage, agent.id),
        }
        for name, time in times.items()
        if (agent := agent_named(vantage.log, name))
    ]
    return sorted(rows, key=lambda row: (row["state"] != WORKING, row["state"] in (ENDED, CLEARED), -row["time"]))


def _doing(record: Record, vantage: Vantage, agent: str) -> Row | None:
    condition = "agent = ? AND kind = ? AND repository = ? ORDER BY time DESC, moment DESC LIMIT 1"
    told = (kinds.PROMPT, kinds.CALL, kinds.EDIT, kinds.DECISION, kinds.DENIAL, "claim", "task", "run")
    lasts = [entry for kind in told for entry in record.entries(condition, agent, kind, vantage.repository)]
    return row_of(record, vantage, max(lasts, key=lambda entry: entry.moment)) if lasts else None


def _claim(vantage: Vantage, claim: ClaimGranted, now: int) -> Row:
    is_elsewhere = claim.repository != vantage.repository
    return {
        "claim": claim.claim,
        "agent": claim.agent,
        "explicit": claim.explicit,
        "core": claim.stake.core,
        "zone": claim.stake.zone,
        "expires": claim.expires,
        "minutes_left": minutes_left(claim, now),
        "reason": "" if is_elsewhere and vantage.is_confined else get_prose(vantage.log.blobs, claim.reason),
        "is_elsewhere": is_elsewhere,
    }


def _overlaps(record: Record, vantage: Vantage, live: set[int]) -> list[Row]:
    rows: dict[tuple[int, int], Row] = {}
    for entry in islice(latest(record, vantage, GROUPS["denials"]), ROWS * 4):
        recorded = record.origin.event(position_of(entry.moment))
        for clash in recorded.fields["clashes"] if recorded and recorded.type in _OUTCOMES else ():
            if recorded and not (vantage.is_confined and clash.get("repository")):
                row = _stamp(entry) | {"agent": entry.agent, "owner": clash["owner"], "part": clash["part"], "keys": []}
                row |= {"outcome": _OUTCOMES[recorded.type], "is_live": clash["claim"] in live}
                rows.setdefault((entry.moment, clash["claim"]), row)["keys"].append(tuple(clash["key"]))
    return list(rows.values())[:ROWS]


def _mail(record: Record, vantage: Vantage) -> list[Row]:
    rows = []
    for entry in islice(seen(record, vantage, ["mail"]), ROWS):
        posted = record.fields(entry.moment)
        text = record.origin.prose(posted["text"])
        rows.append(_stamp(entry) | {"from": entry.agent, "to": posted["to"], "kind": posted["kind"], "text": text})
    return rows


def _stamp(entry: Entry) -> Row:
    return {"position": position_of(entry.moment), "time": entry.time}
