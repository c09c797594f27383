"""The geometry commands on real repositories and stores."""

import random
import shutil
from itertools import combinations
from xml.etree import ElementTree

import pytest

from wakeline.events.log import Log
from wakeline.projections.geometry import view
from wakeline.projections.geometry.features import symbol_curvatures
from wakeline.surfaces.session import Session

COMMANDS = [
    ("curvature",),
    ("curvature", "--forman"),
    ("cycles",),
    ("cycles", "--history"),
    ("barcodes", "--level", "calls"),
    ("drift",),
    ("drift", "--history"),
    ("neighbours",),
]


def source(calls, imports=""):
    """From each function to those that it calls."""
    bodies = {
        name: "".join(f"    {callee}()\n" for callee in callees) or "    pass\n" for name, callees in calls.items()
    }
    return imports + "".join(f"def {name}():\n{body}" for name, body in bodies.items())


def clique(letter, sites=1):
    return {f"{letter}{one}": [f"{letter}{other}" for other in range(one + 1, 4)] * sites for one in range(4)}


BRIDGED = source(clique("a", 3) | {"a3": ["b0"]}, "from bank.b import b0\n")


@pytest.fixture
def barbell(repo):
    """Two groups of four. The second commit joins them by one call."""
    repo.commit({"shop/a.py": source(clique("a", 3)), "bank/b.py": source(clique("b", 5))})
    repo.commit({"shop/a.py": BRIDGED}, "Charge at the till")
    return repo


def geometry(repo, *words):
    return repo.json("geometry", *words, "--limit", "0")


def measured(repo):
    return [each.fields for each in Log.open(repo.store / "log").read() if each.type == "GeometryMeasured"]


def test_curvature_leads_with_the_bridge(barbell):
    found = geometry(barbell, "curvature")
    assert [found["results"][0][key] for key in ("source", "target", "curvature")] == ["a3", "b0", -0.5]
    assert (found["total"], found["bridges_total"], found["capped"]) == (13, 1, 0)
    assert [(row["inner_edges"], row["outer_edges"], row["cohesion"] > 0.5) for row in found["modules"]] == [
        (6, 1, True)
    ] * 2
    assert barbell.text("geometry", "curvature").startswith(
        "shop/a.py:24 a3 -> b0 couples shop/ and bank/, at curvature -0.50"
    )
    assert len(measured(barbell)) == 1
    assert geometry(barbell, "curvature", "--forman")["results"][0]["curvature"] == -4
    assert geometry(barbell, "curvature", "--at", "HEAD~")["bridges"] == []
    assert "are capped" in geometry(barbell, "curvature", "--cap", "1")["notes"][0]
    with Session(barbell.root, str(barbell.store)) as session:
        features = {session.graph.node(key).label: value for key, value in symbol_curvatures(session.refresh()).items()}
    assert (features["a3"].lowest, features["a3"].edges, features["a0"].lowest > 0) == (-0.5, 4, True)


@pytest.mark.parametrize("seed", range(2))
def test_incremental_curvature_equals_fresh(repo, seed):
    chance = random.Random(seed)
    names = [f"f{number}" for number in range(60)]
    calls = {name: [] for name in names}
    for one, other in chance.sample(list(combinations(names, 2)), 100):
        calls[one].append(other)
    for step in range(5):
        gone = chance.choice(list(calls))
        calls = {f"new{step}": chance.sample(list(calls), 2)} | {name: calls[name] for name in calls if name != gone}
        repo.write({"m.py": source(calls)})
        incremental = geometry(repo, "curvature", "--cap", "2")
        assert incremental == geometry(repo, "curvature", "--cap", "2", "--store", repo.store.with_name(f"fresh{step}"))
    assert incremental["capped"]
    assert [each["figures"]["recomputed"] < each["edges"] for each in measured(repo)] == [False, *[True] * 4]


def test_cycles_name_the_commits_that_made_and_ended_them(repo):
    def commit(**calls):
        return repo.commit({"m.py": source({"a": "b", "b": "c", "c": "", "x": "y", "y": "", "z": "z"} | calls)})

    def lives(*words):
        rows = geometry(repo, "cycles", "--history", *words)["results"]
        return [(row["members"], row["birth"], row["death"]) for row in rows]

    ids = [commit(), commit(c="a"), commit(c="a", y="x"), commit(y="x"), commit(c="a", y="x"), commit(y="x")]
    pair, trio = ["y", "x"], ["c", "a", "b"]
    assert lives() == [(pair, ids[2], None), (trio, ids[4], ids[5]), (trio, ids[1], ids[3])]
    assert lives("--at", ids[1]) == [(trio, ids[1], None)]
    assert lives("--commits", "3") == [(["x", "y"], None, None), (trio, ids[4], ids[5])]
    assert [row["members"] for row in geometry(repo, "cycles")["results"]] == [["x", "y"]]

    repo.write({"m.py": source({"a": "b", "b": "a", "x": "y", "y": ""})})
    rows = geometry(repo, "cycles", "--history")["results"]
    assert [(row["birth"], row["death"], row["alive"]) for row in rows[:2]] == [
        (None, None, True),
        (ids[2], None, False),
    ]
    assert repo.text("geometry", "cycles", "--history").startswith(
        "m.py:4 b -> a closed the newest cycle of 2 symbols in the work"
    )


