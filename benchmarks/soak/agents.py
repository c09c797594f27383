"""Those who use Wakeline in a soak. Each starts again whatever is killed under it, as a host or a person would."""

import asyncio
import json
import random
import re
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from world import HUNG_SECONDS, WAKELINE, World

from wakeline.actors.hosts.presence import SUPERVISOR, is_present
from wakeline.workspace.store import Store

RAY_RESTART_SECONDS = 5
EDITED = ("json/__init__.py", "http/cookies.py", "logging/config.py", "urllib/parse.py", "urllib/request.py")
SIGNATURE = re.compile(r"^def (\w+)\(.*\):\n", re.MULTILINE)


class Agent:
    def __init__(self, world: World, root: Path, chance: random.Random, pause: float) -> None:
        self._world, self._root, self._name, self._chance, self._pause = world, root, root.name, chance, pause
        self._marks = (f"{self._name}-mark-{number}" for number in count())

    async def work(self) -> None:
        await self._world.pause(self._chance.uniform(0, self._pause))
        await self._hook("SessionStart", source="startup")
        words = [*WAKELINE[1:], "mcp", "--agent", self._name, "--store", str(self._world.store)]
        while self._world.is_running:
            try:
                async with Client(StdioServerParameters(command=WAKELINE[0], args=words, cwd=self._root)) as client:
                    while self._world.is_running:
                        await self._act(client)
                        await self._world.pause(self._chance.uniform(0, self._pause))
            except* MCPError:
                self._world.counts["MCP servers lost"] += 1
        await self._hook("SessionEnd", reason="other")

    async def _act(self, client: Client) -> None:
        world, mark, file = self._world, next(self._marks), self._root / self._chance.choice(EDITED)
        found = self._chance.choice(list(SIGNATURE.finditer(file.read_text())))
        old, new, symbol = f"\n{found[0]}", f"\n{found[0]}    len('{mark}')\n", f"{file}::{found[1]}"
        is_task_added = False
        match self._chance.choice(
            ["hooked edit"] * 4 + ["edit", "ask", "search", "task", "task by MCP", "mail", "claim", "stop"]
        ):
            case "hooked edit":
                await self._hooked_edit(file, old, new, mark)
            case "edit":
                if await self._call(client, "edit", target=str(file), old=old, new=new):
                    world.counts["edits by MCP"] += 1
                    if new not in file.read_text():
                        world.faults.append(f"the edit {mark} was acknowledged, and is not in {file}")
            case "ask":
                await self._call(client, "graph", action="callers", target=symbol)
            case "search":
                await self._call(client, "search", text=found[1].replace("_", " "))
            case "task":
                is_task_added = await self._command("task", "add", mark)
            case "task by MCP":
                is_task_added = await self._call(client, "task", action="add", text=mark)
            case "mail":
                if await self._command("send", "agent-0", mark):
                    world.acknowledge("MailSent", mark)
            case "claim":
                await self._command("claim", symbol)
            case "stop":
                await self._command("release")
                await self._hook("Stop")
        if is_task_added:
            world.acknowledge("EntryRecorded", mark)

    async def _hooked_edit(self, file: Path, old: str, new: str, mark: str) -> None:
        given = {"file_path": str(file), "old_string": old, "new_string": new}
        call = {"tool_name": "Edit", "tool_input": given, "tool_use_id": mark}
        before = await self._hook("PreToolUse", **call)
        if before.returncode or "permissionDecision" in before.stdout:
            why = (
                "could not judge"
                if "could not judge" in before.stdout
                else "killed"
                if before.returncode
                else "a claim"
            )
            self._world.counts[f"edits stopped: {why}"] += 1
            return
        self._world.acknowledge("EditProposed", mark)
        file.write_text(file.read_text().replace(old, new, 1))
        after = await self._hook("PostToolUse", **call)
        if after.returncode or after.stderr:
            self._world.counts["edits after which the hook failed"] += 1
        else:
            self._world.acknowledge("EditMade", mark)

    async def _hook(self, event: str, **fields: Any) -> subprocess.CompletedProcess[str]:
        fields |= {"hook_event_name": event, "session_id": self._name, "cwd": str(self._root)}
        self._world.counts["hooks"] += 1
        return await self._world.run("hook", "claude", at=self._root, stdin=json.dumps(fields))

    async def _command(self, *words: str) -> bool:
        self._world.counts["commands"] += 1
        return not (await self._world.run(*words, "--agent", self._name, at=self._root)).returncode

    async def _call(self, client: Client, tool: str, **arguments: Any) -> bool:
        self._world.counts["MCP calls"] += 1
        try:
            result = await asyncio.wait_for(client.call_tool(tool, arguments), HUNG_SECONDS)
        except TimeoutError:
            self._world.faults.append(f"the tool {tool} hung")
            return False
        if result.is_error:
            self._world.counts["MCP calls that were refused"] += 1
            self._world.hear(f"the tool {tool}", f"wakeline: {result.content[0].text}")
        return not result.is_error


async def keep_watching(world: World, root: Path) -> None:
    with open(world.folder / "watch.out", "w+") as out:
        while world.is_running:
            world.counts["starts of the watcher"] += 1
            process = await asyncio.create_subprocess_exec(*WAKELINE, "watch", cwd=root, stdout=out, stderr=out)
            while world.is_running and process.returncode is None:
                await world.pause(1)
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
        out.seek(0)
        world.hear("the watcher", out.read())


async def keep_ray_up(world: World) -> None:
    """A start of Ray among the faults often fails, so a second try gets a lull."""
    while world.is_running:
        await world.pause(RAY_RESTART_SECONDS)
        if world.is_running and not is_present(Store(world.store), SUPERVISOR) and not await _up(world, "among faults"):
            with world.lull():
                await _up(world, "in a lull")


async def _up(world: World, when: str) -> bool:
    started = not (await world.run("up")).returncode
    world.counts[f"starts of Ray {when} that {'succeeded' if started else 'failed'}"] += 1
    return started
