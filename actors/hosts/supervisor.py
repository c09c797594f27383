"""The process behind `wakeline up`: it starts or joins a Ray, and runs one Ray actor for each of ours.

The processes of the store's node are its descendants, and share its session and its working folder.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from ...errors import WakelineError
from ...events.log import Log
from ...workspace.model_fit import Placement
from ...workspace.store import Store
from ..actor import load
from .cluster import REFUSED, ModelPlan, Plan
from .holder import Holder
from .presence import is_borrowed, ray_folder
from .ray_node import gpu_groups, joined_ray, private_ray

POLL_SECONDS = 0.5


class RayHost:
    def serve(self, encoded_plan: str, name: str) -> None:
        plan = msgspec.json.decode(encoded_plan, type=Plan)
        os.environ["HOME"] = plan.home  # Git and models need the real one.
        store = Store(Path(os.fsdecode(plan.store)))
        log = Log.open(store.log_folder)
        with closing(load(plan.actors[name])(store, log)) as actor:
            Holder(store, log, actor, plan.after[name], plan.lease_seconds).serve()


def main(encoded_plan: str) -> None:
    plan = msgspec.json.decode(encoded_plan, type=Plan)
    model = msgspec.json.decode(sys.stdin.buffer.read(), type=ModelPlan | None)
    store = Store(Path(os.fsdecode(plan.store)))
    with ExitStack() as ending:
        ending.callback(shutil.rmtree, plan.scratch, ignore_errors=True)
        if plan.address:
            ending.enter_context(joined_ray(plan.address, plan.scratch))
        else:
            placement = model.placement if model else Placement()
            ending.enter_context(private_ray(ray_folder(store) / "home", plan.scratch, placement))
        # Only now, since Ray installs a handler of its own, which ends the process with no clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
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
    replicas = None
    if model:
        settings, placement = model
        # A cluster's nodes have their own homes.
        home = None if plan.address else plan.home
        replicas = Replicas(store, settings, home, plan.lease_seconds, on_this_node)
        ending.callback(replicas.stop)
        if plan.address and settings.name and not settings.endpoint:
            replicas.start_on_gpus(gpu_groups(settings.gpus_per_replica), settings.gpus_per_replica)
        elif placement.gpus:
            replicas.start_on_gpus(placement.replicas, placement.per_replica)
        else:
            replicas.start_here()
    while serving or is_borrowed(store):
        watched = [*serving, *(replicas.running if replicas else ())]
        if not watched:
            time.sleep(POLL_SECONDS)
        for ended in ray.wait(watched, timeout=POLL_SECONDS)[0]:
            if replicas and ended in replicas.running:
                replicas.replace(ended)
            else:
                # An actor that cannot go on, as on a damaged log, ends them all. Commands then host their own.
                ray.get(ended)
                serving.remove(ended)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except WakelineError as error:
        sys.exit(f"{REFUSED}{error}")
