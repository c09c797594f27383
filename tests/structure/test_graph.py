"""`wakeline graph`, as a user runs it."""

import json
import re
import shlex
from pathlib import Path

import pytest

from wakeline.surfaces.structure import algorithms

CODE = {
    "app/web/views.py": (
        "from app.core.orders import place, refund\n\n\n"
        "def order_view():\n    place()\n\n\n"
        "def refund_view():\n    refund()\n"
    ),
    "app/core/orders.py": (
        "from app.core.money import total\nfrom app.db.store import save\n\n\n"
        "def place():\n    total()\n    save()\n    save()\n\n\n"
        "def refund():\n    total()\n    save()\n"
    ),
    "app/core/money.py": "def total():\n    rounded()\n\n\ndef rounded():\n    pass\n",
    "app/db/store.py": "def save():\n    from app.core.orders import refund\n\n    refund()\n",
    "tools/lonely.py": "def ping():\n    pong()\n\n\ndef pong():\n    pass\n",
    "tests/test_orders.py": "from app.core.orders import place\n\n\ndef test_place():\n    place()\n",
    "vendor/lib.py": "def borrowed():\n    borrowed()\n",
    "README.md": "# Shop\n\nSee [orders](app/core/orders.py).\n",
}
OPERANDS = {"FROM TO": ["app/web/", "app/db"], "NODE...": ["order_view"], "PATTERN": ["a -> b -> a"]}


@pytest.fixture
def app(repo):
    repo.commit(CODE)
    return repo


def places(rows):
    return [f"{row['path']}:{row['line']}" for row in rows]


@pytest.mark.parametrize("level", ["calls", "files", "modules"])
def test_every_algorithm_answers_with_places_that_exist(app, level):
    led = 0
    for name, algorithm in algorithms.ALGORITHMS.items():
        words = ["graph", name, "--level", level, *OPERANDS.get(algorithm.operands, [])]
        found, lines = app.json(*words), app.text(*words).splitlines()
        assert found["complete"] and lines[0] == found["finding"]["text"]
        assert all(1 <= row["line"] <= CODE[row["path"]].count("\n") for row in found["results"])
        assert all(map(str.startswith, lines[1:], places(found["results"])))
        assert not re.search("tests/|vendor/|README", json.dumps(found["results"]))
        led += lines[0].startswith(places([found["finding"]])[0])
    assert led >= 25


@pytest.mark.parametrize("files", [{}, {"one.py": "def only():\n    only()\n"}, {"one.py": "def only():\n    pass\n"}])
def test_every_algorithm_copes_with_next_to_nothing(repo, files):
    repo.commit(files)
    for name, algorithm in algorithms.ALGORITHMS.items():
        operands = {"NODE...": ["only"], "PATTERN": ["a -> b"]}.get(algorithm.operands, [])
        for level in ("calls", "modules") if algorithm.operands != "FROM TO" else ():
            assert repo.json("graph", name, *operands, "--level", level)["nodes"] == len(files)


def test_a_path_gives_the_site_of_each_step(app):
    steps = app.json("graph", "path", "order_view", "rounded")["results"]
    assert places(steps) == ["app/web/views.py:5", "app/core/orders.py:6", "app/core/money.py:2"]
    assert app.json("graph", "all-paths", "order_view", "rounded")["total"] == 2
    assert app.json("graph", "all-paths", "order_view", "rounded", "--depth", 3)["total"] == 1
    assert "there is one the other way" in app.text("graph", "path", "rounded", "order_view")
    assert app.call("graph", "reach", "rounded", "order_view").returncode == 1


def test_an_edge_between_files_is_shown_by_its_import(app):
    assert app.text("graph", "feedback", "--level", "files").startswith(
        "app/db/store.py:2 -> app/core/orders.py (import"
    )
    (cycle,) = app.json("graph", "cycles", "--level", "modules")["results"]
    assert [(step["source"], step["kind"]) for step in cycle["steps"]] == [
        ("app/core/", "import"),
        ("app/db/", "import"),
    ]
    (cycle,) = app.json("graph", "cycles", "--level", "files", "--edges", "call")["results"]
    assert places(cycle["steps"]) == ["app/core/orders.py:7", "app/db/store.py:4"]
    assert app.json("graph", "cycles", "--level", "modules", "--folders", 1)["total"] == 0


def test_findings(app):
    assert app.json("graph", "components")["finding"]["symbol"] == "ping"
    assert app.json("graph", "pagerank")["finding"]["symbol"] == "refund"
    assert app.json("graph", "closure")["finding"]["symbol"] == "rounded"
    assert app.json("graph", "dominators", "order_view")["finding"]["symbol"] == "place"
    assert places(app.json("graph", "mincut", "app/web/", "rounded")["results"]) == ["app/core/money.py:2"]
    assert app.json("graph", "similar", "place")["results"][0]["symbol"] == "refund"
    assert [row["symbol"] for row in app.json("graph", "unreached", "app/web/")["results"]] == ["ping", "pong"]
    pattern = ["f -> saves, f !-> rounds", "--where", "saves=save", "--where", "rounds=rounded"]
    assert [row["symbol"] for row in app.json("graph", "match", *pattern)["results"]] == ["place", "refund"]


