"""The only place that starts Ray, whose defaults contact outside addresses. Ray must not be imported before.

Either way the store gets a node of its own. On a cluster it could borrow one, but the actors would then have the user,
the environment and the code of whoever started that.
"""

import os
import re
import site
from collections.abc import Generator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any

from ...errors import WakelineError
from ...workspace.model_fit import Placement
from .address import Route, is_loopback, not_a_head, route_to

OBJECT_STORE_BYTES = 100 << 20
IDLE_WORKER_SECONDS = 20
ANSWER_SECONDS = 30
LEAVE_SECONDS = 6

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # A node takes loopback unless it is given an address, and never looks for its route to a public one. On Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_worker_niceness": "0",  # Someone is waiting for each request.
    # Ray would keep an idle worker for each CPU. These start one when a task needs it, and end it soon after.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_num_workers_soft_limit": "0",
    "RAY_idle_worker_killing_time_threshold_ms": str(IDLE_WORKER_SECONDS * 1000),
}
_VERSIONS = re.compile(r"Version mismatch.*?Ray: (\S+)\s+Python: (\S+).*?Ray: (\S+)\s+Python: (\S+)", re.DOTALL)


@contextmanager
def private_ray(home: Path, scratch: str, placement: Placement) -> Generator[None]:
    home.mkdir(mode=0o700, exist_ok=True)
    # Without this file Ray's head asks the cloud metadata address where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(
        _ENVIRONMENT,
        PYTHONUSERBASE=site.getuserbase(),  # It would move with HOME, and Ray may be installed there.
        HOME=str(home),
        RAY_AUTH_MODE="token",
    )
    if placement.gpus:
        os.environ[placement.variable] = ",".join(map(str, placement.gpus))
    import ray

    with ray.init(
        address="local",
        include_dashboard=False,
        object_store_memory=OBJECT_STORE_BYTES,
        num_gpus=len(placement.gpus),
        _temp_dir=scratch,
    ):
        yield


@contextmanager
def joined_ray(address: str, scratch: str) -> Generator[None]:
    """Adds a node to the cluster for the block. It offers no CPU or GPU, since another here may offer the same."""
    route = route_to(address)
    # The head has answered, so there is no use in waiting for one that is still starting.
    os.environ.update(_ENVIRONMENT, RAY_NUM_REDIS_GET_RETRIES="2")
    os.environ.setdefault("RAY_AUTH_MODE", "token")
    import ray

    node = _add_node(route, scratch)
    try:
        # The folder tells ours from any other node on this machine.
        with ray.init(address=route.head, _temp_dir=scratch):
            _check_nodes(route)
            yield
    finally:
        # Ray would give it one second to sign off. If it does not, the cluster warns its users of a dead node.
        raylet = node.all_processes["raylet"][0].process
        raylet.terminate()
        with suppress(TimeoutExpired):
            raylet.wait(LEAVE_SECONDS)
        node.kill_all_processes(check_alive=False)


def gpu_groups(size: int) -> int:
    """How many replicas of this many GPUs the cluster has room for. One replica does not span nodes."""
    import ray

    by_node = sum(int(node["Resources"].get("GPU", 0)) // size for node in _working_nodes())
    return min(by_node, int(ray.available_resources().get("GPU", 0)) // size)


def _add_node(route: Route, scratch: str) -> Any:
    """As `ray start --address` does. That command insists on looking for a public route, and outlives its caller."""
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._private.node import Node
    from ray._private.parameter import RayParams
    from ray.exceptions import AuthenticationError

    parameters = RayParams(
        gcs_address=route.head,
        node_ip_address=route.own_ip,
        num_cpus=0,
        num_gpus=0,
        object_store_memory=OBJECT_STORE_BYTES,
        temp_dir=scratch,
        dashboard_agent_listen_port=0,  # Another node on this machine has the default one.
    )
    try:
        ensure_token_if_auth_enabled(create_token_if_missing=False)
        return Node(parameters, head=False, shutdown_at_exit=False, spawn_reaper=True)
    except AuthenticationError as error:
        raise WakelineError(
            f"the token is missing or is not that of the cluster at {route.head}; copy the head's ~/.ray/auth_token "
            "here, or set RAY_AUTH_MODE=disabled if the cluster has none"
        ) from error
    except RuntimeError as error:
        if found := _VERSIONS.search(str(error)):
            message = "the cluster has Ray {} on Python {}, and this machine Ray {} on Python {}"
            raise WakelineError(message.format(*found.groups())) from error
        if "connect to GCS" in str(error):
            raise WakelineError(not_a_head(route.head)) from error
        raise


def _working_nodes() -> list[dict[str, Any]]:
    import ray

    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].keys() & {"CPU", "GPU"}]


def _check_nodes(route: Route) -> None:
    """Each node that may be given work must reach this one, and have this version of Wakeline."""
    import ray

    # Being nested, it travels as code, and so runs where Wakeline is missing.
    def installed() -> str | None:
        from importlib.metadata import distributions

        return next((each.version for each in distributions(name="wakeline")), None)

    nodes = {node["NodeID"]: node["NodeManagerAddress"] for node in _working_nodes()}
    if is_loopback(route.own_ip) and not all(map(is_loopback, nodes.values())):
        raise WakelineError(f"other nodes cannot reach {route.own_ip}; name the head by the address that they use")
    task: Any = ray.remote(num_cpus=0, max_calls=1)(installed)
    asked = {task.options(label_selector={"ray.io/node-id": node}).remote(): ip for node, ip in nodes.items()}
    _, silent = ray.wait(list(asked), num_returns=len(asked) or 1, timeout=ANSWER_SECONDS)
    if silent:
        raise WakelineError(f"the node {asked[silent[0]]} did not answer {route.own_ip} within {ANSWER_SECONDS} s")
    for answer, ip in asked.items():
        if (theirs := ray.get(answer)) != (ours := version("wakeline")):
            has = f"Wakeline {theirs}" if theirs else "no Wakeline"
            raise WakelineError(f"the node {ip} has {has} in its Ray's Python, and this machine has {ours}")
