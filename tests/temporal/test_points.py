"""Positions and times, for code, memory and claims; and a past of which the store has lost a part."""

import random
import shutil
import time

import msgspec
import pytest

from wakeline.events.indexing import IndexRequested
from wakeline.events.log import Log
from wakeline.events.past import PastLog
from wakeline.events.removals import REMOVALS, BlobsErased, BlobsPruned
from wakeline.kernels import languages
from wakeline.surfaces.session import Session


def here(repo):
    return f"@{Log.open(repo.store / 'log').head}"


def symbols(repo, *at):
    return [row["symbol"] for row in repo.json("outline", "a.py", *at)["results"]]


def file_now(repo):
    with Session(repo.root, str(repo.store)) as session:
        return session.refresh().files["a.py"]


def remove(repo, removal):
    Log.open(repo.store / "log").remove(REMOVALS, removal, actor="test", expect={})


@pytest.fixture
def edited(repo):
    """With the position and the file of its first state, which is committed."""
    repo.commit({"a.py": "def old():\n    return 1\n", "b.py": "from a import old\nold()\n"})
    file, position = file_now(repo), here(repo)
    repo.commit({"a.py": "def new(): ...\n"})
    repo.text("index")
    return repo, position, file


def test_a_past_log_equals_a_log_that_stopped_there(tmp_path):
    rng, log, seen = random.Random(1), Log.open(tmp_path / "log"), []

    def facts(each):
        streams = [(each.stream_version(name), each.last(name), list(each.read_stream(name))) for name in "abc"]
        places = [(each.get(number), each.leaf_hash(number), each.find(f"k{number}")) for number in range(32)]
        return each.head, each.root(), list(each.read()), streams, places

    for number in range(30):
        seen.append(facts(log))
        log.append([(rng.choice("abc"), IndexRequested("x", None))], actor="test", key=f"k{number}")
    assert [facts(PastLog(log, end)) for end in range(30)] == seen


def test_uncommitted_code_is_seen_at_its_position_and_time(repo):
    repo.write({"a.py": "def first(): ...\n"})
    symbols(repo)
    last = repo.json("log", "--limit", "0")["results"][-1]
    repo.write({"a.py": "def second(): ...\n"})
    assert symbols(repo) == ["second"]
    assert symbols(repo, "--at", f"@{last['position']}") == symbols(repo, "--at", last["time"]) == ["first"]
    assert symbols(repo) == ["second"]


def test_a_time_before_the_first_index_is_the_commit_of_that_time(repo, monkeypatch):
    for year in (2020, 2022):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-06-01T12:00:00Z")
        repo.commit({"a.py": f"def of_{year}(): ...\n"})
    assert symbols(repo, "--at", "2021-01-01") == symbols(repo, "--at", "2022-06-01T13:59:59+02:00") == ["of_2020"]
    assert symbols(repo, "--at", "2022-06-01 12:00z") == symbols(repo, "--at", "@") == ["of_2022"]
    assert "2020-06-01T12:00:00Z" in repo.call("outline", "a.py", "--at", "2019-01-01").stderr


def test_memory_claims_and_agents_are_as_they_were(edited, monkeypatch):
    repo = edited[0]
    repo.text("remember", "prices are whole cents", "--about", "new")
    decision = repo.json("decide", "keep cents", "--why", "floats round badly")["id"]
    task = repo.json("task", "add", "Refunds")["id"]
    repo.text("claim", "new", "--agent", "ann")
    questions = [("recall", "cents"), ("task", "list"), ("thread", decision), ("claims",), ("digest",), ("agents",)]
    then, at = [repo.json(*question) for question in questions], here(repo)
    repo.write({"a.py": "def new():\n    return 2\n"})
    repo.text("decide", "keep cents as decimals", "--why", "tax", "--supersedes", decision)
    repo.text("task", "drop", task)
    repo.text("release", "--agent", "ann")
    repo.text("claim", "b.py", "--agent", "bob")
    # Enough events that today's folds are saved, and a day more so that every claim has run out.
    for _ in range(18):
        repo.text("claim", "new", "--agent", "cy")
        repo.text("release", "--agent", "cy")
    tomorrow = time.time_ns() + 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: tomorrow)
    now = [repo.json(*question) for question in questions]
    for question, before, after in zip(questions, then, now, strict=True):
        found = repo.json(*question, "--at", at)
        assert found.pop("at")["position"] == int(at[1:])
        assert timeless(found) == timeless(before) != timeless(after), question
    assert [repo.json(*question) for question in questions] == now


