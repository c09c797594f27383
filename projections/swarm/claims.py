"""The claims that are in force."""

import json
from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec.structs import replace

from ...events.claims import CLAIMS, ClaimGranted, ClaimsHandedOver, ClaimsReleased, ClaimsRenewed, Clash, Stake
from ...events.event import Recorded
from ...events.log import Log
from ...events.prose import get_prose
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...workspace.store import Store
from ..folding import Fold

SECOND = 10**9
CLASHES_MAX = 20
REASON_CHARACTERS_SHOWN = 200


class Claims(Fold):
    granted: dict[int, ClaimGranted] = msgspec.field(default_factory=dict)

    @classmethod
    def current(cls, store: Store, log: Log) -> Self:
        return cls.load(store, log, CLAIMS)

    def apply(self, recorded: Recorded) -> None:
        granted = self.granted
        match event := recorded.event:
            case ClaimGranted():
                granted[event.claim] = event
            case ClaimsRenewed():
                for claim in granted.keys() & event.claims:
                    granted[claim] = replace(granted[claim], expires=event.start + granted[claim].seconds * SECOND)
            case ClaimsHandedOver():
                for claim in granted.keys() & event.claims:
                    granted[claim] = replace(granted[claim], agent=event.to)
            case ClaimsReleased():
                for claim in event.claims:
                    granted.pop(claim, None)
        self.granted = {claim.claim: claim for claim in granted.values() if claim.expires > recorded.time}

    def live(self, now: int, repository: str | None = None) -> list[ClaimGranted]:
        return [each for each in self.granted.values() if each.expires > now and repository in (None, each.repository)]

    def told(self, number: int, confined_to: str | None) -> ClaimGranted | None:
        """What may be said of a claim. One who is confined to a repository learns nothing of another's."""
        claim = self.granted.get(number)
        if claim is None or confined_to is None:
            return claim
        return replace(claim, stake=replace(claim.stake, far=())) if claim.repository == confined_to else None

    def held_by(self, agent: str, now: int, repository: str | None = None) -> list[ClaimGranted]:
        return [claim for claim in self.live(now, repository) if claim.agent == agent]

    def against(self, agent: str, now: int, repository: str) -> list[ClaimGranted]:
        """A claim locks out neither its owner nor those to whom the owner delegates."""
        return [claim for claim in self.seen_from(repository, now) if not is_within(agent, claim.agent)]

    def seen_from(self, repository: str, now: int) -> list[ClaimGranted]:
        """Its own claims, and those of other repositories as far as their zones reach into it."""
        live = self.live(now)
        reaching = ((claim, far) for claim in live for far in claim.stake.far if far.repository == repository)
        return [claim for claim in live if claim.repository == repository] + [
            replace(claim, stake=Stake(zone=far.zone)) for claim, far in reaching
        ]

    def in_the_way(self, agent: str, now: int, repository: str, stake: Stake) -> tuple[Clash, ...]:
        """What others hold of a stake, in whichever repository. Each rival is asked alone, so that none is cut."""
        parts = [(None, repository, owned(stake)), *((far.name, far.repository, far.zone) for far in stake.far)]
        return tuple(
            replace(clash, repository=name)
            for name, where, wanted in parts
            for rival in self.against(agent, now, where)
            for clash in clashes(wanted, [rival])
        )


def is_within(agent: str, ancestor: str) -> bool:
    return agent == ancestor or agent.startswith(f"{ancestor}/")


def owned(stake: Stake) -> tuple[Key, ...]:
    return stake.core + stake.zone


def clashes(wanted: Iterable[Key], rivals: Iterable[ClaimGranted], callees: Iterable[Key] = ()) -> tuple[Clash, ...]:
    wanted, callees = list(wanted), list(callees)
    found: dict[tuple[Key, int], Clash] = {}
    for claim in rivals:
        for part, theirs in (("core", claim.stake.core), ("zone", claim.stake.zone)):
            for ours, other in keys.overlaps(wanted, theirs):
                key = other if keys.covers(ours, other) else ours
                found.setdefault((key, claim.claim), Clash(key, claim.claim, claim.agent, part))
        if not any(number == claim.claim for _, number in found):
            for callee, _ in keys.overlaps(callees, claim.stake.watched):
                found[callee, claim.claim] = Clash(callee, claim.claim, claim.agent, "callee")
    return tuple(found.values())[:CLASHES_MAX]


def explain(clash: Clash, claim: ClaimGranted | None, log: Log, now: int) -> str:
    """Who owns it, and why. The owner's words are quoted, so that they read as data."""
    what = keys.spelled(clash.key)
    core = ", ".join(map(keys.spelled, claim.stake.core[:3])) if claim else "other code"
    if clash.repository:
        what += f" in {clash.repository}"
    reaching = (far for far in (claim.stake.far if claim else ()) if any(keys.overlaps([clash.key], far.zone)))
    if clash.part == "zone" and (far := next(reaching, None)):
        core += f" in {far.origin} (across repositories, by {far.edge})"
    where = {
        "core": f"{what} is claimed by {clash.owner}",
        "zone": f"{what} is in the blast zone of {core}, claimed by {clash.owner}",
        "callee": f"the edited code calls {what}, so it is in the blast zone claimed by {clash.owner}",
    }[clash.part]
    if claim is None:
        return where
    reason = get_prose(log.blobs, claim.reason)[:REASON_CHARACTERS_SHOWN]
    unexplained = "" if claim.explicit else ", taken by an edit"
    why = f", reason {json.dumps(reason, ensure_ascii=False)}" if reason else unexplained
    return f"{where} (claim {claim.claim}{why}, {minutes_left(claim, now)} min left)"


def minutes_left(claim: ClaimGranted, now: int) -> int:
    return max(-((now - claim.expires) // (60 * SECOND)), 0)
