import json
import subprocess
import sys

import pytest

from support.audit import files_holding
from support.swarms import PROJECT, swap, task, write_plan
from support.tally import wait_until
from support.transcripts import Transcript
from wakeline.actors.hosts.client import Client
from wakeline.errors import NotFound
from wakeline.events.log import Log
from wakeline.events.memory import NOTE, USER_SCOPE, Entry, EntryOffered, EntryRecorded
from wakeline.events.prose import put_prose
from wakeline.surfaces.memory.notes import recall
from wakeline.surfaces.progress import ProgressBar
from wakeline.surfaces.queries.symbols import find
from wakeline.surfaces.resident import Resident
from wakeline.workspace.store import Store

# Nothing marks it as a secret, so redaction lets it through.
SECRET = "zebraquartz9931"
LEAKY = f'def connect(host, word="{SECRET}"):\n    """Opens with {SECRET}."""\n    return host\n'
CLEAN = "def connect(host, word):\n    return host\n"
CALLER = "from db import connect\n\n\ndef main():\n    connect('h')\n"


@pytest.fixture
def leaked(repo):
    repo.write({"db.py": LEAKY, "app.py": CALLER})
    repo.text("find", "connect")
    return repo


def erase(repo, *flags, text=SECRET, status=0):
    done = repo.call("audit", "erase", "--text-from", "-", "--json", *flags, stdin=f"{text}\n")
    assert done.returncode == status, done.stdout + done.stderr
    assert text not in done.stdout + done.stderr
    return json.loads(done.stdout)


def test_a_secret_leaves_every_byte_of_the_store_and_every_proof_holds(leaked, tmp_path):
    leaked.write({"wide.py": f"def wide(word={SECRET!r}): ...\r\n".encode("utf-16")})
    leaked.text("index")
    note = leaked.json("remember", f"staging opens with {SECRET}")["id"]
    leaked.text("send", "other", f"use {SECRET}")
    leaked.text("edit", "db.py", "--old", LEAKY, "--new", CLEAN)
    leaked.text("import", Transcript(tmp_path, cwd=leaked.root).ask(f"try {SECRET}").reply("it works").save())
    leaked.text("search", "connect")
    leaked.write({"wide.py": None})
    leaked.text("audit", "checkpoint", "--to", tmp_path / "kept")
    holding = {path.split("/")[0] for path in files_holding(leaked.store, SECRET)}
    assert holding == {"log", "views", "journal"}

    head, planned = leaked.json("log")["total"], erase(leaked, "--dry-run")
    assert leaked.json("log")["total"] == head
    assert {(row["path"], row["kind"]) for row in planned["results"]} >= {
        *((path, kind) for path in ("db.py", "wide.py") for kind in ("source", "facts")),
        (None, "prose"),
    }
    done = erase(leaked, "--why", "it was pasted")
    assert (done["results"], done["journal_entries"], done["left"]) == (planned["results"], 1, [])
    assert files_holding(leaked.store, SECRET) == ["log/data.mdb"]
    assert "audit compact" in leaked.call("doctor").stdout
    leaked.text("audit", "compact")
    assert files_holding(leaked.store, SECRET) == []

    assert leaked.json("audit", "verify", "--checkpoint", tmp_path / "kept")["tombstones"] == done["blobs"]
    assert leaked.json("callers", "connect")["total"] == 1
    assert f'{note} note "[erased]"' in leaked.text("digest")
    assert "[erased]" in leaked.text("inbox", "--agent", "other")
    assert "[erased]" in leaked.text("chat", "first")
    leaked.text("replay", "--check")
    assert files_holding(leaked.store, SECRET) == []
    erase(leaked, status=3)


def test_it_leaves_the_views_that_are_built_on_demand_and_no_question_brings_it_back(repo, tmp_path):
    first = repo.commit({"old.py": LEAKY, "app.py": CALLER})
    repo.commit({"old.py": None, "db.py": LEAKY})
    repo.commit({"db.py": f"{LEAKY}# swept\n"})
    repo.text("import", transcript := Transcript(tmp_path, cwd=repo.root).ask(f"try {SECRET}").reply("done").save())
    repo.text("decide", f"connect with {SECRET}", "--why", f"{SECRET} is short", "--about", "connect")
    repo.commit({"db.py": CLEAN}, "Take the word out")
    questions = [
        ("query", "MATCH (s:Symbol) RETURN s.signature", "--at", "HEAD~1"),
        ("recall", "connect"),
        ("chat", "--search", "try"),
        ("search", "connect", "--at", "HEAD~1"),
        ("why", "connect"),
    ]
    said = [repo.text(*question) for question in questions]
    assert all(SECRET in each for each in said[:3])
    assert {path.split("/")[1] for path in files_holding(repo.store, SECRET) if path[0] == "v"} >= {"cypher", "graph"}

    done = erase(repo)
    assert any("git still has it, in commits of db.py" in note for note in done["notes"])
    repo.text("import", transcript)
    repo.text("audit", "compact")
    said = [repo.text(*question) for question in [*questions, ("history",), ("diff", first), ("index",)]]
    assert SECRET not in "".join(said) and "erased or pruned" in repo.text("find", "main", "--at", first)
    assert files_holding(repo.store, SECRET) == []
    assert repo.json("audit", "verify")["verified"]


