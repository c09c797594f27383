"""The hosts' own programs, where they are installed: with a scratch home, no login and no network."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.hooks import logged
from wakeline.surfaces.mcp.tools import TOOLS

ROOT = Path(__file__).parents[2]
NO_NETWORK = ["unshare", "--map-root-user", "--net"]
PORT = 8400
MODEL = f"http://127.0.0.1:{PORT}"
PACKAGES = {"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex", "gemini": "@google/gemini-cli"}
ONE_TURN = {
    "claude": ["--print", "Go", "--permission-mode", "acceptEdits"],
    # Trusting hooks takes a terminal, and these are the test's own.
    "codex": ["exec", "Go", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"],
    "gemini": ["--prompt", "Go", "--approval-mode", "yolo", "--model", "gemini-2.5-pro"],
}
PATCH_IN_SRC = "cd src && apply_patch <<EOF\n*** Begin Patch\n*** Add File: {}\n+x = 1\n*** End Patch\nEOF"
ROUNDABOUT = {
    "codex": [("exec_command", {"cmd": PATCH_IN_SRC.format(path)}) for path in ("crypto/keys.py", "free.py")],
    "gemini": [
        ("replace", {"file_path": "keys.py", "old_string": "1", "new_string": "2", "instruction": "Change it"}),
        *(("write_file", {"file_path": f"@src/{path}", "content": "x = 1"}) for path in ("crypto/keys.py", "free.py")),
    ],
}


@pytest.fixture(autouse=True)
def quiet(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")


def program(host):
    return shutil.which(host) or pytest.skip(f"{host} is not on the PATH; npm's {PACKAGES[host]} has it")


def output(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def offline():
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("a host runs only in a network namespace of its own, which needs unshare and ip")
    return NO_NETWORK


@pytest.mark.parametrize("folder", [".", "integrations/claude-plugin"])
def test_the_official_validator_accepts_the_marketplace_and_the_plugin(folder):
    assert "Validation passed" in output(program("claude"), "plugin", "validate", ROOT / folder, "--strict")


def test_the_plugin_installs_from_a_clone_and_its_gate_is_proven(shop, monkeypatch):
    claude = [*offline(), program("claude"), "plugin"]
    output(*claude, "marketplace", "add", ROOT, cwd=shop.root)
    output(*claude, "install", "wakeline@wakeline", cwd=shop.root)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    assert "the hook in the plugin denied" in shop.call("doctor").stdout


@pytest.mark.parametrize("host", PACKAGES)
def test_a_host_offers_the_tools_obeys_a_denial_and_is_held_once(shop, home, monkeypatch, host):
    command = scripted(host, [writing(host, shop.root / path) for path in ("src/crypto/new.py", "free.py")])
    use_scripted_model(shop.root, home, monkeypatch)
    monkeypatch.setenv("WAKELINE_AGENT", "ann")
    shop.text("setup", host, "--sandbox")
    shop.text("task", "take", shop.json("task", "add", "Fix it", "--verify", "echo $((6 * 7)) failed; false")["id"])

    first, *_, last = json.loads(output(*command, cwd=shop.root))
    if host == "codex":
        # It keeps a server's tools out of the first request.
        assert "wakeline mcp" in output(*offline(), program(host), "mcp", "list", cwd=shop.root)
    else:
        assert TOOLS["graph"].description[:40] in first
    assert "frozen-crypto" in last and not (shop.root / "src/crypto/new.py").exists()
    assert (shop.root / "free.py").exists() and len(logged(shop, "EditMade")) == 1
    assert "42 failed" in last and len(logged(shop, "StopHeld")) == len(logged(shop, "TurnEnded")) == 1
    assert len(logged(shop, "Prompted")) == 1


@pytest.mark.parametrize("host", ROUNDABOUT)
def test_an_edit_is_judged_and_logged_where_the_host_makes_it(shop, home, monkeypatch, host):
    command = scripted(host, ROUNDABOUT[host])
    use_scripted_model(shop.root, home, monkeypatch)
    shop.text("setup", host, "--sandbox")
    frozen = (shop.root / "src/crypto/keys.py").read_text()
    output(*command, cwd=shop.root)
    assert (shop.root / "src/crypto/keys.py").read_text() == frozen
    assert [file.path for edit in logged(shop, "EditMade") for file in edit.files] == ["src/free.py"]


def writing(host, path):
    if host == "codex":
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch"
    return "Write" if host == "claude" else "write_file", {"file_path": str(path), "content": "x = 1\n"}


def beside_a_model(steps):
    return [*offline(), sys.executable, Path(__file__).with_name("scripted_model.py"), str(PORT), json.dumps(steps)]


def scripted(host, steps):
    return [*beside_a_model(steps), program(host), *ONE_TURN[host]]


def use_scripted_model(root, home, monkeypatch):
    """And give the trust that a user would give."""
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "none")
    for name in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.setenv(name, MODEL)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    project = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["wakeline"]}
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    settings = {
        ".claude.json": json.dumps({"projects": {str(root): project}}),
        ".gemini/settings.json": json.dumps(gemini),
        ".codex/config.toml": f'model_provider = "script"\nprojects."{root}".trust_level = "trusted"\n'
        f'model_providers.script = {{ name = "script", base_url = "{MODEL}" }}\n',
    }
    for name, text in settings.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
