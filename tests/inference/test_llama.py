"""Real completions from llama.cpp."""

import os

import pytest

from support import real_models
from support.swarms import PROJECT, run_plan, statuses, task
from wakeline.events.log import Log
from wakeline.surfaces.inference import serving

ENDPOINT = os.environ.get("TEST_LLAMA_ENDPOINT")

pytestmark = pytest.mark.skipif(not ENDPOINT, reason="needs llama.cpp, which .ci/run starts with scripts/with_llama.py")


@pytest.fixture
def model(session, monkeypatch):
    monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", ENDPOINT)
    with serving(session) as model:
        yield model


def test_it_answers_and_counts_tokens(model):
    real_models.assert_answers(model)


def test_many_replies_at_once_keep_to_their_schema(model):
    real_models.assert_keeps_to_a_schema(model)


def test_a_prompt_past_the_context_and_a_timeout_cost_one_request_each(model):
    real_models.assert_survives_bad_requests(model)


def test_the_command_finds_the_model_and_ray_serves_it(repo):
    assert repo.json("model", "--endpoint", ENDPOINT.removesuffix("/v1"))["answers"]
    try:
        repo.text("up")
        (used,) = repo.json("model")["usage"]
    finally:
        repo.text("down")
    assert (used["model"], used["completions"]) == ("HuggingFaceTB/SmolLM2-135M-Instruct", 2)
    replies = [each.fields for each in Log.open(repo.store / "log").read() if each.type == "InferenceCompleted"]
    assert sorted(reply["replica"].partition("-")[0] for reply in replies) == ["embedded", "replica"]


def test_the_built_in_agent_gets_replies_of_its_schema(repo, monkeypatch):
    repo.commit(PROJECT)
    monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", ENDPOINT)
    monkeypatch.setattr("wakeline.surfaces.swarm.agent.REPLY_TOKENS_MAX", 200)
    report = run_plan(repo, task("a", "shout", None, "false", goal="Show the symbol shout.", steps=2))
    _check, *replies = (each.event for each in Log.open(repo.store / "log").read() if each.type == "InferenceCompleted")
    transcript = (repo.store / "runs" / report["run"] / "tasks/a/attempt-1/worker.log").read_text()
    assert len(replies) == 2 and statuses(report) == {"a": "failed"}
    assert transcript.count("not one JSON object") == sum(each.truncated for each in replies) < 2
