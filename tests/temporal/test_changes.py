"""`diff` and `history`."""

import pytest

TOTAL = (
    "def total(items):\n    prices = [item.price * item.count for item in items]\n    return round(sum(prices), 2)\n"
)
CART = (
    "class Cart:\n    def add(self, item):\n        self.items.append(item)\n\n    def size(self):\n        return 0\n"
)
APP = "from flask import Flask\nimport {0}\napp = Flask('x')\n@app.get('/{0}')\ndef view({1}):\n    {0}.run()\n"
JAVA = "class A {{\n{}  int f(int a) {{ return a; }}\n  int g() {{ return f(1); }}\n}}\n"


def changes(repo, before, after):
    repo.commit(before)
    repo.write(after)
    return repo.json("diff", "HEAD")


def told(found):
    return [
        " ".join([row["change"], f"{row['path']}::{row['symbol']}", *["edited"] * row.get("edited", False)])
        for row in found["results"]
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a.py": TOTAL + CART}, {"a.py": f"\n\n{CART}\n{TOTAL}".replace("\n", " \r\n")}, []),
        ({"a.py": CART}, {"a.py": CART.replace("0", "1")}, ["changed a.py::Cart.size"]),
        ({"a.py": "LIMIT = 1\nOTHER = 2\n"}, {"a.py": "LIMIT = 3\nOTHER = 2\n"}, ["changed a.py::LIMIT"]),
        ({"a.py": TOTAL}, {"a.py": f"@cache\n{TOTAL}"}, ["changed a.py::total"]),
        ({"a.py": CART}, {"a.py": None, "b.py": CART}, ["moved b.py::Cart"]),
        ({"a.py": CART}, {"a.py": CART.replace("Cart", "Basket")}, ["renamed a.py::Basket"]),
        ({"a.py": TOTAL}, {"a.py": "", "b.py": TOTAL.replace("2", "3")}, ["moved b.py::total edited"]),
        ({"a.py": TOTAL}, {"a.py": TOTAL.replace("2", "3").replace("total", "due")}, ["renamed a.py::due edited"]),
        ({"a.py": "A = 1\n"}, {"a.py": "B = 1\n"}, ["added a.py::B", "removed a.py::A"]),
        (
            {"a.py": TOTAL},
            {"a.py": None, "b.py": TOTAL, "c.py": TOTAL},
            ["removed a.py::total", "added b.py::total", "added c.py::total"],
        ),
        ({"A.java": JAVA.format("")}, {"A.java": JAVA.format("  int f() { return 0; }\n")}, ["added A.java::A.f"]),
        (
            {"a.go": "package a\n\nconst Max = 1\n\n// F is old.\nfunc F() {}\n"},
            {"a.go": "package a\n\nconst Max = 2\n\n// F is old.\nfunc F() {}\n"},
            ["changed a.go::Max"],
        ),
        (
            {"a.ts": "export const a = 1;\n"},
            {"a.ts": "export const a = 1;\nexport const b = () => 2;\n"},
            ["added a.ts::b"],
        ),
    ],
)
def test_symbols_are_told_apart(repo, before, after, expected):
    found = changes(repo, before, after)
    assert told(found) == expected
    assert found["calls"] == []


def test_edges_follow_a_move_and_a_new_name(repo):
    user = "from {0} import {1}\n\ndef pay():\n    return {1}([])\n".format
    found = changes(
        repo,
        {"a.py": TOTAL, "use.py": user("a", "total")},
        {"a.py": None, "b.py": TOTAL.replace("total", "due"), "use.py": user("b", "due")},
    )
    assert found["results"][0]["from"] == {"path": "a.py", "line": 1, "symbol": "total"}
    assert found["calls"] == found["imports"] == []


def test_signatures_calls_imports_and_routes(repo):
    first = repo.commit({"a.py": "def run(): ...\n", "b.py": "def run(): ...\n", "app.py": APP.format("a", "")})
    repo.commit({"app.py": APP.format("b", "id")})
    repo.write({"app.py": None})
    found = repo.json("diff", first, "HEAD")
    assert (found["results"][-1]["old_signature"], found["results"][-1]["signature"]) == ("def view()", "def view(id)")
    for key in ("calls", "imports"):
        assert [(row["change"], row["target_path"]) for row in found[key]] == [("removed", "a.py"), ("added", "b.py")]
    assert "GET /a -> view (removed)" in repo.text("diff", f"{first}..HEAD")


