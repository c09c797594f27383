import json
import shutil

import pytest

from support.audit import files_holding
from support.authorship import edit, writer
from support.hooks import CART, PRICES
from support.repo import Repo


def head(repo):
    return repo.json("log", "--limit", "1")["total"]


def imported_rows(repo):
    return [row for row in repo.json("timeline", "--limit", "0")["results"] if row["origin"]]


def test_a_bundle_is_checked_with_a_key_and_no_store(team, tmp_path):
    nowhere, bundle = Repo(tmp_path, tmp_path / "none"), team.bundles["ann"]
    (row,) = nowhere.json("audit", "import", "--check", bundle, "--key", team.keys["ann"])["results"]
    assert (row["status"], row["origin"], row["omitted"]) == ("verified", team.origins["ann"], 0)
    for words in (["--check", "--key", team.keys["bob"]], ["--check"], []):
        done = nowhere.call("audit", "import", bundle, *words)
        assert done.returncode == 1 and "unknown key" in done.stdout
    assert not nowhere.store.exists()


def test_why_names_the_agent_its_reasons_and_the_signer(team, gathered):
    row = writer(gathered, PRICES, "amount * 3")
    assert (row["agent"], row["origin"], row["model"]) == ("ada", team.origins["ann"], "opus")
    assert team.keys["ann"].startswith(row["signer"]) and row["signer"] in gathered.text("why", "tax")
    assert (row["prompt"], row["decisions"][0]["text"], row["tool_call"]["tool"]) == (
        "Raise the tax",
        "Tax is 3",
        "Edit",
    )
    assert "+    return amount * 3" in row["diff"] and row["blast_zone"] == [{"path": PRICES, "symbol": "gross"}]
    assert [each["subject"] for each in row["commits"]] == ["Raise the tax"]


def test_a_line_is_followed_through_a_squash_and_from_one_developer_to_the_other(team, gathered):
    rows = gathered.json("why", "rounded")["results"]
    assert [(row["agent"], bool(row["lines"])) for row in rows] == [("ben", True), ("ada", False), (None, True)]
    assert [each["commit"] for each in rows[0]["commits"] if each["reachable"]] == [team.squash]
    assert writer(gathered, PRICES, "CURRENCY")["origin"] == team.origins["bob"]
    assert [writer(gathered, PRICES, text)["agent"] for text in ("# Prices", "def gross")] == [None, None]


def test_timelines_are_merged_and_can_be_narrowed(team, gathered, repo):
    edits = gathered.json("timeline", "--kind", "edit")["results"]
    assert [row["agent"] for row in edits] == ["ada", "ada", "roamer", "ben", "ben"]
    for words in (["--agent", "be"], ["--origin", team.origins["bob"]], ["--newest-first", "--limit", "2"]):
        assert {row["agent"] for row in gathered.json("timeline", "--kind", "edit", *words)["results"]} == {"ben"}
    assert gathered.json("timeline", "--file", CART, "--kind", "edit")["total"] == 1
    assert "+CURRENCY = 'EUR'" in gathered.text("replay", "--session", "ben")
    assert "were imported from" in gathered.text("timeline", "--origin", "local")
    assert [gathered.call("timeline", "--origin", name).returncode for name in ("nobody", "wakeline")] == [3, 4]
    repo.commit({PRICES: "def tax(amount):\n    return amount * 3\n"})
    assert imported_rows(Repo(repo.root, gathered.store)) == []


def test_importing_is_idempotent_and_overlaps_merge_in_any_order(team, central, tmp_path):
    other = Repo(central.root, shutil.copytree(central.store, tmp_path / "other"))
    early, late = team.bundles["ann-early"], team.bundles["ann"]
    first = central.json("audit", "import", early)["results"][0]
    assert writer(central, PRICES, "amount * 3")["agent"] == "ada"
    second = central.json("audit", "import", late)["results"][0]
    assert 0 < second["new_events"] == second["events"] - first["events"]
    assert [row["status"] for row in other.json("audit", "import", late, early)["results"]] == ["imported", "known"]
    assert imported_rows(central) == imported_rows(other) != []
    before = head(central)
    assert {row["status"] for row in central.json("audit", "import", early, late)["results"]} == {"known"}
    assert head(central) == before


