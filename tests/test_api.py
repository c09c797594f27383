import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.hooks import CART, PRICES
from wakeline import Ambiguous, NotFound, Wakeline, WakelineError

ROOT = Path(__file__).parents[1]


def test_it_returns_what_the_commands_print(shop):
    with Wakeline(shop.root / "src", store=shop.store, agent="ada") as ada:
        ada.decide("Tax is doubled", why="the law", about="tax")
        ada.remember("Amounts are floats")
        ada.claim("rounded")
        ada.send("ada", "a reminder")
        asked = [
            *((name, "gross") for name in ("context", "find", "show", "callers", "callees", "refs", "impact", "tests")),
            *((name, PRICES) for name in ("outline", "imports", "importers", "dead")),
            *((name, "tax") for name in ("recall", "thread", "why", "search", "contract")),
            *((name,) for name in ("routes", "check", "verify", "claims", "inbox", "digest", "sessions")),
            ("implementations", "Cart"),
        ]
        for name, *words in asked:
            limit = 10 if name == "search" else 0
            assert getattr(ada, name)(*words) == shop.json(name, *words, "--limit", limit, "--agent", "ada"), name


def test_edits_and_tasks(shop):
    with Wakeline(shop.root, store=shop.store, agent="ada") as ada:
        task = ada.task_add("Rename tax", verify=f"grep -q duty {PRICES}")["id"]
        assert ada.task_take()["owner"] == "ada"
        assert "refused" in ada.task_done(task)
        assert not ada.edit(PRICES, old="* 2", new="* 3", check="false")["applied"]
        assert ada.rename("tax", "duty")["applied"]
        assert ada.task_done(task)["state"] == ada.task_list()["results"][0]["state"] == "done"
        assert ada.undo()["applied"]
    assert shop.git("status", "--porcelain") == ""


def test_it_sees_saves_and_raises_on_bad_input(shop):
    with Wakeline(shop.root, store=shop.store) as wakeline:
        assert [row["path"] for row in wakeline.callers("gross")["results"]] == [CART]
        shop.write({CART: "def gross(): ...\n"})
        with pytest.raises(Ambiguous) as raised:
            wakeline.callers("gross")
        assert [row["path"] for row in raised.value.candidates] == [CART, PRICES]
        with pytest.raises(NotFound):
            wakeline.show("Cart")
    with pytest.raises(WakelineError, match="no such folder"):
        Wakeline(shop.root / "missing", store=shop.store)


def test_a_worktree_that_is_made_again_is_watched_again(shop):
    side = shop.worktree("side")
    with Wakeline(side.root, store=shop.store) as wakeline:
        assert wakeline.find("tax")["total"] == 1
        shutil.rmtree(side.root)
        shop.git("worktree", "add", "--force", side.root, "side")
        for count in (2, 3):
            side.write({f"copy{count}.py": "def tax(): ...\n"})
            assert wakeline.find("tax")["total"] == count


def test_importing_the_package_loads_next_to_nothing():
    code = "import sys, wakeline; print(*sorted(name for name in sys.modules if name.startswith('wakeline')))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "wakeline wakeline.errors\n"


def test_the_manuals_example(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("WAKELINE_STORE", str(shop.store))
    exec((ROOT / "docs/python-api.md").read_text().split("```")[1].removeprefix("python"))
    assert shop.json("recall", "cents")["results"][0]["agent"] == "pricing"


def test_the_example():
    output = subprocess.check_output([sys.executable, ROOT / "examples/two_agents.py"], text=True)
    assert "display is stopped" in output and "prices are moving to cents" in output
    assert "the next session reads: Prices are whole cents, because floats lost pennies" in output


def test_a_path_may_be_a_path_and_a_count_may_not_be_negative(repo):
    repo.write({"a.py": "def pay(): ...\n"})
    with Wakeline(repo.root, store=repo.store) as wakeline:
        assert wakeline.outline(repo.root / "a.py")["results"][0]["symbol"] == "pay"
        for method, name in (("search", "limit"), ("context", "budget"), ("callers", "depth"), ("claim", "depth")):
            with pytest.raises(WakelineError, match=f"{name} must be 0 or more"):
                getattr(wakeline, method)("pay", **{name: -1})
