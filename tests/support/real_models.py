"""What must hold of any real model server, however poor its model."""

import json

import pytest

from wakeline.errors import WakelineError
from wakeline.surfaces.inference import Question

from .models import said

SCHEMA = {
    "type": "object",
    "properties": {"tool": {"enum": ["read", "edit"]}, "done": {"type": "boolean"}},
    "required": ["tool", "done"],
    "additionalProperties": False,
}


def assert_answers(model):
    done = model.complete(said("What is the capital of France?"), max_tokens=24)
    assert "Paris" in done.text
    assert done.prompt_tokens > 7
    assert 0 < done.completion_tokens <= 24
    cut = model.complete(said("Tell a long story."), max_tokens=3)
    assert (cut.truncated, cut.completion_tokens) == (True, 3)


def assert_keeps_to_a_schema(model):
    questions = [Question(said(f"Choose a tool for step {step}, as JSON."), SCHEMA, 96) for step in range(6)]
    results = dict(model.complete_many(questions))
    assert sorted(results) == list(range(6))
    for done in results.values():
        reply = json.loads(done.text)
        assert reply in [{"tool": tool, "done": flag} for tool in ("read", "edit") for flag in (True, False)]


def assert_survives_bad_requests(model):
    with pytest.raises(WakelineError, match=r"answered 400: .*context"):
        model.complete(said("word " * 200_000), max_tokens=4)
    endless = {"type": "array", "items": {"type": "integer"}, "minItems": 1500}
    with pytest.raises(WakelineError, match="did not answer within"):
        model.complete(said("Count."), schema=endless, max_tokens=3500, timeout_seconds=0.5)
    assert model.complete(said("Hello."), max_tokens=4).text
