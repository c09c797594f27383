"""`wakeline rank`, on real git histories."""

import shutil
from unittest import mock

import pytest

from support.histories import Project, import_history
from support.repo import Repo
from wakeline.events.improving import ImprovementAttempted, attempts_stream
from wakeline.projections.ranking.latest import latest_ranking
from wakeline.surfaces.ranking import ranked
from wakeline.surfaces.session import Session
from wakeline.workspace import patches

FRAGILE = range(10)
TWO = {"a.py": "def small():\n    return 1\n\n\ndef large(x):\n" + "    if x:\n        x += small()\n" * 9}


def project():
    return Project(80, 0, calls={number: [number + 1] for number in range(0, 78, 3)})


@pytest.fixture
def aged(repo):
    """Only ten of its functions are ever fixed, and other changes go to twenty others."""
    import_history(repo, project().commits(201, FRAGILE, range(10, 30)))
    return repo


def by_symbol(answer):
    return {row["symbol"]: row["score"] for row in answer["results"]}


def ranking(repo, *flags):
    return repo.json("rank", "--limit", "0", *flags)


def test_it_learns_explains_repeats_and_logs(aged):
    found = ranking(aged)
    assert (found["method"], found["commits"], found["total"]) == ("network", 200, 80)
    assert set(list(by_symbol(found))[:10]) == {f"f{number}" for number in FRAGILE}
    assert "earlier fixes" in found["results"][0]["reasons"][0]
    assert all(row["reasons"] and 0 < row["score"] < 1 for row in found["results"])
    assert "learned from" in aged.text("rank")

    with Session(aged.root, str(aged.store)) as session:
        session.refresh()
        logged, head = latest_ranking(session.log, session.checkout.id).ranking, session.log.head
        assert [each.symbol for each in logged.top] == list(by_symbol(found))[:25]
        assert (logged.commit, logged.functions) == (aged.git("rev-parse", "HEAD"), 80)
        assert [(node.label, score) for node, score, _ in ranked(session)] == list(by_symbol(found).items())
        assert session.log.head == head

    shutil.rmtree(aged.store / "views")
    assert ranking(aged) == found


def test_only_new_commits_are_diffed_and_uncommitted_lines_shift_no_history(aged):
    ranking(aged)
    aged.commit({"new.py": "def new():\n    return 1\n"})
    aged.write({path.name: "# a line\n" * 9 + path.read_text() for path in aged.root.glob("m*.py")})
    aged.write({"untracked.py": "def untracked():\n    return 1\n"})
    with mock.patch.object(patches, "committed", wraps=patches.committed) as committed:
        found = by_symbol(ranking(aged))
    assert [len(call.args[1]) for call in committed.call_args_list] == [1]
    assert set(list(found)[:10]) == {f"f{number}" for number in FRAGILE}
    assert {"new", "untracked"} < found.keys()


def test_the_evaluation_scores_are_those_of_a_clone_that_has_no_future(aged, tmp_path):
    found = ranking(aged, "--evaluate")
    assert found["commits"] == {"train": 160, "test": 40}
    assert found["auc"]["model"] > max(0.9, found["auc"]["churn"], found["auc"]["size"])
    assert all(low <= found["auc"][name] <= high for name, (low, high) in found["intervals"].items())

    past, earlier = Repo.create(tmp_path / "past", tmp_path / "other-store"), project()
    import_history(past, earlier.commits(161, FRAGILE, range(10, 30)))
    assert past.git("rev-parse", "HEAD") == found["cut"]
    assert by_symbol(ranking(past)) == by_symbol(found)

    # Another future, with other fixes, calls and sizes, changes the labels and no score.
    earlier.calls, earlier.sizes = {}, earlier.sizes[::-1]
    import_history(past, earlier.commits(40, range(70, 80)))
    other = ranking(past, "--evaluate")
    assert by_symbol(other) == by_symbol(found)
    assert other["auc"]["model"] < 0.5


def test_fixes_at_random_cannot_be_foretold(repo):
    import_history(repo, Project(120, 1).commits(300, range(120)))
    low, high = ranking(repo, "--evaluate")["intervals"]["model"]
    assert low < 0.5 < high


@pytest.mark.parametrize("history", ["no git", "no commit", "one commit", "no fixes", "shallow"])
def test_too_little_history_is_said_and_the_formula_stated(repo, tmp_path, history):
    repo.write(TWO | {"tests/test_a.py": "def test_a():\n    pass\n", "vendor/v.py": "def vendored():\n    pass\n"})
    if history == "no git":
        shutil.rmtree(repo.root / ".git")
    elif history == "one commit":
        repo.commit()
    elif history in ("no fixes", "shallow"):
        import_history(repo, [("Work", TWO | {"b.py": f"b = {number}\n"}) for number in range(60)])
    if history == "shallow":
        repo.git("clone", "--quiet", "--depth=5", repo.root.as_uri(), tmp_path / "shallow")
        repo = Repo(tmp_path / "shallow", repo.store)
    found = ranking(repo)
    assert (found["method"], list(by_symbol(found))) == ("formula", ["large", "small"])
    assert "too little history" in found["notes"][0]
    assert ("10 fixes" in found["notes"][0]) == (history == "no fixes")
    assert found["formula"] in repo.text("rank")
    refused = repo.call("rank", "--evaluate")
    assert refused.returncode == 2
    assert "too little history" in refused.stderr
    assert ("--unshallow" in refused.stderr) == ("--unshallow" in found["notes"][-1]) == (history == "shallow")


def test_no_function_and_one_function(repo):
    repo.commit({"a.py": "a = 1\n", "stub.pyi": "def declared() -> int: ...\n"})
    assert "no function to rank" in repo.text("rank")
    repo.write({"a.py": "def a():\n    return a()\n"})
    assert list(by_symbol(ranking(repo))) == ["a"]


def test_logged_rejections_lower_a_function_and_say_so(repo):
    repo.commit(TWO)
    assert list(by_symbol(ranking(repo))) == ["large", "small"]
    with Session(repo.root, str(repo.store)) as session:
        repository = session.checkout.repository
        names = ["large"] * 6 + ["gone"]
        attempts = [ImprovementAttempted(repository, "a.py", name, "speed", "run", "slower") for name in names]
        session.log.append([(attempts_stream(repository), each) for each in attempts], actor="test")
    found = ranking(repo)
    assert (list(by_symbol(found)), found["attempts"]) == (["small", "large"], 6)
    assert found["results"][1]["reasons"][-1].startswith("6 rejected attempts")


def test_the_repositorys_diff_settings_neither_run_nor_matter(aged, tmp_path):
    found, marker = ranking(aged), tmp_path / "ran"
    for name in ("diff.external", "diff.odd.textconv", "diff.odd.command", "filter.odd.clean"):
        aged.git("config", name, f"touch {marker}")
    for name, value in {"diff.interHunkContext": "9", "color.ui": "always", "format.pretty": "oneline"}.items():
        aged.git("config", name, value)
    aged.write({".git/info/attributes": "*.py diff=odd filter=odd\n"})
    (aged.root / "m0.py").touch()
    shutil.rmtree(aged.store / "views")
    assert ranking(aged) == found
    assert not marker.exists()
