import json

import pytest

from support.repo import Repo

LIBRARY = "def price(item):\n    return item\n"
BROKEN = "def price(item, tax):\n    return item\n"
USER = "from lib import price\n\ndef total():\n    return price(1)\n"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo", tmp_path / "store")


def verdict(repo, *args, stdin=""):
    done = repo.call("verify", "--json", *args, stdin=stdin)
    found = json.loads(done.stdout)
    assert done.returncode == bool(found["results"]), done.stderr
    return found


def places(found, key="results"):
    return [(row["kind"], row["repo"], row["path"], row["line"]) for row in found[key]]


def test_a_tree_a_patch_and_a_range_agree_in_every_format(repo):
    adr = "# Prices hold no tax\n\nStatus: accepted\n\n## Decision\n\nlib.py knows no tax.\n"
    repo.commit({"lib.py": LIBRARY, "use.py": USER, "docs/adr/0001-tax.md": adr})
    repo.text("decide", "No tax <b>here</b> | @all", "--why", "it varies", "--about", "price")
    repo.write({"lib.py": BROKEN})
    expected, patch = [("arguments", "repo", "use.py", 4)], repo.git("diff") + "\n"
    found = verdict(repo)
    assert places(found) == expected
    assert [row["kind"] for row in found["advice"]] == ["decision", "adr"]
    result = json.loads(repo.call("verify", "--sarif").stdout)["runs"][0]["results"][0]
    assert (result["level"], result["locations"][0]["physicalLocation"]["region"]) == ("error", {"startLine": 4})
    markdown = repo.call("verify", "--markdown").stdout
    assert "| repo | use.py:4 | total | arguments |" in markdown
    assert "<b>" not in markdown and "@all" not in markdown
    repo.write({"lib.py": LIBRARY})
    assert places(verdict(repo, "--patch", "-", stdin=patch)) == expected
    repo.commit({"lib.py": BROKEN})
    assert places(verdict(repo)) == []
    assert places(verdict(repo, "--base", "HEAD~1..HEAD")) == expected
    assert repo.call("verify", "--base", "nowhere").returncode == 2


def test_a_decision_accepts_that_change_and_no_other(repo):
    repo.commit({"lib.py": LIBRARY, "use.py": USER})
    repo.write({"lib.py": BROKEN})
    assert repo.call("verify", "--accept").returncode == 2
    (accepted,) = verdict(repo, "--accept", "--why", "the caller is retired")["accepted"]
    repo.write({"lib.py": "\n\n" + BROKEN})
    assert places(verdict(repo)) == []
    repo.write({"lib.py": BROKEN.replace("tax", "tax, fee")})
    assert len(places(verdict(repo))) == 1
    repo.write({"lib.py": BROKEN})
    repo.text("forget", accepted["decision"])
    assert len(places(verdict(repo))) == 1


def test_a_pin_and_the_rules_hold_a_change(repo):
    library = """\
import os, subprocess
def read():
    raise KeyError(os.environ["A"])
def price(item):
    try:
        return read()
    except LookupError:
        raise ValueError(item)
"""
    rules = '[[rules]]\nname = "frozen"\nfrozen_paths = ["lib.py"]\n'
    test = "from lib import price\ndef test_price():\n    price(1)\n"
    repo.commit({"lib.py": library, "test_lib.py": test, ".wakeline/rules.toml": rules})
    shown = repo.json("contract", "price", "--pin")
    assert [(row["name"], row["line"]) for row in shown["errors"]] == [("ValueError", 8)]
    assert [(row["name"], row["line"], len(row["through"])) for row in shown["effects"]] == [("environment", 3, 1)]
    assert [row["symbol"] for row in shown["tests"]] == ["test_price"]
    repo.write({"lib.py": library.replace("raise KeyError(", "raise OSError(subprocess.run('a'), ")})
    assert sorted((kind, line) for kind, _, _, line in places(verdict(repo))) == [
        ("effect", 3),
        ("error", 3),
        ("rule", 1),
    ]
    repo.text("contract", "price", "--unpin")
    assert [row["kind"] for row in verdict(repo)["results"]] == ["rule"]


def test_effects_and_errors_in_the_other_languages(repo):
    repo.commit(
        {
            "a.ts": "import fs from 'fs'\nfunction inTs() { fs.readFileSync('a'); throw new RangeError() }\n",
            "a.go": 'package a\nimport "os"\nfunc inGo() error { os.Open("a"); return ErrFull }\n',
            "A.java": 'class A { void inJava() throws Full { new java.io.FileReader("a"); } }\n',
            "a.rs": 'fn in_rust() -> R { std::fs::read("a"); Err(Error::Full) }\n',
            "a.cpp": 'void inCpp() { fopen("a", "r"); throw Full(); }\n',
        }
    )
    errors = {"inTs": "RangeError", "inGo": "ErrFull", "inJava": "Full", "in_rust": "Error::Full", "inCpp": "Full"}
    for symbol, error in errors.items():
        shown = repo.json("contract", symbol)
        assert [row["name"] for row in shown["effects"] + shown["errors"]] == ["files", error], symbol


def test_dependants_and_clients_are_named_in_their_own_repositories(repo):
    service = """\
from flask import Flask, jsonify, request
app = Flask(__name__)
@app.get("/users/<id>")
def user(id):
    return jsonify({"name": "a", "email": request.args.get("domain")})
@app.get("/orders")
def orders():
    return {"orders": []}
"""
    client = """\
export async function show(id: string, other: any) {
  const response = await fetch(`/users/${id}`)
  const user = await response.json()
  console.log(user.name, other.email)
  console.log(user.email)
  await fetch("/orders")
}
"""
    manifest = '[project]\nname = "prices"\nversion = "1.0"\n'
    repo.commit({"pyproject.toml": manifest, "prices/__init__.py": LIBRARY + "RATE = 1\n", "service.py": service})
    shop = repo.sibling("shop")
    shop.commit({"use.py": USER.replace("lib", "prices") + "from prices import RATE\n", "client.ts": client})
    shop.text("callers", "total")
    (route,) = repo.json("contract", "user")["routes"]
    assert (route["request"], route["response"]) == (["domain"], ["name", "email"])
    repo.write({"prices/__init__.py": BROKEN, "service.py": service.replace("email", "mail").replace("/orders", "/o")})
    assert places(verdict(repo)) == [
        ("response-field", "shop", "client.ts", 5),
        ("route", "shop", "client.ts", 6),
        ("arguments", "shop", "use.py", 4),
        ("removed", "shop", "use.py", 5),
    ]
