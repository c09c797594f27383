"""A log written in each released format opens whole. Never regenerate one of these files; add another."""

import gzip
from pathlib import Path

import msgspec
import pytest

from support.merkle import root_of_events
from wakeline.actors.hosts.delivery import raise_failure, results_of
from wakeline.errors import NotFound
from wakeline.events import agents, chat, claims, memory, removals, sessions, signing
from wakeline.events.blobs import digest, pack
from wakeline.events.database import FORMAT
from wakeline.events.hosting import LeaseEnded, LeaseRenewed, LeaseTaken, RequestStarted
from wakeline.events.indexing import CheckoutBound, CheckoutIndexed, IndexRequested, RepositoryRegistered
from wakeline.events.log import Log
from wakeline.events.prose import get_prose
from wakeline.projections.holds import Holds
from wakeline.projections.memory.entries import Entries
from wakeline.projections.swarm.claims import Claims
from wakeline.workspace.store import Store

SOURCE, FACTS, LEAKED, OLD = b"def greet():\n    pass\n", b"facts", b"# leaked\n", b"# old\n"
PROSE = bytes(16) + "caf\u00e9".encode()
MESSAGES = bytes(16) + msgspec.msgpack.encode([["user", 5, "hello", "", False]])
CHANGES = msgspec.msgpack.encode({"a.py": [digest(SOURCE), digest(FACTS), "python/1", None], "b.py": None})
PATHS = msgspec.msgpack.encode(["a.py"])

TEXT, KEYS = digest(PROSE), (("a.py", "greet"),)
STAKE, CLASHES = claims.Stake(KEYS, KEYS, KEYS), (claims.Clash(KEYS[0], 10, "ada", "core"),)
FILES = (claims.EditedFile("a.py", digest(OLD), digest(SOURCE), ("greet",)),)
ABOUT = (memory.Anchor("a.py", "greet", b"shape", True),)
NOTE = memory.Entry("note", TEXT, ABOUT)
DECISION = memory.Entry("decision", TEXT, ABOUT, TEXT, (TEXT,), ("n1",), ("n1",))
TASK = memory.Entry("task", TEXT, requirements=(TEXT,), blockers=("t0",), verify=TEXT)
EVENTS = [
    ("checkouts", RepositoryRegistered("r1", "example.invalid/shop")),
    ("checkouts", CheckoutBound("c1", "r1", b"/srv/caf\xe9", b"/srv/caf\xe9/.git", "mark")),
    ("leases/indexer", LeaseTaken("h1", 100, 0, 60)),
    ("requests/indexer", IndexRequested("c1", None)),
    ("attempts/indexer", RequestStarted(1)),
    ("checkout/c1", CheckoutIndexed("c1", "0" * 40, digest(CHANGES), 1)),
    ("heartbeats/indexer", LeaseRenewed("h1", 90)),
    ("requests/indexer", IndexRequested("c1", digest(PATHS))),
    ("leases/indexer", LeaseEnded("h1")),
    ("requests/coordinator", claims.ClaimRequested("r1", "c1", STAKE, 60, TEXT, True)),
    ("claims", claims.ClaimGranted(10, "ada", "r1", STAKE, True, 60, 1 << 62, TEXT)),
    ("claims", claims.ClaimGranted(11, "ada", "r1", STAKE, False, 60, 1 << 62)),
    ("claims", claims.ClaimsRenewed((10,), 1 << 61)),
    ("claims", claims.ClaimsHandedOver((10,), "bob")),
    ("requests/coordinator", claims.ReleaseRequested((11,), "bob", True)),
    ("claims", claims.ClaimsReleased((11,), "released")),
    ("refusals", claims.ClaimRefused(CLASHES)),
    ("edits/c1", claims.EditProposed("r1", "c1", "call", FILES, STAKE, KEYS, ("rule",), TEXT, KEYS)),
    ("edits/c1", claims.EditMade("r1", "c1", "call", FILES, STAKE, author="ada", means="shell", blast_zone=KEYS)),
    ("edits/c1", claims.ShellEnded("call")),
    ("verdicts", claims.EditPassed()),
    ("verdicts", claims.EditDenied(CLASHES)),
    ("verdicts", claims.ViolationRaised(CLASHES)),
    ("gate", claims.GateSwitched("c1", False, 7)),
    ("agents", agents.AgentJoined("ada")),
    ("agent/ada", agents.AgentSeen("working", "c1", "claude", 100, "bob")),
    ("mail/bob", agents.MailSent("ada", "message", TEXT, "topic")),
    ("mail-cursor/bob", agents.MailCursorMoved(1, 0)),
    ("requests/memory", memory.EntryOffered("r1", NOTE)),
    ("memory/r1", memory.EntryRecorded("n1", NOTE, "ada")),
    ("memory/r1", memory.NoteMerged("n1", TEXT, ABOUT)),
    ("memory/r1", memory.EntryRecorded("d2", DECISION, "ada", 1, "t3", 5)),
    ("memory/r1", memory.EntryRecorded("t3", TASK, "ada")),
    ("memory/r1", memory.TaskVerified("t3", "c1", 0, TEXT)),
    ("memory/r1", memory.TaskChanged("t3", "done", "ada", 2)),
    ("memory/r1", memory.EntryForgotten("n1")),
    ("session/ada", sessions.Prompted(TEXT, 5)),
    ("session/ada", sessions.ToolCalled("call", "Edit", TEXT, True, True, 6, TEXT)),
    ("session/ada", sessions.CodeChanged(19, KEYS)),
    ("session/ada", sessions.TurnEnded(TEXT)),
    ("chat/ada", chat.ChatRecorded("r1", "ada", 1, 1, digest(MESSAGES), 5, (1,))),
    ("chats/r1", chat.ChatExtended(b"keys", 5, {b"key": "t3"})),
    ("transcript/r1/0", chat.TranscriptRead(b"/t.jsonl", chat.Stamp(1, 2, 3, True), "claude", ("ada",), {"tasks": 1})),
    ("holds", removals.HoldPlaced(TEXT, "r1", ("*.py",), 1, 2)),
    ("holds", removals.HoldPlaced(TEXT)),
    ("holds", removals.HoldReleased("h45")),
    ("removals", removals.BlobsErased((digest(LEAKED),), (digest(b"its facts"),), TEXT)),
    ("removals", removals.BlobsPruned((digest(OLD),), 9)),
    ("removals", removals.LogCompacted(48)),
    ("requests/memory", signing.CheckpointRequested()),
    ("signing", signing.CheckpointWritten(50, bytes(32), "key")),
    ("signing", signing.KeyChanged("key", "adopted")),
    ("signing", signing.LogRestored()),
]


