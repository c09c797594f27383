import json
import os
import subprocess
import sys
import time

import pytest

from support.intent import CART, UNITS, asked, clauses, describe, subject
from support.models import Refusal


def test_parts_come_before_their_wholes_and_the_cost_is_what_was_estimated(cart, server):
    estimate = cart.json("compile", "--estimate")
    assert (estimate["requests"], estimate["cached"], server.calls) == (UNITS, 0, [])
    done = cart.json("compile")
    prompts = {subject(call): call for call in server.calls}
    assert (done["written"], done["requests"], done["failed"]) == (UNITS, UNITS, [])
    assert done["prompt_tokens"] == sum(len(m["content"].split()) for call in server.calls for m in call.messages)
    assert "test_nothing" not in prompts
    assert "method Cart.total: Serves as Cart.total." in prompts["Cart"].last
    assert "LIMIT = 9" in prompts["cart.py"].last and "return a - b" not in prompts["cart.py"].last
    assert "subsystem shop: Serves as shop." in prompts["repository"].last
    assert prompts["frob"].body["response_format"]["json_schema"]["schema"]["required"][0] == "purpose"
    assert 'purpose (model-written) "Serves as Cart.total."' in cart.text("spec", "show", "Cart.total")
    assert clauses(cart, "shop")[0]["author"] == "scripted"


def test_layout_order_and_another_worktree_cost_nothing(compiled, server):
    head, _, frob = CART.partition("def frob")
    moved = head.replace("class Cart", f"# Moved up.\ndef frob{frob}\n\nclass Cart")
    compiled.write(
        {"shop/cart.py": "\ufeff" + moved.replace("    ", "\t").replace('"neg', "'neg").replace('ve"', "ve'")}
    )
    compiled.write({"shop/text.py": "\r\n\r\ndef slug(\r\n  title,\r\n):\r\n  return title.lower()\r\n"})
    assert compiled.json("compile")["cached"] == UNITS
    assert compiled.worktree("other").json("compile")["cached"] == UNITS
    assert server.calls == []


def test_an_edit_is_stale_in_its_own_checkout_and_pays_only_for_what_holds_it(compiled, server):
    other = compiled.worktree("other")
    compiled.write({"shop/cart.py": CART.replace("1 + tax", "2 + tax")})
    assert "(model-written, stale)" in compiled.text("spec", "show", "Cart.total")
    assert (compiled.json("spec")["stale"], compiled.json("spec")["fresh"]) == (5, UNITS - 5)
    compiled.text("compile")
    assert asked(server) == ["Cart.total", "Cart", "cart.py", "shop", "repository"]
    assert other.json("spec")["fresh"] == compiled.json("spec")["fresh"] == UNITS


def test_a_function_keeps_its_intent_in_another_file(compiled, server):
    head, _, frob = CART.partition("def frob")
    compiled.write({"shop/cart.py": head, "money.py": f"def frob{frob}"})
    assert not clauses(compiled, "frob")[0]["stale"]
    assert compiled.json("search", "refund for a cancelled order")["results"][0]["path"] == "money.py"
    compiled.text("compile")
    assert "frob" not in asked(server)


def test_targets_and_force(cart, server):
    cart.text("compile", "Cart.total", "tests/", "LIMIT")
    assert sorted(asked(server)) == ["Cart.total", "LIMIT", "test_cart.py", "test_nothing", "tests"]
    assert cart.json("compile", "Cart.total", "--force")["written"] == 1
    assert [cart.call("compile", each).returncode for each in ("nope", "nope/", "docs/design.md", "../")] == [
        3,
        3,
        2,
        2,
    ]


def test_each_language_has_its_functions_and_types(repo):
    repo.commit(
        {
            "a.ts": "export const up = (s: string) => { const f = () => s; return f() }\nexport class A { m() {} }\n",
            "b.go": "package b\ntype B struct{}\nfunc (b B) M() {}\n",
            "c.rs": "struct C;\nimpl C { fn m(&self) {} }\n",
            "D.java": "class D { void m() {} void m(int a) {} }\n",
            "e.c": "int e(void);\nint declared(void);\nint e(void) { return 1; }\n",
        }
    )
    names = [row["symbol"] for row in repo.json("compile", "--estimate")["results"] if "<" not in row["symbol"]]
    assert sorted(names) == ["A", "A.m", "B", "B.M", "C", "C.m", "D", "D.m", "e", "up"]


