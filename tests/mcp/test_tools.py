import json

import pytest

from support.hooks import CART, PRICES, Claude, logged
from support.servers import over_stdio, refused, said
from wakeline.errors import WakelineError
from wakeline.surfaces.mcp.tools import INSTRUCTIONS, TOOLS

pytestmark = pytest.mark.anyio


async def test_reading_tools_answer_as_the_commands_do_and_change_nothing(shop):
    shop.text("decide", "Tax is doubled", "--why", "the law", "--about", "tax")
    task = shop.json("task", "add", "Halve it")["id"]
    Claude(shop, "earlier").event("UserPromptSubmit", prompt="Why is it doubled?")
    Claude(shop, "earlier").event("UserPromptSubmit", prompt="And since when?")
    chat = {"action": "chat", "session": "earlier"}
    same = {
        "context gross": ("context", {"text": "gross"}),
        "map": ("context", {}),
        "search rounded --limit 10": ("search", {"text": "rounded"}),
        "search --regex ^g --kind function": ("search", {"text": "^g", "mode": "regex", "kind": "function"}),
        "show Cart.total": ("show", {"target": "Cart.total"}),
        f"outline {CART}": ("show", {"target": CART}),
        "callers tax --depth 2": ("graph", {"action": "callers", "target": "tax", "depth": "2"}),
        "impact tax --limit 1": ("graph", {"action": "impact", "target": "tax", "limit": 1}),
        "impact tax --budget 20": ("graph", {"action": "impact", "target": "tax", "budget": 20}),
        **{f"{a} gross": ("graph", {"action": a, "target": "gross"}) for a in ("callees", "refs", "tests")},
        **{f"{a} {PRICES}": ("graph", {"action": a, "target": PRICES}) for a in ("imports", "importers")},
        **{a: ("graph", {"action": a, "target": None}) for a in ("routes", "dead")},
        "implementations Cart": ("graph", {"action": "implementations", "target": "Cart"}),
        "check": ("check", {"action": "rules"}),
        "verify": ("check", {}),
        "contract tax": ("check", {"action": "contract", "target": "tax"}),
        "recall tax": ("recall", {"text": "tax"}),
        "thread tax": ("recall", {"action": "thread", "text": "tax"}),
        "why tax": ("recall", {"action": "why", "text": "tax"}),
        "cfg gross": ("graph", {"action": "flow", "target": "gross"}),
        "graph path Cart.total tax": ("graph", {"action": "chain", "target": "Cart.total", "to": "tax"}),
        "callers tax --at HEAD": ("graph", {"action": "callers", "target": "tax", "at": "HEAD"}),
        "show tax --at HEAD": ("show", {"target": "tax", "at": "HEAD"}),
        "adr": ("recall", {"action": "adrs"}),
        "chat earlier": ("recall", chat),
        "chat --search doubled": ("recall", {"action": "chat", "text": "doubled"}),
        "chat earlier --role user --tail --limit 1": ("recall", chat | {"role": "user", "tail": True, "limit": 1}),
        "chat earlier --role tool": ("recall", chat | {"role": "tool"}),
        "chat earlier --before 2": ("recall", chat | {"before": 2}),
        "claims": ("status", {"action": "claims"}),
        "task": ("status", {"action": "tasks"}),
        f"task show {task}": ("status", {"action": "tasks", "id": task}),
    }
    async with over_stdio(shop) as client:
        for words, (tool, arguments) in same.items():
            assert await said(client, tool, **arguments) == shop.text(*words.split()), words
        for glob in ("cart.py", "!prices.py"):
            narrowed = await said(client, "graph", action="callers", target="tax", depth=2, path=glob)
            assert narrowed == f"{CART}:5 Cart.total (depth 2)\nnote: `path` leaves out 1 rows\n"
        assert "Tax is doubled" in await said(client, "status")
    assert shop.git("status", "--porcelain") == ""


