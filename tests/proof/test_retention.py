from datetime import date, timedelta

import pytest

from support.audit import files_holding

OLD = {"a.py": "def first_draft():\n    return 1\n", "lib/b.py": "def early_idea():\n    return 2\n"}
NEW = {"a.py": "def second():\n    return 1\n", "lib/b.py": "def third():\n    return 2\n"}
PRUNE = ("audit", "prune", "--older-than", "0")


@pytest.fixture
def changed(repo):
    for files in (OLD | {"same.py": "def same(): ...\n"}, NEW):
        repo.commit(files)
        repo.text("find", "same")
    return repo


def test_superseded_versions_go_and_come_back_when_they_are_checked_out_again(changed):
    then = changed.json("log", "--type", "CheckoutIndexed")["results"][0]["position"]
    assert changed.json("audit", "prune", "--older-than", "1")["blobs"] == 0
    planned, done = changed.json(*PRUNE, "--dry-run"), changed.text(*PRUNE)
    assert (planned["blobs"], planned["files"]) == (4, 2) and "pruned 4 blobs" in done and "lacks up to 2 files" in done
    changed.text("audit", "compact")
    assert files_holding(changed.store, "first_draft") == []
    assert changed.json("audit", "verify")["tombstones"] == 4
    assert "pruned" in changed.text("find", "same", "--at", f"@{then}")
    changed.git("checkout", "--quiet", "HEAD~")
    assert "return 1" in changed.text("show", "first_draft")
    assert changed.json("audit", "verify")["tombstones"] == 0
    changed.text("replay", "--check")


def test_what_another_checkout_has_stays(changed):
    other = changed.worktree("other")
    other.write({"a.py": OLD["a.py"]})
    other.text("find", "same")
    assert changed.json(*PRUNE)["blobs"] == 2
    assert "return 1" in other.text("show", "first_draft")


def test_a_source_that_is_pruned_while_its_facts_stay_is_stored_again(repo):
    for word in ("one", "two", "one"):
        repo.write({"a.py": f"def total():\n    # {word}\n    return 1\n"})
        assert f"# {word}" in repo.text("show", "total")
        assert repo.json(*PRUNE)["blobs"] <= 1
    assert repo.json("log", "--type", "BlobsPruned")["total"] == 2


def test_pruning_says_how_many_edits_lose_their_diff(changed):
    changed.text("edit", "a.py", "--old", "return 1", "--new", "return 5")
    changed.text("find", "same")
    assert "`why` loses the diff of 1 edits" in changed.text(*PRUNE)
    assert "user" in changed.text("why", "second")


def test_a_hold_keeps_its_paths_and_its_period_from_pruning_and_erasing(changed):
    earlier, later = (str(date.today() + timedelta(days)) for days in (-2, 2))
    for flags in (("--until", earlier), ("--since", later, "--path", "lib/")):
        changed.text("audit", "hold", "another time", *flags)
    other = changed.sibling("other")
    other.write({"a.py": "def elsewhere(): ...\n"})
    other.text("find", "elsewhere")
    other.text("audit", "hold", "another repository")
    hold = changed.json("audit", "hold", "incident 41", "--path", "lib/", "--until", later)
    assert hold["versions"] == 2 and "lib/ until" in changed.text("audit", "hold")
    pruned = changed.json(*PRUNE)
    assert (pruned["blobs"], pruned["held"]) == (2, 2)
    refusal = changed.call("audit", "erase", "--path", "lib/b.py")
    assert (refusal.returncode, hold["id"] in refusal.stderr) == (1, True)
    changed.text("audit", "hold", "--release", hold["id"])
    assert changed.json(*PRUNE)["blobs"] == 2
    assert changed.json("audit", "erase", "--path", "lib/b.py", "--force")["blobs"] == 3


def test_the_settings_give_the_period_and_bad_input_changes_nothing(changed):
    head = changed.json("log")["total"]
    for words, status in (
        (["prune"], 2),
        (["prune", "--older-than", "-1"], 2),
        (["prune", "--older-than", "nan"], 2),
        (["hold", " "], 2),
        (["hold", "why", "--since", "01/02/2026"], 2),
        (["hold", "why", "--since", "2026-02-01", "--until", "2026-01-01"], 2),
        (["hold", "--release", "h1"], 3),
    ):
        assert changed.call("audit", *words).returncode == status, words
    assert changed.json("log")["total"] == head
    (changed.store / "settings.toml").write_text("[audit]\nretain_days = 0\n")
    assert changed.json("audit", "prune")["blobs"] == 4
