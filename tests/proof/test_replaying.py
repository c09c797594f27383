"""`replay` and `replay --check` on the views that are built on demand."""

import json

import pytest

from wakeline.events.log import Log
from wakeline.projections import folding
from wakeline.projections.checkouts import Checkouts
from wakeline.projections.network import cache
from wakeline.projections.network.table import Table
from wakeline.projections.temporal.commits import SweptCommits
from wakeline.workspace.checked import read_checked, write_checked
from wakeline.workspace.store import Store

CALLS = ("query", "MATCH (a)-[:CALLS]->(b) RETURN a.name, b.name")


@pytest.fixture
def used(repo):
    repo.commit({"a.py": "def one(): ...\ndef two(): one()\n"})
    repo.commit({"a.py": "def one(): two()\ndef two(): ...\n"})
    return repo


def differing(repo):
    done = repo.call("replay", "--check", "--json")
    views = {row["view"] for row in json.loads(done.stdout)["results"] if row["differences"]}
    assert done.returncode == bool(views)
    return views


def test_a_wrong_table_and_the_database_made_from_it_are_found_and_replaced(used):
    right = used.text(*CALLS)
    (file,) = (used.store / "views" / cache.FOLDER).iterdir()
    table = read_checked(file, Table, cache.LAYOUT)
    table.site_bytes = b""
    write_checked(file, table, cache.LAYOUT)
    next((used.store / "views/cypher").iterdir()).unlink()
    assert used.text(*CALLS) != right
    assert differing(used) == {"network", "cypher"}
    (unheard := used.store / "views/unheard").mkdir()
    used.text("replay")
    assert used.text(*CALLS) == right and not unheard.exists()
    assert differing(used) == set()


def test_a_wrong_graph_of_the_past_and_a_wrong_list_of_commits_are_found_and_replaced(used):
    used.text("index")
    right = used.text("callers", "one", "--at", "HEAD~1")
    assert differing(used) == set()
    latest = max(used.store.glob("views/graph/*.segment"), key=lambda file: file.stat().st_mtime_ns)
    data = bytearray(latest.read_bytes())
    data[data.index(b"\x28\xb5\x2f\xfd") + 12] ^= 1
    latest.write_bytes(data)
    assert differing(used) == {"temporal"}
    used.text("replay")
    assert used.text("callers", "one", "--at", "HEAD~1") == right

    log = Log.open(used.store / "log")
    swept = SweptCommits.current(Store(used.store), log, *Checkouts.fold(log).remotes)
    swept.versions, swept.leaf_hash = {}, log.leaf_hash(swept.position)
    write_checked(used.store / "views" / folding.FOLDER / swept.stream.replace("/", "-"), swept, swept.layout)
    assert differing(used) == {"temporal"}
    used.text("replay")
    assert differing(used) == set()


def test_a_worktree_that_is_gone_is_left_out_and_leaves_no_old_graph(used, tmp_path):
    used.text("index")
    used.git("worktree", "add", "--detach", str(side := tmp_path / "side"), "HEAD~1")
    assert used.call("index", side).returncode == 0
    assert str(side) in used.text("replay", "--check")
    used.git("worktree", "remove", str(side))
    segments = set(used.store.glob("views/graph/*.segment"))
    assert str(side) not in used.text("replay", "--check") + used.text("replay")
    assert segments.isdisjoint(used.store.glob("views/graph/*.segment"))
