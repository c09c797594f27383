"""Where the actors and the inference replicas run, as parts of an answer."""

import time

from ..actors.actor import ACTORS
from ..actors.hosts.cluster import joined_address
from ..actors.hosts.presence import live_lease
from ..actors.hosts.replicas import replicas_on_ray
from ..actors.inference.gateway import NAME
from ..events.log import Log
from ..events.prose import get_prose
from ..projections.inference import Queue, ReplicaState
from ..workspace.model_settings import ModelSettings
from ..workspace.store import Store
from .answer import Answer, Row, Section


def hosting(store: Store, log: Log) -> Answer:
    address = joined_address(store)
    header = [f"on the Ray cluster at {address}"] if address else []
    return Answer({"cluster": address}, header, [actors_section(store, log), replicas_section(store, log)])


def actors_section(store: Store, log: Log) -> Section:
    """The inference actor's process is that of its first replica."""
    pids = {name: lease.pid if (lease := live_lease(store, log, name)) else None for name in ACTORS}
    running = (state for state in replicas_on_ray(store, Queue.of(store, log)) if state.is_running(time.time_ns()))
    pids[NAME] = next((state.report.pid for state in running if state.report), None)
    rows = [{"name": name, "host": "ray" if pid else "embedded", "pid": pid} for name, pid in pids.items()]
    return Section("actors", rows, _actor_line, whole=True)


def replicas_section(store: Store, log: Log) -> Section:
    """Leaves out the replica that idles while no model is set."""
    queue, idle = Queue.of(store, log), ModelSettings().pool
    rows = [
        {
            "name": state.plan.slot,
            "state": _state(state, time.time_ns()),
            "model": state.plan.model or None,
            "node": state.report and state.report.node,
            "pid": state.report and state.report.pid,
            "gpus": state.report.gpus if state.report else [],
            "requests": sum(request.replica == state.plan.replica for request in queue.requests.values()),
            "problem": get_prose(log.blobs, state.failure) or None,
        }
        for state in replicas_on_ray(store, queue)
        if state.plan.pool != idle
    ]
    return Section("replicas", rows, _replica_line, "replicas:", whole=True)


def _state(state: ReplicaState, now: int) -> str:
    if state.failure:
        return "failed"
    return "ready" if state.is_ready(now) else "starting" if state.is_loading(now) else "stalled"


def _actor_line(row: Row) -> str:
    return f"{row['name']} {row['host']}" + (f" pid {row['pid']}" if row["pid"] else "")


def _replica_line(row: Row) -> str:
    details = [
        row["model"],
        row["pid"] and f"pid {row['pid']} on {row['node']}",
        row["gpus"] and f"GPU {','.join(row['gpus'])}",
        row["requests"] and f"{row['requests']} in flight",
        row["problem"],
    ]
    return ", ".join([f"{row['name']} {row['state']}", *filter(None, details)])
