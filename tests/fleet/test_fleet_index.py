"""`fleet index` and `fleet status`, as a user runs them."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from support.tally import wait_until
from wakeline.events.log import Log
from wakeline.projections.fleets import Fleets
from wakeline.workspace.store import Store


def processes_naming(text):
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if any(str(text) in word for word in each.info["cmdline"] or ())]


def test_every_kind_of_member_answers_queries_and_follows_its_source(yard):
    billing, shop, docs = yard.project("billing"), yard.project("shop"), yard.project("docs")
    yard.write({"plain/notes.py": "def plain_total():\n    pass\n"})
    yard.git("clone", "--bare", "docs", "docs.git")
    shop.git("switch", "--create", "release/1.0")
    shop.commit({"refund.py": "def refund():\n    pass\n"})
    shop.git("switch", "main")
    url = shop.root.as_uri()
    yard.list("billing", url, {"repo": url, "branch": "release/1.0"}, "docs.git", "plain", "./billing/")

    rows = yard.index()
    assert {label: (row["status"], row["files"], row["parsed"]) for label, row in rows.items()} == {
        "billing": ("indexed", 1, 1),
        "shop": ("indexed", 1, 1),
        "shop@release/1.0": ("indexed", 2, 1),
        "docs": ("indexed", 1, 1),
        "plain": ("indexed", 1, 1),
    }
    assert rows["docs"]["commit"] == docs.git("rev-parse", "HEAD")
    assert sorted(row["repo"] for row in yard.json("repos")["results"]) == ["billing", "docs", "plain", "shop", "shop"]

    views = sorted(yard.store.glob("views/*/**/*.head")), sorted(yard.store.glob("views/search/*/*"))
    found = billing.json("search", "--all", "total")["results"]
    assert {row["repo"] for row in found if row["symbol"].endswith("_total")} == {"billing", "shop", "docs", "plain"}
    assert yard.json("callers", "shop_total", "-C", rows["shop"]["path"])["results"][0]["symbol"] == "main"
    assert yard.json("search", "refund", "-C", rows["shop@release/1.0"]["path"])["results"][0]["path"] == "refund.py"
    assert views == (sorted(yard.store.glob("views/*/**/*.head")), sorted(yard.store.glob("views/search/*/*")))
    assert not yard.events("IndexRequested")

    indexed = len(yard.events("CheckoutIndexed"))
    assert {row["parsed"] for row in yard.index().values()} == {0}
    assert len(yard.events("CheckoutIndexed")) == indexed

    shop.write({"shop.py": None, "cart.py": "def cart():\n    pass\n"})
    shop.git("add", "--all")
    shop.git("commit", "--amend", "--message", "Rewrite history")
    billing.write({"uncommitted.py": "def draft():\n    pass\n"})
    rows = yard.index()
    assert [label for label, row in rows.items() if row["parsed"]] == ["billing", "shop"]
    assert sorted(os.listdir(rows["shop"]["path"])) == [".git", "cart.py"]
    assert yard.call("find", "shop_total", "-C", rows["shop"]["path"]).returncode == 3
    assert shop.git("status", "--porcelain") == ""

    store = Store(yard.store)
    log = Log.open(store.log_folder)
    assert Fleets.of(store, log).equals_the_log(log)


def test_one_that_fails_or_hangs_stops_no_other(yard, server):
    good = yard.project("good")
    yard.project("unsettled", {"a.py": "", ".wakeline/settings.toml": "colour = 1\n"})
    os.mkfifo(yard.project("stuck").root / ".gitignore")
    good.write({"inner/a.py": ""})
    no_branch = {"repo": "good", "branch": "nope"}
    option = f"--upload-pack=touch {yard.root}/ran"
    failing = ["stuck", server.url("held/slow"), "missing", "unsettled", no_branch, "good/inner", "fleet.yaml"]
    yard.list(*failing, {"repo": option, "branch": "main"}, "good", timeout=8)

    rows = yard.index(status=1)
    assert rows.pop("good")["status"] == "indexed"
    causes = {
        "stuck": "stalled for 8 s",
        "slow": "8 s",
        "missing": "no such folder",
        "unsettled": "colour",
        "good@nope": "nope",
        "inner": "only a folder in the checkout",
        "fleet.yaml": "not a folder",
        "ran@main": "does not exist",
    }
    assert {label: causes[label] in row["error"] for label, row in rows.items()} == dict.fromkeys(causes, True)
    assert not (yard.root / "ran").exists()
    assert not os.listdir(yard.store / "mirrors")
    wait_until(lambda: not processes_naming(yard.root / "stuck") and not processes_naming(server.url("held")))


def test_status_keeps_the_last_success_and_the_last_error_and_a_broken_mirror_is_made_again(yard):
    assert "no fleets yet" in yard.text("fleet", "status")
    shop = yard.project("shop")
    yard.list(shop.root.as_uri())
    first = yard.index()["shop"]

    away = shop.root.rename(yard.root / "away")
    yard.index(status=1)
    (failed,) = yard.json("fleet", "status")["results"]
    assert (failed["status"], failed["commit"], failed["indexed_at"]) == (
        "failed",
        first["commit"],
        first["indexed_at"],
    )
    assert yard.json("find", "shop_total", "-C", first["path"])["total"] == 1

    away.rename(shop.root)
    commit = shop.commit({"cart.py": "def cart():\n    pass\n"})
    for pack in Path(first["path"]).glob(".git/objects/pack/*"):
        pack.unlink()
    Path(first["path"], ".git/HEAD").write_text("torn")
    yard.index()
    (mended,) = yard.json("fleet", "status", "fleet.yaml")["results"]
    assert (mended["commit"], mended["error"], mended["last_error"]) == (commit, None, failed["error"])
    assert yard.json("repos")["total"] == 1

    yard.list(shop.root.as_uri(), "another")
    assert "has changed" in yard.text("fleet", "status")
    assert yard.call("fleet", "status", "other.yaml").returncode == 3


def test_credentials_work_without_a_prompt_and_are_kept_nowhere(yard, server, home, monkeypatch):
    for name in ("inline", "wrong", "helped", "unknown"):
        yard.project(name)
    server.login = "ada:right/horse"
    yard.write({"askpass": f"#!/bin/sh\ntouch {yard.root}/asked\n"})
    (yard.root / "askpass").chmod(0o700)
    monkeypatch.setenv("GIT_ASKPASS", str(yard.root / "askpass"))
    monkeypatch.setenv("GIT_TRACE_CURL", "1")
    yard.git("config", "--global", "credential.helper", "store")
    yard.git("config", "--global", "credential.useHttpPath", "true")
    saved = server.url("helped", "ada:right%2Fhorse") + "\n"
    (home / ".git-credentials").write_text(saved)
    inline, wrong = server.url("inline", "ada:right%2Fhorse"), server.url("wrong", "ada:wrong%2Fhorse")
    yard.list(inline, wrong, server.url("helped", "ada"), server.url("unknown"))

    rows = yard.index(status=1)
    assert [label for label, row in rows.items() if row["status"] == "indexed"] == ["inline", "helped"]
    assert "rejected ada:***" in rows["wrong"]["error"]
    assert "prompts disabled" in rows["unknown"]["error"]
    assert not (yard.root / "asked").exists()
    assert "inline" not in (home / ".git-credentials").read_text()

    log = Log.open(yard.store / "log")
    named = [value for each in log.read() for value in each.fields.values() if isinstance(value, bytes)]
    kept = [log.blobs.get(hash) or b"" for hash in named if len(hash) == 32]
    kept += [path.read_bytes() for path in yard.store.rglob("*") if path.is_file()]
    shown = [yard.text(*words, "--json") for words in (["fleet", "status"], ["repos"], ["log"])]
    assert any(b"/inline" in each for each in kept[: len(named)])
    assert not [each for each in (*kept, repr(rows).encode(), *map(str.encode, shown)) if b"horse" in each]


def test_a_token_in_a_url_and_the_users_own_ssh_command(yard, server, monkeypatch):
    yard.project("tokened")
    yard.write({"ssh": '#!/bin/sh\ntest "$1" = git@host.invalid && exec sh -c "$2"\n'})
    (yard.root / "ssh").chmod(0o700)
    monkeypatch.setenv("GIT_SSH", str(yard.root / "ssh"))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    server.login = "horse:"
    yard.list(server.url("tokened", "horse"), f"git@host.invalid:{yard.project('keyed').root}")
    rows = yard.index()
    assert [row["files"] for row in rows.values()] == [1, 1]
    assert "horse" not in repr(rows)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_the_next_one_finishes(yard, server, ending):
    yard.project("shop")
    yard.list(server.url("held/shop"))
    command = [sys.executable, "-P", "-m", "wakeline", "fleet", "index", "fleet.yaml", "--store", yard.store]
    # Tests that a shell runs in the background ignore SIGINT, and their children would too.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=yard.root, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        assert server.holding.wait(60)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_until(lambda: not processes_naming(server.url("held")))
    assert yard.json("fleet", "status")["fleets"][0]["state"] == "interrupted"
    if ending == signal.SIGKILL:
        server.release.set()
        assert yard.index()["shop"]["files"] == 1
