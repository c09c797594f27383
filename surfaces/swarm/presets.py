"""Starts a host as a task's worker, with the gate, the MCP server and leave to edit. The prompt is on its input.

All of that is given beside the worktree and for this one start, so the user's own settings stay as they are.
"""

import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from ..setup import hooks
from ..setup.plan import PROGRAM, SERVER
from .bench import Bench

VERIFY_PROGRAM = "wakeline-verify"
"""A host's permissions name one plain word more surely than a line of shell."""


class Launch(NamedTuple):
    words: list[str]
    env: dict[str, str]


def launch(bench: Bench) -> Launch:
    script = bench.logs / "bin" / VERIFY_PROGRAM
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ncd {shlex.quote(str(bench.worktree.root))} || exit\n{bench.task.verify}\n", "utf-8")
    script.chmod(0o700)
    words, env = _PRESETS[bench.task.kind](bench)
    path = os.pathsep.join([str(script.parent), bench.env.get("PATH", os.defpath)])
    return Launch([*words, *bench.task.worker_args], env | {"PATH": path})


def _claude(bench: Bench) -> Launch:
    allowed = {"allow": [f"mcp__{SERVER}", f"Bash({VERIFY_PROGRAM})"]}
    settings = _written(bench, "claude.json", {"hooks": _hooks(bench), "permissions": allowed})
    servers = _written(bench, "mcp.json", {"mcpServers": {SERVER: _server(bench) | {"alwaysLoad": True}}})
    words = ["claude", "--mcp-config", servers, "--settings", settings, "--permission-mode", "acceptEdits", "--print"]
    return Launch(words, {})


def _codex(bench: Bench) -> Launch:
    words = ["codex", "exec", "--sandbox", "workspace-write", "--color", "never"]
    server = _server(bench) | {"default_tools_approval_mode": "approve"}
    words += ["--config", f"mcp_servers.{SERVER}={_toml(server)}"]
    # Codex trusts a hook only at a terminal, or else all hooks at once, and a repository's own are not ours to trust.
    if not (bench.worktree.root / ".codex").exists():
        words += ["--config", f"hooks={_toml(_hooks(bench))}", "--dangerously-bypass-hook-trust"]
    return Launch(words, {})


def _gemini(bench: Bench) -> Launch:
    settings = {
        "hooks": _hooks(bench),
        "mcpServers": {SERVER: _server(bench) | {"trust": True}},
        "tools": {"allowed": [f"run_shell_command({VERIFY_PROGRAM})"]},
    }
    words = ["gemini", "--skip-trust", "--approval-mode", "auto_edit", "--prompt", "Do the task above."]
    return Launch(words, {"GEMINI_CLI_SYSTEM_DEFAULTS_PATH": _written(bench, "gemini.json", settings)})


_PRESETS: dict[str, Callable[[Bench], Launch]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}


def _hooks(bench: Bench) -> dict[str, Any]:
    entries = hooks.entries(bench.task.kind, PROGRAM, ["--store", str(bench.swarm.store.root)])
    return {event: [entry] for event, entry in entries.items()}


def _server(bench: Bench) -> dict[str, Any]:
    """A host may start its servers with a bare environment."""
    identity = {name: bench.env[name] for name in ("WAKELINE_AGENT", "WAKELINE_STORE")}
    return {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp", "-C", str(bench.worktree.root)], "env": identity}


def _written(bench: Bench, name: str, settings: dict[str, Any]) -> str:
    path = Path(bench.logs, name)
    path.write_text(json.dumps(settings))
    return str(path)


def _toml(value: dict[str, Any]) -> str:
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()