def test_another_parse_of_an_erased_source_stores_no_facts(repo):
    source = f'function connect(word = "{SECRET}") {{}}\nconst password = "Tr0ub4dor3x%s"\n'
    repo.write({"db.js": source % "q"})
    repo.text("find", "connect")
    erase(repo)
    repo.write({"db.js": source % "z", "db.ts": source % "q"})
    assert {row["path"] for row in repo.json("index")["skipped"]} == {"db.js", "db.ts"}
    repo.text("audit", "compact")
    assert files_holding(repo.store, SECRET) == []


def test_the_output_of_a_run_goes_and_a_mirror_is_named(repo, tmp_path):
    repo.commit(PROJECT)
    (tmp_path / "word").write_text(SECRET)
    plan = write_plan(repo, task("loud", "shout", swap("upper", "title"), verify=f"cat {tmp_path / 'word'}"))
    repo.text("swarm", "run", plan)
    outputs = [path for path in files_holding(repo.store, SECRET) if path.startswith("runs/")]
    with Store(repo.store).lock(f"swarm-{outputs[0].split('/')[1]}"):
        assert "swarm cancel" in erase(repo, "--dry-run")["left"][0]["what"]
    assert sorted(erase(repo)["run_files"]) == [str(repo.store / output) for output in outputs]
    repo.text("audit", "compact")
    assert files_holding(repo.store, SECRET) == []

    (remote := repo.sibling("remote")).commit({"db.py": LEAKY})
    (fleet := tmp_path / "fleet.yaml").write_text(json.dumps({"repos": [remote.root.as_uri()]}))
    repo.text("fleet", "index", fleet)
    remote.commit({"db.py": CLEAN})
    repo.text("fleet", "index", fleet)
    (left,) = erase(repo, status=1)["left"]
    assert [left["file"]] == list(map(str, repo.store.glob("mirrors/*"))) and "a mirror" in left["what"]


def test_a_file_that_still_holds_it_is_not_stored_again_and_answers_say_so(leaked):
    assert "db.py still holds it" in erase(leaked)["notes"][0]
    leaked.commit()
    for checkout in (leaked, leaked.worktree("other")):
        assert "db.py was skipped, and is not covered: its content was erased at @" in checkout.text("find", "main")
    leaked.text("replay", "--check")
    leaked.text("audit", "compact")
    assert files_holding(leaked.store, SECRET) == []
    leaked.write({"db.py": CLEAN})
    assert leaked.json("callers", "connect")["total"] == 1


def test_a_cleaned_file_gets_back_the_facts_that_it_shares_with_the_erased_one(repo):
    body = "def total():\n    # {}\n    return 1\n"
    repo.write({"a.py": body.format(SECRET)})
    repo.text("find", "total")
    assert [row["kind"] for row in erase(repo)["results"]] == ["source", "facts"]
    repo.write({"a.py": body.format("x" * len(SECRET))})
    assert repo.json("find", "total")["total"] == 1
    assert repo.json("audit", "verify")["tombstones"] == 1


def test_a_path_takes_its_versions_in_this_repository_but_no_empty_one(repo):
    other = repo.sibling("other")
    other.write({"db.py": CLEAN})
    other.text("find", "connect")
    for content in ("", f'password = "Tr0ub4dor3xq"\n{LEAKY}', LEAKY):
        repo.write({"db.py": content, "__init__.py": "", "app.py": CALLER})
        repo.text("find", "main")
    rows = repo.json("audit", "erase", "--path", "db.py")["results"]
    assert [(row["path"], row["kind"]) for row in rows] == [("db.py", "source"), ("db.py", "facts")] * 2
    assert "db.py was skipped" in repo.text("find", "main") and other.json("find", "connect")["total"] == 1
    repo.text("audit", "compact")
    assert files_holding(repo.store, SECRET) == []


