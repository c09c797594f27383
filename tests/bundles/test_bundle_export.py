import csv
import json
import re
import sqlite3
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path

import pytest

from support.authorship import writer
from support.bundles import events_of, every_byte, opened
from support.hooks import CART, PRICES
from support.repo import Repo
from support.swarms import PROJECT, TEXT, run_plan, swap, task
from wakeline.events.log import Log
from wakeline.events.references import named_by
from wakeline.surfaces.bundles import database, report
from wakeline.surfaces.bundles.contents import TYPES
from wakeline.surfaces.bundles.tables import cell


def exported(repo, file, *words):
    repo.text("audit", "export", file, *words)
    return file


def test_a_bundle_holds_no_byte_of_another_repository(team, ann):
    bundle = opened(team.bundles["ann"], team.keys["ann"])
    data, log = every_byte(bundle), Log.open(ann.store / "log")
    assert b"Raise the tax" in data and b"quokka" not in data.lower()
    hidden = [each for each in log.read() if each.position not in bundle.positions]
    assert len(hidden) > 10 and not any(log.leaf(each.position) in data for each in hidden)
    (bound,) = (each.fields for each in hidden if b"quokka" in each.fields.get("path", b""))
    assert not any(bound[name].encode() in data for name in ("repository", "checkout"))
    outside = [log.blobs.get(hash) for hash in set(log.blobs.hashes()) - bundle.blobs - bundle.listings]
    assert len(outside) > 10 and not any(blob in data for blob in outside if len(blob) > 20)
    assert b"def connect" not in data


@pytest.mark.parametrize("suffix", ["html", "jsonl", "csv", "sqlite"])
def test_nor_does_any_other_format(ann, tmp_path, suffix):
    data = exported(ann, tmp_path / f"out.{suffix}").read_bytes()
    assert b"Raise the tax" in data and b"quokka" not in data.lower()


def test_the_prose_of_an_agent_of_two_repositories_is_withheld_from_both(team, ann, tmp_path):
    private = Repo(team.private.root, ann.store)
    assert "withheld" in private.text("audit", "export", tmp_path / "q.bundle")
    data = every_byte(opened(tmp_path / "q.bundle", team.keys["ann"]))
    assert b"quokka reason" in data and b"quokka plan" not in data and b"tax" not in data.lower()


def test_every_kind_that_a_timeline_tells_of_a_repository_can_be_exported():
    from wakeline.projections.audit import kinds

    told = {name for name, kind in kinds._KINDS.items() if kind not in (kinds.ROUTINE, kinds.STORE)}
    assert told - TYPES.keys() == set()


def test_a_period_has_its_edits_with_their_reasons_and_no_others(team, ann, tmp_path):
    made = [row["time"] for row in ann.json("log", "--limit", "0")["results"] if row["type"] == "EditMade"]
    file = exported(ann, tmp_path / "one.bundle", "--since", made[1], "--until", made[1])
    bundle = opened(file, team.keys["ann"])
    types = [each.type for each in events_of(bundle)]
    assert types.count("EditMade") == 1 and {"Prompted", "EntryRecorded", "CommitsLinked"} <= set(types)
    assert b"math.ceil" not in every_byte(bundle)
    central = Repo(team.auditor.root, tmp_path / "central")
    central.text("audit", "import", file, "--key", team.keys["ann"])
    row = writer(central, PRICES, "amount * 3")
    assert (row["prompt"], row["decisions"][0]["text"], row["model"]) == ("Raise the tax", "Tax is 3", "opus")


def test_a_run_has_its_tasks_and_no_other_work(repo, tmp_path):
    repo.commit(PROJECT)
    repo.text("decide", "Quokka decision", "--why", "another matter")
    run = run_plan(repo, task("loud", "shout", swap("upper", "title")))["run"]
    key = repo.json("audit", "export", tmp_path / "run.bundle", "--run", run[:7])["key"]
    bundle = opened(tmp_path / "run.bundle", key)
    assert b"quokka" not in every_byte(bundle).lower() and bundle.omitted == 0
    repo.git("merge", "--quiet", f"{run}-result")
    central = Repo(repo.root, tmp_path / "central")
    central.text("audit", "import", tmp_path / "run.bundle", "--key", key)
    row = writer(central, TEXT, "title()")
    assert (row["run"], row["task"]) == (run, {"id": f"{run}/loud", "text": "The goal of loud"})
    here, there = ([row["text"] for row in it.json("timeline", "--run", run)["results"]] for it in (repo, central))
    assert here == there and "passed" in " ".join(there)


