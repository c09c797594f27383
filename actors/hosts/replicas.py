"""What both hosts do for a replica of the inference actor, and the embedded host itself: a thread of the asker."""

import os
import threading

from ...events.inference import STREAM, ReplicaEnded, ReplicaPlanned
from ...events.log import Log
from ...events.prose import put_prose
from ...projections.inference import Queue, ReplicaState
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store
from ..inference.gateway import NAME, LogGateway
from .presence import SUPERVISOR, is_present


def plan_replica(log: Log, slot: str, settings: ModelSettings, asker: str = "") -> str:
    """Returns the new replica's name."""
    name = f"{slot}-{os.urandom(4).hex()}"
    log.append([(STREAM, ReplicaPlanned(name, slot, settings.pool, settings.name, asker))], actor=NAME)
    return name


def end_replica(log: Log, name: str, failure: str | None = None) -> None:
    detail = None if failure is None else put_prose(log.blobs, failure)
    log.append([(STREAM, ReplicaEnded(name, detail))], actor=NAME)


def end_replicas_on_ray(log: Log, queue: Queue) -> None:
    """For a Ray that is gone. It frees their requests before their leases have run out."""
    for state in queue.on_ray():
        end_replica(log, state.plan.replica)


def replicas_on_ray(store: Store, queue: Queue) -> list[ReplicaState]:
    """A supervisor that was killed could not log the end of its replicas."""
    return queue.on_ray() if is_present(store, SUPERVISOR) else []


class EmbeddedReplica:
    """Serves one asker's requests from the endpoint that it names."""

    def __init__(self, store: Store, log: Log, settings: ModelSettings, asker: str) -> None:
        from ..inference.actor import Replica

        self._log = log
        self._name = plan_replica(log, f"embedded-{asker}", settings, asker)
        self._replica = Replica(self._name, LogGateway(log), Queue.of(store, log), settings)
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        end_replica(self._log, self._name)
        self._thread.join()

    def _serve(self) -> None:
        try:
            self._replica.serve()
        except Exception as error:
            self.failure = error
