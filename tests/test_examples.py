"""The manual's examples run in bash, as they are written, and strace sees no address but loopback meanwhile."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support.hooks import PRICES, SHOP, Claude
from support.manual import PAGES, ROOT, blocks
from support.repo import COMMAND_SECONDS, Repo
from support.servers import said
from support.tracing import Traced

pytestmark = pytest.mark.long

NOT_RUN = (
    # They install something, or change the machine.
    *("python3 scripts/", "pip install", "claude plugin", "systemctl", "loginctl"),
    # They need a model, a long history or other repositories.
    *("wakeline attention", "wakeline improve", "wakeline rank --evaluate", "python benchmarks/"),
    # They need a server, or do not end. A test below has those on loopback.
    *("wakeline serve", "wakeline tui", "curl "),
)
TEST = "import sys\nsys.path.append('src')\nfrom domain.cart import Cart\ndef test_total(): assert Cart().total()\n"


@pytest.fixture
def shop(home, tmp_path):
    """It has the name that the pages use. This process never opens its log, which would stop `audit compact`."""
    repo = Repo.create(tmp_path / "shop", tmp_path / "store")
    repo.commit(SHOP | {"test_cart.py": TEST})
    repo.run("index").check_returncode()
    return repo


@pytest.fixture
def traced(tmp_path_factory):
    found = Traced(tmp_path_factory.mktemp("bin"))
    yield found
    assert not found.beyond_loopback()


def bash(repo, traced, script, **variables):
    path = os.pathsep.join([str(traced.program.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "WAKELINE_STORE": str(repo.store), **variables}
    # The tracer of `up` outlives it, and would hold a pipe open.
    with open(repo.root.parent / "output", "w+") as output:
        command = ["bash", "-euxo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=repo.root, env=env, stdout=output, stderr=output, timeout=COMMAND_SECONDS)
        output.seek(0)
        printed = output.read()
    assert done.returncode == 0, printed[-3000:]
    return printed


def runnable(page):
    return "\n".join(line for line in "".join(blocks(page, "sh")).splitlines() if not line.startswith(NOT_RUN)).strip()


def prepare(shop, page):
    """What the page takes for granted."""
    match page.stem:
        case "swarm":
            shop.write({"plan.yaml": blocks(page, "yaml")[0]})
        case "fleet":
            shop.write({"fleet.yaml": blocks(page, "yaml")[0]})
            for name in ("billing", "shop.git", "search.git"):
                shop.git("clone", "--quiet", ".", f"../{name}")
            shop.git("-C", "../search.git", "branch", "release/2")
            for remote in ("git@git.example.com:team/", "https://git.example.com/team/"):
                shop.git("config", "--global", "--add", f"url.{shop.root.parent}/.insteadOf", remote)
        case "history":
            shop.git("tag", "v2.0")
        case "audit" | "export":
            Claude(shop, "pricing").edit(PRICES, "amount * 2", "amount * 3", write=True)
        case "proof":
            shop.run("remember", "The door opens to mellon")
            shop.write({"leaked.txt": "opens to mellon"})


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(shop, traced, page):
    prepare(shop, page)
    try:
        assert "+ wakeline" in bash(shop, traced, runnable(page))
    finally:
        shop.text("down")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_examples_of_the_api_get_answers(shop, traced):
    (script,) = (block for block in blocks(ROOT / "docs/serve.md", "sh") if block.startswith("curl"))
    command = [traced.program, "serve", "--port", "0", "--json", "--store", shop.store]
    with subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE) as server:
        try:
            served = json.loads(server.stdout.readline())
            script = script.replace("http://127.0.0.1:7421", served["url"].partition("/?")[0].rstrip("/"))
            # The stream has no end, so curl gives up on it with the status 28.
            script = 'curl() { command curl -sf --noproxy "*" --max-time 3 "$@" || [ $? = 28 ]; }\n' + script
            output = bash(shop, traced, script, TOKEN=served["token"])
        finally:
            server.terminate()
    assert '"results"' in output and '"granted":true' in output.replace(" ", "")
    assert traced.addresses() or not shutil.which("strace")


def test_hooks_and_mcp_use_no_address_at_all(shop, traced):
    async def use_tools():
        server = StdioServerParameters(
            command=str(traced.program), args=["mcp", "--store", str(shop.store)], cwd=shop.root
        )
        async with Client(server) as client:
            assert "tax" in await said(client, "context", text="where is tax added")
            assert await said(client, "remember", text="Prices are in cents")

    asyncio.run(use_tools())
    call = {"tool_name": "Write", "tool_input": {"file_path": str(shop.root / "new.py"), "content": "x = 1\n"}}
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
        event = {"hook_event_name": name, "session_id": "one", "prompt": "Add tax", **call}
        bash(shop, traced, 'wakeline hook claude <<< "$EVENT"', EVENT=json.dumps(event))
    assert [agent["agent"] for agent in shop.json("agents")["results"]]
    assert not traced.addresses()