def timeless(answer):
    rows = answer.get("results", [])
    return answer | {"results": [{key: value for key, value in row.items() if "seconds" not in key} for row in rows]}


@pytest.mark.parametrize(
    "point",
    ["@0", "@1", "@99999", "@-1", "@x", "", "nope", "2999-01-01", "1970-01-02", "2020-13-01", "--all", "HEAD:a.py"],
)
def test_an_unknown_point_says_what_exists(repo, point):
    commit = repo.commit({"a.md": "# One\n"})
    repo.text("index")
    done = repo.call("find", "One", f"--at={point}")
    assert done.returncode == 2
    assert f"to {here(repo)} (" in done.stderr
    assert commit[:12] in done.stderr


@pytest.mark.parametrize("words", ["impact", "tests", "task add x", "search x --all"])
def test_what_needs_the_present_is_refused(repo, words):
    repo.commit()
    done = repo.call(*words.split(), "--at", "HEAD")
    assert done.returncode == 2
    assert "past" in done.stderr or "--at" in done.stderr


def test_facts_of_an_older_extractor_are_made_again(edited, monkeypatch):
    repo, position, _ = edited
    repo.text("callers", "old", "--at", "HEAD~")
    newer = msgspec.structs.replace(languages.all_languages()["python"], version=999)
    monkeypatch.setitem(languages.all_languages(), "python", newer)
    caches = (languages._tables, languages._language_named)
    try:
        for cache in caches:
            cache.cache_clear()
        for point in (position, "HEAD~"):
            assert repo.text("callers", "old", "--at", point).startswith("b.py:2 ")
    finally:
        monkeypatch.undo()
        for cache in caches:
            cache.cache_clear()


def test_what_was_pruned_comes_back_from_git_or_is_said(edited):
    repo, position, file = edited
    repo.text("history")
    remove(repo, BlobsPruned((file.source, file.facts), 0))
    assert "erased or pruned, such as a.py" in repo.text("outline", "b.py", "--at", position)
    assert "return 1" in repo.text("show", "old", "--at", "HEAD~")
    assert symbols(repo, "--at", position) == ["old"]
    assert "notes" not in repo.json("history")


def test_what_was_erased_stays_away(edited):
    repo, position, file = edited
    assert symbols(repo, "--at", "HEAD~") == ["old"]
    remove(repo, BlobsErased((file.source,), (file.facts,)))
    head = here(repo)
    for point in (position, "HEAD~"):
        done = repo.call("show", "a.py::old", "--at", point)
        assert done.returncode == 3
        assert "erased" in done.stderr
    assert here(repo) == head
    assert "could not be compared" in repo.text("diff", "HEAD~", "HEAD")
    assert "could not be compared" in repo.text("history")


def test_a_rebuild_leaves_no_graph_of_the_past_even_where_nothing_was_indexed(repo):
    repo.commit({"a.py": "def old(): ...\n"})
    assert symbols(repo, "--at", "HEAD") == ["old"]
    repo.text("replay")
    assert not list((repo.store / "views" / "graph").iterdir())


def test_a_read_only_store_answers_for_what_it_holds(edited, monkeypatch):
    repo, position, _ = edited
    repo.text("history", "--commits", "1")
    unswept = repo.commit()
    opened = Log.open
    monkeypatch.setattr(Log, "open", lambda folder: opened(folder, readonly=True))
    assert symbols(repo, "--at", position) == symbols(repo, "--at", "HEAD~2") == ["old"]
    assert not list((repo.store / "views" / "graph").glob("past-*"))
    assert "cannot be written" in repo.call("outline", "a.py", "--at", unswept).stderr


def test_the_past_survives_lost_and_damaged_views(edited):
    repo, position, _ = edited
    expected = repo.json("callers", "old", "--at", position)["results"]
    for segment in (repo.store / "views" / "graph").glob("*.segment"):
        data = segment.read_bytes()
        segment.write_bytes(bytes(len(data) // 2) + data[len(data) // 2 :])
    assert repo.json("callers", "old", "--at", position)["results"] == expected
    shutil.rmtree(repo.store / "views")
    assert repo.json("callers", "old", "--at", position)["results"] == expected
