"""Replicas on real Ray, with declared GPUs and a scripted program in the place of vLLM."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from support.models import said, scripted_model, scripted_vllm
from support.ray_processes import family, runs, without_room
from support.tally import wait_until
from wakeline.actors.hosts.presence import SUPERVISOR, is_present
from wakeline.errors import WakelineError
from wakeline.surfaces.inference import Model, Question, serving

pytestmark = pytest.mark.long


@pytest.fixture
def declare(session, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.workspace.model_fit.all_gpus", list)  # Real ones would contradict the declared.

    def write(lines):
        text = f'[model]\nname = "org/model"\nvllm = "{scripted_vllm(tmp_path)}"\n{lines}\n'
        (session.store.root / "settings.toml").write_text(text)

    return write


def starts(folder):
    return [json.loads(file.read_text()) for file in folder.glob("started-*.json")]


def held(folder):
    """How many requests each server has been given to hold."""
    return Counter(int(file.name.split("-")[1]) for file in folder.glob("holding-*"))


def test_a_killed_replica_or_server_loses_no_request_repeats_no_answer_and_leaves_no_orphan(
    repo, session, declare, tmp_path
):
    declare("gpus = [2, 5]")
    try:
        replicas = repo.json("up")["replicas"]
        assert sorted((row["state"], row["gpus"]) for row in replicas) == [("ready", ["2"]), ("ready", ["5"])]
        first = {start["environment"]["CUDA_VISIBLE_DEVICES"]: start for start in starts(tmp_path)}
        doomed, other = (first[row["gpus"][0]] for row in replicas)
        assert doomed["environment"]["VLLM_NO_USAGE_STATS"] == "1"
        for row in replicas:
            process = psutil.Process(row["pid"])
            paths = [each.path for each in (*process.open_files(), *process.memory_maps())]
            assert not [path for path in paths if path.startswith(str(session.store.root))]

        with Model(session) as model, ThreadPoolExecutor() as threads:
            questions = [Question(said(f"hold {number}"), timeout_seconds=100) for number in range(12)]
            results = threads.submit(dict, model.complete_many(questions))
            wait_until(lambda: held(tmp_path).total() == 12)
            assert len(held(tmp_path)) == 2
            os.kill(replicas[0]["pid"], signal.SIGKILL)
            wait_until(lambda: held(tmp_path)[other["pids"][0]] == 12)
            wait_until(lambda: not any(map(runs, doomed["pids"])))
            os.kill(other["pids"][0], signal.SIGKILL)
            (tmp_path / "open").touch()
            answers = {n: getattr(done, "text", done) for n, done in results.result().items()}
            assert answers == {n: f"hold {n}" for n in range(12)}
        outcomes = [each.cause for each in session.log.read() if each.type in ("InferenceCompleted", "InferenceFailed")]
        assert len(outcomes) == len(set(outcomes)) == 12
        wait_until(lambda: [row["state"] for row in repo.json("status")["replicas"]] == ["ready", "ready"])
    finally:
        repo.text("down")
    assert len(starts(tmp_path)) == 4
    assert not [pid for start in starts(tmp_path) for pid in start["pids"] if runs(pid)]
    assert not [start for start in starts(tmp_path) if os.path.exists(os.path.dirname(start["arguments"][3]))]


def test_a_replica_keeps_its_model_and_its_answer_while_the_disk_is_full(session, declare, tmp_path):
    declare("gpus = [0]")
    with serving(session), Model(session) as model, ThreadPoolExecutor() as threads:
        answer = threads.submit(model.complete, said("hold 1"), timeout_seconds=60)
        wait_until(lambda: held(tmp_path))
        (gateway,) = [each for each in family(session.store) if "ray::GatewayHost" in "".join(each.cmdline())]
        with without_room(gateway.pid):
            (tmp_path / "open").touch()
            assert not wait([answer], timeout=2).done
        assert answer.result().text == "hold 1"
    assert len(starts(tmp_path)) == 1


def test_runs_share_a_borrowed_ray_which_ends_with_the_last_even_if_that_is_killed(repo, session, declare, tmp_path):
    declare("gpus = [0, 1, 2]\ngpus_per_replica = 2")
    code = (
        "import sys; from wakeline.surfaces.session import Session; from wakeline.surfaces.inference import serving\n"
        "with serving(Session(sys.argv[1], sys.argv[2])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with serving(session):
        (start,) = starts(tmp_path)
        assert sorted(start["environment"]["CUDA_VISIBLE_DEVICES"].split(",")) == ["0", "1"]
        assert start["arguments"][start["arguments"].index("--tensor-parallel-size") + 1] == "2"
        assert "a run has started" in repo.call("up").stderr
        second = subprocess.Popen([sys.executable, "-P", "-c", code, repo.root, session.store.root], **pipes)
        assert second.stdout.readline() == b"\n"
        processes = family(session.store)
    with second:
        assert Model(session).complete(said("still there")).text == "still there"
        second.kill()
    wait_until(lambda: not any(map(runs, processes)))
    with pytest.raises(WakelineError, match="no replica serves org/model"):
        Model(session).complete(said("gone"))


def test_a_model_that_cannot_load_is_refused_with_its_first_error_and_ray_ends(session, declare, tmp_path):
    declare("gpus = [0]")
    (tmp_path / "broken").touch()
    with pytest.raises(WakelineError, match="did not start: ValueError: the weights are broken"), serving(session):
        pass
    assert not is_present(session.store, SUPERVISOR)
    assert [each.type for each in session.log.read()].count("ReplicaPlanned") == 1


def test_the_asker_takes_over_when_ray_dies_with_its_request(repo, session, monkeypatch):
    with scripted_model(lambda call: call.hold() if len(server.calls) == 1 else "second") as server:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        try:
            repo.text("up")
            with Model(session) as model, ThreadPoolExecutor() as threads:
                answer = threads.submit(model.complete, said("hello"), timeout_seconds=40)
                wait_until(lambda: server.calls)
                family(session.store)[0].kill()
                assert answer.result().text == "second"
        finally:
            repo.text("down")
    started = [each.event.replica.partition("-")[0] for each in session.log.read() if each.type == "InferenceStarted"]
    assert started == ["replica", "embedded"]
