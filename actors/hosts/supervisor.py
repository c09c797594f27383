"""The process behind `wakeline up`: it starts a private Ray, and runs one Ray actor for each of ours.

Ray's processes are its descendants, and share its session and its working folder.
"""

import os
import shutil
import signal
import site
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from ...events.log import Log
from ...workspace.model_fit import Placement
from ...workspace.store import Store
from ..actor import load
from .cluster import ModelPlan, Plan
from .holder import Holder
from .presence import is_borrowed, ray_folder

OBJECT_STORE_BYTES = 100 << 20
POLL_SECONDS = 0.5
IDLE_WORKER_SECONDS = 20


class RayHost:
    def serve(self, encoded_plan: str, name: str) -> None:
        plan = msgspec.json.decode(encoded_plan, type=Plan)
        os.environ["HOME"] = plan.home  # Git and models need the real one.
        store = Store(Path(os.fsdecode(plan.store)))
        log = Log.open(store.log_folder)
        with closing(load(plan.actors[name])(store, log)) as actor:
            Holder(store, log, actor, plan.after[name], plan.lease_seconds).serve()


def start_ray(home: Path, scratch: str, placement: Placement) -> None:
    """The only place that starts Ray, whose defaults contact outside addresses. Ray must not be imported yet."""
    home.mkdir(mode=0o700, exist_ok=True)
    # Without this file Ray asks the cloud metadata address where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(
        PYTHONUSERBASE=site.getuserbase(),  # It would move with HOME, and Ray may be installed there.
        HOME=str(home),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # Listen on loopback only, on Linux too.
        RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        RAY_AUTH_MODE="token",
        RAY_worker_niceness="0",  # Someone is waiting for each request.
        # Ray would keep an idle worker for each CPU. These start one when a task needs it, and end it soon after.
        RAY_enable_worker_prestart="0",
        RAY_prestart_worker_first_driver="0",
        RAY_num_workers_soft_limit="0",
        RAY_idle_worker_killing_time_threshold_ms=str(IDLE_WORKER_SECONDS * 1000),
    )
    if placement.gpus:
        os.environ[placement.variable] = ",".join(map(str, placement.gpus))
    import ray

    ray.init(
        address="local",
        include_dashboard=False,
        object_store_memory=OBJECT_STORE_BYTES,
        num_gpus=len(placement.gpus),
        _temp_dir=scratch,
    )


def main(encoded_plan: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    plan = msgspec.json.decode(encoded_plan, type=Plan)
    model = msgspec.json.decode(sys.stdin.buffer.read(), type=ModelPlan | None)
    store = Store(Path(os.fsdecode(plan.store)))
    start_ray(ray_folder(store) / "home", plan.scratch, model.placement if model else Placement())
    import ray

    with ExitStack() as ending:
        ending.callback(shutil.rmtree, plan.scratch, ignore_errors=True)
        ending.callback(ray.shutdown)
        _supervise(store, plan, model, ending)


def _supervise(store: Store, plan: Plan, model: ModelPlan | None, ending: ExitStack) -> None:
    """Returns when no actor is left, and no run has borrowed this Ray for its replicas."""
    import ray

    from .ray_replicas import Replicas

    # LMDB belongs to one machine.
    on_this_node: dict[str, Any] = {"label_selector": {"ray.io/node-id": ray.get_runtime_context().get_node_id()}}
    # Ray restarts a killed actor, but calls `serve` again only if its tasks are retried too.
    remote: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1, **on_this_node)(RayHost)
    hosts = {name: remote.remote() for name in plan.actors}
    serving = [host.serve.remote(msgspec.json.encode(plan).decode(), name) for name, host in hosts.items()]
    replicas = model and Replicas(store, *model, plan.home, plan.lease_seconds, on_this_node)
    if replicas:
        ending.callback(replicas.stop)
    while serving or is_borrowed(store):
        watched = [*serving, *(replicas.running if replicas else ())]
        if not watched:
            time.sleep(POLL_SECONDS)
        for ended in ray.wait(watched, timeout=POLL_SECONDS)[0]:
            if replicas and ended in replicas.running:
                replicas.replace(ended)
            else:
                # An actor that cannot go on, as on a full disk, ends them all. Commands then host their own.
                ray.get(ended)
                serving.remove(ended)


if __name__ == "__main__":
    main(sys.argv[1])
