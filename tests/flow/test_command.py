"""`wakeline cfg`, as a user calls it."""

import pytest

from wakeline.kernels.flow import draft
from wakeline.kernels.flow import graph as g

CART = """\
class Cart:
    def total(self, items, rate):
        total = 0
        count = 0
        for item in items:
            if item.free:
                continue
            total += item.price
            count += 1
        log(count)
        return total * rate

    def find(self, name):
        if name == '"<b>|%%{x}':
            return self.items[name]
            log(name)
"""
BRANCH = "(int a) {\n if (a > 0) return 1;\n return 2;\n}\n"
LANGUAGES = {
    "a.py": "def f(a):\n if a: return 1\n return 2\n",
    "a.js": "const f = (a) => {\n if (a) return 1;\n return 2;\n};\n",
    "a.tsx": "export function f(a: A) {\n return a ? <b /> : null;\n}\n",
    "a.go": "package p; func f(a int) int {\n if a > 0 { return 1 }\n return 2\n}\n",
    "a.rs": "fn f(a: A) -> R {\n Ok(a?)\n}\n",
    "A.java": f"class A {{ int f{BRANCH} }}",
    "a.c": f"int f{BRANCH}",
    "a.cpp": f"template <class T> int f{BRANCH}",
    "a.cu": f"__device__ int f{BRANCH}",
}


def branches(name, count):
    return f"def {name}(a):\n" + "".join(f" if a == {n}:\n  a += 1\n" for n in range(count)) + " return a\n"


@pytest.fixture
def cart(repo):
    repo.write({"cart.py": CART})
    return repo


def test_every_language_gets_a_graph_that_names_its_source(repo):
    repo.write(LANGUAGES)
    for path in LANGUAGES:
        found = repo.json("cfg", f"{path}::f", "--syntax", "--limit", "1")
        assert (found["complexity"], found["source"]) == (2, g.SYNTAX), path
        ends = {edge[end] for edge in found["edges"] for end in ("source", "target")}
        assert ends == {block["id"] for block in found["blocks"]}
    assert repo.json("cfg", "a.cu::f")["fallback"] == "CUDA is not compiled"


@pytest.mark.parametrize(
    "saved", [CART.encode(), CART.replace("\n", "\r\n").encode("utf-8-sig"), CART.encode("utf-16")]
)
def test_findings_lead(repo, saved):
    repo.write({"cart.py": saved})
    assert repo.text("cfg", "Cart.find").splitlines()[:3] == [
        "cart.py:16 Cart.find never runs line 16; remove or reach it: log(name)",
        "cart.py:14 Cart.find can end after this with no value, though it returns one elsewhere",
        "cart.py:13 Cart.find: complexity 2, from the syntax tree",
    ]


def test_pictures_keep_source_text_as_text(cart):
    dot, mermaid = (cart.text("cfg", "find", "--format", each) for each in ("dot", "mermaid"))
    assert dot.startswith("digraph flow {") and dot.endswith("}\n")
    assert """'\\"<b>|%%{x}'""" in dot
    assert mermaid.startswith("flowchart TD") and "#34;#60;b#62;#124;#37;#37;#123;x#125;" in mermaid
    assert dot.count(" -> ") == mermaid.count(" -->") == len(cart.json("cfg", "find")["edges"])


def test_dominators_loops_and_paths(cart):
    rows = {row["line"]: row for row in reversed(cart.json("cfg", "total", "--dominators")["results"])}
    assert rows[8]["dominator"] == rows[6]["block"]
    assert rows[8]["post_frontier"] == [rows[6]["block"]]
    assert rows[8]["frontier"] == [rows[6]["dominator"]] == [rows[6]["post_dominator"]]
    [loop] = cart.json("cfg", "total", "--loops")["results"]
    assert (loop["line"], loop["end_line"], loop["exits"], loop["depth"]) == (5, 9, [5], 1)
    assert cart.text("cfg", "total", "--paths").splitlines()[2:] == [
        "cart.py:7 loop after 5 true, 6 true",
        "cart.py:9 loop after 5 true, 6 false",
        "cart.py:11 return after 5 false",
    ]


