import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.authorship import by_hand, edit, writer
from support.hooks import PRICES
from wakeline.events.blobs import digest
from wakeline.events.claims import EditedFile, EditMade, edit_stream
from wakeline.events.log import Log
from wakeline.events.sources import pack_source, put_sources
from wakeline.kernels import line_diff
from wakeline.projections.audit.lineage import Tracer
from wakeline.projections.audit.origin import Origin
from wakeline.projections.audit.selection import Selection, selected
from wakeline.projections.audit.view import AuditView
from wakeline.surfaces.audit.telling import entry_row
from wakeline.workspace.store import Store


@pytest.fixture
def file(shop):
    edit(shop, "ann", PRICES, "* 2", "* 3")
    by_hand(shop, PRICES, "floor", "ceil")
    shop.commit()
    shop.text("timeline")
    return shop.store / "views/audit/local.sqlite"


def answers(repo):
    return repo.json("why", PRICES), repo.json("timeline")


def change(file, statement):
    with closing(sqlite3.connect(file)) as tables, tables:
        tables.execute(statement)


def test_a_lost_damaged_or_foreign_view_is_rebuilt(shop, file):
    expected, size = answers(shop), file.stat().st_size
    for harm in (
        file.unlink,
        lambda: file.write_bytes(b"not a database" * 100),
        lambda: file.write_bytes(file.read_bytes()[: size // 2]),
        lambda: file.write_bytes(file.read_bytes()[:12288].ljust(size, b"\xff")),
        lambda: change(file, "UPDATE head SET mark = x'00'"),
        lambda: change(file, "PRAGMA user_version = 0"),
    ):
        harm()
        assert answers(shop) == expected


def test_a_view_whose_creation_was_cut_short_is_no_finding(shop, file):
    answers(shop)
    file.write_bytes(b"")
    assert shop.call("replay", "--check").returncode == 0


def test_replay_checks_and_rebuilds_it(shop, file):
    expected = answers(shop)
    assert "audit equals the log" in shop.text("replay", "--check")
    change(file, "UPDATE changes SET author = 'bob'")
    done = shop.call("replay", "--check")
    assert (done.returncode, "audit differs" in done.stdout) == (1, True)
    shop.text("replay")
    assert answers(shop) == expected
    file.write_bytes(b"not a database" * 100)
    assert "damaged" in shop.call("replay", "--check").stdout


def test_a_read_only_store_answers_and_is_left_alone(shop, file):
    edit(shop, "bob", PRICES, "* 3", "* 4")
    view = AuditView(Store(shop.store), Origin.of(Log.open(shop.store / "log", readonly=True)), writable=False)

    def authors(record):
        return [entry.agent for entry in selected(record, Selection(kinds=("edit",)))]

    saved = file.read_bytes()
    assert view.ask(authors) == ["ann", "bob"] and file.read_bytes() == saved
    shutil.rmtree(file.parent)
    assert view.ask(authors) == ["ann", "bob"] and not file.parent.exists()


def test_it_folds_a_part_of_another_stores_events(shop, file, tmp_path):
    log = Log.open(shop.store / "log")
    some = {each.position: each for each in log.read() if each.actor == "ann"}
    origin = Origin.of(log)._replace(
        name="theirs", read=lambda after: (each for at, each in some.items() if at > after), event=some.get
    )
    view = AuditView(Store.locate(str(tmp_path / "central")), origin, True)
    found = view.ask(lambda record: [entry_row(record, each) for each in selected(record, Selection())])
    assert [(row["agent"], row["paths"]) for row in found if row["kind"] == "edit"] == [("ann", [PRICES])]


def test_an_erased_version_is_said_to_be_so_and_not_shown(shop):
    edit(shop, "ann", PRICES, "* 2", "* 2  # blue-heron-77")
    edit(shop, "bob", PRICES, "  # blue-heron-77", " + 1")
    assert "blue-heron-77" in shop.text("why", "tax")
    assert shop.call("audit", "erase", "--text-from", "-", stdin="blue-heron-77").returncode == 0
    for text in (shop.text("why", "tax"), shop.text("replay", "--session", "ann")):
        assert "blue-heron-77" not in text and "erased" in text
    assert writer(shop, PRICES, "+ 1")["traced"] is False
    assert "were erased" in shop.text("timeline", "--kind", "store")


@pytest.mark.parametrize("seed", range(10))
def test_every_line_goes_to_its_last_writer_after_random_edits(tmp_path, seed):
    chance, store = random.Random(seed), Store.locate(str(tmp_path))
    log, lines, count, before = Log.open(store.log_folder), [], 0, None
    for _ in range(25):
        for author in (None, chance.choice("abc"))[chance.random() < 0.7 :]:
            for _ in range(chance.randint(1, 3)):
                at, count = chance.randint(0, len(lines)), count + 3
                lines[at : at + chance.randint(0, 2)] = [(f"v{count + n}", author) for n in range(chance.randint(1, 3))]
            content = "".join(f"{text}\n" for text, _ in lines).encode()
            put_sources(log.blobs, [pack_source(content, content)[0]])
            made = EditMade("r", "c", "call", (EditedFile("f", before, digest(content), ()),), author=author)
            # An edit by hand is not logged: the next one only starts from its result.
            log.append([(edit_stream("c"), made)] * bool(author or before is None), actor=author or "user")
            before = digest(content)

    def writers(record):
        tracer = Tracer(record)
        tracer.from_version("r", "c", "f", before, {line: line for line in range(len(lines))})
        return {line: touch.change.author for touch in reversed(tracer.found.touches) for line in touch.lines}

    assert AuditView(store, Origin.of(log), True).ask(writers) == dict(enumerate(author for _, author in lines))


def test_hunks_turn_the_old_lines_into_the_new():
    chance = random.Random(0)
    for _ in range(2000):
        old, new = (chance.choices([b"", b"}", b"a b", b"a c", b"d"], k=chance.randint(0, 12)) for _ in range(2))
        hunks, made, at = line_diff.hunks(old, new), [], 0
        for old_start, old_stop, new_start, new_stop in hunks:
            made += old[at:old_start]
            assert at <= old_start and len(made) == new_start
            made, at = made + new[new_start:new_stop], old_stop
        assert made + old[at:] == new
        for line, text in enumerate(new):
            place, differs = line_diff.earlier(hunks, line)
            assert differs or old[place] == text


def test_a_new_paragraph_takes_its_own_first_line():
    old = [b"x", b"", b"@route", b"def a", b""]
    new = [b"x", b"", b"@route", b"def b", b"", b"@route", b"def a", b""]
    assert line_diff.hunks(old, new) == [(2, 2, 2, 5)]
