"""What the log adds to a request to a model: a server that answers at once is asked directly, and through Wakeline.

Usage: python benchmarks/inference.py [--ray]
"""

# pyright: reportMissingImports=false

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx2

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.models import said, scripted_model
from wakeline.actors.hosts import cluster
from wakeline.events.log import Log
from wakeline.surfaces.inference import Question, serving
from wakeline.surfaces.inference.serving import plan_of
from wakeline.workspace.model_settings import ModelSettings
from wakeline.workspace.store import Store

PROMPT = said(Path(cluster.__file__).read_text()[:8000])
REQUESTS = 200


def one_at_a_time(ask: Callable[[], object]) -> str:
    def timed() -> float:
        start = time.perf_counter()
        ask()
        return time.perf_counter() - start

    cpu = time.process_time()
    median = statistics.median(timed() for _ in range(REQUESTS))
    return f"median {1000 * median:.1f} ms; {cpu_since(cpu)}"


def cpu_since(start: float) -> str:
    """The server's threads are in this process too. With --ray, the replica and the gateway are not."""
    return f"{1000 * (time.process_time() - start) / REQUESTS:.1f} ms of this process's CPU for each"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ray", action="store_true")
    args = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(scripted_model(lambda call: "done"))
        os.environ.update(server.environment)
        store = Store.locate(stack.enter_context(tempfile.TemporaryDirectory()))
        log = Log.open(store.log_folder)
        if args.ray:
            stack.callback(cluster.down, store, log, "benchmark")
            cluster.up(store, log, model=lambda: plan_of(ModelSettings.of(store.root)))
        model = stack.enter_context(serving(SimpleNamespace(store=store, log=log, actor="benchmark")))
        http = stack.enter_context(httpx2.Client(base_url=server.url, trust_env=False))
        print("directly:", one_at_a_time(lambda: http.post("chat/completions", json={"messages": PROMPT})))
        print("one at a time:", one_at_a_time(lambda: model.complete(PROMPT)))
        start, cpu = time.perf_counter(), time.process_time()
        for _, result in model.complete_many([Question(PROMPT)] * REQUESTS):
            if isinstance(result, Exception):
                raise result
        print(f"32 in flight: {REQUESTS / (time.perf_counter() - start):.0f} a second; {cpu_since(cpu)}")


if __name__ == "__main__":
    main()
