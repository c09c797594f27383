"""What the coordinator decides, given the claims as they stand."""

from ...errors import NotFound, WakelineError
from ...events import claims as events
from ...events.agents import ENDED, MailPosted, MailSent, mail_stream
from ...events.claims import CLAIMS, ClaimGranted, Clash, Edit, EditMade, EditProposed, Stake, edit_stream
from ...events.log import Log
from ...kernels.gate import keys
from ...projections.swarm.agents import LEASE_NS, agents
from ...projections.swarm.claims import CLASHES_MAX, SECOND, Claims, clashes, owned
from ...projections.swarm.mail import HANDOFF
from ...workspace.identity import USER
from .post import Entries, notices, recipient

EVERYONE = "all"
EVERYONE_NS = 3600 * SECOND
"""Mail for everyone reaches the agents that were seen within this time."""
REFUSALS = "refusals"


def edit_clashes(claims: Claims, agent: str, edit: Edit, now: int) -> tuple[Clash, ...]:
    unknown = edit.unknown if isinstance(edit, EditProposed) else ()
    # Code that the agent already owns stays its own, whatever that code calls.
    is_own = not keys.uncovered(edit.stake.core, _owned_by(claims, agent, edit.repository, now))
    return clashes(
        owned(edit.stake) + unknown, claims.against(agent, now, edit.repository), () if is_own else edit.callees
    )


def unclaimed(claims: Claims, agent: str, edit: Edit, now: int) -> Stake | None:
    """The part of an edit's stake that its author does not own yet."""
    held = _owned_by(claims, agent, edit.repository, now)
    watched = [key for claim in claims.held_by(agent, now, edit.repository) for key in claim.stake.watched]
    new = Stake(
        keys.uncovered(edit.stake.core, held),
        keys.uncovered(edit.stake.zone, held),
        keys.uncovered(edit.stake.watched, watched),
    )
    return Stake(keys.bounded(new.core + new.watched), new.zone, new.watched) if new != Stake() else None


def _owned_by(claims: Claims, agent: str, repository: str, now: int) -> list[keys.Key]:
    return [key for claim in claims.held_by(agent, now, repository) for key in owned(claim.stake)]


class Decision:
    def __init__(self, log: Log, claims: Claims, agent: str, position: int, now: int) -> None:
        self.log = log
        self.claims = claims
        self.agent = agent
        self.position = position
        self.now = now

    def claim(self, asked: events.ClaimRequested) -> Entries:
        found = self.claims.in_the_way(self.agent, self.now, asked.repository, asked.stake)
        entries: Entries = []
        if asked.force:
            entries += self.release(tuple(clash.claim for clash in found), None, True)
        elif found:
            return [(REFUSALS, events.ClaimRefused(found[:CLASHES_MAX]))]
        held = self.claims.held_by(self.agent, self.now, asked.repository)
        if repeated := tuple(each.claim for each in held if each.stake.core == asked.stake.core):
            entries.append((CLAIMS, events.ClaimsReleased(repeated, "released")))
        return entries + self._grant(asked.repository, asked.stake, True, asked.seconds, asked.reason)

    def release(self, numbers: tuple[int, ...], to: str | None, force: bool) -> Entries:
        if force and self.agent != USER:
            raise WakelineError("only the user can override a claim; ask its owner with `wakeline send`")
        live = [claim for claim in self.claims.live(self.now) if claim.claim in numbers]
        live = [claim for claim in live if force or claim.agent == self.agent]
        numbers = tuple(claim.claim for claim in live)
        if not live:
            return []
        if to is not None:
            for claim in live:
                standing = self.claims.in_the_way(to, self.now, claim.repository, claim.stake)
                if found := [clash for clash in standing if clash.claim not in numbers]:
                    raise WakelineError(f"{found[0].owner} holds {keys.spelled(found[0].key)}, so {to} cannot have it")
        losers = [claim.agent for claim in live if claim.agent != self.agent]
        why = "overridden" if losers else "released"
        entries: Entries = [
            (CLAIMS, events.ClaimsHandedOver(numbers, to) if to else events.ClaimsReleased(numbers, why))
        ]
        text = f"the user overrode the claims on {_listed([key for claim in live for key in claim.stake.core])}"
        return entries + (notices(self.log, losers, "override", text, self.now) if losers else [])

    def edit(self, edit: EditProposed | EditMade) -> Entries:
        if isinstance(edit, EditMade) and (edit.author is None or edit.means == "git"):
            return self._unanswered(edit)
        stream, is_made = edit_stream(edit.checkout), isinstance(edit, EditMade)
        found = edit_clashes(self.claims, self.agent, edit, self.now)
        if not found and not edit.broken_rules:
            stake = unclaimed(self.claims, self.agent, edit, self.now)
            grant = self._grant(edit.repository, stake, False, LEASE_NS // SECOND, None) if stake else []
            return grant if is_made else [*grant, (stream, events.EditPassed())]
        what = _listed([clash.key for clash in found] or [(file.path, keys.WHOLE) for file in edit.files])
        rules = f", against the rules {', '.join(edit.broken_rules)}" if edit.broken_rules else ""
        text = f"{self.agent} {'changed' if is_made else 'was denied an edit of'} {what}{rules}"
        verdict = events.ViolationRaised(found) if is_made else events.EditDenied(found)
        owners = [clash.owner for clash in found]
        return [(stream, verdict), *notices(self.log, owners, "violation" if is_made else "denial", text, self.now)]

    def _unanswered(self, edit: EditMade) -> Entries:
        """No agent is to blame, but an owner still needs to know that its code has changed."""
        changed = [(file.path, name) for file in edit.files for name in file.symbols]
        found = clashes(changed, self.claims.against(self.agent, self.now, edit.repository))
        if not found and not edit.broken_rules:
            return []
        what = _listed([clash.key for clash in found] or changed)
        cause = "git" if edit.means == "git" else "something"
        rules = f", against the rules {', '.join(edit.broken_rules)}" if edit.broken_rules else ""
        text = f"{cause} changed {what} while a command of {self.agent} ran{rules}"
        return notices(self.log, [clash.owner for clash in found], "change", text, self.now)

    def mail(self, posted: MailPosted) -> Entries:
        if posted.to == EVERYONE and posted.kind != HANDOFF:
            recent = (
                each for each in agents(self.log) if each.last.state != ENDED and self.now - each.seen < EVERYONE_NS
            )
            recipients = [each.id for each in recent if each.id != self.agent]
        else:
            recipients = [recipient(self.log, posted.to)]
        if not recipients or recipients == [EVERYONE]:
            raise NotFound(
                "no other agent has been seen in the last hour" if not recipients else "a hand-off goes to one agent"
            )
        entries: Entries = [(mail_stream(each), MailSent(self.agent, posted.kind, posted.text)) for each in recipients]
        if posted.kind == HANDOFF:
            held = tuple(claim.claim for claim in self.claims.held_by(self.agent, self.now))
            entries += self.release(held, recipients[0], False)
        return entries

    def _grant(self, repository: str, stake: Stake, explicit: bool, seconds: int, reason: bytes | None) -> Entries:
        expires = self.now + seconds * SECOND
        return [
            (CLAIMS, ClaimGranted(self.position, self.agent, repository, stake, explicit, seconds, expires, reason))
        ]


def _listed(listed: list[keys.Key]) -> str:
    names = list(dict.fromkeys(map(keys.spelled, listed)))
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
