"""The tracer on a real small model, against transformers' own results. HF_HUB_CACHE keeps the download."""

import json
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from wakeline.surfaces.attention.loading import load

torch = pytest.importorskip("torch", reason="needs the extra `attention`")
transformers = pytest.importorskip("transformers", reason="needs the extra `attention`")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "which function verifies a password"
AUTH = '''\
import hmac

END = "<|im_end|>"


def verify_password(given, stored):
    """Is the password right? 密码"""
    return hmac.compare_digest(given, stored)
'''


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    cache = os.environ.get("HF_HUB_CACHE") or tmp_path_factory.mktemp("hub")
    return snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"], cache_dir=cache)


def untrained(folder, target, config):
    """A tiny model of another family, with the real one's tokenizer but no chat template."""
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(target)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(target)
    return str(target)


def tiny(family, **more):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 49152}
    return transformers.AutoConfig.for_model(family, initializer_range=0.5, **sizes, **more)


def plainly(folder, ids):
    """One pass over everything, with no cache."""
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    with torch.no_grad():
        return model, model(torch.tensor([ids]), output_attentions=True, output_hidden_states=True)


def test_the_trace_agrees_with_transformers(repo, folder, tmp_path):
    repo.commit({"auth.py": AUTH})
    trace, plot = tmp_path / "a.jsonl", tmp_path / "a.svg"
    flags = "--tokens", 3, "--edges", 256, "--trace", trace, "--svg", plot
    found = repo.json("attention", QUESTION, "--model", folder, *flags)
    assert (found["layers"], found["heads"]) == (30, 9)
    assert [row["context"] for row in found["results"]] == ["files", "graph"]
    records = [json.loads(line) for line in trace.read_bytes().splitlines()]

    for summary in found["results"]:
        tokens, steps, heads = (
            [each for each in records if (each["type"], each["context"]) == (kind, summary["context"])]
            for kind in ("token", "step", "head")
        )
        ids = [token["id"] for token in tokens]
        model, own = plainly(folder, ids)
        assert len(heads) == 3 * 30 * 9
        for head in heads:
            expected = own.attentions[head["layer"] - 1][0, head["head"] - 1, head["position"], : head["position"] + 1]
            traced = [weight for _, weight in sorted(head["edges"])]
            assert np.abs(traced - expected.numpy()).max() < 1e-4
            assert head["entropy"] == pytest.approx(-torch.xlogy(expected, expected).sum().item() / np.log(2), abs=1e-3)
        for step in steps:
            position, layer = step["position"], step["commit_layer"]
            with torch.no_grad():
                states = torch.stack([state[0, position] for state in own.hidden_states[1:-1]])
                leaders = model.lm_head(model.model.norm(states)).argmax(dim=1).tolist()
            leaders.append(int(own.logits[0, position].argmax()))
            assert set(leaders[layer - 1 :]) == {ids[position + 1]} != {leaders[layer - 2]}
        assert sum(summary["shares"].values()) == pytest.approx(1, abs=1e-4)
        last_line = "".join(token["text"] for token in tokens if token.get("line") == 8)
        assert "return hmac.compare_digest(given, stored)" in last_line
        # The template ends a system message and the user's. The one in the file is text.
        assert [token["part"] for token in tokens if token["text"] == "<|im_end|>"] == ["template"] * 2

    drawn = ElementTree.parse(plot).getroot()
    curves = [each.get("points").split() for each in drawn.findall("{*}polyline")]
    assert [len(points) for points in curves] == [30] * 4 + [2] * 2


@pytest.mark.parametrize(
    ("family", "more"), [("gpt2", {}), ("mistral", {"sliding_window": 6, "num_key_value_heads": 1})]
)
def test_other_families_agree_too(folder, tmp_path, family, more):
    other, prompt = untrained(folder, tmp_path, tiny(family, **more)), list(range(100, 120))
    steps = list(load(other).steps(prompt, 3))
    _, own = plainly(other, prompt + [step.token for step in steps])
    assert len(steps) == 3
    for position, step in enumerate(steps, len(prompt) - 1):
        expected = torch.cat(own.attentions)[:, :, position, : position + 1]
        assert np.abs(step.weights - expected.numpy()).max() < 1e-4


def test_a_cut_is_said_and_bad_models_are_named(repo, folder, tmp_path):
    repo.commit({"auth.py": "# filler\n" * 300 + AUTH})
    other = untrained(folder, tmp_path / "model", tiny("gpt2", n_positions=200))
    found = repo.json("attention", "verify_password", "--model", other, "--tokens", 2)
    assert [(row["tokens"] == 198, row["tokens_cut"] > 0) for row in found["results"]] == [(True, True), (False, False)]
    assert "0 of the 3 chosen lines remain" in found["notes"][0]
    assert "no room for code" in repo.call("attention", QUESTION, "--model", other, "--window", 20).stderr

    (tmp_path / "model" / "model.safetensors").write_bytes(b"cut short")
    damaged = repo.call("attention", QUESTION, "--model", other)
    shutil.rmtree(other)
    missing = repo.call("attention", QUESTION, "--model", other)
    assert (damaged.returncode, missing.returncode) == (2, 2)
    assert "cannot load the model" in damaged.stderr
    assert "no folder with a config.json" in missing.stderr
