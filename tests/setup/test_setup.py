"""`wakeline setup` connects a host, and can take that back."""

import codecs
import io
import json
import re
import subprocess
import sys
import tomllib

import pytest

from wakeline import cli
from wakeline.surfaces.commands import setup
from wakeline.surfaces.gate import hosts
from wakeline.surfaces.mcp.mailbox import WAIT_SECONDS_MAX
from wakeline.surfaces.mcp.tools import TOOLS
from wakeline.surfaces.setup.profiles import PROFILES

THEIR_HOOK = {"hooks": [{"type": "command", "command": "wakeline hook claude | tee audit.log"}]}
THEIRS = {
    ".mcp.json": '{"mcpServers":{"db":{"command":"db"}}}',
    ".claude/settings.local.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=4).replace("\n", "\r\n"),
    ".codex/config.toml": '# mine\nmodel = "x"\n\n[sandbox_workspace_write]\nwritable_roots = ["/srv"]\n',
    ".gemini/settings.json": '\ufeff{\n\t// mine\n\t"ui": {"theme": "é"} // too\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {}\n}\n',
    ".vscode/mcp.json": '{\n  "servers": {\n    "db": {"command": "db"}, /* mine */\n  },\n}\n',
    "CLAUDE.md": "# Mine",
    "AGENTS.md": "# Mine\r\n",
}


@pytest.fixture
def unindexed(monkeypatch):
    """For tests about the files alone."""
    monkeypatch.setattr(setup, "_index", lambda args: [])


def files(*roots):
    """Folders too, and of git's own files those that setup may touch."""
    paths = (path for root in roots for path in root.rglob("*") if "objects" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def everything(host):
    return ["setup", host, "--instructions", *["--sandbox"] * bool(PROFILES[host].sandbox_file)]


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["bare", "lived-in"])
@pytest.mark.parametrize("host", PROFILES)
def test_setup_can_be_previewed_repeated_and_removed(repo, home, unindexed, host, theirs):
    repo.write(theirs)
    before = files(repo.root, home)
    preview = repo.json(*everything(host), "--dry-run")["results"]
    assert files(repo.root, home) == before and not repo.store.exists()
    assert repo.json(*everything(host))["results"] == preview
    assert str(repo.store) in preview[0]["diff"] and sys.executable in preview[0]["diff"]
    connected = files(repo.root, home)
    assert repo.json(*everything(host))["results"] == repo.json("setup", host)["results"] == []
    repo.text("setup", host, "--remove", "--dry-run")
    assert files(repo.root, home) == connected
    repo.text("setup", host, "--remove")
    assert files(repo.root, home) == before
    assert "nothing to change" in repo.text("setup", host, "--remove")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor", "copilot"])
def test_after_the_users_edits_a_move_and_another_store_only_ours_is_taken_out(repo, unindexed, host):
    def edited(text):
        return text.replace("mine", "yours").replace("Mine", "Yours").replace('"db"', '"sql"').replace("tee", "cat")

    repo.write(THEIRS)
    repo.text(*everything(host))
    repo.write({name: edited((repo.root / name).read_bytes().decode()) for name in THEIRS})
    repo.root = repo.root.rename(repo.root.with_name("moved"))
    repo.text(*everything(host), "--store", repo.store.with_name("other"))
    repo.text("setup", host, "--remove")
    left = {path.relative_to(repo.root).as_posix(): data for path, data in files(repo.root).items() if data}
    left = {name: data.decode() for name, data in left.items() if name not in (".git/HEAD", ".git/config")}
    assert left == {name: edited(text) for name, text in THEIRS.items()}


def test_a_file_that_setup_made_stays_if_the_user_has_added_to_it(repo, unindexed):
    repo.text("setup", "claude")
    file = repo.root / ".claude/settings.local.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "x"}))
    repo.text("setup", "claude", "--remove")
    assert json.loads(file.read_text()) == {"model": "x"} and not (repo.root / ".mcp.json").exists()


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("claude", ".claude/settings.local.json", "{\n// no comments here\n}", "line 2"),
        ("claude", ".claude/settings.local.json", '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        ("claude", "CLAUDE.md", "<!-- wakeline -->\nmy own words\n", "<!-- /wakeline -->"),
        ("codex", ".codex/config.toml", "[a]\n[a]\n", "line 2"),
        ("codex", ".codex/hooks.json", "[]", "not a JSON object"),
        ("gemini", ".gemini/settings.json", codecs.BOM_UTF16_LE + "{}".encode("utf-16-le"), "not UTF-8"),
        ("cursor", ".cursor/hooks.json", " " * 1_000_001, "at most"),
    ],
    ids=lambda each: each[:12] if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_parsed_is_named_and_nothing_is_done(repo, host, name, content, cause):
    repo.write({name: content})
    before = files(repo.root)
    done = repo.call(*everything(host))
    assert done.returncode == 2 and name in done.stderr and cause in done.stderr
    assert files(repo.root) == before and not repo.store.exists()


