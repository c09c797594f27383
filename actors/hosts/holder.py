"""A long-lived host's work for one actor: hold its lease, and answer its requests in order.

It keeps nothing that the log does not, so one that is killed is replaced by starting another.
"""

import os
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...errors import WakelineError
from ...events.database import NoRoom
from ...events.event import Recorded
from ...events.hosting import LeaseRenewed, LeaseTaken, RequestStarted
from ...events.log import Conflict, Log
from ...projections.leases import Lease, current_lease, heartbeat_stream, lease_stream
from ...workspace.store import Store
from ..actor import Actor, request_stream
from .delivery import Fenced, deliver, fail, results_of
from .presence import lock_file, present
from .room import once_there_is_room

ATTEMPTS_MAX = 3
DUE_SECONDS = 0.5
"""However busy the log is, an actor is asked what is due no more often than this."""


class Holder:
    def __init__(self, store: Store, log: Log, actor: Actor, after: int, lease_seconds: float) -> None:
        """It answers the requests whose version in their stream is above `after`."""
        self._store = store
        self._log = log
        self._actor = actor
        self._name = actor.name
        self._after = after
        self._lease_ns = int(lease_seconds * 1e9)
        self._id = f"{actor.name}-{os.urandom(6).hex()}"
        self._asked_at = -DUE_SECONDS

    def serve(self) -> None:
        """Returns only when another holder has taken over, or the store has been removed."""
        try:
            self._hold()
        except NoRoom:
            once_there_is_room(self._resume)

    def _resume(self) -> None:
        """Whoever asked meanwhile has hosted the actor, or has been told of the failure and may have asked again."""
        self._after = self._log.stream_version(request_stream(self._name))
        self._hold()

    def _hold(self) -> None:
        with present(self._store, self._id):
            lease = self._take(expect={})
            while True:
                with self._heartbeats(lease), suppress(Fenced):
                    self._answer_while_held(lease)
                # If a requester only took this holder for dead, its revocation is the one event since.
                if current_lease(self._log, self._name) is not None:
                    return
                try:
                    lease = self._take(expect={lease_stream(self._name): lease.version + 1})
                except Conflict:
                    return

    def _take(self, expect: dict[str, int]) -> Lease:
        taken = LeaseTaken(self._id, os.getpid(), self._after, time.time_ns() + self._lease_ns)
        (recorded,) = self._log.append([(lease_stream(self._name), taken)], actor=self._name, expect=expect)
        return Lease(self._name, taken.holder, taken.pid, taken.after, taken.expires, recorded.version)

    def _holds(self, lease: Lease) -> bool:
        unfenced = self._log.stream_version(lease_stream(self._name)) == lease.version
        # Without its store, nobody could find this process to stop it.
        return unfenced and lock_file(self._store, self._id).exists()

    def _answer_while_held(self, lease: Lease) -> None:
        answered = self._after
        with self._log.listen() as listener:
            while self._holds(lease):
                self._ask_what_is_due(lease)
                for request in self._log.read_stream(request_stream(self._name), answered):
                    if results_of(self._log, request) is None:
                        self._answer(request, lease)
                    answered = request.version
                listener.wait()

    def _ask_what_is_due(self, lease: Lease) -> None:
        if time.monotonic() - self._asked_at < DUE_SECONDS:
            return
        self._asked_at = time.monotonic()
        for key, request in self._actor.due(time.time_ns()).items():
            if self._log.find(key := f"due/{self._name}/{key}") is None:
                try:
                    entry = (request_stream(self._name), request)
                    self._log.append([entry], actor=self._name, expect=lease.fence, key=key)
                except Conflict as conflict:
                    raise Fenced from conflict

    def _answer(self, request: Recorded, lease: Lease) -> None:
        stream = f"attempts/{self._name}"
        last = self._log.last(stream)
        started = last.event if last and last.cause == request.position else None
        attempts = started.attempt if isinstance(started, RequestStarted) else 0
        if attempts >= ATTEMPTS_MAX:
            error = WakelineError(f"the {self._name} died or stalled {attempts} times on request {request.position}")
            fail(self._log, self._name, request, error, lease.fence)
            return
        try:
            entry = (stream, RequestStarted(attempts + 1))
            self._log.append([entry], actor=self._name, cause=request.position, expect=lease.fence)
        except Conflict as conflict:
            raise Fenced from conflict
        deliver(self._log, self._actor, request, fence=lease.fence)

    @contextmanager
    def _heartbeats(self, lease: Lease) -> Generator[None]:
        """In a thread, so that a long request does not lose the lease."""
        stop = threading.Event()
        thread = threading.Thread(target=self._beat, args=(lease, stop), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _beat(self, lease: Lease, stop: threading.Event) -> None:
        expires = lease.expires
        # Short waits, because they do not count the time for which the machine sleeps.
        while not stop.wait(min(1.0, self._lease_ns / 8e9)):
            if (now := time.time_ns()) >= expires - self._lease_ns // 2:
                # Whatever stops a renewal, the lease runs out and the fence holds.
                with suppress(WakelineError):
                    entry = (heartbeat_stream(self._name), LeaseRenewed(self._id, now + self._lease_ns))
                    self._log.append([entry], actor=self._name, expect=lease.fence)
                    expires = now + self._lease_ns