@pytest.mark.parametrize("level", ["calls", "files", "modules"])
def test_a_cycle_lives_through_a_move(repo, level):
    ping = source({"ping": ["pong"]}, "from right.b import pong\n")
    born = repo.commit({"left/a.py": ping, "right/b.py": source({"pong": ["ping"]}, "from left.a import ping\n")})
    repo.commit(
        {"left/a.py": None, "up/c.py": ping, "right/b.py": source({"pong": ["ping"]}, "from up.c import ping\n")}
    )
    assert geometry(repo, "drift", "HEAD~", "--level", level)["results"] == []
    repo.commit({"up/c.py": "\n\n" + ping})
    ended = repo.commit({"up/c.py": source({"ping": []})})
    (row,) = geometry(repo, "cycles", "--history", "--level", level)["results"]
    assert (row["birth"], row["death"], row["broken"]["path"]) == (born, ended, "up/c.py")
    assert row["broken"]["line"] >= 3


def test_barcodes_lead_with_the_seam(barbell):
    found = geometry(barbell, "barcodes", "--level", "calls")
    bars = [(row["dimension"], row["birth"], row["death"], len(row["members"])) for row in found["results"]]
    assert bars == [(0, 5, None, 8), (0, 3, 1, 4)]
    assert (found["finding"]["path"], found["finding"]["line"]) == ("shop/a.py", 24)


def test_drift_names_the_new_bridge_and_its_commit(barbell):
    before, after = (
        sorted(row["curvature"] for row in geometry(barbell, "curvature", "--at", at)["results"])
        for at in ("HEAD~", "HEAD")
    )
    found = geometry(barbell, "drift", "HEAD~")
    assert found["distance"] == pytest.approx(sum(before[0] - value for value in after) / 13)
    assert (found["added"], found["removed"], found["bent"]) == (1, 0, 6)
    assert "a3 -> b0 is a new bridge from shop/ to bank/" in found["finding"]["text"]
    back = geometry(barbell, "drift", "HEAD..HEAD~")
    assert (back["distance"], back["removed"]) == (found["distance"], 1)
    assert geometry(barbell, "drift")["distance"] == 0
    (row,) = geometry(barbell, "drift", "--history")["results"]
    assert (row["commit"], row["distance"]) == (barbell.git("rev-parse", "HEAD"), found["distance"])


def test_neighbours_and_misplaced_code(barbell):
    assert {row["symbol"] for row in geometry(barbell, "neighbours", "a0")["results"][:3]} == {"a1", "a2", "a3"}
    ledger = {f"l{one}": [f"l{other}" for other in range(one + 1, 11)] for one in range(11)}
    barbell.write(
        {"books/l.py": source(ledger), "shop/s.py": source({"stray": ["l0", "l1", "l2"]}, "from books.l import *\n")}
    )
    assert [(row["symbol"], row["sits_in"]) for row in geometry(barbell, "neighbours")["results"]] == [
        ("stray", "books/")
    ]


def test_a_replay_or_a_lost_or_damaged_view_changes_no_answer(barbell):
    def answers():
        # A commit's position takes in all of its second, which may not be over yet.
        return [geometry(barbell, *words) | {"from": None} for words in COMMANDS]

    first = answers()
    for file in barbell.store.glob("views/geometry/*/*"):
        file.write_bytes(file.read_bytes()[:-3])
    assert answers() == first
    barbell.text("replay")
    assert not list(barbell.store.glob("views/geometry/*/*"))
    assert answers() == first
    shutil.rmtree(barbell.store / "views")
    assert answers() == first
    assert barbell.call("audit", "verify").returncode == 0


def test_each_plot_is_svg_in_which_names_stay_text(repo, tmp_path):
    file, odd = tmp_path / "plot.svg", "<script>&\x1b"
    repo.commit({"README": "Nothing yet\n"})
    for files in ({}, {f"{odd}/a.py": source(clique("a") | {"a3": ["a0"]})}):
        repo.commit(files, odd)
        for words in [*COMMANDS, *[("neighbours", "a0"), ("drift", "HEAD~")] * bool(files)]:
            repo.text("geometry", *words, "--svg", file)
            tags = {element.tag.partition("}")[2] for element in ElementTree.parse(file).iter()}
            assert bool(tags & {"rect", "circle"}) == bool(files)
            assert "script" not in tags


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("curvature --stay 1", 2, "less than 1"),
        ("curvature --stay nan", 2, "less than 1"),
        ("curvature --cap 0", 2, "from 1 to"),
        ("curvature --forman --cap 5", 2, "takes no --stay or --cap"),
        ("curvature --path nowhere", 2, "no code matches --path"),
        ("curvature --svg m.py", 2, "ends in .svg"),
        ("barcodes --svg no/where.svg", 2, "a folder that exists"),
        ("cycles --commits 3", 2, "goes with --history"),
        ("cycles --history", 2, "it has no commits"),
        ("drift v9", 2, "is no commit"),
        ("drift HEAD --history", 2, "takes no FROM"),
        ("neighbours nobody", 3, "nobody"),
    ],
)
def test_bad_input(repo, words, status, message):
    repo.write({"m.py": source(clique("a"))})
    done = repo.call("geometry", *words.split())
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr


def test_a_huge_graph_is_refused(barbell, monkeypatch):
    monkeypatch.setattr(view, "EDGES_MAX", 12)
    assert "has 13 edges, and the limit is 12" in barbell.call("geometry", "curvature").stderr
