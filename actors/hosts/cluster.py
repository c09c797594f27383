"""Start and stop a store's Ray, from a command. Only the supervisor's process imports Ray."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import msgspec
import psutil

from ...errors import WakelineError
from ...events.hosting import LeaseEnded
from ...events.log import Log
from ...projections.inference import Queue
from ...projections.leases import current_lease, lease_stream
from ...workspace.model_fit import Placement
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store
from ..actor import ACTORS, request_stream
from .presence import BORROWERS, SUPERVISOR, borrow, is_borrowed, is_present, live_lease, lock_file, present, ray_folder
from .replicas import end_replicas_on_ray

LEASE_SECONDS = 60.0
START_SECONDS = 120
STOP_SECONDS = 15
POLL_SECONDS = 0.05
REFUSED = "refused: "
"""Starts the line in which the supervisor says why it cannot start."""


class Plan(msgspec.Struct):
    """What the supervisor is to run."""

    store: bytes
    home: str
    scratch: str
    actors: dict[str, str]
    after: dict[str, int]
    """For each actor, the version of its request stream before the start. Older requests were abandoned."""
    lease_seconds: float
    address: str | None
    """Of the cluster to join. With none, Ray is private."""


class ModelPlan(NamedTuple):
    """The replicas to run. It may hold a key, so it is never among a process's arguments."""

    settings: ModelSettings
    placement: Placement
    """On this machine's GPUs. A cluster's are counted by the supervisor."""


def up(
    store: Store,
    log: Log,
    actors: Mapping[str, str] = ACTORS,
    lease_seconds: float = LEASE_SECONDS,
    model: Callable[[], ModelPlan] | None = None,
    address: str | None = None,
) -> None:
    """Start Ray, or join the one at `address`, unless the store has one, and return when every actor holds its lease.

    A model may still be loading. `model` is asked only once the last Ray's replicas have given up their GPUs.
    """
    with _turn(store, log):
        if is_borrowed(store):
            raise WakelineError("a run has started this store's Ray for its model; try again when it has ended")
        if _is_permanent(store):
            if address and address != (joined := joined_address(store)):
                place = f"the cluster at {joined}" if joined else "a private Ray"
                raise WakelineError(f"the actors already run on {place}; run `wakeline down` first")
            _await_start(store, log, actors)
        else:
            _stop(store)
            _start(store, log, actors, lease_seconds, model() if model else None, address)


def joined_address(store: Store) -> str | None:
    """Of the cluster that the actors are on, if they are on one."""
    with suppress(FileNotFoundError):
        return _address_file(store).read_text() if is_present(store, SUPERVISOR) else None
    return None


@contextmanager
def borrowed(store: Store, log: Log, model: Callable[[], ModelPlan]) -> Generator[None]:
    """Have Ray up for the block. If `up` has not started it, it runs only replicas, and ends with its last borrower."""
    with ExitStack() as ending:
        with _turn(store, log):
            if not _is_permanent(store):
                shared = is_borrowed(store) and is_present(store, SUPERVISOR)
                if not shared:
                    _stop(store)
                ending.callback(_give_back, store, log, borrow(store))
                if not shared:
                    _start(store, log, {}, LEASE_SECONDS, model())
        yield


def down(store: Store, log: Log, actor_id: str, actors: Mapping[str, str] = ACTORS) -> bool:
    """End this store's private Ray, or its node of a cluster, and nothing else. Returns whether it was running."""
    with store.lock("ray"):
        running = _stop(store)
        for name in actors:
            if lease := current_lease(log, name):
                log.append([(lease_stream(name), LeaseEnded(lease.holder))], actor=actor_id)
        end_replicas_on_ray(log, Queue.of(store, log))
        return running


def _turn(store: Store, log: Log) -> AbstractContextManager[None]:
    if not log.writable:
        raise WakelineError(f"the store in {store.root} is read-only here")
    return store.lock("ray")


def _is_permanent(store: Store) -> bool:
    return is_present(store, SUPERVISOR) and not lock_file(store, BORROWERS).exists()


def _give_back(store: Store, log: Log, loan: BinaryIO) -> None:
    with store.lock("ray"):
        loan.close()
        if not is_borrowed(store) and not _is_permanent(store):
            _stop(store)
            end_replicas_on_ray(log, Queue.of(store, log))


