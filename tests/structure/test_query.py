"""`wakeline query`. The guards are tried only on files and a loopback socket that the test makes."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from wakeline.errors import WakelineError
from wakeline.events.log import Log
from wakeline.projections.cypher import database
from wakeline.projections.cypher.schema import TABLES
from wakeline.projections.cypher.statement import Statement

CODE = {
    "shop/cart.py": (
        "class Cart:\n    def total(self):\n        return round_price(1) + round_price(2)\n\n\n"
        "class Gift(Cart):\n    def total(self):\n        return 0\n\n\n"
        'def round_price(amount, sign=\'"\\\\,é\'):\n    """Round money to cents."""\n    return amount\n'
    ),
    "shop/web.py": (
        "from flask import Flask\nfrom shop.cart import Cart\n\napp = Flask(__name__)\n\n\n"
        '@app.get("/total")\ndef show():\n    return Cart().total()\n'
    ),
}
PAGE = Path(__file__).parents[2] / "docs/cypher.md"
ENDLESS = "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b UNWIND range(1, 3000) AS c"


@pytest.fixture
def app(repo):
    repo.commit(CODE)
    return repo


def rows(repo, text, *flags):
    return [tuple(row.values()) for row in repo.json("query", text, *flags)["results"]]


def test_code(app):
    text = "MATCH (a:Symbol)-[c:CALLS]->(:Symbol {name: 'round_price'}) RETURN a.name, a.path, c.line, a.kind, c.sites"
    assert app.json("query", text)["results"] == [
        {"a.name": "total", "a.path": "shop/cart.py", "c.line": 3, "a.kind": "method", "c.sites": 2}
    ]
    assert app.text("query", text) == "shop/cart.py:3 total\tmethod\t2\n"
    text = "MATCH (r:Route)-[:HANDLED_BY]->()-[:CALLS*1..3]->(s {name: $name}) RETURN r, s, s.signature"
    assert app.text("query", text, "--param", "name=round_price") == (
        "shop/web.py:7 GET /total\tshop/cart.py:11 round_price\tdef round_price(amount, sign='\"\\\\,é')\n"
    )
    kinds = dict(rows(app, "MATCH ()-[edge]->() RETURN label(edge), count(*)"))
    assert [kinds[name] for name in ("INHERITS", "OVERRIDES", "IMPORTS", "HAS_MEMBER")] == [1, 1, 1, 7]
    text = "MATCH (s:Symbol) WHERE s.id = $seeds[1] RETURN s.symbol"
    assert rows(app, text, "--search", "round money to cents") == [("round_price",)]


def test_what_errors_advise_for_the_habits_of_neo4j_works(app):
    values = "COUNT { MATCH (a)-[:CALLS]->() }, to_string(to_int64('7')), size((a.name)), length(p)"
    for way in ("SHORTEST", "ALL SHORTEST"):
        path = f"p = (a:Symbol {{name: 'show'}})-[:CALLS* {way} 1..9]->(:Symbol {{name: 'round_price'}})"
        assert rows(app, f"MATCH {path} RETURN {values}") == [(2, "7", 4, 2)]


def test_values_become_json(app):
    text = "RETURN 0.0 / 0.0, timestamp('2026-01-02'), sum(1), {a: [1.5, null]}, $list, 1, 1 // why\n;"
    assert rows(app, text, "--param", 'list=["x"]') == [
        ("nan", "2026-01-02T00:00:00+00:00", 1, {"a": [1.5, None]}, ["x"], 1, 1)
    ]
    assert app.call("query", "-", stdin="\ufeffreturn\r\n'a;b' /* CALL x() */\r\n").stdout == "a;b\n"


def test_rows_past_the_limit_are_counted(app):
    found = app.json("query", "UNWIND range(1, 70) AS n RETURN n", "--limit", 2)
    assert (found["results"], found["total"], found["truncated"]) == ([{"n": 1}, {"n": 2}], 70, True)
    assert "first 100,000 of 100,001 rows" in app.text("query", "UNWIND range(0, 100000) AS n RETURN n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([" // nothing"], "the query is empty"),
        (["RETURN 1", "--param", "a=1"], "does not use $a"),
        (["RETURN $a", "--param", 'a=[1, "x"]'], "one type of value"),
        (["RETURN $a", "--param", "a"], "invalid parameter value"),
        (["RETURN 1", "--search", "money"], "WHERE s.id IN $seeds"),
        (["RETURN 1", "--timeout", "nan"], "--timeout is above 0"),
    ],
)
def test_bad_input(repo, words, message):
    done = repo.call("query", *words)
    assert done.returncode == 2 and message in done.stderr


def test_memory_is_joined_to_code_and_never_kept(app):
    def made(*words):
        return app.json(*words, "--agent", "ada")["id"]

    task = made("task", "add", "Prices in cents")
    later = made("task", "add", "Show cents", "--after", task)
    app.text("task", "take", task, "--agent", "ada")
    why = 'floats "drift",\r\n\0\\"zebra\\'
    decision = made("decide", "Round once", "--why", why, "--about", "round_price", "--caused-by", task)
    note = made("remember", "Gifts are free", "--about", "Gift.total")
    position = app.json("log", "--limit", 0)["total"]
    app.text("edit", "shop/cart.py", "--old", "return amount", "--new", "return int(amount)", "--agent", "ada")
    text = """MATCH (who:Session)-[:MADE]->(d:Decision)-[:LED_TO]->(:Edit)-[:CHANGED]->(s)<-[:ABOUT]-(d),
        (d)-[:CAUSED_BY]->(t:Task)<-[:BLOCKED_BY]-(next), (who)-[:TOOK]->(t)
        RETURN who.id, d.id, d.why, s.name, t.state, next.id, next.state"""
    assert rows(app, text) == [("ada", decision, why, "round_price", "taken", later, "blocked")]
    assert rows(app, "MATCH (n) WHERE n.text CONTAINS 'Gifts' RETURN n.stale") == [(False,)]
    assert rows(app, "MATCH (n:Note)-->(s:Symbol) RETURN n.id, s.symbol") == [(note, "Gift.total")]
    assert rows(app, "MATCH (e:Edit) RETURN count(e)", "--at", f"@{position}") == [(0,)]
    assert not any(b"zebra" in file.read_bytes() for file in (app.store / "views/cypher").iterdir())


@pytest.mark.parametrize(
    ("text", "may_see"),
    [
        ("MATCH (a)-[:CALLS*1..2]->(b {name: 'task'}) RETURN count(a)", False),
        ("MATCH (f:File) RETURN f", False),
        ("MATCH (n) RETURN n", True),
        ("MATCH (a:File), (n {id: 'd1'}) RETURN n", True),
        ("MATCH p = () RETURN p", True),
        ("MATCH (s:Symbol)<-[r]-(n) RETURN n", True),
        ("MATCH (s:Symbol)<- /* */ -(n) RETURN n", True),
        ("MATCH (s:Symbol)-[*1..2]-(n) RETURN n", True),
        ("MATCH (t:`task`) RETURN t", True),
    ],
)
def test_memory_is_loaded_for_any_query_that_could_see_it(text, may_see):
    assert Statement(text).may_see_memory == may_see


def test_the_database_is_kept_for_its_state(app, monkeypatch):
    text, first = "MATCH (f:File) RETURN count(f)", app.git("rev-parse", "HEAD")
    assert rows(app, text) == [(2,)]
    (file,) = (app.store / "views/cypher").iterdir()
    file.write_bytes(file.read_bytes()[:5000])
    assert rows(app, text) == [(2,)]
    app.commit({"more.py": "x = 1\n"})
    assert rows(app, text) == [(3,)]
    monkeypatch.delattr(database, "_built")
    assert (rows(app, text), rows(app, text, "--at", first)) == ([(3,)], [(2,)])


def test_both_commands_answer_from_a_store_that_cannot_be_written(app, monkeypatch):
    app.text("remember", "Gifts are free", "--about", "Gift")
    # A file in each folder's place stops even root from writing there.
    for name in ("network", "cypher"):
        shutil.rmtree(app.store / "views" / name, ignore_errors=True)
        (app.store / "views" / name).touch()
    open_log = Log.open
    monkeypatch.setattr(Log, "open", lambda folder: open_log(folder, readonly=True))
    assert rows(app, "MATCH (:Note)-[:ABOUT]->(s) RETURN s.name") == [("Gift",)]
    assert app.json("graph", "pagerank")["finding"]["symbol"] == "round_price"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MATCH (s:Symbol {name: 'é'})\n  RETRN s", "line 2, column 3, at `RETRN s`: syntax error"),
        (
            "MATCH (s:Symbl) RETURN s",
            "line 1, column 10, at `Symbl) RETURN s`: Table Symbl does not exist; did you mean Symbol?",
        ),
        ("MATCH (s:Symbol) RETURN s.nme", "line 1, column 27, at `nme`"),
        ("MATCH (s:Symbol) RETURN t.name", "line 1, column 25"),
        ("MATCH (s:Symbol) SET s.name = 'x'", "line 1, column 18, at `SET s.name = 'x'`: a query can only read"),
        ("MATCH (s:Symbol) WHERE s.line = 'é' RETURN s", "line 1, column 33, at `'é' RETURN s`: Cast failed"),
        ("MATCH ()-[r:CALLS]->() RETURN type(r)", "function TYPE does not exist; write `label(r)`"),
        ("MATCH (s:Symbol) RETURN size((s)<-[:CALLS]-())", "line 1, column 25"),
        ("RETURN $name", "line 1, column 8, at `$name`: $name has no value"),
    ],
)
def test_an_error_shows_its_position(app, text, message):
    done = app.call("query", text)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("RETURN 1; RETURN 2", 9),
        ("RETURN 'open", 8),
        (" COPY (RETURN 1) TO 'out.csv'", 2),
        ("EXPORT DATABASE 'out'", 1),
        ("INSTALL httpfs", 1),
        ("WITH 1 AS a load/**/FROM 'in.csv' RETURN *", 13),
        ("WITH 1 AS a CALL `read_csv_serial`('in.csv') RETURN *", 13),
        ("WITH 1 AS a LOAD\u180eFROM 'in.csv' RETURN *", 17),
    ],
)
def test_only_one_reading_statement_gets_to_the_engine(text, column):
    with pytest.raises(WakelineError, match=f"line 1, column {column},"):
        Statement(text)
    assert Statement("MATCH (load)-[call:CALLS]->() WITH call WHERE (call.line > 1) RETURN call, 'LOAD FROM;'").text


def test_time_and_memory_are_capped(app):
    done = app.call("query", f"{ENDLESS} WITH a, b, c WHERE (a + b + c) % 7 = 9 RETURN count(a)", "--timeout", 0.7)
    assert done.returncode == 2 and "its limit of 0.7 s" in done.stderr
    done = app.call("query", f"{ENDLESS} RETURN a, b, c ORDER BY a + b + c", "--memory", 128, "--timeout", 60)
    assert done.returncode == 2 and "its limit of 128 MB" in done.stderr


def test_the_engine_is_confined_even_if_a_statement_gets_past_the_reader(app, tmp_path, monkeypatch):
    monkeypatch.setattr(Statement, "_check", lambda self: None)
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret.csv").write_text("word\nzebra\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for text in (
            f"LOAD FROM '{outside}/secret.csv' RETURN *",
            f"COPY (RETURN 1) TO '{outside}/out.csv'",
            f"COPY (RETURN 1) TO '{outside}/secret.csv'",
            f"INSTALL httpfs FROM 'http://127.0.0.1:{server.getsockname()[1]}/'",
        ):
            done = app.call("query", text)
            assert done.returncode == 2 and "zebra" not in done.stdout + done.stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("secret.csv", "word\nzebra\n")]


ATTEMPTS = """
import json, os, socket, sys
import encodings.idna
from wakeline.workspace import confinement

