"""`wakeline model`, and the settings that it reads and writes."""

import tomllib

import pytest

from support.models import scripted_model, scripted_vllm


def test_setting_it_keeps_the_rest_of_the_file_and_shows_no_key(repo):
    assert (repo.json("model")["name"], repo.json("model")["answers"]) == (None, None)
    settings = repo.store / "settings.toml"
    settings.write_bytes(b'\xef\xbb\xbf# mine\r\n\r\n[model]\r\nkey = "plainword"\r\n')
    with scripted_model([]) as server:
        shown = repo.json("model", "--endpoint", server.url.upper().removesuffix("/V1"), "--name", "small")
        assert (shown["name"], shown["endpoint"], shown["answers"]) == ("small", server.url, True)
        assert shown["usage"] == [{"model": "small", "completions": 1, "prompt_tokens": 2, "completion_tokens": 1}]
        assert "plainword" not in repo.text("model") + str(shown)
    assert repo.json("model", "--endpoint", "", "--name", "")["endpoint"] is None
    assert settings.read_text().startswith("# mine\n")
    assert tomllib.loads(settings.read_text()) == {"model": {"key": "plainword"}}


def test_the_environment_comes_first_and_a_silent_server_is_a_negative_verdict(repo, monkeypatch):
    with scripted_model([]) as stopped:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", stopped.url)
    monkeypatch.setattr("wakeline.actors.inference.endpoint.RETRY_SECONDS", ())
    with scripted_model([]) as server:
        done = repo.call("model", "--endpoint", server.url)
    assert done.returncode == 1
    assert f"{stopped.url} does not answer" in done.stdout
    assert "WAKELINE_MODEL_ENDPOINT is set, and overrides" in done.stdout


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--endpoint=localhost:11434", "must be an HTTP address"),
        ("--endpoint=http://localhost:port", "must be an HTTP address"),
        ("--endpoint=http://me:hunter2@localhost", "takes no password"),
        ("--name=--trust-remote-code", "is not the name of a model"),
    ],
)
def test_a_bad_value_is_refused_and_not_saved(repo, flag, message):
    done = repo.call("model", flag)
    assert (done.returncode, message in done.stderr, "hunter2" in done.stderr) == (2, True, False)
    assert not (repo.store / "settings.toml").exists()


def test_a_model_for_gpus_is_checked_without_being_started(repo, tmp_path):
    repo.text("model")
    settings = f'[model]\nname = "org/model"\ngpus = [0]\nvllm = "{tmp_path}/vllm"\n'
    (repo.store / "settings.toml").write_text(settings)
    assert "vllm was not found" in repo.call("model").stdout
    scripted_vllm(tmp_path)
    assert "not running; it would take GPU 0" in repo.text("model")
    assert not list(tmp_path.glob("started-*"))
