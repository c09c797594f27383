"""The transports, the revisions, and the life of a server process."""

import asyncio
import json
import subprocess
from contextlib import ExitStack

import httpx2
import psutil
import pytest

from support.hooks import CART, PRICES
from support.servers import REVISIONS, SECONDS, command, http_server, over_http, over_stdio, refused, said
from wakeline.events.log import Log
from wakeline.projections.checkouts import Checkouts
from wakeline.workspace.store import Store

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]

MAIL = "wakeline://mail"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}


async def converse(shop, connect, revision, agent):
    pushed = asyncio.Queue()
    async with connect(revision=revision, message_handler=pushed.put) as client, asyncio.timeout(SECONDS):
        assert client.protocol_version == revision
        assert "grep" in client.instructions
        tools = (await client.list_tools()).tools
        writers = {tool.name for tool in tools if not tool.annotations.read_only_hint}
        assert writers == {"edit", "remember", "task", "coordinate"}
        shop.write({"new.py": f"from domain.prices import gross\ndef by_{agent}(): gross(1)\n"})
        assert f"new.py:2 by_{agent}" in await said(client, "graph", action="callers", target="gross")

        assert "def tax" in await said(client, "show", target="tax", wait_for_previous=True), "as Gemini CLI sends it"

        waiting = asyncio.create_task(said(client, "coordinate", action="inbox", wait=SECONDS))
        assert f"you are {agent}" in await said(client, "status", action="agents"), "a wait holds up no other call"
        if revision == "2025-11-25":
            await client.subscribe_resource(MAIL)
            shop.text("send", agent, "hello")
            assert (await pushed.get()).params.uri == MAIL
        else:
            async with client.listen(resource_subscriptions=[MAIL]) as subscription:
                shop.text("send", agent, "hello")
                assert (await anext(aiter(subscription))).uri == MAIL
        assert (await client.read_resource(MAIL)).contents[0].text == '#1 message from user: "hello"'
        (template,) = (await client.list_resource_templates()).resource_templates
        assert '"hello"' in (await client.read_resource(template.uri_template.format(agent=agent))).contents[0].text
        assert '"hello"' in await waiting


@pytest.mark.parametrize("revision", REVISIONS)
async def test_standard_input_and_output(shop, revision):
    await converse(shop, lambda **options: over_stdio(shop, "--agent", "ada", **options), revision, "ada")


async def test_http(shop):
    side = shop.worktree("side")
    side.write({PRICES: "def only_here(): ...\n"})
    with http_server(shop) as served:
        for revision, agent in zip(REVISIONS, ("ada", "bob"), strict=True):
            query = f"?agent={agent}"
            await converse(shop, lambda q=query, **options: over_http(served, q, **options), revision, agent)
        async with over_http(served, f"?directory={side.root}") as client:
            assert "only_here" in await said(client, "show", target=PRICES)

        def status(headers):
            message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
            accept = {"Accept": "application/json, text/event-stream"}
            return httpx2.post(served["url"], json=message, headers=accept | headers, trust_env=False).status_code

        token = {"Authorization": f"Bearer {served['token']}"}
        assert served["url"].startswith("http://127.0.0.1:")
        assert [status({}), status({"Authorization": "Bearer wrong"}), status(token)] == [401, 401, 200]
        assert status(token | {"Host": "example.invalid"}) == 421
        assert status(token | {"Origin": "http://example.invalid"}) == 403


async def test_a_call_during_an_index_says_so_and_writes_nothing(shop):
    store, stages = Store(shop.store), []
    (checkout,) = Checkouts.fold(Log.open(store.log_folder)).bindings
    shop.write({"new.py": "def fresh(): ...\n"})

    async def progress(done, total, message):
        stages.append(message)

    with ExitStack() as indexing:
        indexing.enter_context(store.lock(f"index-{checkout}"))
        async with over_stdio(shop, "--patience", 1) as client:
            assert (await client.list_tools()).tools
            edit = {"target": PRICES, "old": "* 2", "new": "* 3"}
            result = await client.call_tool("edit", edit, progress_callback=progress)
            assert result.is_error and "still being indexed" in result.content[0].text
            assert set(stages) == {"waiting for the index"}
            indexing.close()
            async with asyncio.timeout(SECONDS):
                while (await client.call_tool("show", {"target": "fresh"})).is_error:
                    pass
    assert shop.git("diff") == ""


async def test_a_server_outside_any_project_starts_and_says_so(shop, home):
    async with over_stdio(shop, "-C", home) as client:
        assert "is not a project" in await refused(client, "context")


def test_eight_servers_share_a_store_idle_and_leave_nothing(shop, tmp_path, monkeypatch):
    def send(server, method, params, **id):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}) + "\n")
        server.stdin.flush()

    def call_all(tool, arguments):
        for server in servers:
            send(server, "tools/call", {"name": tool, "arguments": arguments}, id=2)
        return [json.loads(server.stdout.readline())["result"] for server in servers]

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as running:
        servers = [running.enter_context(subprocess.Popen(command(shop), cwd=shop.root, **pipes)) for _ in range(8)]
        for server in servers:
            send(server, "initialize", HELLO, id=1)
            server.stdout.readline()
            send(server, "notifications/initialized", {})
        shop.write({CART: "from domain.prices import gross\ngross(1)\n"})
        answers = call_all("graph", {"action": "callers", "target": "gross"})
        assert {answer["content"][0]["text"] for answer in answers} == {f"{CART}:2 <module>\n"}
        claims = call_all("coordinate", {"action": "claim", "targets": ["tax"]})
        assert sum(not claim.get("isError") for claim in claims) == 1

        processes = [psutil.Process(server.pid) for server in servers]
        processes += [child for process in processes for child in process.children(recursive=True)]
        assert len(processes) > len(servers), "one of them has a worker"
        psutil.wait_procs(processes, timeout=0.5)
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        psutil.wait_procs(processes, timeout=1)
        assert sum(sum(process.cpu_times()[:2]) for process in processes) - before < 0.5, "none of them spins"

        servers[0].terminate()
        for server in servers[1:]:
            server.stdin.close()
        assert [server.wait(SECONDS) for server in servers] == [0] * 8
    assert psutil.wait_procs(processes, timeout=SECONDS)[1] == []
    assert list(temporary.iterdir()) == []
