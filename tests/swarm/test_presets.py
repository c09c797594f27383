"""The hosts' own programs as workers, where they are installed: with a scratch home, no login and no network."""

import json
import shutil
import sys

import pytest
from setup.test_real_hosts import PACKAGES, beside_a_model, output, program, use_scripted_model, writing

from support.hooks import logged
from support.swarms import task, write_plan

ARGUMENTS = {"gemini": ["--model", "gemini-2.5-pro"]}


@pytest.mark.parametrize("host", PACKAGES)
def test_a_preset_gets_the_packet_the_tools_the_gate_and_leave_to_edit(shop, home, monkeypatch, host):
    program(host)
    use_scripted_model(shop.root, home, monkeypatch)
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("WAKELINE_STORE", str(shop.store))
    change = task("a", "free.py", None, "test -e free.py", worker=host, worker_args=ARGUMENTS.get(host, []))
    command = beside_a_model([writing(host, path) for path in ("src/crypto/new.py", "free.py")])
    command += [sys.executable, "-P", "-m", "wakeline", "swarm", "run", write_plan(shop, change)]

    first, *_, last = json.loads(output(*command, cwd=shop.root))
    (run,) = shop.json("swarm", "status")["results"]
    assert "The goal of a" in first and "frozen-crypto" in last
    # Codex keeps a server's tools out of the first request.
    assert host == "codex" or "wakeline_graph" in first.replace("__", "_")
    assert shop.git("diff", "--name-only", "main", run["branch"]) == "free.py"
    assert [each.author for each in logged(shop, "EditMade")] == [f"{run['run']}/a"]
    assert shop.json("claims")["results"] == []


def test_a_missing_program_is_named_before_anything_starts(shop, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    done = shop.call("swarm", "run", write_plan(shop, task("a", "tax", None, worker="codex")))
    assert done.returncode == 2 and "a needs the program codex" in done.stderr
    assert shop.json("swarm", "status")["results"] == []
