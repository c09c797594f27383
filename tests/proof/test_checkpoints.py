"""Checkpoints, keys and proofs, through the commands."""

import json
import shutil
import stat
import time

import pytest
from msgspec.structs import replace

from support.audit import events_in, rewritten, tamper
from support.repo import Repo
from wakeline.actors.hosts.client import Client
from wakeline.actors.memory.actor import Memory
from wakeline.errors import WakelineError
from wakeline.events.log import Log
from wakeline.workspace.store import Store

REF = "refs/wakeline/checkpoints"


@pytest.fixture
def noted(repo):
    for number in range(2):
        repo.text("send", "coordinator", f"word {number}")
    return repo


@pytest.fixture
def kept(noted, tmp_path):
    (file := tmp_path / "kept.checkpoint").write_text(noted.text("audit", "checkpoint"), "utf-8")
    return file


def settings(repo, **keys):
    (repo.store / "settings.toml").write_text("[audit]\n" + "".join(f'{k} = "{v}"\n' for k, v in keys.items()))


def refused(repo, status, *words):
    done = repo.call(*words)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_log_that_has_only_grown_verifies_however_its_checkpoint_was_saved(noted, kept):
    size, note = noted.json("log")["total"], kept.read_text("utf-8")
    assert note.split("\n")[1] == str(size)
    noted.text("send", "coordinator", "later")
    for saved in (note.replace("\n", "\r\n").encode("utf-16"), f"\n{note.strip()}".encode("utf-8-sig")):
        kept.write_bytes(saved)
        answer = noted.json("audit", "verify", "--checkpoint", kept)
        assert (answer["verified"], answer["covered"]) == (True, size)
        assert f"events after @{size}" in answer["notes"][0]


@pytest.mark.parametrize(
    ("forge", "complaint"),
    [(lambda events: events[:-1], "cut short"), (lambda events: [replace(e, actor="x") for e in events], "rewritten")],
)
def test_a_forged_log_fails_and_is_never_signed(noted, kept, forge, complaint):
    tamper(noted.store, lambda rows: rewritten(rows, forge(events_in(rows))))
    assert "does not extend" in refused(noted, 1, "audit", "checkpoint")
    (noted.store / "keys" / "last.checkpoint").unlink()
    assert "would pass" in noted.text("audit", "verify")
    assert complaint in refused(noted, 1, "audit", "verify", "--checkpoint", kept)
    before = kept.read_bytes()
    assert "does not extend" in refused(noted, 1, "audit", "checkpoint", "--to", kept)
    assert kept.read_bytes() == before


def test_a_log_that_is_emptied_or_gone_is_reported_and_not_made_again(noted, kept):
    copy = Repo(noted.root, noted.store.with_name("copy"))
    shutil.copytree(noted.store, copy.store)
    (file := copy.store / "log" / "data.mdb").write_bytes(b"")
    assert "its file is empty" in refused(copy, 1, "audit", "verify")
    assert file.read_bytes() == b""
    shutil.rmtree(copy.store)
    assert "there is no log" in refused(copy, 1, "audit", "verify", "--checkpoint", kept)
    assert "there is no log" in refused(copy, 2, "audit", "verify")
    assert not copy.store.exists()


def test_an_unknown_key_fails_until_it_is_named_or_trusted(noted, kept):
    key = noted.text("audit", "key").strip()
    shutil.rmtree(noted.store / "keys")
    assert "signed by an unknown key" in refused(noted, 1, "audit", "verify", "--checkpoint", kept)
    assert noted.json("audit", "verify", "--checkpoint", kept, "--key", key)["verified"]
    noted.text("audit", "key", "--trust", key)
    assert noted.json("audit", "verify", "--checkpoint", kept)["verified"]


def test_a_rotated_key_verifies_its_checkpoints_until_it_is_revoked(noted, kept):
    old, new = noted.json("audit", "key")["key"], noted.json("audit", "key", "--rotate")["key"]
    assert old != new and noted.json("audit", "checkpoint")["key"] == new
    assert noted.json("audit", "verify", "--checkpoint", kept)["verified"]
    assert "is the signing key" in refused(noted, 2, "audit", "key", "--revoke", new)
    noted.text("audit", "key", "--revoke", old)
    assert "unknown key" in refused(noted, 1, "audit", "verify", "--checkpoint", kept)
    assert noted.json("audit", "verify")["verified"]
    assert (noted.text("audit", "key", "--list"), noted.json("log", "--type", "KeyChanged")["total"]) == (f"{new}\n", 2)


