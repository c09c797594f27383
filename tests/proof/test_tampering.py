"""Seeded changes to a log's rows and bytes. Each must be found, and at the right position."""

import random
from collections import Counter

import lmdb
import msgspec
import pytest
from msgspec.structs import replace

from support.audit import change_rows, events_in, rewritten
from wakeline.events.blobs import digest, pack
from wakeline.events.claims import EditedFile, EditMade
from wakeline.events.database import BLOB_DATA, BLOB_NUMBERS, EVENTS, STREAMS, TOMBSTONES, TREE, number
from wakeline.events.indexing import CheckoutIndexed, IndexedFile
from wakeline.events.log import Log
from wakeline.events.prose import put_prose
from wakeline.events.removals import REMOVALS, BlobsErased
from wakeline.events.sessions import Prompted
from wakeline.kernels.proofs.checkpoints import Checkpoint
from wakeline.surfaces.proof import examining
from wakeline.surfaces.proof.verifying import contradictions

SIZE = 27


def quiet(*_):
    pass


class Bench:
    """A small log, checked in this process, and put back after each change."""

    def __init__(self, folder):
        self.folder, self.log = folder, Log.open(folder)
        self.source, self.facts, self.edited = packed = [pack(data) for data in (b"x = 1\n", b"facts", b"x = 2\n")]
        listing = pack(msgspec.msgpack.encode({"a.py": IndexedFile(self.source.hash, self.facts.hash, "r")}))
        self.log.blobs.put([*packed, listing])
        file = EditedFile("a.py", digest(b"never kept"), self.edited.hash, ())
        events = [CheckoutIndexed("c", None, listing.hash, 1), EditMade("r", "c", "call", (file,))]
        events += [Prompted(put_prose(self.log.blobs, f"prompt {each}")) for each in range(SIZE - 3)]
        for index, event in enumerate(events):
            self.log.append([(f"stream/{index % 4}", event)], actor="me")
        self.erased = events[-1].text
        self.log.remove(REMOVALS, BlobsErased((self.erased,)), actor="me", expect={})
        with self.log._database.reading() as txn:
            self.rows = self._stored = dict(iter(txn.cursor()))

    def examine(self, rows):
        with self.log._database.writing() as txn:
            change_rows(txn, self._stored, rows)
        self._stored = rows
        return examining.examine_with(self._run, self.folder, (10, SIZE), quiet)

    def _run(self, jobs):
        return ((job, examining.perform(job, self.log._database)) for job in jobs)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(examining, "EVENTS_A_JOB", 11)
    return Bench(tmp_path / "log")


def flipped(data, chance):
    index = chance.randrange(len(data))
    return data[:index] + bytes([data[index] ^ 1 << chance.randrange(8)]) + data[index + 1 :]


def mutate(rows, chance):
    """One change by someone who does not recompute the tree. Returns its kind, and the first position it touches."""
    kind = chance.choice(["change", "node", "drop", "close up", "swap", "insert", "index", "rehash leaf"])
    tables = chance.choice([[EVENTS], [EVENTS, TREE]])
    at = chance.randrange(1, SIZE)
    event, node = EVENTS + number(at), TREE + number(at)
    if kind in ("change", "node"):
        key = event if kind == "change" else node
        rows[key] = flipped(rows[key], chance)
    elif kind == "index":
        key = next(key for key, value in rows.items() if key[:1] == STREAMS and value == number(at))
        rows.update({key: number(at + 1)}) if chance.random() < 0.5 else rows.pop(key)
    elif kind == "rehash leaf":
        rows[event] = rows[event].replace(b"\xa2me", b"\xa2us")
        rows[node] = digest(b"\0" + rows[event]) + rows[node][32:]
        # The first node that it no longer fits is its parent.
        at += at % 2
    else:
        other = chance.randrange(at + 1, SIZE + 1)
        for table in tables:
            values = [rows.pop(table + number(position)) for position in range(1, SIZE + 1)]
            if kind == "swap":
                values[at - 1], values[other - 1] = values[other - 1], values[at - 1]
            elif kind == "insert":
                values.insert(at - 1, values[other - 1])
            else:
                values[at - 1 : at] = [None] if kind == "drop" else []
            rows.update({table + number(position): value for position, value in enumerate(values, 1) if value})
    return kind, at


def test_thousands_of_changes_are_each_found_at_their_position(bench):
    assert bench.examine(bench.rows).problems == []
    chance, kinds = random.Random(1), Counter()
    for _ in range(3000):
        kind, at = mutate(rows := dict(bench.rows), chance)
        assert [problem.position for problem in bench.examine(rows).problems[:1]] == [at], kind
        kinds[kind] += 1
    assert min(kinds.values()) > 300