def test_an_entry_takes_each_of_its_wordings_and_an_event_its_prose(repo):
    id = repo.json("remember", f"staging opens with {SECRET}")["id"]
    assert repo.json("remember", f"Staging opens with {SECRET}.")["merged"]
    kept = repo.json("remember", "totals are in cents")["id"]
    repo.text("send", "other", f"use {SECRET}")
    sent = repo.json("log", "--type", "MailSent")["results"][-1]["position"]
    assert repo.json("audit", "erase", "--entry", id.upper(), "--event", f"@{sent}")["blobs"] == 3
    assert [row["id"] for row in repo.json("recall", "totals in cents")["results"]] == [kept]
    erase(repo, status=3)


def test_what_cannot_be_erased_is_listed_and_fails_the_command(leaked):
    leaked.write({f"{SECRET}.py": "x = 1\n"})
    leaked.text("claim", f"{SECRET}.py")
    (leaked.store / "worker.log").write_text(f"... {SECRET} ...")
    left = " ".join(row["what"] for row in erase(leaked, status=1)["left"])
    assert all(part in left for part in ("body of a ClaimGranted", "paths of a CheckoutIndexed", "a file in the store"))
    assert leaked.json("find", "main")["total"] == 1 and leaked.json("audit", "verify")["verified"]


def test_each_line_is_found_by_itself_however_it_is_spelled(repo, tmp_path):
    lines = ["pässwörd-one", 'two"quoted\\line']
    repo.write({"a.py": f"# {lines[0]}\n".encode("latin-1"), "b.py": "# -----BEGIN NOTES-----\n"})
    repo.text("index")
    repo.text("send", "other", json.dumps({"word": lines[1]}))
    (file := tmp_path / "leak").write_bytes("\r\n\r\n  ".join(["-----BEGIN NOTES-----", *lines]).encode("utf-8-sig"))
    rows = repo.json("audit", "erase", "--text-from", file, "--dry-run")["results"]
    assert {row["path"] for row in rows} == {"a.py", None}


def test_bad_input_erases_nothing_and_never_repeats_the_text(leaked):
    head = leaked.json("log")["total"]
    assert "match too much" in erase(leaked, text="retu", status=2)["error"]
    assert "--why is logged" in erase(leaked, "--why", f"leaked {SECRET}", status=2)["error"]
    for words, status in (
        ([], 2),
        (["--text-from", SECRET], 2),
        (["--text-from", "-"], 2),
        (["--blob", "abc"], 2),
        (["--blob", "0" * 64], 3),
        (["--path", "db.py", "--path", "never.py"], 3),
        (["--entry", "n999"], 3),
        (["--event", "999"], 3),
    ):
        done = leaked.call("audit", "erase", *words)
        assert (done.returncode, SECRET in done.stderr) == (status, False), words
    assert leaked.json("log")["total"] == head


def test_a_server_that_stays_up_neither_serves_it_nor_writes_it_into_the_new_views(leaked):
    server = Resident(leaked.root, leaked.store, ProgressBar())

    def recalled():
        return len(server.ask("agent", lambda session: recall(session, SECRET)).sections[0].rows)

    leaked.text("remember", f"staging opens with {SECRET}")
    assert SECRET in repr(server.ask("agent", lambda session: find(session, "connect"))) and recalled() == 1
    erase(leaked)
    assert recalled() == 0
    with pytest.raises(NotFound):
        server.ask("agent", lambda session: find(session, "connect"))
    assert files_holding(leaked.store / "views", SECRET) == []
    assert list((leaked.store / "views").iterdir()) == [Store(leaked.store).views_folder]
    refusal = leaked.call("audit", "compact")
    assert (refusal.returncode, "open in another process" in refusal.stderr) == (1, True)
    server.close()
    leaked.text("audit", "compact")
    assert files_holding(leaked.store, SECRET) == []


def test_a_watcher_that_stays_up_goes_on_in_the_new_views(leaked):
    command = [sys.executable, "-P", "-m", "wakeline", "watch", "--json", "--store", leaked.store]
    with subprocess.Popen(command, cwd=leaked.root, stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["files"] == 2
            erase(leaked)
            wait_until(lambda: any(Store(leaked.store).views_folder.glob("graph/*.head")))
            assert watcher.poll() is None
        finally:
            watcher.terminate()


def test_an_actor_that_stays_up_forgets_it(leaked):
    store = Store(leaked.store)
    client = Client(store, log := Log.open(store.log_folder), "agent")

    def offer(text):
        return client.request("memory", EntryOffered(USER_SCOPE, Entry(NOTE, put_prose(log.blobs, text))))[0].event

    offer(f"staging opens with {SECRET}")
    offer("totals are in cents")
    erase(leaked)
    assert isinstance(offer(f"staging opens with {SECRET}"), EntryRecorded)
