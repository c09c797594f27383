"""Every decision here rests on one version of the claims, and is appended only if that version still stands."""

import time

from ...errors import WakelineError
from ...events import claims as events
from ...events.agents import WORKING, ActivityReported, MailPosted
from ...events.claims import CLAIMS, EditMade, EditProposed
from ...events.event import Recorded
from ...events.log import Log
from ...projections.swarm.claims import Claims
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress
from . import lifecycle
from .decisions import Decision


class Coordinator(Actor):
    name = "coordinator"
    parts = dict.fromkeys(
        ("RunRequested", "AssignmentRequested", "AttemptReported", "CancelRequested", "EndRequested"),
        ".coordinator.runs:RunCoordinator",
    ) | {"ImprovementRequested": ".coordinator.improving:ImprovementScheduler"}

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._claims: Claims | None = None

    @property
    def claims(self) -> Claims:
        """As of the head of the log."""
        self._claims = self._claims.catch_up(self.log) if self._claims else Claims.current(self.store, self.log)
        return self._claims

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        # A request may have waited, and must not renew a claim that has expired meanwhile.
        claims, agent, now, event = self.claims, request.actor, max(request.time, time.time_ns()), request.event
        report = (
            event
            if isinstance(event, ActivityReported)
            else ActivityReported(WORKING, getattr(event, "checkout", None))
        )
        outcome = lifecycle.outcome_of(self.log, claims, agent, report, now)
        decision = Decision(self.log, claims, agent, request.position, now)
        match event:
            case ActivityReported():
                return outcome
            case events.ClaimRequested():
                outcome.events += decision.claim(event)
            case events.ReleaseRequested():
                outcome.events += decision.release(event.claims, event.to, event.force)
            case EditProposed() | EditMade():
                outcome.events += decision.edit(event)
            case MailPosted():
                outcome.events += decision.mail(event)
            case _:
                raise WakelineError(f"the coordinator cannot handle {request.type}")
        if any(stream == CLAIMS for stream, _ in outcome.events):
            outcome.expect[CLAIMS] = claims.version
        return outcome
