"""One thread for each checkout, so that an index holds up neither the protocol nor another worktree."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from ..answer import Answer
from ..progress import ProgressBar
from ..resident import Resident

DESKS_MAX = 8
CLOSING_SECONDS = 1.5

Job = Callable[[Resident], Answer]


class Closing(BaseException):
    """Stops an index as Ctrl-C does, so what is finished is kept."""


class Stage(ProgressBar):
    """Progress that the server can read from its own thread."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.is_closing = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self.is_closing:
            raise Closing
        self.text = f"{stage}: {done} of {total}"

    def clear(self) -> None:
        self.text = ""


class Desk:
    def __init__(self, root: Path, store: Path) -> None:
        self.stage = Stage()
        self._resident = Resident(root, store, self.stage)
        self._jobs: queue.SimpleQueue[tuple[Job, Future[Answer]] | None] = queue.SimpleQueue()
        # An executor's thread would be waited for at exit, even while it waits for another process's lock.
        self.thread = threading.Thread(target=self._serve, name=f"desk {root.name}", daemon=True)
        self.thread.start()

    def submit(self, job: Job) -> Future[Answer]:
        self._jobs.put((job, future := Future()))
        return future

    def retire(self) -> None:
        """End after the jobs that are waiting."""
        self._jobs.put(None)

    def interrupt(self) -> None:
        self.stage.is_closing = True
        self.retire()

    def _serve(self) -> None:
        try:
            while (waiting := self._jobs.get()) and not self.stage.is_closing:
                job, future = waiting
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(job(self._resident))
                    except Exception as error:
                        future.set_exception(error)
        except Closing:
            pass
        finally:
            self._resident.close()


class Desks:
    """Those that were used last. A checkout has one for each `lane`, so that quick jobs need not wait for slow ones."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._open: dict[tuple[Path, str], Desk] = {}

    def of(self, root: Path, lane: str = "") -> Desk:
        self._open[root, lane] = self._open.pop((root, lane), None) or Desk(root, self._store)
        if len(self._open) > DESKS_MAX:
            self._open.pop(next(iter(self._open))).retire()
        return self._open[root, lane]

    def close(self) -> None:
        for desk in self._open.values():
            desk.interrupt()
        end = time.monotonic() + CLOSING_SECONDS
        for desk in self._open.values():
            desk.thread.join(max(end - time.monotonic(), 0))
