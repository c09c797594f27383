"""Whether a host's process still runs, told by a file lock that dies with it.

A process id would not do: it is reused, it outlives its process as a zombie, and a sandbox may see other ids.
"""

import fcntl
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ...events.log import Log
from ...projections.leases import Lease, current_lease
from ...workspace.store import Store

SUPERVISOR = "supervisor"
BORROWERS = "borrowers"


def ray_folder(store: Store) -> Path:
    return store.root / "ray"


@contextmanager
def present(store: Store, holder: str) -> Generator[BinaryIO]:
    """A child that inherits the file stays present after the block."""
    path = lock_file(store, holder)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with path.open("wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def is_present(store: Store, holder: str) -> bool:
    return _is_locked(lock_file(store, holder), fcntl.LOCK_SH)


def borrow(store: Store) -> BinaryIO:
    """Held by each run that needs the replicas of a Ray which `up` did not start. That Ray ends with the last."""
    ray_folder(store).mkdir(mode=0o700, exist_ok=True)
    file = lock_file(store, BORROWERS).open("ab")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


def is_borrowed(store: Store) -> bool:
    return _is_locked(lock_file(store, BORROWERS), fcntl.LOCK_EX)


def _is_locked(path: Path, against: int) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, against | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def is_live(store: Store, lease: Lease) -> bool:
    """The lock shows a dead holder at once; the expiry shows one that has stalled."""
    return time.time_ns() < lease.expires and is_present(store, lease.holder)


def live_lease(store: Store, log: Log, actor: str) -> Lease | None:
    lease = current_lease(log, actor)
    return lease if lease and is_live(store, lease) else None


def lock_file(store: Store, holder: str) -> Path:
    return ray_folder(store) / f"{holder}.lock"
