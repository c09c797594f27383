"""Replicas that share one log through the gateway."""

import asyncio
import json
import os
import random
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from support.models import said, scripted_model, scripted_vllm
from support.tally import wait_until
from wakeline.actors.hosts.presence import SUPERVISOR, present
from wakeline.actors.hosts.replicas import end_replica, plan_replica
from wakeline.actors.inference.actor import Replica
from wakeline.actors.inference.gateway import LogGateway
from wakeline.errors import WakelineError
from wakeline.events.inference import InferenceRequested, ReplicaEnded, ReplicaPlanned, ReplicaReported
from wakeline.projections.inference import OpenRequest, Queue, ReplicaState
from wakeline.surfaces.inference import Model, Question


@pytest.mark.parametrize("seed", range(20))
def test_each_free_request_falls_to_one_replica_and_the_load_is_even(seed):
    chance, queue = random.Random(seed), Queue("inference")
    names = [f"r{number}" for number in range(chance.randint(1, 5))]
    for name in [*names, "expired", "loading"]:
        report = ReplicaReported(name, "node", 1, [], name != "loading", 1)
        queue.replicas[name] = ReplicaState(ReplicaPlanned(name, name, "pool", ""), name != "expired" and 9, report)
    for position in range(chance.randint(1, 40)):
        asked = InferenceRequested(b"", chance.choice(["pool", "pool", "other"]), "asker", 1, 0, 1000, b"")
        owner = chance.choice(["", "expired", "gone"])
        queue.requests[position] = OpenRequest(position, 0, f"task-{chance.randrange(5)}", asked, owner)
    shares = {name: queue.share_of(name, 1, 100) for name in queue.replicas}
    taken = Counter(request.position for share in shares.values() for request in share)
    assert taken == {position: 1 for position, each in queue.requests.items() if each.asked.pool == "pool"}
    sizes = [len(shares[name]) for name in names]
    assert (sum(sizes), max(sizes) - min(sizes) <= 1) == (len(taken), True)


class Freezable(LogGateway):
    """To the others, a replica whose reads hang is one that has stalled or lost its network."""

    def __init__(self, log):
        super().__init__(log)
        self.thawed = threading.Event()
        self.thawed.set()

    def read(self, after, seconds):
        self.thawed.wait()
        return super().read(after, min(seconds, 0.05))


def test_a_stalled_replicas_request_moves_and_its_late_answer_is_dropped(session, monkeypatch):
    store, log, late = session.store, session.log, threading.Event()
    gateways, names = [Freezable(log), Freezable(log)], []

    def script(call):
        if len(server.calls) > 1:
            return "second"
        gateways[0].thawed.clear()
        call.hold(late.is_set)
        return "first"

    def start(number):
        names.append(plan_replica(log, f"slot-{number}", model.settings))
        replica = Replica(names[-1], gateways[number], Queue.of(store, log), model.settings, lease_seconds=2)
        threads.submit(replica.serve)
        wait_until(lambda: Queue.of(store, log).replicas[names[-1]].report)

    with scripted_model(script) as server, present(store, SUPERVISOR), ThreadPoolExecutor() as threads:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        appended, append = [], gateways[0].append
        gateways[0].append = lambda event, *rest: appended.append((event, first := append(event, *rest))) or first
        try:
            with Model(session) as model:
                start(0)
                answer = threads.submit(model.complete, said("hello"), timeout_seconds=30)
                wait_until(lambda: server.calls)
                start(1)
                assert answer.result().text == "second"
            late.set()
            wait_until(lambda: appended[-1][1].type == "InferenceCompleted")
        finally:
            gateways[0].thawed.set()
            for name in names:
                end_replica(log, name)
    assert appended[-1][0].replica == names[0]
    assert [each.type for each in log.read()].count("InferenceCompleted") == 1


def test_the_gateway_reaches_nothing_but_inference(session):
    gateway = LogGateway(session.log)
    (other,) = session.log.append([("elsewhere", ReplicaEnded("r"))], actor="test")
    assert gateway.read(0, 0)[0] == []
    with pytest.raises(WakelineError, match="is not a request"):
        gateway.read_prompt(other.position)
    with pytest.raises(WakelineError, match="cannot append ReplicaEnded"):
        gateway.append(ReplicaEnded("r"))


def test_requests_that_are_being_retried_stay_open_when_the_server_dies(session, tmp_path, monkeypatch):
    store, log = session.store, session.log
    # So that a retry is sure to fall between the closing of the client and the end of the replica.
    monkeypatch.setattr("wakeline.actors.inference.endpoint.RETRY_SECONDS", [0.01] * 10_000)
    close = httpx2.AsyncHTTPTransport.__aexit__
    monkeypatch.setattr(
        httpx2.AsyncHTTPTransport, "__aexit__", lambda *given: asyncio.gather(close(*given), asyncio.sleep(0.3))
    )
    (store.root / "settings.toml").write_text(f'[model]\nname = "org/model"\nvllm = "{scripted_vllm(tmp_path)}"\n')
    with present(store, SUPERVISOR), Model(session) as model, ThreadPoolExecutor() as threads:

        def start():
            name = plan_replica(log, "slot", model.settings)
            replica = Replica(name, LogGateway(log), Queue.of(store, log), model.settings, gpus=["0"])
            return name, threads.submit(replica.serve)

        name, first = start()
        try:
            questions = [Question(said(f"hold {number}"), timeout_seconds=60) for number in range(8)]
            results = threads.submit(dict, model.complete_many(questions))
            wait_until(lambda: len(list(tmp_path.glob("holding-*"))) == 8)
            (started,) = tmp_path.glob("started-*.json")
            os.kill(json.loads(started.read_text())["pids"][0], signal.SIGKILL)
            assert "vLLM ended" in str(first.exception())
            (tmp_path / "open").touch()
            name, _ = start()
            answers = {number: getattr(done, "text", done) for number, done in results.result().items()}
        finally:
            end_replica(log, name)
    assert answers == {number: f"hold {number}" for number in range(8)}