def test_a_key_kept_elsewhere_is_needed_to_sign_but_not_to_verify(noted, kept, tmp_path):
    settings(noted, key=(file := tmp_path / "key.pem"))
    assert "is not there" in refused(noted, 2, "audit", "checkpoint")
    noted.text("audit", "key", "--rotate")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and not list(noted.store.rglob("*.pem"))
    assert "is not replaced" in refused(noted, 2, "audit", "key", "--rotate")
    noted.text("audit", "checkpoint", "--to", kept)
    file.write_text("ssh-ed25519 AAAA")
    assert "not an Ed25519 private key" in refused(noted, 2, "audit", "checkpoint")
    assert noted.json("audit", "verify", "--checkpoint", kept)["verified"]


def test_a_ref_keeps_every_checkpoint_so_a_later_one_hides_no_forgery(noted):
    noted.text("audit", "checkpoint", "--ref", REF)
    noted.text("send", "coordinator", "later")
    note = noted.text("audit", "checkpoint", "--ref", REF)
    assert (noted.git("log", "-1", "--format=%B", REF), noted.git("rev-list", "--count", REF)) == (note.strip(), "2")
    assert noted.json("audit", "verify", "--ref", REF)["verified"] and noted.git("status", "--porcelain") == ""
    tamper(noted.store, lambda rows: rewritten(rows, [replace(each, actor="x") for each in events_in(rows)]))
    (noted.store / "keys" / "last.checkpoint").unlink()
    forged = noted.text("audit", "checkpoint")
    noted.git("update-ref", REF, noted.git("commit-tree", "-p", REF, "-m", forged, f"{REF}^{{tree}}"))
    assert "rewritten" in refused(noted, 1, "audit", "verify", "--ref", REF)


def test_a_checkpoint_replaces_nothing_else_and_stays_out_of_the_store(noted, tmp_path):
    head = noted.commit({"notes.txt": "mine\n"})
    for place, complaint in (
        (("--to", "notes.txt"), "left alone"),
        (("--ref", "refs/heads/main"), "left alone"),
        (("--ref", "main"), "full name of a ref"),
        (("--to", noted.store / "here"), "inside the store"),
        (("--to", tmp_path / "unmounted" / "file"), "no folder"),
    ):
        assert complaint in refused(noted, 2, "audit", "checkpoint", *place)
    assert (noted.git("rev-parse", "HEAD"), noted.git("status", "--porcelain")) == (head, "")
    assert "there is no" in refused(noted, 2, "audit", "verify", "--ref", REF)
    assert "cannot read" in refused(noted, 2, "audit", "verify", "--checkpoint", "missing")
    assert "not a signed note" in refused(noted, 1, "audit", "verify", "--checkpoint", "notes.txt")


def test_the_schedule_asks_once_a_tick_and_the_memory_actor_writes_to_each_place(noted, tmp_path):
    store, now, hour = Store(noted.store), time.time_ns(), 3600 * 10**9
    actor = Memory(store, log := Log.open(store.log_folder))
    assert actor.due(now) == {}
    settings(noted, checkpoint_file="../latest", checkpoint_repository=noted.root)
    keys = [key for time_ns in (now, now + 1, now + hour, now + hour + 1) for key in actor.due(time_ns)]
    assert keys[0] == keys[1] != keys[2] == keys[3]
    (request,) = actor.due(now + hour).values()
    (written,) = Client(store, log, "memory").request("memory", request)
    assert (tmp_path / "latest").read_text("utf-8").strip() == noted.git("log", "--format=%B", REF)
    assert noted.json("audit", "verify")["covered"] == written.event.size == written.position - 1
    settings(noted, schedule="hourly")
    with pytest.raises(WakelineError, match="not a cron schedule"):
        Client(store, log, "memory").request("memory", *actor.due(now).values())


def test_proofs_verify_without_the_store_and_fail_when_altered(noted, kept, tmp_path):
    key, file = noted.json("audit", "key")["key"], tmp_path / "proof"
    noted.text("send", "coordinator", "later")
    auditor, check = Repo(noted.root, tmp_path / "none"), ("audit", "verify", "--proof", file, "--key", key, "--json")
    for words, flags, field, value in (
        (["@3"], [], "size", noted.json("log")["total"]),
        (["3", "--checkpoint", kept], [], "size", int(kept.read_text("utf-8").split("\n")[1])),
        (["--checkpoint", kept], ["--checkpoint", kept], "verified", True),
    ):
        answer = noted.json("audit", "prove", *words)
        file.write_text(answer["proof"], "utf-8")
        assert json.loads(auditor.text(*check, *flags))[field] == value
        file.write_text(answer["proof"].replace(answer["hashes"][0], "A" * 43 + "=", 1), "utf-8")
        assert "the proof does not" in refused(auditor, 1, *check, *flags)
    assert not auditor.store.exists()
    assert "the log has @1 to @" in refused(noted, 3, "audit", "prove", "999")
    assert "covers only" in refused(noted, 3, "audit", "prove", noted.json("log")["total"], "--checkpoint", kept)