async def test_writing_tools_act_and_are_logged_as_the_agent(shop):
    async with over_stdio(shop, env={"WAKELINE_AGENT": "ada"}) as client:
        await said(client, "show", target="rounded")
        await said(client, "coordinate", action="claim", targets="tax", why="halving")
        await said(client, "edit", target=PRICES, old="* 2", new="/ 2")
        await said(client, "edit", action="rename", target="tax", new="duty")
        assert f"{PRICES}:7 gross" in await said(client, "graph", action="callers", target="duty")
        await said(client, "edit", action="undo")
        await said(client, "edit", action="after", target="tax", new="def spare():\n    return 0\n")
        assert "+    return 1" in await said(
            client, "edit", target="spare", new="def spare():\n    return 1", preview=True
        )
        await said(client, "edit", action="delete", target="spare")
        assert "frozen-crypto" in await refused(client, "edit", target="src/crypto/keys.py", old="1", new="2")
        decision = await said(client, "remember", action="decide", text="Halve the tax", why="law", about=["tax"])
        record = await said(client, "remember", action="adr", id=decision.strip())
        assert record.split()[0].partition(":")[0] in await said(client, "recall", action="adrs")
        note = await said(client, "remember", text="Prices are floats")
        await said(client, "remember", action="forget", id=note.strip())
        task = (await said(client, "task", action="add", text="Refunds")).strip()
        assert "taken by ada" in await said(client, "task", action="take")
        assert "done" in await said(client, "task", action="done", id=task)
        assert "to bob, with" in await said(client, "coordinate", action="handoff", to="bob", text="yours")
        shop.text("edit", PRICES, "--old", "floor", "--new", "ceil", "--agent", "eve")
        assert "rounded" in await said(client, "coordinate", action="inbox")
    source = (shop.root / PRICES).read_text()
    assert "def tax(amount):\n    return amount / 2\n" in source and "spare" not in source
    assert decision.strip() in shop.text("recall", "tax") and "floats" not in shop.text("recall", "floats")
    steps = [row["kind"] for row in shop.json("sessions", "ada")["results"]]
    assert steps[:2] == ["mcp__wakeline__show", "mcp__wakeline__coordinate"]
    assert steps.count("mcp__wakeline__edit (failed)") == 1


async def test_a_call_that_cannot_be_made_says_how_to_mend_it(shop):
    shop.write({"other.py": "def tax(): ...\n"})
    task = shop.json("task", "add", "Mark", "--verify", "touch ran")["id"]
    async with over_stdio(shop) as client:
        ambiguous = await refused(client, "graph", action="callers", target="tax")
        assert "path::symbol" in ambiguous and "other.py:1 tax" in ambiguous and f"{PRICES}:3 tax" in ambiguous
        assert f"{PRICES}:6 gross" in await refused(client, "show", target="gros")
        assert "the tools are context, search" in await refused(client, "callers", symbol="gross")
        assert "it has action, target" in await refused(client, "graph", symbol="gross")
        assert "outside the repository" in await refused(client, "edit", target="../x.py", old="a", new="b")
        assert f"wakeline task done {task}" in await refused(client, "task", action="done", id=task)
        shop.write({".wakeline/settings.toml": "exclude = [", "late.py": "from other import tax\ntax()\n"})
        assert "settings.toml" in await refused(client, "show", target="gross")
        shop.write({".wakeline/settings.toml": None})
        assert "late.py:2" in await said(client, "graph", action="callers", target="other.py::tax")
    assert not (shop.root / "ran").exists()
    assert logged(shop, "EditMade") == []


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("graph", {"target": "x"}, "needs `action`: one of callers, callees"),
        ("graph", {"action": "caller"}, "must be one of callers"),
        ("graph", {"action": "callers"}, "needs `target`"),
        ("graph", {"action": "callers", "target": ["x"]}, "`target` of graph must be text"),
        ("graph", {"action": "callers", "target": "x", "depth": -1}, "a whole number, 0 or more"),
        ("remember", {"text": "x", "why": "y"}, "goes with action decide"),
        ("coordinate", {"action": "claim", "targets": ["x"], "force": True}, "no argument 'force'"),
        ("coordinate", {"action": "claim", "targets": []}, "needs `targets`"),
        ("edit", {"target": "x", "new": "y", "check": "make"}, "no argument 'check'"),
        ("task", {"action": "add", "text": "x", "verify": "make"}, "no argument 'verify'"),
    ],
)
def test_wrong_arguments(tool, arguments, advice):
    with pytest.raises(WakelineError, match=advice):
        TOOLS[tool].checked(arguments)


def test_the_tools_fit_a_prompt():
    listings = [tool.listing() for tool in TOOLS.values()]
    assert len(listings) <= 12
    assert len(json.dumps({"tools": listings})) <= 8000
    # Claude Code cuts instructions at 2 KB.
    assert len(INSTRUCTIONS.encode()) <= 2000
