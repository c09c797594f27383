"""How a worker is started. A host gets the gate, the MCP server and leave to edit, and its prompt on its input.

All of that is given for this one start: the user's settings stay as they are, and none of it is committed.
"""

import json
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from ...workspace.commands import shell
from ...workspace.store import write_atomically
from ..setup import documents, hooks, ledger
from ..setup.plan import PROGRAM, SERVER
from ..setup.profiles import PROFILES
from .bench import Bench, Failed

VERIFY_PROGRAM = "wakeline-verify"
"""A host's permissions name one plain word more surely than a line of shell."""


class Launch(NamedTuple):
    words: list[str]
    env: dict[str, str]


def launch(bench: Bench) -> Launch:
    """Call it before the worktree's baseline is marked."""
    if bench.task.run:
        return Launch(shell(bench.task.run), {})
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
    # Codex waits only a second for a server that is not required, and would then start without its tools.
    server = _server(bench) | {"default_tools_approval_mode": "approve", "required": True, "tool_timeout_sec": 660}
    words += ["--config", f"mcp_servers.{SERVER}={_toml(server)}"]
    # Codex trusts a hook only at a terminal, or else all hooks at once, and a repository's own are not ours to trust.
    if not (bench.worktree.root / ".codex").exists():
        words += ["--config", f"hooks={_toml(_hooks(bench))}", "--dangerously-bypass-hook-trust"]
    return Launch(words, {})


def _gemini(bench: Bench) -> Launch:
    """It takes settings from no other file that a user can write, so they go in the worktree's own."""
    name = PROFILES["gemini"].hooks_file
    path = bench.worktree.root / name
    if path.parent.is_symlink():
        raise Failed("setup", f"{path.parent.name} is a link, so the gate cannot be set up in the worktree alone")
    with ledger.naming(path):
        document = documents.parse(name, ledger.text_of(ledger.read(path)))
        hooks.put_in(document, _hook_entries(bench))
        documents.put(document, ("mcpServers", SERVER), _server(bench) | {"trust": True})
        documents.append(document, ("tools", "allowed"), f"run_shell_command({VERIFY_PROGRAM})")
    write_atomically(path, document.text.encode(), durable=False)
    words = ["gemini", "--approval-mode", "auto_edit", "--prompt", "Do the task above."]
    return Launch(words, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})


_PRESETS: dict[str, Callable[[Bench], Launch]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}


def _hook_entries(bench: Bench) -> dict[str, Any]:
    return hooks.entries(bench.task.kind, PROGRAM, ["--store", str(bench.swarm.store.root)])


def _hooks(bench: Bench) -> dict[str, Any]:
    return {event: [entry] for event, entry in _hook_entries(bench).items()}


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