def test_a_period_that_fills_a_gap_gives_what_the_whole_does(team, ann, central, tmp_path):
    whole = Repo(central.root, shutil.copytree(central.store, tmp_path / "whole"))
    whole.text("audit", "import", team.bundles["ann"])
    times = [row["time"] for row in ann.json("log", "--limit", "0")["results"] if row["type"] == "EditMade"]
    for name, option in (("late", "--since"), ("early", "--until")):
        ann.text("audit", "export", tmp_path / f"{name}.bundle", option, times[2])
        central.text("audit", "import", tmp_path / f"{name}.bundle")
        assert writer(central, CART, "cleared")["agent"] == "roamer"
        assert writer(central, PRICES, "amount * 3")["agent"] == (None if name == "late" else "ada")
    assert imported_rows(central) == imported_rows(whole)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-10], "cut short"),
        (lambda data: data[:100], "cut short"),
        (lambda data: b"", "empty"),
        (lambda data: data + b"\n", "added to"),
        (lambda data: data.replace(b"\n\n", "\n\n\N{EM DASH} other AAAAAAAA\n".encode(), 1), "added to"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "altered"),
        (lambda data: data.replace(b"\n", b"\r\n"), "as text"),
        (lambda data: b"\xef\xbb\xbf" + data, "as text"),
        (lambda data: data.replace(b"bundle 1", b"bundle 2", 1), "upgrade"),
        (lambda data: b"<!doctype html>", "not a bundle"),
    ],
)
def test_one_bad_bundle_stops_them_all(team, central, tmp_path, spoil, cause):
    (bad := tmp_path / "bad.bundle").write_bytes(spoil(team.bundles["ann"].read_bytes()))
    before = (central.store / "log/data.mdb").read_bytes()
    done = central.call("audit", "import", team.bundles["bob"], bad)
    assert done.returncode == 1 and cause in done.stdout and "nothing was imported" in done.stdout
    assert (central.store / "log/data.mdb").read_bytes() == before


def test_what_is_too_large_or_no_file_is_refused_unread(central, tmp_path):
    with open(huge := tmp_path / "huge.bundle", "wb") as file:
        file.truncate(1 << 40)
    assert "at most 256 MiB" in central.call("audit", "import", huge).stdout
    assert [central.call("audit", "import", each).returncode for each in (tmp_path, tmp_path / "none")] == [2, 2]


def test_a_fork_is_refused_whichever_side_is_longer(team, ann, central, tmp_path):
    twin = Repo(ann.root, shutil.copytree(ann.store, tmp_path / "twin"))
    one, other = tmp_path / "one.bundle", tmp_path / "other.bundle"
    for repo, file, notes in ((ann, one, 1), (twin, other, 2)):
        for number in range(notes):
            repo.text("decide", f"{file.stem} {number}", "--why", "no reason")
        repo.text("audit", "export", file)
    for files in ((one, other), (other, one)):
        assert "forked" in central.call("audit", "import", *files).stdout
    central.text("audit", "import", one)
    before = head(central)
    assert [central.call("audit", "import", other, *words).returncode for words in ([], ["--check"])] == [1, 1]
    assert head(central) == before

    for name in ("origin", "last.checkpoint"):
        (twin.store / "keys" / name).unlink()
    key = twin.json("audit", "export", other, "--force")["key"]
    assert central.json("audit", "import", other, "--key", key)["results"][0]["status"] == "imported"


def test_the_store_keeps_working_with_what_it_imported(team, gathered, tmp_path):
    def answers(repo):
        return repo.json("why", PRICES)["results"], imported_rows(repo)

    before = answers(gathered)
    gathered.text("audit", "prune", "--older-than", "0")
    gathered.text("replay")
    assert team.origins["bob"] in gathered.text("replay", "--check")
    gathered.text("backup", tmp_path / "backup")
    restored = Repo(gathered.root, tmp_path / "restored")
    restored.text("restore", tmp_path / "backup")
    assert answers(gathered) == answers(restored) == before

    assert gathered.call("audit", "erase", "--text-from", "-", stdin='cmd|" /C calc').returncode == 0
    gathered.text("audit", "import", team.bundles["ann"])
    gathered.text("audit", "compact")
    assert writer(gathered, PRICES, "amount * 3")["decisions"][0]["why"] == "[erased]"
    assert files_holding(gathered.store, "/C calc") == []
    assert gathered.json("audit", "verify")["verified"]


def test_a_revoked_key_and_the_own_log_are_named(team, gathered, ann):
    gathered.text("audit", "key", "--revoke", team.keys["ann"])
    assert "since revoked" in gathered.text("why", "tax")
    assert gathered.call("audit", "import", team.bundles["ann"]).returncode == 1
    assert ann.json("audit", "import", team.bundles["ann"])["results"][0]["status"] == "own"


def test_a_masked_file_a_removed_symbol_and_an_undone_edit(repo, tmp_path, monkeypatch):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
    # Git keeps only the second, so a commit just before an edit could be taken to follow it.
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00Z")
    repo.commit({"a.py": f"TOKEN = '{secret}'\n\ndef kept():\n    return 10\n\ndef old():\n    return 20\n"})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    edit(repo, "ada", "a.py", "return 10", "return 11")
    edit(repo, "ada", "a.py", "return 11", "return 10")
    edit(repo, "ada", "a.py", "def old():\n    return 20", "def new():\n    return 21")
    repo.commit()
    key = repo.json("audit", "export", tmp_path / "a.bundle")["key"]
    central = Repo(repo.root, tmp_path / "central")
    central.text("audit", "import", tmp_path / "a.bundle", "--key", key)
    assert "+    return 21" in writer(central, "a.py", "return 21")["diff"]
    assert writer(central, "a.py", "return 10")["agent"] is None
    assert json.loads(central.text("why", "old", "--json"))["results"][0]["agent"] == "ada"
    assert files_holding(central.store, secret) == []