def test_a_history_with_recomputed_hashes_passes_alone_and_fails_against_a_checkpoint(bench):
    chance, events = random.Random(2), events_in(bench.rows)
    rows = {key: value for key, value in bench.rows.items() if key[:1] != TOMBSTONES}
    place = bench.rows[TOMBSTONES + bench.erased][8:16]
    rows |= {BLOB_NUMBERS + pack(b"").hash: place, BLOB_DATA + place: pack(b"").compressed}
    events[-2:] = [replace(each, type="Other", stream="other") for each in events[-2:]]
    bench.examine(rewritten(rows, events))
    checkpoints = [("kept", Checkpoint("log", size, bench.log.root(size))) for size in (10, SIZE)]
    assert contradictions(bench.examine(rewritten(rows, [*events, events[-1]])), checkpoints) == []
    for _ in range(600):
        forged, at = list(events), chance.randrange(SIZE - 1)
        kind = chance.choice(["change", "swap", "insert", "drop", "cut"])
        one, next_one = forged[at : at + 2]
        forged[at : None if kind == "cut" else at + 2] = {
            "change": [replace(one, actor="other"), next_one],
            "swap": [replace(next_one, time=one.time), replace(one, time=next_one.time)],
            "insert": [replace(one, actor="other"), one, next_one],
            "drop": [next_one, next_one],
            "cut": [],
        }[kind]
        report = bench.examine(rewritten(rows, forged))
        (problem,) = contradictions(report, checkpoints)
        assert report.problems == []
        if kind == "cut":
            assert (problem.position, "cut short" in problem.what) == (at + 1, True)
        else:
            assert ("from @1 to @10" if at < 10 else f"from @11 to @{SIZE}") in problem.what


def without_blob(rows, hash):
    rows = dict(rows)
    rows[BLOB_DATA + rows.pop(BLOB_NUMBERS + hash)] = b""
    return rows


def test_a_blob_that_is_altered_or_vanishes_is_traced_to_its_event(bench):
    prompt = bench.log.get(5).event.text
    for hash, position in ((prompt, 5), (bench.source.hash, 1), (bench.facts.hash, 1)):
        first = bench.examine(without_blob(bench.rows, hash)).problems[0]
        assert (first.position, "vanished without a tombstone" in first.what) == (position, True)
    for hash, position in ((prompt, 5), (bench.source.hash, 1), (bench.edited.hash, 2)):
        rows = bench.rows | {BLOB_DATA + bench.rows[BLOB_NUMBERS + hash]: pack(b"forged").compressed}
        first = bench.examine(rows).problems[0]
        assert (first.position, "is damaged" in first.what) == (position, True)
    assert (
        "count of blobs and tombstones" in bench.examine(without_blob(bench.rows, bench.edited.hash)).problems[0].what
    )


def test_a_tombstone_needs_its_event_and_an_erasure_its_tombstone(bench):
    place = bench.rows[BLOB_NUMBERS + bench.source.hash]
    forged = without_blob(bench.rows, bench.source.hash) | {
        TOMBSTONES + bench.source.hash: number(SIZE) + place + b"\1"
    }
    assert "no event accounts for" in bench.examine(forged).problems[0].what
    lost = {key: value for key, value in bench.rows.items() if key[:1] != TOMBSTONES}
    assert [problem.position for problem in bench.examine(lost).problems[:2]] == [SIZE - 1, SIZE]


@pytest.mark.parametrize("key", [b"a", b"e", b"e" + bytes(7) + b"\2!", b"e" + b"\xfe" * 8, b"sghost\0" + number(1)])
def test_a_row_that_belongs_nowhere_is_found(bench, key):
    assert bench.examine(bench.rows | {key: number(3)}).problems


def test_damaged_bytes_are_reported_by_a_process_that_survives_them_and_leaves_the_file_alone(bench, tmp_path):
    chance, sound, reported = random.Random(3), (bench.folder / "data.mdb").read_bytes(), 0
    marks = [b"stream/1", b"stream/2\0", bench.source.compressed, bench.source.hash]
    pages = [sound.rindex(mark) // 4096 * 4096 for mark in marks]
    for trial in range(8):
        data = bytearray(sound)
        for page in {*pages, *range(8192, len(sound), 4096)} if trial % 2 else pages:
            start = page + chance.choice([10, 12, 16, 24, 2000])
            data[start : start + 8] = chance.randbytes(8)
        (folder := tmp_path / str(trial)).mkdir()
        (folder / "data.mdb").write_bytes(data)
        report = examining.examine(folder, (), quiet)
        assert (folder / "data.mdb").read_bytes() == data
        reported += bool(report.problems)
        if not report.problems:
            with lmdb.open(str(folder), lib_version=0, readonly=True) as env, env.begin() as txn:
                assert dict(iter(txn.cursor())) == bench.rows
    assert reported >= 4


def test_a_check_that_kills_its_worker_is_narrowed_to_the_event(bench):
    def run(jobs):
        for job in jobs:
            is_fatal = job.check.__name__ == "check_events" and {17, 25} & set(job.arguments[0])
            yield job, examining.Failure("crashed") if is_fatal else examining.perform(job, bench.log._database)

    (problem,) = examining.examine_with(run, bench.folder, (), quiet).problems
    assert (problem.position, problem.what.endswith("crashed")) == (17, True)
