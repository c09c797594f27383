"""`verify` through MCP, the Python API, a confined session and a swarm."""

import pytest

from support.servers import over_stdio, refused, said
from support.swarms import PROJECT, run_plan, swap, task
from wakeline import Wakeline
from wakeline.surfaces.contracts.verify import findings
from wakeline.surfaces.mcp.tools import TOOLS
from wakeline.surfaces.session import Session

LIBRARY = "def price(item):\n    return item\n"
BROKEN = {"prices/__init__.py": LIBRARY.replace("(item)", "(item, tax)")}


@pytest.fixture
def anyio_backend():
    return "asyncio"


def pin_check(repo, symbol, command):
    id = repo.json("spec", "add", symbol, "postcondition", "It holds.")["id"]
    repo.text("spec", "pin", symbol, id, "--check", command)


@pytest.fixture
def mark(repo, tmp_path):
    """The file that a pinned check would make, in a library whose change breaks a dependant."""
    repo.commit({"prices/__init__.py": LIBRARY})
    shop = repo.sibling("shop")
    shop.commit({"test_use.py": "from prices import price\n\ndef test_total():\n    price(1)\n"})
    shop.text("index")
    pin_check(repo, "price", f"touch {tmp_path}/ran")
    repo.write(BROKEN)
    return tmp_path / "ran"


@pytest.mark.anyio
async def test_mcp_names_the_dependant_and_runs_no_check(repo, mark):
    async with over_stdio(repo) as client:
        text = await said(client, "check")
        assert "test_use.py:4 in shop" in text and "were not run" in text
        assert "test_use.py:3 test_total [shop]" in await said(client, "check", action="contract", target="price")
        assert "not both" in await refused(client, "check", base="HEAD", patch=repo.git("diff"))
    assert not mark.exists()


def test_the_python_api_runs_the_checks_as_the_command_does(repo, mark):
    patch = repo.git("diff") + "\n"
    with Wakeline(repo.root, store=repo.store) as wakeline:
        assert [row["repo"] for row in wakeline.verify()["results"]] == ["shop"]
        assert mark.exists()
        repo.write({"prices/__init__.py": LIBRARY})
        assert [row["repo"] for row in wakeline.verify(patch=patch)["results"]] == ["shop"]
        assert wakeline.contract("price", pin=True)["pinned"]


def test_a_confined_session_sees_no_other_repository_and_runs_no_check(repo, mark):
    with Session(repo.root, str(repo.store)) as session:
        session.is_confined = True
        verdict = session.ask(lambda _: findings(session, run_checks=True))
        contract = TOOLS["check"].checked({"action": "contract", "target": "price"}).run(session)
    assert not (verdict.breaks or verdict.possible or mark.exists())
    assert "test_use" not in repr((verdict, contract))


def test_a_task_that_breaks_a_caller_or_a_pinned_clause_fails_unless_it_may(repo):
    repo.commit(PROJECT)
    pin_check(repo, "shout", 'test "$WAKELINE_TASK" && grep -q upper text.py')
    needs_more = swap("def slugify(title)", "def slugify(title, joiner)")
    tasks = run_plan(
        repo,
        task("caller", "slugify", needs_more),
        task("clause", "shout", swap("upper", "title")),
        task("meant", "slugify", needs_more, may_break=True),
    )["tasks"]
    assert [row["check"] for row in tasks.values()] == ["contracts", "contracts", None]
    assert "text.py:7 link (arguments) slugify needs joiner" in tasks["caller"]["reason"]
    assert "(clause)" in tasks["clause"]["reason"] and tasks["meant"]["status"] == "passed"