if sys.argv[1] == "descriptors":
    confinement.open_nothing_more()
elif not confinement.allow_only_reading("allowed"):
    sys.exit(77)
passed = []
for name, attempt in {
    "allowed": lambda: open("allowed"),
    "read": lambda: open("other"),
    "write": lambda: open("allowed", "w"),
    "mkdir": lambda: os.mkdir("folder"),
    "connect": lambda: socket.socket().connect(("127.0.0.1", int(sys.argv[2]))),
}.items():
    try:
        attempt()
        passed.append(name)
    except OSError:
        pass
print(json.dumps(passed))
"""


@pytest.mark.parametrize(("layer", "passed"), [("landlock", ["allowed"]), ("descriptors", ["mkdir"])])
def test_what_each_layer_stops_by_itself(tmp_path, layer, passed):
    for name in ("allowed", "other"):
        (tmp_path / name).write_text("text")
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [sys.executable, "-c", ATTEMPTS, layer, str(server.getsockname()[1])]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("this system has no Landlock")
    assert json.loads(done.stdout) == passed


def test_the_manual_has_the_schema_and_examples_that_run(app):
    page = PAGE.read_text()
    assert app.text("query", "--schema") in page and len(app.json("query", "--schema")["results"]) == len(TABLES)
    examples = re.findall(r'(?s)\nwakeline (query "[^"]*"[^\n]*)', page)
    assert len(examples) >= 3 and all(app.text(*shlex.split(each.replace("\\$", "$"))) for each in examples)
