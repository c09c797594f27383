"""The coordinator's part for scheduled runs of `improve`. Each is a process of its own, so no claim waits for one."""

import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress

from ...errors import WakelineError
from ...events.event import Event, Recorded
from ...events.improving import SCHEDULES, ImprovementLaunched, ImprovementRequested
from ...events.log import Log
from ...projections.checkouts import Checkouts
from ...projections.improving import MINUTE_NS, Schedules, schedule_name
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress

PROGRAM = "wakeline.surfaces.improve.schedules"
ENDING_SECONDS = 5


class ImprovementScheduler(Actor):
    name = "coordinator"

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._schedules = Schedules.of(log)
        self._runs: list[subprocess.Popen[bytes]] = []

    def due(self, now_ns: int) -> Mapping[str, Event]:
        self._runs = [run for run in self._runs if run.poll() is None]
        # A request that was made just before `down` is never answered, so its key must not stand for ever.
        return {
            f"improve/{name}/{each.since}/{now_ns // MINUTE_NS}": ImprovementRequested(each.checkout, each.mode)
            for name, each in self._schedules.catch_up(self.log).by_name.items()
            if each.is_due(now_ns)
        }

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        """A second process for one tick finds the checkout's lock taken, and ends."""
        from ...workspace.sandbox import own_program

        if not isinstance(asked := request.event, ImprovementRequested):
            raise WakelineError(f"the coordinator cannot handle {request.type}")
        schedule = self._schedules.catch_up(self.log).by_name.get(schedule_name(asked.checkout, asked.mode))
        if not (schedule and schedule.is_due(time.time_ns())):
            return Outcome()
        checkouts = Checkouts.fold(self.log)
        if not checkouts.is_gone(asked.checkout):
            words = own_program(PROGRAM, str(self.store.root), str(checkouts.by_id(asked.checkout).root), asked.mode)
            self._runs.append(subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
        return Outcome([(SCHEDULES, ImprovementLaunched(asked.checkout, asked.mode))])

    def close(self) -> None:
        while self._runs:
            run = self._runs.pop()
            run.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                run.wait(ENDING_SECONDS)
            run.kill()
            run.wait()
