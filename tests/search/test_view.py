"""The view follows the log, is shared, and survives what can happen to files and processes."""

import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from wakeline.events.log import Log
from wakeline.projections.search import batches, building, view

WORDS = ["invoice", "orbit", "harvest", "lantern", "glacier", "violin", "compass", "meadow"]


def best(repo, query):
    return repo.json("search", query)["results"][0]["symbol"]


def shards(repo):
    return sorted(folder for folder in repo.store.glob("views/search/*/*") if folder.is_dir())


def imported_by(repo, *args):
    script = "import sys; from wakeline import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-P", "-c", script, *args, "--store", repo.store]
    modules = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True).stdout.split()
    return {"numpy", "faiss", "tantivy", "tokenizers"}.intersection(modules)


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_it_holds_what_a_fresh_one_does(shop, seed):
    chance, files = random.Random(seed), {}
    for _ in range(8):
        path = f"m{chance.randrange(5)}.py"
        names = [] if path in files and chance.random() < 0.3 else chance.sample(WORDS, chance.randint(1, 4))
        shop.write({path: "".join(f"def {name}():\n    pass\n" for name in names) or None})
        files = {each: held for each, held in (files | {path: names}).items() if held}
        word = chance.choice(WORDS)
        rows = shop.json("search", word)["results"]
        assert {row["path"] for row in rows if row["symbol"] == word} == {p for p in files if word in files[p]}
        assert len(shards(shop)) <= view.SMALL_SHARDS_MAX + 1
    assert "vector equals the log" in shop.text("replay", "--check")


def test_a_worktree_shares_the_shards_and_answers_for_itself(shop):
    shop.text("index")
    (base,) = shards(shop)
    worktree = shop.worktree("feature")
    worktree.text("index")
    assert (best(worktree, "resize image"), shards(shop)) == ("resize_image", [base])
    worktree.write({"shop/media.py": "def crop_image(image):\n    pass\n"})
    assert (best(worktree, "resize image"), best(shop, "resize image")) == ("crop_image", "resize_image")
    assert (len(shards(shop)), base.exists()) == (2, True)


def test_only_a_search_or_a_large_change_loads_the_libraries(shop):
    shop.text("callers", "digest_of")
    assert shards(shop) == []
    shop.text("index")
    shop.write({"shop/new.py": "def lantern():\n    pass\n"})
    assert imported_by(shop, "index") == set()
    assert best(shop, "lantern") == "lantern"
    before = shards(shop)
    shop.write({f"m{n}.py": "x = 1\n" for n in range(view.SMALL_CHANGE_FILES + 1)})
    shop.text("index")
    assert shards(shop) != before


def test_a_large_repository_is_built_by_workers_in_several_shards(shop, monkeypatch):
    monkeypatch.setattr(batches, "FILES_A_JOB_MAX", 2)
    monkeypatch.setattr(batches, "POOLED_FILES_MIN", 2)
    assert best(shop, "where are passwords verified") == "verify_password"
    assert len(shards(shop)) > 2


def test_a_first_index_builds_it_in_a_worker_while_the_graph_is_resolved(shop, monkeypatch):
    monkeypatch.setattr(view, "AHEAD_FILES_MIN", 2)
    with mock.patch.object(building, "write_shards", side_effect=AssertionError("built again in this process")):
        shop.json("index")
        assert best(shop, "where are passwords verified") == "verify_password"
    assert shop.json("replay", "--check")


def test_a_shard_holds_a_bounded_number_of_documents(shop, monkeypatch):
    monkeypatch.setattr(building, "SHARD_DOCUMENTS_MAX", 6)
    assert best(shop, "where are passwords verified") == "verify_password"
    assert len(shards(shop)) > 2


def test_damage_to_any_file_is_mended(shop):
    expected = shop.json("search", "password")["results"]
    for pattern in ("manifest", "*.idx", "vectors.faiss", "documents.npy", "meta.json", "../*.head"):
        file = next(shards(shop)[0].glob(pattern))
        data = bytearray(file.read_bytes())
        data[len(data) // 2] ^= 0xFF
        file.unlink()
        file.write_bytes(data)
        assert shop.json("search", "password")["results"] == expected
    (shards(shop)[0] / "words.npy").unlink()
    assert "damaged" in shop.json("search", "password")["notes"][0]


def test_replay_finds_a_view_that_is_wrong_and_rebuilds_it(shop):
    with mock.patch("wakeline.projections.search.building.as_utf8", lambda data: data.replace(b"coupon", b"ticket")):
        shop.text("index")
    done = shop.call("replay", "--check", "--json")
    differences = {row["view"]: row["differences"] for row in json.loads(done.stdout)["results"]}
    assert (done.returncode, differences["graph"], differences["vector"]) == (1, [], ["shop/cart.py"])
    shop.text("replay")
    assert shop.call("replay", "--check").returncode == 0


def test_a_killed_build_leaves_nothing_that_is_trusted(shop):
    script = (
        "import os, sys; from wakeline import cli; from wakeline.projections.search import building;"
        "building.write_checked = lambda *_: os.kill(os.getpid(), 9); cli.main(sys.argv[1:])"
    )
    command = [sys.executable, "-P", "-c", script, "index", "--store", shop.store]
    assert subprocess.run(command, cwd=shop.root).returncode == -9
    (unfinished,) = shards(shop)
    assert (best(shop, "coupon"), unfinished.exists()) == ("Cart.apply_discount", False)


def test_a_build_that_cannot_write_names_the_disk(shop):
    script = (
        "import resource, sys; from wakeline import cli;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); exit(cli.main(sys.argv[1:]))"
    )
    shop.text("find", "Cart")
    command = [sys.executable, "-P", "-c", script, "search", "coupon", "--store", shop.store]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True)
    assert (done.returncode, "whose disk may be full" in done.stderr) == (2, True), done.stderr
    assert best(shop, "coupon") == "Cart.apply_discount"


def test_eight_processes_build_it_once(shop):
    shop.text("find", "Cart")
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: shop.run("search", "coupon"), range(8)))
    assert {(done.returncode, done.stdout) for done in answers} == {(0, shop.text("search", "coupon"))}
    assert len(shards(shop)) == 1


@pytest.mark.parametrize("is_built", [True, False])
def test_a_read_only_store_answers_and_is_left_alone(shop, monkeypatch, is_built):
    shop.text("index")
    for lock in shop.store.glob("views/search/*/*/*.lock"):
        lock.unlink()
    if not is_built:
        shutil.rmtree(shop.store / "views/search")
    shop.write({"shop/new.py": "def lantern():\n    pass\n"})
    before, open_log = sorted(shop.store.glob("views/search/**/*")), Log.open
    monkeypatch.setattr(Log, "open", lambda folder: open_log(folder, readonly=True))
    answer = shop.json("search", "coupon")
    assert (answer["results"][0]["symbol"], "may be stale" in answer["notes"][0]) == ("Cart.apply_discount", True)
    assert sorted(shop.store.glob("views/search/**/*")) == before
