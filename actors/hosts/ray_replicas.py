"""The replicas of the inference actor on Ray, and their gateway. Import this only once Ray has started."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import ray
from ray.exceptions import RayError, RayTaskError

from ...errors import WakelineError
from ...events.blobs import Packed
from ...events.event import Recorded
from ...events.log import Log
from ...projections.inference import Queue
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store
from ..inference.gateway import Appended, Gateway, LogGateway
from .replicas import end_replica, plan_replica
from .room import once_there_is_room

STARTS_MAX = 3
"""In a row, without one that became ready."""
STOP_SECONDS = 8
GATEWAY_THREADS = 256
"""Each replica keeps one waiting for events."""


class GatewayHost(LogGateway):
    def __init__(self, log_folder: Path) -> None:
        super().__init__(Log.open(log_folder))

    def append(
        self, event: Appended, blobs: Sequence[Packed] = (), request: int | None = None, key: str | None = None
    ) -> Recorded:
        return once_there_is_room(partial(super().append, event, blobs, request, key))


class _Remote:
    """Makes a Ray actor's methods look like plain ones."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: ray.get(getattr(self._handle, method).remote(*arguments))


class ReplicaHost:
    """It may be on any node, so it is given no path of the store."""

    def serve(
        self, name: str, gateway: Any, queue: Queue, settings: ModelSettings, home: str | None, lease: float
    ) -> None:
        from ..inference.actor import Replica

        if home:
            os.environ["HOME"] = home  # Models are cached in the real one.
        gpus = [str(gpu) for gpu in ray.get_gpu_ids()]
        Replica(name, cast(Gateway, _Remote(gateway)), queue, settings, gpus, lease).serve()


class _Running(NamedTuple):
    slot: str
    name: str
    host: Any
    failed_starts: int


class Replicas:
    """Keeps one replica in each slot.

    Ray's own restarts would not do: a dead replica's requests must be freed at once, even if no GPU is left for its
    successor, and a model that cannot load must be given up.
    """

    def __init__(
        self,
        store: Store,
        settings: ModelSettings,
        home: str | None,
        lease_seconds: float,
        on_this_node: dict[str, Any],
    ) -> None:
        self._store, self._log = store, Log.open(store.log_folder)
        self._settings, self._home, self._lease_seconds = settings, home, lease_seconds
        pinned = partial(ray.remote, num_cpus=0, **on_this_node)
        gateway: Any = pinned(max_restarts=-1, max_task_retries=-1, max_concurrency=GATEWAY_THREADS)(GatewayHost)
        self._gateway = gateway.remote(store.log_folder)
        self._hosts: Any = pinned()(ReplicaHost)
        self.running: dict[Any, _Running] = {}
        """By the Ray reference that is ready when the replica has ended."""
        self._proven: set[str] = set()

    def start_here(self) -> None:
        """The one replica for an endpoint, which may be on this machine's loopback."""
        self._start("replica-0")

    def start_on_gpus(self, count: int, gpus_each: int) -> None:
        self._hosts = ray.remote(num_cpus=0, num_gpus=gpus_each)(ReplicaHost)
        for number in range(count):
            self._start(f"replica-{number}")
        if not count:
            problem = f"no node of the cluster has {gpus_each} GPU free for {self._settings.name}"
            end_replica(self._log, plan_replica(self._log, "replica-0", self._settings), problem)

    def replace(self, ended: Any) -> None:
        slot, name, host, failed_starts = self.running.pop(ended)
        refused, problem = False, "it was ended"
        try:
            ray.get(ended)
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            refused, problem = isinstance(cause, WakelineError), str(cause).partition("\n")[0]
        ray.kill(host)
        with suppress(OSError):  # The disk may be full.
            print(f"{name}: {problem}", file=sys.stderr, flush=True)
        state = Queue.of(self._store, self._log).replicas.get(name)
        if state and state.report and state.report.ready:
            self._proven.add(slot)
            self._start(slot)
        # Loading a model takes minutes, so a setting that has never worked is not tried again.
        elif failed_starts + 1 < STARTS_MAX and (slot in self._proven or not refused):
            self._start(slot, failed_starts + 1)
        else:
            once_there_is_room(partial(end_replica, self._log, name, problem))

    def stop(self) -> None:
        """Lets each server end in good order, which frees its shared memory."""
        reported = {state.plan.replica for state in Queue.of(self._store, self._log).on_ray() if state.report}
        for running in self.running.values():
            end_replica(self._log, running.name)
        # One that still waits for a GPU would never answer.
        placed = [ended for ended, running in self.running.items() if running.name in reported]
        ray.wait(placed, num_returns=len(placed) or 1, timeout=STOP_SECONDS)

    def _start(self, slot: str, failed_starts: int = 0) -> None:
        name = once_there_is_room(partial(plan_replica, self._log, slot, self._settings))
        host, queue = self._hosts.remote(), Queue.of(self._store, self._log)
        ended = host.serve.remote(name, self._gateway, queue, self._settings, self._home, self._lease_seconds)
        self.running[ended] = _Running(slot, name, host, failed_starts)