def golden(format, suffix="mdb.gz"):
    return Path(__file__).with_name(f"format-{format}.{suffix}")


@pytest.fixture
def log(repo):
    (repo.store / "log").mkdir(parents=True)
    (repo.store / "log" / "data.mdb").write_bytes(gzip.decompress(golden(1).read_bytes()))
    return Log.open(repo.store / "log")


def test_todays_format_has_a_golden_log():
    assert golden(FORMAT).exists()


def test_format_1_is_read_and_folded(log, repo):
    assert [(one.stream, one.event) for one in log.read()][:-1] == EVENTS
    indexed = log.last("checkout/c1")
    assert (indexed.position, indexed.actor, indexed.cause, indexed.correlation) == (6, "indexer", 4, "task-1")
    assert results_of(log, log.get(4)) == [indexed]
    with pytest.raises(NotFound, match="no such path"):
        raise_failure(log, results_of(log, log.get(8)))
    assert (log.blobs.get(log.blobs.named(b"greeting")), get_prose(log.blobs, TEXT)) == (SOURCE, "caf\u00e9")
    assert log.last("chat/ada").event.read(log.blobs) == [chat.Message("user", 5, "hello")]
    entries = Entries.current(Store(repo.store), log, "r1").items
    assert {id: item.state for id, item in entries.items()} == {"d2": "open", "t3": "done"}
    assert (Claims.current(Store(repo.store), log).version, list(Holds(log).active)) == (5, ["h44"])


def test_format_1_is_extended_and_keeps_its_tombstones_and_its_checkpoint(log, repo):
    log.blobs.put(map(pack, (b"later", LEAKED, OLD)))
    log.append([("checkout/c1", CheckoutIndexed("c1", None, None, 0))], actor="indexer", expect={"checkout/c1": 1})
    assert (log.blobs.get(digest(LEAKED)), log.blobs.get(digest(OLD))) == (None, OLD)
    assert log.root() == root_of_events(log.read())
    key = golden(1, "key").read_text()
    answer = repo.json("audit", "verify", "--checkpoint", golden(1, "checkpoint"), "--key", key)
    assert answer["covered"] == len(EVENTS) + 1
