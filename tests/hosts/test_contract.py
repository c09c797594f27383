"""What a requester may rely on, whichever host runs the actor."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.tally import ACTORS, STREAM, Added, AddRequested, Tally, ask, wait_until
from wakeline.actors.actor import request_stream
from wakeline.actors.hosts import cluster
from wakeline.actors.hosts.client import Client
from wakeline.actors.hosts.delivery import deliver
from wakeline.errors import NotFound, WakelineError
from wakeline.events.log import Log
from wakeline.workspace.store import Store


@pytest.fixture(scope="module", params=["embedded", "ray"])
def host(request):
    return request.param


@pytest.fixture(scope="module")
def store(host, tmp_path_factory, ray_environment):
    store = Store.locate(str(tmp_path_factory.mktemp(host)))
    log = Log.open(store.log_folder)
    if host == "ray":
        cluster.up(store, log, ACTORS)
    yield store
    cluster.down(store, log, "test", ACTORS)


def total(log):
    last = log.last(STREAM)
    return last.event.total if last else 0


def test_a_result_names_its_request_and_comes_from_the_right_host(store, log, host, ray_environment, home):
    before = total(log)
    with Client(store, log, "asker", ACTORS) as client:
        (result,) = client.request("tally", AddRequested(5), correlation="task-1")
    request = log.get(result.cause)
    assert (request.stream, request.actor, request.event) == ("requests/tally", "asker", AddRequested(5))
    assert (result.actor, result.correlation, result.event.total) == ("tally", "task-1", before + 5)
    assert result.event.guarded
    assert (result.event.pid == os.getpid()) == (host == "embedded")
    assert result.event.home == str(home if host == "embedded" else ray_environment)


def test_one_instance_serves_a_client_s_requests(store, log):
    with Client(store, log, "asker", ACTORS) as client:
        first, second = (client.request("tally", AddRequested(1))[0].event for _ in range(2))
    assert second.handled == first.handled + 1


def test_delivering_again_changes_nothing(store, log):
    results = ask(store, log, 1)
    head, actor = log.head, Tally(store, log)
    assert deliver(log, actor, log.last(request_stream("tally"))) == results
    assert (log.head, actor.handled) == (head, 0)


def test_an_outcome_may_be_empty(store, log):
    assert ask(store, log, 1, how="nothing") == []


def test_a_conflict_is_decided_again(store, log, gate):
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask, store, log, 1, gate=str(gate))
        wait_until(lambda: list(gate.iterdir()))
        log.append([(STREAM, Added(1000, 0, "", False, 0))], actor="rival")
        (gate / "open").touch()
        assert [result.event.total for result in asking.result()] == [1001]


def test_concurrent_requests_each_count_once(store, log):
    before = total(log)
    with ThreadPoolExecutor(6) as pool:
        totals = [result.event.total for (result,) in pool.map(lambda _: ask(store, log, 1), range(30))]
    assert sorted(totals) == list(range(before + 1, before + 31))


def test_a_refusal_is_raised_in_the_requester_and_its_text_stays_erasable(store, log):
    with pytest.raises(NotFound, match="no such tally") as raised:
        ask(store, log, 1, how="refuse")
    assert raised.value.candidates == [{"path": "a.py", "line": 1, "symbol": "tally"}]
    failure = log.get(log.head)
    assert failure.type == "RequestFailed"
    assert b"no such tally" not in bytes(failure.body)


def test_a_bug_costs_one_request(store, log):
    (before,) = ask(store, log, 1)
    with pytest.raises(WakelineError, match="in the tally, internal error: KeyError"):
        ask(store, log, 1, how="bug")
    (after,) = ask(store, log, 1)
    assert (after.event.total, after.event.pid) == (before.event.total + 1, before.event.pid)
