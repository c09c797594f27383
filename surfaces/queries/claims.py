"""Taking, listing and giving up claims, and the agents that hold them."""

import json
import time
from collections.abc import Sequence

from msgspec.structs import replace

from ...errors import NotFound, WakelineError
from ...events.agents import ENDED
from ...events.claims import (
    ClaimGranted,
    ClaimRefused,
    ClaimRequested,
    ClaimsHandedOver,
    ClaimsReleased,
    ReleaseRequested,
    Stake,
)
from ...events.prose import get_prose, put_prose
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...kernels.languages import language_of
from ...projections.graph.parts import with_all_members
from ...projections.graph.zones import key_of, zone_of
from ...projections.swarm import agents as agents_view
from ...projections.swarm import mail
from ...projections.swarm.claims import SECOND, Claims, explain, minutes_left
from ...workspace.identity import USER, acting
from ..answer import Answer, Row, Section
from ..gate.gate import next_steps
from ..session import Session
from .symbols import crossing, is_alone

CLAIM_MINUTES = 30
CLAIM_MINUTES_MAX = 7 * 24 * 60
REASON_CHARACTERS_MAX = 10_000


@crossing
def claim(
    session: Session,
    targets: Sequence[str],
    depth: int = 1,
    minutes: float = CLAIM_MINUTES,
    reason: str = "",
    force: bool = False,
) -> Answer:
    if not 0 < minutes <= CLAIM_MINUTES_MAX:
        raise WakelineError(f"a claim lasts for more than 0 minutes, and at most {CLAIM_MINUTES_MAX}")
    if len(targets) > keys.KEYS_MAX:
        raise WakelineError(f"a claim has at most {keys.KEYS_MAX} targets; name their folders")
    if len(reason) > REASON_CHARACTERS_MAX:
        raise WakelineError(f"a claim's reason has at most {REASON_CHARACTERS_MAX} characters")
    core = keys.bounded(key for target in targets for key in _keys_of(session, target))
    stake = Stake(core, zone_of(session.graph, core, depth), core if depth else ())
    if depth and not is_alone(session):
        from ..across.claiming import far_zones

        stake = replace(stake, far=far_zones(session, core, depth))
    why = put_prose(session.log.blobs, reason) if reason else None
    asked = ClaimRequested(
        session.checkout.repository, session.checkout.id, stake, max(round(minutes * 60), 1), why, force
    )
    results = [each.event for each in session.client.request("coordinator", asked)]
    now = time.time_ns()
    if refused := next((each for each in results if isinstance(each, ClaimRefused)), None):
        held = Claims.current(session.store, session.log)
        rows = [
            {"path": clash.key[0], "symbol": clash.key[1], "owner": clash.owner, "claim": clash.claim}
            | {"reason": explain(clash, held.told(clash.claim, session.confined_to), session.log, now)}
            for clash in refused.clashes
        ]
        section = Section("conflicts", rows, lambda row: row["reason"], "refused:")
        return Answer({"granted": False}, sections=[section], footer=[next_steps(rows[0]["owner"])], exit_code=1)
    row = _row(session, next(each for each in results if isinstance(each, ClaimGranted)), now)
    return Answer({"granted": True, **row}, [_line(row)])


def release(session: Session, targets: Sequence[str] = (), to: str | None = None, force: bool = False) -> Answer:
    """A target is a claim's number, a symbol or a path; with `force`, also an agent. None means all of one's own."""
    view, now = Claims.current(session.store, session.log), time.time_ns()
    held = view.seen_from(session.checkout.repository, now) if force else view.held_by(session.actor, now)
    if force and not targets:
        raise WakelineError("name what to override: a claim's number, its agent, a symbol or a path")
    chosen = (
        {each.claim for target in targets for each in _claims_on(session, held, target)}
        if targets
        else {each.claim for each in held}
    )
    asked = ReleaseRequested(tuple(sorted(chosen)), acting(to) if to else None, force)
    results = [each.event for each in session.client.request("coordinator", asked)] if chosen else []
    done = [number for each in results if isinstance(each, ClaimsReleased | ClaimsHandedOver) for number in each.claims]
    outcome = f"handed to {to}" if to else "released"
    is_stranger = to and done and to != USER and not agents_view.agent_named(session.log, to)
    notes = [f"no agent {to} has been seen yet; `wakeline agents` lists them"] if is_stranger else []
    return Answer({"released": done}, [f"{len(done)} claims {outcome}"], notes=notes)