def test_a_write_that_fails_takes_back_those_before_it(repo, unindexed, monkeypatch):
    from wakeline.surfaces.setup import ledger

    def replace(draft, path, real=ledger.os.replace):
        if path.name == "CLAUDE.md":
            raise OSError(28, "No space left on device")
        real(draft, path)

    repo.write({".mcp.json": THEIRS[".mcp.json"]})
    before = files(repo.root)
    monkeypatch.setattr(ledger.os, "replace", replace)
    assert "No space left" in repo.call(*everything("claude")).stderr
    assert files(repo.root) == before


def test_links_modes_and_the_users_own_server_options_are_kept(repo, unindexed):
    repo.write({"real.json": '{"mcpServers": {"wakeline": {"command": "wakeline", "env": {"A": "1"}}}}'})
    (repo.root / "real.json").chmod(0o600)
    (repo.root / ".mcp.json").symlink_to("real.json")
    repo.text("setup", "claude")
    server = json.loads((repo.root / "real.json").read_text())["mcpServers"]["wakeline"]
    assert (server["command"], server["env"]) == (sys.executable, {"A": "1"})
    assert (repo.root / ".mcp.json").is_symlink() and (repo.root / "real.json").stat().st_mode & 0o777 == 0o600


def test_this_machines_paths_stay_out_of_git_or_the_user_is_told(repo, unindexed):
    repo.commit({".codex/config.toml": ""})
    notes = repo.json("setup", "codex")["notes"]
    assert repo.git("status", "--porcelain") == "M .codex/config.toml"
    assert any(note.startswith(".codex/config.toml names paths of this machine") for note in notes)


def test_instructions_and_the_sandbox_are_only_offered(repo, unindexed, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    assert [note.split()[0] for note in repo.json("setup", "codex")["notes"]] == ["--instructions", "--sandbox"]
    assert "sandbox" not in (repo.root / ".codex/config.toml").read_text()
    monkeypatch.setattr(sys, "stdin", Terminal("\ny\n"))
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert cli.main(["setup", "codex", "-C", str(repo.root), "--store", str(repo.store)]) == 0
    settings = tomllib.loads((repo.root / ".codex/config.toml").read_text())
    assert settings["sandbox_workspace_write"] == {"writable_roots": [str(repo.store)]}
    assert not (repo.root / "AGENTS.md").exists()


def test_codex_outwaits_the_longest_wait_for_mail(repo, unindexed):
    repo.text("setup", "codex")
    server = tomllib.loads((repo.root / ".codex/config.toml").read_text())["mcp_servers"]["wakeline"]
    assert server["tool_timeout_sec"] > WAIT_SECONDS_MAX


@pytest.mark.parametrize("host", hosts.HOSTS)
def test_a_broken_install_blocks_edits_but_never_a_prompt_or_a_stop(repo, unindexed, host):
    repo.text("setup", host)
    text = (repo.root / PROFILES[host].hooks_file).read_text().replace(sys.executable, "/gone/python")
    for event, [entry] in json.loads(text)["hooks"].items():
        [hook] = entry.get("hooks", [entry])
        status = subprocess.run(hook["command"], shell=True, capture_output=True).returncode
        blocks = status != 1 if host == "gemini" else hook.get("onFailure") == "block" or "failClosed" in hook
        assert hosts.phase_of(event) and blocks == (event.lower() in ("pretooluse", "beforetool"))
        seconds = hook["timeout"] / (1000 if host == "gemini" else 1)
        assert (seconds > hosts.STOP_SECONDS) == hosts.can_hold(event) and seconds > (5 if blocks else 1)


def test_cursor_announces_and_logs_a_call_of_each_of_our_tools_once(repo, unindexed):
    repo.text("setup", "cursor")
    hooks = json.loads((repo.root / ".cursor/hooks.json").read_text())["hooks"]
    assert [event for event in hooks if "MCP" in event] == []
    [gate] = hooks["preToolUse"]
    assert [name for name in (*TOOLS, "other") if re.search(gate["matcher"], f"MCP:{name}")] == list(TOOLS)


def test_cursors_calls_of_our_server_are_known_by_its_command():
    fields = {"hook_event_name": "beforeMCPExecution", "tool_name": "replace", "tool_input": '{"target": "a"}'}
    ours, other = (hosts.HookCall("cursor", fields | {"command": each}) for each in ("python -m wakeline mcp", "db"))
    assert (ours.tool, ours.tool_input, other.tool) == ("mcp_wakeline_replace", {"target": "a"}, "mcp_replace")
