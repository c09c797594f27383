"""`up --address`, on a real cluster."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import yaml

from support.models import said, scripted_model, scripted_vllm
from support.ray_cluster import CLUSTER_FILE, Cluster, lose, why_no_hiding
from support.ray_processes import family, runs
from support.repo import Repo
from support.tally import wait_until
from wakeline.actors.actor import ACTORS
from wakeline.events.log import Log
from wakeline.surfaces.inference import Model, Question
from wakeline.workspace.store import Store

pytestmark = pytest.mark.long

PATIENCE_SECONDS = 120
STALL_ON_GO = """\
import sys, time
def stall(event, arguments):
    if event == "open" and "languages/go/" in str(arguments[0]) and "extract" in str(arguments[0]):
        open({marker!r}, "w").close()
        time.sleep(600)
sys.addaudithook(stall)
"""


@pytest.fixture(scope="module")
def cluster():
    """The head has no CPU, so only a worker can take a task."""
    with Cluster() as cluster:
        cluster.start_head("--num-cpus=0", "--num-gpus=1")
        yield cluster


@pytest.fixture
def repo(home, tmp_path):
    """In `private`, with its store."""
    repo = Repo.create(tmp_path / "private/shop", tmp_path / "private/store")
    yield repo
    repo.text("down")


def refusal(repo, address):
    done = repo.call("up", "--address", address)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert {row["host"] for row in repo.json("status")["actors"]} == {"embedded"}
    return done.stderr


def test_a_worker_that_cannot_see_the_store_is_lost_midway(cluster, repo, tmp_path, monkeypatch):
    if reason := why_no_hiding():
        pytest.skip(f"a worker cannot be given a mount namespace here: {reason}")
    monkeypatch.setenv("RAY_AUTH_TOKEN", cluster.token)
    repo.commit({f"shop_{n}.py": f"def total_{n}():\n    pass\n" for n in range(3)})
    late = repo.sibling("late")
    late.commit({"late.go": "package late\n\nfunc Late() {}\n"})
    (fleet := repo.root.parent / "fleet.yaml").write_text("repos: [shop, late]")
    store = Store.locate(str(repo.store))
    log = Log.open(store.log_folder)
    (store.root / "settings.toml").write_text(f'[model]\nname = "org/model"\nvllm = "{scripted_vllm(tmp_path)}"\n')
    (site := tmp_path / "site/wakeline-0.0.0.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Name: wakeline\nVersion: 0.0.0\n")
    (site.parent / "sitecustomize.py").write_text(STALL_ON_GO.format(marker=str(tmp_path / "stalled")))
    worker = cluster.start_worker(hidden=repo.root.parent, python_path=site.parent)

    assert "the node 127.0.0.1 has Wakeline 0.0.0" in refusal(repo, cluster.address)
    site.rename(tmp_path / "removed")

    up = repo.json("up", "--address", cluster.address)
    on_worker = {process.pid for process in worker.children(recursive=True)}
    ours = family(store)
    assert {row["name"] for row in up["actors"] if row["pid"] in {each.pid for each in ours}} == set(ACTORS)
    assert [row["state"] for row in up["replicas"]] == ["ready", "ready"]
    (remote,) = (row["pid"] for row in up["replicas"] if row["pid"] in on_worker)
    assert not os.listdir(f"/proc/{remote}/root{repo.root.parent}")
    assert repo.json("up")["cluster"] == cluster.address
    assert "run `wakeline down` first" in repo.call("up", "--address", "127.0.0.1:1").stderr
    assert f" --address {cluster.address}\n" in repo.text("fleet", "status", "--unit")

    def events(kind):
        return [each for each in log.read() if each.type == kind]

    def holders():
        return {int(file.name.split("-")[1]) for file in tmp_path.glob("holding-*")}

    with Model(SimpleNamespace(store=store, log=log, actor="test")) as model, ThreadPoolExecutor() as threads:
        try:
            questions = [Question(said(f"hold {number}"), timeout_seconds=300) for number in range(6)]
            answers = threads.submit(dict, model.complete_many(questions))
            indexing = threads.submit(repo.run, "fleet", "index", fleet, "--json")
            wait_until(lambda: holders() & on_worker and (tmp_path / "stalled").exists(), PATIENCE_SECONDS)
            wait_until(lambda: events("CheckoutIndexed"), PATIENCE_SECONDS)
            assert not indexing.done()
        finally:
            lose(worker)
            (tmp_path / "open").touch()
        assert {n: done.text for n, done in answers.result().items()} == {n: f"hold {n}" for n in range(6)}
        report = json.loads(indexing.result().stdout)

    assert [(row["status"], row["parsed"]) for row in report["results"]] == [("indexed", 3), ("indexed", 1)]
    assert list(report["parsed_by"].values()) == [3], "the worker parsed the first, and this machine what it left"
    assert late.json("find", "Late")["results"][0]["path"] == "late.go"
    assert (len(events("FleetRunStarted")), len(events("CheckoutIndexed"))) == (1, 2)
    assert len(events("InferenceStarted")) > 6
    assert sorted(each.cause for each in events("InferenceCompleted")) == [
        each.position for each in events("InferenceRequested")
    ]

    servers = [pid for file in tmp_path.glob("started-*.json") for pid in json.loads(file.read_text())["pids"]]
    scratch = (store.root / "ray/scratch").resolve()
    assert repo.json("down")["stopped"]
    assert not any(map(runs, ours)) and not scratch.exists()
    wait_until(lambda: not any(map(runs, servers)))
    assert repo.json("status")["cluster"] is None
    nodes = cluster.ask("[(node['Alive'], node['DeathReasonMessage']) for node in ray.nodes()]")
    assert sum(alive for alive, _ in nodes) == 1
    assert sum("SIGTERM" in reason for _, reason in nodes) == 2, "the store's node signed off, both times"


def test_a_wrong_token_or_ray_version_is_named(cluster, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "another")
    assert "is not that of the cluster" in refusal(repo, cluster.address)
    monkeypatch.setenv("RAY_AUTH_TOKEN", cluster.token)
    (tmp_path / "sitecustomize.py").write_text("import ray\nray.__version__ = '2.0.0'\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "and this machine Ray 2.0.0" in refusal(repo, cluster.address)


def test_a_wrong_address_is_named(repo):
    for text in ("", "head", "head:0", "head:65536", "-x:1", "ray://head:10001", "http://ada:secret@head:8265"):
        assert refusal(repo, f" {text}").startswith("wakeline: --address takes the HOST:PORT")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Connection refused" in refusal(repo, f"127.0.0.1:{closed.getsockname()[1]}")
    with scripted_model([]) as web:
        assert "is not the head of a Ray cluster" in refusal(repo, f"127.0.0.1:{web.server_address[1]}")


def test_the_cluster_file_is_valid_private_and_stops_no_other_ray():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load(CLUSTER_FILE.read_text()))
    validate_config(config)
    assert "ray stop" not in str(config)
    for command in config["head_start_ray_commands"] + config["worker_start_ray_commands"]:
        assert {"RAY_AUTH_MODE=token", "RAY_USAGE_STATS_ENABLED=0"} <= set(command.split())