def _start(
    store: Store,
    log: Log,
    actors: Mapping[str, str],
    lease_seconds: float,
    model: ModelPlan | None,
    address: str | None = None,
) -> None:
    try:
        end_replicas_on_ray(log, Queue.of(store, log))
        _spawn(store, log, actors, lease_seconds, model, address)
        _await_start(store, log, actors, (model.placement.replicas or 1) if model else 0)
    except BaseException:
        _stop(store)
        raise


def _spawn(
    store: Store,
    log: Log,
    actors: Mapping[str, str],
    lease_seconds: float,
    model: ModelPlan | None,
    address: str | None,
) -> None:
    with present(store, SUPERVISOR) as lock, _output(store).open("wb") as output:
        # Ray puts sockets here, and their paths must be short. $TMPDIR may not be.
        scratch = tempfile.mkdtemp(prefix="wakeline-", dir="/tmp")
        _scratch_link(store).symlink_to(scratch)
        if address:
            _address_file(store).write_text(address)
        after = {name: log.stream_version(request_stream(name)) for name in actors}
        plan = Plan(os.fsencode(store.root), str(Path.home()), scratch, dict(actors), after, lease_seconds, address)
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.supervisor", msgspec.json.encode(plan)],
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        lock.write(b"%d" % supervisor.pid)
        with cast(BinaryIO, supervisor.stdin) as pipe:
            pipe.write(msgspec.json.encode(model))


def _await_start(store: Store, log: Log, actors: Mapping[str, str], replicas: int = 0) -> None:
    deadline, queue = time.monotonic() + START_SECONDS, Queue.of(store, log)
    while not all(live_lease(store, log, name) for name in actors) or _started(queue.catch_up(log)) < replicas:
        if not is_present(store, SUPERVISOR):
            raise WakelineError(_why_not_started(store))
        if time.monotonic() > deadline:
            raise WakelineError(f"the actors were not ready within {START_SECONDS} s; see {_output(store)}")
        time.sleep(POLL_SECONDS)


def _why_not_started(store: Store) -> str:
    lines = _output(store).read_text(errors="replace").strip().split("\n")
    refusal = next((line.removeprefix(REFUSED) for line in lines if line.startswith(REFUSED)), None)
    reason = f"{lines[-1]}; {_output(store)} has more" if lines[-1] else "they were killed, or the disk is full"
    return refusal or f"the actors did not start: {reason}"


def _started(queue: Queue) -> int:
    return sum(bool(state.report or state.failure) for state in queue.on_ray())


def _stop(store: Store) -> bool:
    # In this order, a supervisor that ends meanwhile is not taken for one that is out of sight.
    family = _family(store)
    running = is_present(store, SUPERVISOR)
    if running:
        supervisor = next((process for process in family if process.pid == _supervisor_id(store)), None)
        if supervisor is None:
            raise WakelineError("Ray's processes cannot be seen from here; run `wakeline down` where `wakeline up` ran")
        with suppress(psutil.NoSuchProcess):
            family += supervisor.children(recursive=True)
            supervisor.terminate()
        _await_end([supervisor])
    # Some of Ray's processes outlive a supervisor that was killed.
    family += _family(store)
    for process in family:
        # psutil refuses to signal an id that has passed to another process.
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _await_end(family)
    _clear(store)
    return running


def _supervisor_id(store: Store) -> int | None:
    with suppress(FileNotFoundError, ValueError):
        return int(lock_file(store, SUPERVISOR).read_bytes())
    return None


def _family(store: Store) -> list[psutil.Process]:
    """The processes in the supervisor's session and in its scratch folder.

    The id alone could mean another process: after a reboot, or in a container.
    """
    session, scratch, family = _supervisor_id(store), str(_scratch_link(store).resolve()), []
    for pid in psutil.pids() if session else []:
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == session and (process := psutil.Process(pid)).cwd() == scratch:
                family.append(process)
    return family


def _await_end(processes: list[psutil.Process]) -> None:
    """Unlike `psutil.wait_procs`, this takes a zombie as ended: in a container, nobody may ever reap it."""
    deadline = time.monotonic() + STOP_SECONDS
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)


def _clear(store: Store) -> None:
    """Remove what the last Ray left, however it ended."""
    link = _scratch_link(store)
    if link.is_symlink():
        shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
    for lock in ray_folder(store).glob("*.lock"):
        lock.unlink()
    _address_file(store).unlink(missing_ok=True)


def _address_file(store: Store) -> Path:
    return ray_folder(store) / "address"


def _scratch_link(store: Store) -> Path:
    return ray_folder(store) / "scratch"


def _output(store: Store) -> Path:
    return ray_folder(store) / "supervisor.log"
