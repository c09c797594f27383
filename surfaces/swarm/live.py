"""A run as it goes, on standard error and for a terminal only."""

import sys
import time
from collections import Counter
from collections.abc import Mapping
from typing import Self

from ...projections.swarm.claims import SECOND
from ...projections.swarm.runs import RUNNING, Run, TaskState
from ..answer import printable

TASKS_SHOWN = 20


class Display:
    def __init__(self, run: Run, stages: Mapping[str, str]) -> None:
        self._run = run
        self._stages = stages
        self._told: set[str] = set()
        self._live = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True, markup=False, highlight=False, emoji=False)
            self._live = Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def refresh(self) -> None:
        if self._live is None:
            return
        tasks = self._run.tasks
        for id in [id for id, task in tasks.items() if task.is_over and id not in self._told]:
            self._told.add(id)
            self._live.console.print(f"{id} {tasks[id].status}")
        lines = [self._line(id, task) for id, task in tasks.items() if task.status == RUNNING or task.deferral]
        counts = Counter(task.status for task in tasks.values())
        summary = f"{self._run.id}: {', '.join(f'{count} {status}' for status, count in counts.items())}"
        self._live.update("\n".join(map(printable, [*lines[:TASKS_SHOWN], summary])), refresh=True)

    def _line(self, id: str, task: TaskState) -> str:
        if task.deferral:
            return f"  {id}: waiting for a claim of {task.deferral.owner}"
        attempt = f", attempt {task.attempt}" if task.attempt > 1 else ""
        return f"  {id}: {self._stages.get(id, 'starting')}{attempt}, {(time.time_ns() - task.began) // SECOND} s"