@pytest.mark.parametrize(
    "bad",
    [
        "Sure! It subtracts.",
        {"purpose": "No lists."},
        {"purpose": " ", "preconditions": [], "postconditions": [], "invariants": []},
        {"purpose": "Wrong type.", "preconditions": [1], "postconditions": [], "invariants": []},
    ],
)
def test_a_reply_that_breaks_its_schema_is_retried_and_then_recorded_as_failed(cart, server, bad):
    server.script = lambda call: bad if subject(call) == "frob" else describe(call)
    done = cart.call("compile", "shop/cart.py", "--json")
    assert (done.returncode, [row["symbol"] for row in json.loads(done.stdout)["failed"]]) == (1, ["frob"])
    assert asked(server).count("frob") == 3
    assert clauses(cart, "frob") == [] and "compiling it failed" in cart.text("spec", "show", "frob")
    assert cart.json("log", "--type", "IntentFailed")["total"] == 1
    assert (cart.call("compile", "frob").returncode, server.calls) == (1, [])
    server.script = lambda call: describe(call) if "was refused" in call.last else bad
    assert cart.json("compile", "frob", "--retry")["requests"] == 2
    assert clauses(cart, "frob")[0]["kind"] == "purpose"


def test_a_servers_error_is_not_cached_and_nothing_is_rolled_up_without_its_part(cart, server):
    server.script = lambda call: Refusal(500, "out of memory") if subject(call) == "slug" else describe(call)
    done = cart.call("compile")
    assert done.returncode == 1 and "out of memory" in done.stdout
    server.calls.clear()
    server.script = describe
    cart.text("compile")
    assert asked(server) == ["slug", "text.py", "shop", "repository"]


def test_a_killed_compile_goes_on_where_it_was(cart, server):
    server.script = lambda call: call.hold() if subject(call) == "Cart" else describe(call)
    environment = {**os.environ, "WAKELINE_STORE": str(cart.store)}
    with subprocess.Popen([sys.executable, "-P", "-m", "wakeline", "compile"], cwd=cart.root, env=environment) as run:
        while not any(subject(call) == "Cart" for call in server.calls):
            assert run.poll() is None
            time.sleep(0.05)
        run.kill()
    server.calls.clear()
    server.script = describe
    assert cart.json("compile")["failed"] == []
    assert not {"frob", "slug", "main", "Cart.total", "Cart.__init__"} & set(asked(server))


def test_without_a_model_it_says_so_unless_nothing_needs_one(cart):
    done = cart.call("compile")
    assert done.returncode == 2 and "no model is set" in done.stderr
    assert cart.sibling("empty").json("compile")["units"] == 0


def test_erased_intent_is_gone_from_every_answer_and_is_written_again(compiled, server, tmp_path):
    assert "refund" in compiled.text("search", "refund for a cancelled order")
    (tmp_path / "secret").write_text("refund that a customer is owed")
    compiled.text("audit", "erase", "--text-from", tmp_path / "secret")
    assert clauses(compiled, "frob") == []
    assert "customer" not in compiled.text("search", "refund for a cancelled order") + compiled.text("spec", "export")
    compiled.text("compile")
    assert asked(server) == ["frob"]
    compiled.text("audit", "verify")


def test_an_erased_source_is_passed_over(compiled):
    compiled.text("audit", "erase", "--path", "shop/text.py")
    assert "shop/text.py" in compiled.text("compile")
    assert "slug" not in compiled.text("spec", "export")


def test_a_replay_gives_the_same_specification(compiled):
    compiled.text("spec", "pin", "frob")
    before = compiled.text("spec", "export")
    assert "intent" in compiled.text("replay", "--check")
    compiled.text("replay")
    assert compiled.text("spec", "export") == before
