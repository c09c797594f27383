"""Backup, restore and compaction."""

from subprocess import TimeoutExpired

import pytest

from support.audit import files_holding, tamper
from support.notes import output, start
from support.repo import Repo
from wakeline.events.copying import install, sole_use
from wakeline.events.database import EVENTS, number
from wakeline.events.log import Log

WRITE_UNTIL_TOLD = """
    import select
    log, count = Log.open(folder), 0
    print(flush=True)
    while not select.select([sys.stdin], [], [], 0.002)[0]:
        log.blobs.put([blob := pack(b"%d" % count)])
        log.append([("a", Noted(count, blob.hash)), ("b", Noted(count))], actor="writer")
        count += 1
    print(count)
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("wakeline.events.copying.PATIENCE_SECONDS", 0.1)


@pytest.fixture
def used(repo):
    repo.write({"a.py": "def total():\n    return 1\n"})
    repo.text("task", "add", "count in cents")
    return repo


def damage(store):
    tamper(store, lambda rows: rows | {EVENTS + number(3): rows[EVENTS + number(3)] + b"!"})


def test_a_backup_and_its_restore_are_of_one_moment_while_a_writer_goes_on(used, tmp_path):
    used.text("audit", "checkpoint", "--to", tmp_path / "kept")
    (used.store / "settings.toml").write_text("[audit]\nretain_days = 30\n")
    writer, restored = start(WRITE_UNTIL_TOLD, used.store / "log"), Repo(used.root, tmp_path / "restored")
    try:
        writer.stdout.readline()
        size = used.json("backup", tmp_path / "backup")["events"]
        assert restored.json("restore", tmp_path / "backup")["events"] == size
        busy = used.call("audit", "compact")
        assert (busy.returncode, f" {writer.pid})" in busy.stderr) == (1, True)
    finally:
        written = int(output(writer))
    original, copy = Log.open(used.store / "log"), Log.open(restored.store / "log")
    assert 0 < copy.stream_version("a") == copy.stream_version("b") < written == original.stream_version("a")
    assert copy.root(size) == original.root(size) and copy.get(size + 1).type == "LogRestored"
    assert all(copy.blobs.has(each.fields["blob"]) for each in copy.read_stream("a"))
    assert restored.json("audit", "verify", "--checkpoint", tmp_path / "kept")["verified"]
    assert "count in cents" in restored.text("task") and restored.json("find", "total")["total"] == 1
    assert "retain_days" in (restored.store / "settings.toml").read_text()
    assert files_holding(tmp_path / "backup", "PRIVATE KEY") == []


def test_a_damaged_log_is_neither_copied_nor_compacted_and_a_backup_replaces_it(used, tmp_path):
    used.text("backup", tmp_path / "backup")
    damage(used.store)
    damaged = (used.store / "log" / "data.mdb").read_bytes()
    for words in (["audit", "verify"], ["audit", "compact"], ["backup", tmp_path / "second"]):
        done = used.call(*words)
        assert (done.returncode, "the first bad position is @3" in done.stdout) == (1, True)
    assert not list(tmp_path.glob("*second*"))
    assert "--replace" in used.call("restore", tmp_path / "backup").stderr
    used.text("restore", tmp_path / "backup", "--replace")
    assert [each.read_bytes() for each in used.store.glob("replaced/*/log/data.mdb")] == [damaged]
    assert used.json("audit", "verify")["verified"] and used.json("audit", "checkpoint")["size"]


def test_bad_input_loses_nothing(used, tmp_path):
    used.text("backup", backup := tmp_path / "backup")
    for words in (["backup", backup], ["backup", used.store / "in"], ["restore", tmp_path], ["restore", used.store]):
        assert used.call(*words).returncode == 2, words
    damage(backup)
    before = used.json("audit", "checkpoint")["root"]
    assert used.call("restore", backup, "--replace").returncode == 1
    assert used.json("audit", "checkpoint")["root"] == before


def test_compaction_keeps_every_root_and_idempotency_key_and_clears_an_interrupted_one(used):
    before = used.json("audit", "checkpoint")
    (leftover := used.store / "log" / "draft" / "log").mkdir(parents=True)
    (leftover / "data.mdb").write_text("half written")
    used.text("audit", "compact")
    log = Log.open(used.store / "log")
    assert not leftover.parent.exists() and used.json("audit", "verify")["events"] == before["size"] + 1
    assert log.find(f"request/{log.last('requests/memory').position}")


def test_a_process_that_opens_the_log_meanwhile_waits_and_gets_the_new_file(tmp_path):
    for name, count in (("live", 1), ("new", 2)):
        output(start(f"Log.open(folder).append([('a', Noted(0))] * {count}, actor='me')", tmp_path / name))
    with sole_use(tmp_path / "live"):
        reader = start("print(flush=True); print(Log.open(folder).head)", tmp_path / "live")
        reader.stdout.readline()
        with pytest.raises(TimeoutExpired):
            reader.wait(0.2)
        install(tmp_path / "new", tmp_path / "live")
    assert output(reader) == "2\n"