def claims(session: Session) -> Answer:
    now = session.now()
    view = Claims.current(session.store, session.log)
    rows = [
        _row(session, view.told(each.claim, session.confined_to) or replace(each, reason=None), now)
        for each in view.seen_from(session.checkout.repository, now)
    ]
    return Answer(header=[] if rows else ["nothing is claimed"], sections=[Section("results", rows, _line)])


def agents(session: Session, include_ended: bool = False) -> Answer:
    log, now = session.log, session.now()
    view = Claims.current(session.store, log)
    rows = [
        {
            "agent": agent.id,
            "parent": agent.parent,
            "state": agent.state(now),
            "host": agent.last.host or None,
            "seen_seconds_ago": (now - agent.seen) // SECOND,
            "claims": len(view.held_by(agent.id, now)),
            "unread": mail.unread_count(log, agent.id),
        }
        for agent in sorted(agents_view.agents(log), key=lambda agent: -agent.seen)
        if include_ended or agent.last.state != ENDED
    ]
    line = "{agent} {state}, seen {seen_seconds_ago} s ago, {claims} claims, {unread} unread".format_map
    return Answer({"you": session.actor}, [f"you are {session.actor}"], [Section("results", rows, line)])


def _keys_of(session: Session, target: str) -> list[Key]:
    """A path need not exist yet, if it looks like one."""
    is_path = "::" not in target and not target.rpartition(":")[2].isdigit()
    if is_path and target.strip():
        path = session.tree.relative(target)
        on_disk = session.tree.root / path
        if target.endswith("/") or (on_disk.is_dir() and not session.graph.named(target)):
            return [("/" if path == "." else f"{path}/", keys.WHOLE)]
        if (
            on_disk.is_file()
            or "/" in target
            or (language_of(path) and not session.graph.named(path.rpartition(".")[2]))
        ):
            return [(session.tree.relative(on_disk.resolve()), keys.WHOLE)]
    members = dict.fromkeys(
        key_of(session.graph, node) for node in with_all_members(session.graph, session.symbol(target))
    )
    found: list[Key] = []
    for path, name in members:
        found += keys.uncovered([(path, f"{name}.*" if name else keys.WHOLE)], found)
    return found


def _claims_on(session: Session, held: list[ClaimGranted], target: str) -> list[ClaimGranted]:
    found = [each for each in held if target in (str(each.claim), each.agent)]
    # A symbol that has been renamed or removed is no longer in the graph, but is still in its claim.
    found = found or [
        each for each in held if any(f"::{keys.spelled(key)}".endswith(f"::{target}") for key in each.stake.core)
    ]
    if not found and not target.isdigit():
        wanted = _keys_of(session, target)
        found = [each for each in held if any(keys.overlaps(wanted, each.stake.core))]
    if not found:
        raise NotFound(f"no claim of yours is on {target}; `wakeline claims` lists them")
    return found


def _row(session: Session, claim: ClaimGranted, now: int) -> Row:
    return {
        "claim": claim.claim,
        "agent": claim.agent,
        "explicit": claim.explicit,
        "core": list(map(keys.spelled, claim.stake.core)),
        "zone": list(map(keys.spelled, claim.stake.zone)),
        "minutes_left": minutes_left(claim, now),
        "reason": get_prose(session.log.blobs, claim.reason),
    } | _far_fields(session, claim)


def _far_fields(session: Session, claim: ClaimGranted) -> Row:
    if not (zones := claim.stake.far):
        return {}
    rows = [{"repo": far.name, "zone": list(map(keys.spelled, far.zone)), "edge": far.edge} for far in zones]
    return {"elsewhere": rows} | ({} if claim.repository == session.checkout.repository else {"repo": zones[0].origin})


def _line(row: Row) -> str:
    core = ", ".join(row["core"][:4]) + (f" and {len(row['core']) - 4} more" if len(row["core"]) > 4 else "")
    zone = f", with {len(row['zone'])} in its blast zone" if row["zone"] else ""
    core += f" in {row['repo']}" if "repo" in row else ""
    zone += "".join(f", {len(far['zone'])} in {far['repo']} (by {far['edge']})" for far in row.get("elsewhere", ()))
    reason = f", reason {json.dumps(row['reason'], ensure_ascii=False)}" if row["reason"] else ""
    return f"claim {row['claim']}: {row['agent']} owns {core}{zone}, {row['minutes_left']} min left{reason}"