def test_an_edge_changes_in_a_file_that_did_not(repo):
    files = {"a.py": "def run(): ...\n", "b.py": "def run(): ...\n", "use.py": "from api import run\nrun()\n"}
    found = changes(repo, files | {"api.py": "from a import run\n"}, {"api.py": "from b import run\n"})
    assert [(row["path"], row["target_path"]) for row in found["calls"]] == [("use.py", "a.py"), ("use.py", "b.py")]


@pytest.fixture
def lived(repo):
    due = TOTAL.replace("total", "due")
    steps = [
        {"a.py": TOTAL + CART},
        {"a.py": TOTAL.replace("2", "3") + CART},
        {"a.py": CART.replace("0", "1"), "b.py": TOTAL.replace("2", "3")},
        {"b.py": due.replace("2", "3")},
        {"a.py": "", "b.py": due},
    ]
    return repo, [repo.commit(files, f"Step {number}") for number, files in enumerate(steps)]


def test_a_symbol_is_followed_back_to_its_birth(lived):
    repo, commits = lived
    repo.write({"b.py": "\n" + TOTAL.replace("total", "due").replace("2", "5")})
    found = repo.json("history", "due")
    expected = zip(["changed", "changed", "renamed", "moved", "changed", "added"], [None, *commits[::-1]], strict=True)
    assert [(row["change"], row["commit"]) for row in found["results"]] == list(expected)
    (life,) = found["lives"]
    assert (life["line"], life["changes"], life["lines"], life["birth"]["commit"]) == (2, 2, 4, commits[0])
    assert repo.json("history", "total")["results"] == found["results"]
    assert repo.json("history", "total", "--at", commits[1])["total"] == 2
    assert "only the 2 commits" in repo.text("history", "due", "--commits", "2")


def test_churn_ranks_the_living_and_the_dead(lived):
    repo, commits = lived
    rows = repo.json("history")["results"]
    assert [(row["symbol"], row["changes"]) for row in rows[:2]] == [("due", 2), ("Cart.size", 1)]
    assert rows[1]["death"]["commit"] == commits[-1]
    assert {row["symbol"] for row in repo.json("history", "a.py")["results"]} == {"Cart", "Cart.add", "Cart.size"}
    assert repo.json("history", "Cart", "--at", commits[2])["results"][0]["symbol"] == "Cart.size"
    assert repo.call("history", "missing").returncode == 3


def test_a_merge_counts_once_and_a_message_stays_text(repo):
    repo.commit({"a.py": TOTAL})
    repo.git("switch", "--quiet", "--create", "side")
    for digit in "34":
        repo.commit({"a.py": TOTAL.replace("2", digit)})
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "side", "--message", "Merge \x1b[2J it")
    assert repo.json("history", "total")["lives"][0]["changes"] == 1
    assert "\x1b" not in repo.text("history", "total")


def test_history_needs_commits(repo):
    done = repo.call("history")
    assert done.returncode == 2
    assert "it has no commits" in done.stderr


def test_a_function_that_gains_overloads_keeps_its_history_and_its_calls(repo):
    stubs = "".join(f"@overload\ndef total(items: {kind}) -> float: ...\n" for kind in ("list", "set"))
    body = TOTAL.replace("sum(", "add(")
    found = changes(
        repo,
        {"a.py": f"def add(x): ...\n{body}"},
        {"a.py": f"def add(x): ...\n{stubs}{body.replace('(items)', '(items: Any)')}"},
    )
    assert told(found) == ["added a.py::total", "added a.py::total", "changed a.py::total"]
    assert found["calls"] == []


def test_a_span_is_read_as_git_reads_it(repo):
    repo.commit({"a.py": "A = 1\n"})
    repo.worktree("side").commit({"b.py": "B = 1\n"})
    repo.commit({"c.py": "C = 1\n"})
    assert told(repo.json("diff", "HEAD..side")) == told(repo.json("diff", "..side"))
    assert told(repo.json("diff", "HEAD..side")) != told(repo.json("diff", "...side")) == ["added b.py::B"]
    assert repo.call("diff", "@1...side").returncode == 2
