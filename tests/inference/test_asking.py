"""The embedded replica, against a scripted server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.models import Refusal, said, scripted_model
from support.tally import wait_until
from wakeline.errors import WakelineError
from wakeline.events.prose import get_prose
from wakeline.projections.inference import Queue, Usage
from wakeline.surfaces.inference import Cancelled, Model, Question, serving


@pytest.fixture
def served(session, monkeypatch):
    """From a script to the model and its server."""
    with ExitStack() as stack:

        def start(script, **options):
            server = stack.enter_context(scripted_model(script, **options))
            monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
            return stack.enter_context(Model(session)), server

        yield start


def stored_text(log):
    """Every event, and every blob that one names."""
    events = list(log.read())
    hashes = [value for each in events for value in each.fields.values() if isinstance(value, bytes)]
    return b"".join([*(bytes(each.body) for each in events), *(log.blobs.get(hash) or b"" for hash in hashes)])


def test_a_request_and_its_completion_are_events_and_tokens_are_counted(session, served):
    model, server = served([{"n": 1}])
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    done = model.complete(said("a b c"), schema=schema, max_tokens=9, temperature=0.5, correlation="task")
    assert (json.loads(done.text), done.prompt_tokens, done.completion_tokens) == ({"n": 1}, 3, 2)
    assert server.calls[0].body == {
        "model": "scripted",
        "messages": said("a b c"),
        "max_tokens": 9,
        "temperature": 0.5,
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
    }
    asked, started, completed = (each for each in session.log.read() if each.correlation == "task")
    assert (started.cause, completed.cause) == (asked.position, asked.position)
    assert get_prose(session.log.blobs, completed.event.reply) == done.text
    assert Queue.of(session.store, session.log).usage == {"scripted": Usage(1, 3, 2)}


def test_many_are_in_flight_but_no_more_than_the_bound_and_one_failure_stops_no_other(session, served):
    together = threading.Barrier(8, timeout=30)

    def script(call):
        together.wait()
        return Refusal(400, "too long") if call.last == "5" else call.last

    model, _ = served(script)
    results = dict(model.complete_many((Question(said(str(number))) for number in range(24)), in_flight=8))
    assert "400: too long" in str(results.pop(5))
    assert {number: done.text for number, done in results.items()} == {n: str(n) for n in range(24) if n != 5}
    queue, most = Queue("inference"), 0
    for recorded in session.log.read():
        queue.apply(recorded)
        most = max(most, len(queue.requests))
    assert most == 8


def test_results_come_as_they_finish_and_stopping_early_cancels_the_rest(session, served):
    model, server = served(lambda call: call.last if call.last == "quick" else call.hold())
    results = model.complete_many([Question(said("slow")), Question(said("quick"))])
    assert next(results)[0] == 1
    wait_until(lambda: len(server.calls) == 2)
    results.close()
    wait_until(lambda: any(call.abandoned for call in server.calls))
    assert not Queue.of(session.store, session.log).requests


def test_a_timeout_hangs_up(served):
    model, server = served(lambda call: call.hold() if call.last == "slow" else "")
    model.complete(said("start the replica"))
    with pytest.raises(WakelineError, match="did not answer within 1 s"):
        model.complete(said("slow"), timeout_seconds=1)
    wait_until(lambda: server.calls[1].abandoned)


def test_another_asker_cancels_one_correlation_only(session, served):
    opened = threading.Event()
    model, server = served(lambda call: call.hold(opened.is_set) or "done")
    with ThreadPoolExecutor() as threads:
        doomed, spared = (threads.submit(model.complete, said(name), correlation=name) for name in ("a", "b"))
        wait_until(lambda: len(server.calls) == 2)
        assert Model(session).cancel("a") == 1
        wait_until(lambda: [call.last for call in server.calls if call.abandoned] == ["a"])
        opened.set()
        assert isinstance(doomed.exception(), Cancelled)
        assert spared.result().text == "done"


def test_code_survives_redaction_both_ways_and_no_secret_is_stored(session, served):
    real, invented = "kq8Zr2" + "Vw5tXy\\\\7LmN3p", "Hb7Qm2" + "Xs9RtL4wZc"

    def script(call):
        return {"old": call.last, "new": f'{call.last}\nadmin_password = "{invented}"'}

    model, server = served(script)
    line = f'db_password = "{real}"'
    edit = json.loads(model.complete(said(line), schema={"type": "object"}).text)
    assert edit == {"old": line, "new": f'{line}\nadmin_password = "{invented}"'}
    assert json.loads(model.complete(said(f"it was {real}")).text)["old"] == f"it was {real}"
    assert not any(real[:12] in call.last for call in server.calls)
    stored = stored_text(session.log)
    assert b"db_password" in stored
    assert real[:12].encode() not in stored
    assert invented.encode() not in stored


def test_a_secret_that_is_an_ordinary_word_is_hidden_only_where_it_is_one(served):
    model, server = served(lambda call: call.last)
    code = 'URL = "postgres://app:blueberry@db.internal/shop"\nclass blueberry: ...'
    assert model.complete(said(code)).text == code
    assert [("blueberry" in line) for line in server.calls[0].last.splitlines()] == [False, True]


def test_a_prompt_and_its_reply_can_be_erased(repo, session, served):
    model, _ = served(lambda call: call.last)
    model.complete(said("the launch is on the ninth"))
    assert repo.call("audit", "erase", "--text-from", "-", stdin="launch is on the ninth").returncode == 0
    assert b"ninth" not in stored_text(session.log)
    assert repo.call("audit", "verify").returncode == 0


def test_the_key_is_sent_but_never_logged_and_a_proxy_is_not_used(session, served, monkeypatch):
    monkeypatch.setenv("WAKELINE_MODEL_KEY", "plainword")
    with scripted_model([]) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        model, server = served([Refusal(401, "plainword is wrong")])
        with pytest.raises(WakelineError, match=r"401: \[redacted\] is wrong; its key goes in"):
            model.complete(said("hello"))
    assert (server.calls[0].headers["Authorization"], proxy.calls) == ("Bearer plainword", [])
    assert b"plainword" not in stored_text(session.log)


def test_a_busy_server_is_tried_again_and_a_strange_one_is_named(served):
    model, _ = served([Refusal(503, "loading"), "ready", Refusal(200, "<html>")])
    assert model.complete(said("hello")).text == "ready"
    with pytest.raises(WakelineError, match="is not OpenAI-compatible"):
        model.complete(said("hello"))


def test_a_server_with_several_models_needs_a_name(session, served):
    served([], models=["small", "large"])
    with pytest.raises(WakelineError, match="serves small, large; choose one"), serving(session):
        pass


@pytest.mark.parametrize(
    "options",
    [{"messages": []}, {"messages": [{"role": "user", "content": None}]}, {"max_tokens": 0}, {"timeout_seconds": -1}],
)
def test_a_bad_request_is_refused_before_it_is_logged(session, served, options):
    model, _ = served([])
    with pytest.raises(WakelineError, match=f"a bad request.*{next(iter(options))}"):
        model.complete(**{"messages": said("hello")} | options)
    assert "InferenceRequested" not in {each.type for each in session.log.read()}


def test_there_is_no_default_model(session):
    with pytest.raises(WakelineError, match="no model is set"), serving(session):
        pass
    assert session.log.head == 0
