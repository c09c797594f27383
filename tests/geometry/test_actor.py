"""The geometry actor follows indexes sparingly, and gives the same answers on Ray."""

import subprocess
import sys
import time

from support.tally import wait_until
from wakeline.actors.geometry.actor import QUIET_NS, REST_NS, Geometry
from wakeline.actors.hosts import cluster
from wakeline.events.log import Log
from wakeline.workspace.store import Store

PAIR = "def a():\n    b()\ndef b():\n    pass\n"
TRIANGLE = PAIR + "def c():\n    a()\n    b()\n"


def test_a_burst_of_indexes_is_one_request_and_then_it_rests(repo):
    store = Store.locate(str(repo.store))
    actor = Geometry(store, Log.open(store.log_folder))

    def index(text):
        repo.write({"m.py": text})
        repo.text("find", "a")
        return actor.log.get(actor.log.head).time

    first, last = index(PAIR), index(TRIANGLE)
    assert not actor.due(first + QUIET_NS)
    assert len(actor.due(last + QUIET_NS)) == 1
    assert not actor.due(last + 9 * REST_NS)

    index(PAIR)
    assert not actor.due(last + REST_NS)
    assert len(actor.due(last + QUIET_NS + REST_NS)) == 1

    index(TRIANGLE)
    repo.text("geometry", "curvature")
    assert not actor.due(time.time_ns() + 9 * REST_NS)


def test_loading_it_imports_no_heavy_library():
    code = "import sys, wakeline.actors.geometry.actor; print({'numpy', 'scipy', 'ot'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_on_ray_it_follows_an_index_and_answers_requests(repo):
    store, actors = Store.locate(str(repo.store)), {"geometry": ".geometry.actor:Geometry"}
    log = Log.open(store.log_folder)

    def events(kind):
        return [each for each in log.read() if each.type == kind]

    cluster.up(store, log, actors)
    try:
        repo.commit({"m.py": TRIANGLE})
        repo.text("find", "a")
        (followed,) = wait_until(lambda: events("GeometryMeasured"))
        assert (log.get(followed.cause).actor, followed.fields["figures"]["mean"]) == ("geometry", 0.75)

        head = log.head
        assert [row["curvature"] for row in repo.json("geometry", "curvature")["results"]] == [0.75] * 3
        assert {each.type for each in log.read(head)} <= {"LeaseRenewed"}

        on_ray = repo.json("geometry", "curvature", "--stay", "0")
        assert [each.cause for each in events("RequestStarted")] == [each.cause for each in events("GeometryMeasured")]
        assert len(events("RequestStarted")) == 2
    finally:
        cluster.down(store, log, "test", actors)
    assert on_ray == repo.json("geometry", "curvature", "--stay", "0", "--store", repo.store.with_name("embedded"))
