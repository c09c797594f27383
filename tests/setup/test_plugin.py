"""The plugin says what `setup` says, and teaches only what exists."""

import json
import re
import shlex
import tomllib
from pathlib import Path

from wakeline.surfaces import command_line
from wakeline.surfaces.mcp.tools import TOOLS
from wakeline.surfaces.setup.instructions import INSTRUCTIONS
from wakeline.surfaces.setup.plan import PROGRAM

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "integrations/claude-plugin"


def test_its_hooks_are_those_that_setup_writes(repo):
    repo.text("setup", "claude")
    written = (repo.root / ".claude/settings.local.json").read_text()
    portable = written.replace(shlex.join(PROGRAM), "wakeline").replace(f" --store {repo.store}", "")
    assert (PLUGIN / "hooks/hooks.json").read_text() == portable


def test_its_version_is_the_packages():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version


def test_every_command_and_tool_that_agents_are_taught_exists():
    taught = INSTRUCTIONS + "".join(path.read_text() for path in PLUGIN.glob("skills/*/SKILL.md"))
    commands = re.findall(r"`wakeline ([^`]+)`", taught)
    assert commands and all(command_line.parse(command.split()).run for command in commands)
    assert set(re.findall(r"`(\w+)`", taught)) - {"wakeline", "name", "impact"} <= TOOLS.keys()
