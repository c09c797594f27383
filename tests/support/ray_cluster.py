"""A real Ray cluster on loopback. Run as a program, this is one of its worker nodes."""

import json
import os
import secrets
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import yaml

CLUSTER_FILE = Path(__file__).parents[2] / "cluster.yaml"
UNSHARE = ["unshare", "--map-root-user", "--mount"]
HIDE = 'mount -t tmpfs -o ro hidden "$0" && exec "$@"'
OBJECT_STORE_BYTES = 80 << 20
ENVIRONMENT = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_worker_niceness": "0",
    # A lost node is noticed in 2 s instead of 15.
    "RAY_health_check_period_ms": "400",
}


def why_no_hiding():
    """None if a process can be given a mount namespace in which a folder is hidden."""
    try:
        done = subprocess.run([*UNSHARE, "sh", "-c", HIDE, tempfile.gettempdir(), "true"], capture_output=True)
    except FileNotFoundError as error:
        return str(error)
    return done.stderr.decode() if done.returncode else None


class Cluster(ExitStack):
    """Its nodes have a home of their own, and `token` is not in the user's."""

    def __init__(self):
        super().__init__()
        # Ray's sockets need a short path.
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)))
        (self._folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.token = secrets.token_hex(32)
        self._environment = os.environ | ENVIRONMENT | {"HOME": str(self._folder), "RAY_AUTH_TOKEN": self.token}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self._port}"

    def start_head(self, *options):
        """By the command in cluster.yaml, less the autoscaler, which would start the machines that it lists."""
        (command,) = yaml.safe_load(CLUSTER_FILE.read_text())["head_start_ray_commands"]
        variables, _, own_options = command.partition("ray start")
        options = [
            *(each for each in shlex.split(own_options) if not each.startswith("--autoscaling-config")),
            *(f"--port={self._port}", f"--temp-dir={self._folder}", f"--object-store-memory={OBJECT_STORE_BYTES}"),
            *("--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0", "--no-monitor"),
            *("--block", *options),
        ]
        ray = [sys.executable, "-u", "-m", "ray.scripts.scripts"]
        return self._start(["env", *variables.split(), *ray, "start", *options], b"Ray runtime started")

    def start_worker(self, hidden, python_path):
        """With two CPUs and a GPU. To it, the folder `hidden` is empty."""
        node = ["env", f"PYTHONPATH={python_path}", sys.executable, "-P", __file__, self.address]
        return self._start([*UNSHARE, "sh", "-c", HIDE, hidden, *node], b"started")

    def ask(self, expression):
        """The value of the expression, in a driver on the head."""
        answer = self._folder / "answer"
        script = f"import json, ray; ray.init({self.address!r}); json.dump({expression}, open({str(answer)!r}, 'w'))"
        subprocess.run([sys.executable, "-P", "-c", script], env=self._environment, check=True)
        return json.loads(answer.read_text())

    def _start(self, command, started):
        process = psutil.Popen(command, env=self._environment, cwd=self._folder, stdout=subprocess.PIPE)
        self.enter_context(process)
        self.callback(lose, process)
        assert any(started in line for line in process.stdout)
        return process


def lose(node):
    """Parents go first, so none reports the end of a child."""
    with suppress(psutil.NoSuchProcess):
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    import signal

    from ray._private.node import Node
    from ray._private.parameter import RayParams

    # `ray start --address` refuses to keep to loopback.
    options = {"object_store_memory": OBJECT_STORE_BYTES, "dashboard_agent_listen_port": 0}
    Node(RayParams(gcs_address=sys.argv[1], num_cpus=2, num_gpus=1, **options), head=False)
    print("started", flush=True)
    signal.pause()