def test_a_function_that_serves_only_another_file_is_a_stray(repo):
    users = "".join(f"def use{number}():\n    helper()\n" for number in range(3))
    repo.commit({"util.py": "def helper():\n    pass\n", "report.py": f"from util import helper\n{users}"})
    assert repo.text("graph", "communities").startswith("util.py:1 helper may belong in report.py")


def test_neither_a_method_nor_a_file_that_draws_on_the_folder_above_is_a_stray(repo):
    names = ["one", "two", "three"]
    imports = "".join(f"from pack.{name} import {name}\n" for name in names)
    calls = "class Tool:\n    def run(self):\n        return first(), second(), third()\n"
    repo.commit(
        {f"pack/{name}.py": f"def {name}(): pass\n" for name in names}
        | {"pack/inner/user.py": imports, "tool.py": f"from steps import *\n{calls}"}
        | {"steps.py": "def first(): pass\ndef second(): pass\ndef third(): pass\n"}
    )
    assert [repo.json("graph", "communities", "--level", level)["strays"] for level in ("calls", "files")] == [[], []]


@pytest.mark.parametrize(("typed", "meant"), [("SCC", "tangles"), ("shortest_path", "path"), ("hits", "hubs")])
def test_an_algorithm_is_suggested_for_its_other_names(repo, typed, meant):
    assert f"try {meant}" in repo.call("graph", typed).stderr


def test_tests_and_vendored_code_come_only_when_asked_for(app):
    assert "test_place" not in app.text("graph", "bfs", "place", "--reverse")
    assert "test_place" in app.text("graph", "bfs", "place", "--reverse", "--tests")
    assert "1 vendored file left out" in app.text("graph", "cycles")
    assert "borrowed" in app.text("graph", "cycles", "--vendored")
    assert app.json("graph", "cycles", "--path", "!db/")["total"] == 0


def test_rust_tests_beside_the_code_are_tests(repo):
    tests = "#[cfg(test)]\nmod tests {\n    fn helper() { super::run() }\n    #[test]\n    fn runs() { helper() }\n}\n"
    repo.commit({"src/lib.rs": f"pub fn run() {{}}\n{tests}"})
    assert [repo.json("graph", "pagerank", *flags)["nodes"] for flags in ([], ["--tests"])] == [1, 3]


def test_a_header_does_not_depend_on_what_it_declares(repo):
    repo.commit({"a.h": "int f(void);\n", "a.c": '#include "a.h"\nint f(void) { return 1; }\n'})
    found = repo.json("graph", "cycles", "--level", "files")
    assert (found["edges"], found["total"]) == (1, 0)


def test_dispatch_leads_from_a_method_to_its_overrides(repo):
    shapes = "class A:\n    def run(self):\n        pass\nclass B(A):\n    def run(self):\n        pass\n"
    repo.commit({"m.py": f"{shapes}def go(a: A):\n    a.run()\n"})
    assert repo.call("graph", "reach", "go", "B.run").returncode == 1
    steps = repo.json("graph", "path", "go", "B.run", "--edges", "call", "--edges", "dispatch")["results"]
    assert places(steps) == ["m.py:8", "m.py:5"]


def test_the_cache_follows_edits_and_survives_damage(app):
    before, first = app.text("graph", "cycles"), app.git("rev-parse", "HEAD")
    for file in (app.store / "views/network").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert app.text("graph", "cycles") == before
    app.commit({"app/db/store.py": "def save():\n    pass\n"})
    assert app.text("graph", "cycles").startswith("no cycles")
    assert app.text("graph", "cycles", "--at", first).splitlines()[:2] == before.splitlines()[:2]


def test_answers_are_the_same_in_another_process(app):
    for name in ("communities", "cycles", "partition"):
        assert app.run("graph", name, "--json").stdout == app.text("graph", name, "--json")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("page-rank", 2, "try pagerank"),
        ("path place", 2, "takes FROM TO"),
        ("pagerank --depth 2", 2, "takes no --depth"),
        ("path place refund --level files", 2, "the same at the level of files"),
        ("bfs plaec", 3, "app/core/orders.py:5 place"),
        ("bfs nowhere/", 3, "no indexed file is in the folder"),
        ("bfs test_place", 3, "--tests"),
        ("cycles --path nowhere", 2, "no code matches --path"),
        ("match 'a => b'", 2, "cannot read 'a => b'"),
        ("match 'a -> b' --where c=place", 2, "the variables are a, b"),
    ],
)
def test_bad_input(app, words, status, message):
    done = app.call("graph", *shlex.split(words))
    assert done.returncode == status and message in done.stderr


def test_bounds_are_stated(app, monkeypatch):
    names = [f"f{number}" for number in range(9)]
    app.commit({"knot.py": "".join(f"def {name}():\n    {'(); '.join(names)}()\n" for name in names)})
    for words in (["cycles"], ["all-paths", "f0", "f1"]):
        found = app.json("graph", *words)
        assert not found["complete"] and "stopped at 1,000" in found["notes"][0]
    monkeypatch.setattr(algorithms, "QUADRATIC_WORK_MAX", 100)
    assert "narrow it with --path" in app.call("graph", "betweenness").stderr


def test_the_manual_names_every_algorithm():
    page = (Path(__file__).parents[2] / "docs/graph.md").read_text()
    assert [name for name in algorithms.ALGORITHMS if f"`{name}" not in page] == []