def test_what_is_erased_stays_out_and_the_bundle_verifies(team, ann, gathered, tmp_path):
    (row,) = ann.json("timeline", "--kind", "decision")["results"]
    decision = Log.open(ann.store / "log").get(row["position"])
    ann.text("audit", "erase", "--event", decision.position)
    bundle = opened(file := exported(ann, tmp_path / "later.bundle"), team.keys["ann"])
    assert b"/C calc" not in every_byte(bundle)
    assert set(bundle.manifest.erased) == {hash for _, hash, _ in named_by(decision)}
    assert f"audit erase --blob {bundle.manifest.erased[0].hex()}" in gathered.text("audit", "import", file)


def test_json_lines_has_texts_in_full_and_imported_rows(team, gathered, tmp_path):
    data = exported(gathered, tmp_path / "OUT.JSONL").read_bytes()
    rows = list(map(json.loads, data.splitlines()))
    assert data.isascii() and b"\x1b" not in data
    assert next(row for row in rows if row["kind"] == "decision")["prose"] == ["Tax is 3", team.nasty]
    edits = [(row["agent"], row["origin"], row["paths"]) for row in rows if row["kind"] == "edit"]
    assert edits[2:4] == [("roamer", team.origins["ann"], [CART]), ("ben", team.origins["bob"], [PRICES])]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whatever_the_separator(ann, tmp_path, delimiter):
    with open(exported(ann, tmp_path / "out.csv"), encoding="utf-8-sig", newline="") as file:
        cells = [each for row in csv.reader(file, delimiter=delimiter) for each in row]
    assert any("cmd|" in each for each in cells)
    assert not any(each.lstrip().startswith(tuple("=+-@")) or "\x1b" in each for each in cells)


def test_cells():
    typed = ["=1", " @x", "\uff1d1", "a;-1", "1e5", "a - b", "a\r\n+b", "\r=1"]
    assert list(map(cell, typed)) == ["'=1", "' @x", "'\uff1d1", "a;'-1", "'1e5", "a - b", "a\n'+b", "\\r=1"]
    assert len(cell("\U0001f600" * 20_000).encode("utf-16-le")) < 2 * 32_767


def test_the_report_has_text_as_text_and_fetches_nothing(gathered, tmp_path):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(exported(gathered, tmp_path / "out.html").read_text())
    assert not {"script", "link", "img"} & {tag for tag, _ in tags}
    ids = {f"#{each['id']}" for _, each in tags if "id" in each}
    assert {each["href"] for _, each in tags if "href" in each} <= ids
    assert "<script>alert(1)</script> \\x1b[2J\\u202e" in "".join(texts) and "+    return amount * 3" in texts


def test_the_database_answers_the_queries_of_the_manual_which_names_each_column(ann, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text()
    with closing(sqlite3.connect(exported(ann, tmp_path / "out.sqlite"))) as tables:
        callers, decided = (tables.execute(each).fetchall() for each in re.findall(r"(?s)```sql\n(.*?)```", manual))
        assert (callers, decided) == ([(PRICES, 7, "gross")], [("ada", "opus", PRICES, "Tax is 3")])
        assert tables.execute("SELECT text, symbol FROM memory JOIN memory_about ON memory = id").fetchall() == [
            ("Tax is 3", "tax")
        ]
        assert tables.execute("PRAGMA foreign_key_check").fetchall() == []
        for table in re.findall(r"CREATE TABLE (\w+)", database.SCHEMA):
            (line,) = (line for line in manual.split("\n") if line.startswith(f"| `{table}` |"))
            assert [row[1] for row in tables.execute(f"PRAGMA table_info({table})") if f"`{row[1]}`" not in line] == []


def test_bad_requests_say_why_and_write_nothing(ann, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    (kept := folder / "kept.csv").write_text("mine")
    monkeypatch.setattr(report, "ENTRIES_MAX", 2)
    cases = {
        "must name a format": [folder / "a.pdf"],
        "--force": [kept],
        "no folder": [folder / "none/a.csv"],
        "is after": [folder / "a.csv", "--since", "2020-01-02", "--until", "2020-01-01"],
        "no ISO time": [folder / "a.csv", "--since", "monday"],
        "runs from": [folder / "a.bundle", "--until", "2020-01-01"],
        "nothing of": [kept, "--force", "--until", "2020-01-01"],
        "no run": [folder / "a.bundle", "--run", "run-none"],
        "at most 2": [folder / "a.html"],
    }
    for cause, words in cases.items():
        done = ann.call("audit", "export", *words)
        assert done.returncode in (2, 3) and cause in done.stderr
    assert list(folder.iterdir()) == [kept] and kept.read_text() == "mine"