def test_slices(cart):
    def lines(*words):
        return [row["line"] for row in cart.json("cfg", "total", *words)["results"]]

    assert lines("--backward", 11) == [2, 3, 5, 6, 8, 11]
    assert lines("--backward", 11, "--variable", "rate") == [2, 11]
    assert lines("--forward", 4) == [4, 9, 10]
    assert cart.text("cfg", "total", "--forward", 3).startswith(
        "cart.py:3 a change to this line can reach 2 other lines"
    )


def test_a_line_names_the_innermost_function(repo):
    repo.write({"a.js": "function f(a) {\n  return a.map((each) => {\n    return each || 0;\n  });\n}\n"})
    assert "not counted here: 1 inner function" in repo.text("cfg", "f")
    assert [repo.json("cfg", "a.js:3")[key] for key in ("symbol", "complexity")] == ["f.<anonymous>", 2]


def test_hotspots(cart):
    cart.write({"src/wide.py": branches("wide", 12), "tests/test_wide.py": branches("test_wider", 20)})
    cart.write({"src/vendor/lent.py": branches("lent", 20)})
    assert cart.json("cfg", "--hotspots", "src/vendor")["results"][0]["symbol"] == "lent"
    found = cart.json("cfg", "--hotspots")
    assert [row["symbol"] for row in found["results"]] == ["wide", "Cart.total", "Cart.find"]
    assert found["results"][0]["split"]["decisions"] == 6
    assert [(row["path"], row["line"]) for row in found["unreachable"]] == [("cart.py", 16)]
    assert cart.text("cfg", "--hotspots", "tests").startswith("tests/test_wide.py:1 test_wider is the place to start")


def test_path_explosion_stops_and_says_so(repo):
    repo.write({"a.py": branches("exact", 30) + branches("vast", 60)})
    found = repo.json("cfg", "exact", "--paths")
    assert (found["paths"], found["total"], found["truncated"]) == (2**30, 1000, True)
    assert found["notes"] == ["stopped after 1,000: the bound is 1,000 paths or 200,000 blocks"]
    assert "has at least 1,000,000,000,000,000 paths" in repo.text("cfg", "vast", "--paths")


def test_a_function_past_a_bound_is_refused(repo, monkeypatch):
    monkeypatch.setattr(draft, "STEPS_MAX", 500)
    monkeypatch.setattr(g, "PAIRS_MAX", 500)
    copies = "function copies(a) {" + "try { x(); } finally {" * 40 + "}" * 41
    repo.write(
        {
            "a.py": branches("wide", 40),
            "a.js": copies + "\nfunction deep(a) {" + "do { x();" * 50 + "} while (a);" * 50 + "}",
        }
    )
    for words, reason in [
        (["copies"], "500 steps"),
        (["wide", "--backward", 82], "500 data dependences"),
        (["deep", "--dominators"], "500 blocks in its frontiers"),
    ]:
        done = repo.call("cfg", *words)
        assert done.returncode == 2 and f"{words[0]} is too large: it has more than {reason}" in done.stderr
    # Workers have the real bound.
    assert [row["reason"] for row in repo.json("cfg", "--hotspots")["skipped"]] == [
        "copies: it has more than 30,000 steps"
    ]


def test_bad_input(cart):
    cart.write({"other.py": "def total(a):\n    if a +:\n        x(\n", "a.h": "int declared(int);\n"})
    for words, status, message in [
        ([], 2, "name a function"),
        (["totl"], 3, "Cart.total"),
        (["total"], 4, "other.py:1"),
        (["Cart"], 2, "is no function, but a class; name one of the functions in it"),
        (["declared"], 2, "has no body"),
        (["Cart.total", "--backward", 99], 3, "Cart.total has lines 2 to 11"),
        (["Cart.total", "--backward", 11, "--variable", "z"], 3, "it has rate, total"),
        (["Cart.total", "--variable", "z"], 2, "--variable needs"),
        (["--hotspots", "nowhere"], 3, "nowhere"),
        (["other.py::total"], 0, "the parser could not read all of this function"),
    ]:
        done = cart.call("cfg", *words)
        assert (done.returncode, message in done.stdout + done.stderr) == (status, True), done
