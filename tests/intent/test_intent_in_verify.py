import json
import socket
import sys

import pytest

from support.intent import CART, asked, clauses, describe, is_judging
from support.models import Refusal
from wakeline.surfaces.contracts.verify import findings
from wakeline.surfaces.intent import drift
from wakeline.surfaces.session import Session

CHECK = f'"{sys.executable}" -B -c "from shop.cart import frob; assert frob(3, 1) == 2, \'not two\'"'
SWAPPED = {"shop/cart.py": CART.replace("a - b", "b - a")}


def verified(repo, *flags):
    done = repo.call("verify", "--json", *flags)
    return done.returncode, json.loads(done.stdout)


def pin(repo, check=CHECK, text="Takes b from a."):
    id = repo.json("spec", "add", "frob", "postcondition", text)["id"]
    repo.text("spec", "pin", "frob", id, "--check", check)
    return id


def judge(call):
    return {"broken": [{"clause": 1, "why": "The sign is reversed."}]} if is_judging(call) else describe(call)


def test_a_failing_check_fails_verify_until_it_is_accepted_or_unpinned(cart):
    id = pin(cart)
    assert verified(cart)[0] == 0
    cart.write(SWAPPED)
    status, found = verified(cart)
    (row,) = found["results"]
    assert (status, row["kind"], row["path"], row["line"], row["symbol"]) == (1, "clause", "shop/cart.py", 16, "frob")
    assert "AssertionError: not two" in row["evidence"] and "Takes b from a." in row["message"]
    sarif = json.loads(cart.call("verify", "--sarif").stdout)["runs"][0]
    assert sarif["results"][0]["ruleId"] in [rule["id"] for rule in sarif["tool"]["driver"]["rules"]]
    assert verified(cart, "--accept", "--why", "on purpose")[0] == 0
    cart.write({"shop/cart.py": CART.replace("a - b", "a * b")})
    assert verified(cart)[0] == 1
    cart.text("spec", "unpin", "frob", id)
    assert verified(cart)[0] == 0


def test_each_clause_has_its_finding_and_a_shared_check_runs_once(cart, tmp_path):
    for text in ("One.", "Two."):
        pin(cart, f"echo ran >> {tmp_path}/runs; false", text)
    assert (verified(cart)[1]["total"], (tmp_path / "runs").read_text()) == (2, "ran\n")


def test_no_check_runs_unasked_or_on_other_files_than_those_verified(cart, tmp_path):
    first, mark = cart.git("rev-parse", "HEAD"), tmp_path / "ran"
    pin(cart, f"touch {mark}")
    cart.write(SWAPPED)
    (tmp_path / "patch").write_text(cart.git("diff", "-R") + "\n")
    with Session(cart.root, str(cart.store)) as session:
        assert "were not run" in session.ask(findings).notes[0]
    assert "not applied" in verified(cart, "--patch", tmp_path / "patch")[1]["notes"][0]
    assert "working tree is not" in verified(cart, "--base", f"{first}..{first}")[1]["notes"][0]
    assert not mark.exists()
    cart.commit()
    verified(cart, "--base", f"{first}..HEAD")
    assert mark.exists()


def test_removing_pinned_code_fails_its_check_but_a_branch_without_it_passes(cart):
    pin(cart)
    cart.write({"shop/cart.py": CART.partition("def frob")[0]})
    status, found = verified(cart)
    assert status == 1 and "frob is gone" in found["advice"][0]["text"]
    cart.commit()
    status, found = verified(cart)
    assert status == 0 and "frob is not in this checkout" in found["notes"][0]


def test_linked_specifications_are_advice_in_both_directions(cart):
    def advice():
        status, found = verified(cart)
        assert status == 0
        return [(row["kind"], row["path"], row["line"]) for row in found["advice"]]

    cart.text("spec", "link", "Cart", "docs/design.md#tax-rules")
    design = (cart.root / "docs/design.md").read_text()
    cart.write({"shop/cart.py": "\n" + CART.replace("1 + tax", "1+tax").replace("a - b", "b - a")})
    cart.write({"docs/design.md": design.replace("More", "Less")})
    assert advice() == []
    cart.write({"shop/cart.py": CART.replace("tax < 0", "tax < 1")})
    assert advice() == [("specification", "docs/design.md", 3)]
    cart.write(
        {"shop/cart.py": CART, "docs/design.md": "\ufeff" + design.replace("never", "ever").replace("\n", "\r\n")}
    )
    assert advice() == [("specification", "shop/cart.py", 6)]


def test_drift_is_advice_and_is_paid_for_once(compiled, server):
    server.script = judge
    compiled.write(SWAPPED)
    for _ in range(2):
        status, found = verified(compiled)
        (row,) = found["advice"]
        assert (status, row["kind"], row["symbol"], row["why"]) == (0, "drift", "frob", "The sign is reversed.")
        assert "(model-written): Works out the refund" in row["text"]
    assert "b - a" in server.calls[1].last and asked(server) == ["frob", "frob"]
    compiled.text("compile")
    assert "frob" not in asked(server)
    compiled.write({"shop/cart.py": CART.replace("a - b", "(a-b)")})
    assert (verified(compiled)[1]["advice"], server.calls) == ([], [])


@pytest.mark.parametrize("trouble", ["unset", "closed", "hung", "error", "schema", "bad address"])
def test_no_trouble_with_the_model_fails_verify(compiled, server, monkeypatch, trouble):
    compiled.write(SWAPPED)
    if trouble in ("closed", "hung"):
        monkeypatch.setattr(drift, "PROBE_SECONDS" if trouble == "closed" else "DRIFT_SECONDS", 0.3)
    server.script = {
        "hung": lambda call: call.hold(),
        "error": lambda call: Refusal(500, "no"),
        "schema": lambda call: {"broken": [{"clause": 9, "why": "x"}]} if is_judging(call) else describe(call),
    }.get(trouble, judge)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        addresses = {"unset": "", "closed": f"http://127.0.0.1:{deaf.getsockname()[1]}", "bad address": "ftp://x"}
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", addresses.get(trouble, server.url))
        status, found = verified(compiled)
    assert (status, found["advice"]) == (0, [])
    assert ("drift was not judged for 1 of 1" in str(found.get("notes"))) == (trouble != "unset")


def test_a_contract_shows_the_intent(compiled):
    assert compiled.json("contract", "frob")["intent"] == clauses(compiled, "frob")
    assert '(model-written) "Works out' in compiled.text("contract", "frob")
