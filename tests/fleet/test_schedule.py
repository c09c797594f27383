"""Schedules: their arithmetic, their life under a real `wakeline up`, and the unit that outlasts a reboot."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from support.tally import wait_until
from wakeline.actors.indexer.actor import Indexer
from wakeline.events.fleet import STREAM, FleetDefined, FleetRunEnded, FleetRunStarted
from wakeline.events.log import Log
from wakeline.kernels.cron import next_tick
from wakeline.surfaces.fleet.unit import unit_text
from wakeline.workspace.store import Store

pytestmark = pytest.mark.long

HOUR = 3600 * 10**9


def test_what_is_due(yard):
    store = Store.locate(str(yard.store))
    log = Log.open(store.log_folder)

    def record(*events):
        return log.append([(STREAM, event) for event in events], actor="indexer", cause=log.head + 1)[0].time

    def due(now):
        with closing(Indexer(store, log)) as restarted:
            return len(restarted.part_for("FleetRequested").due(now))

    ended = record(FleetDefined("f", b"/f", b"", [], "0 * * * *"), FleetRunStarted("f"), FleetRunEnded("f"))
    tick = next_tick("0 * * * *", ended)
    assert [due(now) for now in (tick - 1, tick, tick + 500 * HOUR)] == [0, 1, 1]

    started = record(FleetRunStarted("f"))
    with store.lock("fleet-f"):
        assert due(started + 500 * HOUR) == 0
    assert due(started) == 1, "a run that was cut short is taken up at once"
    started = record(FleetRunStarted("f"))
    assert [due(started), due(started + HOUR)] == [0, 1], "but only once"


def test_a_tick_is_never_in_the_past_when_the_clocks_go_back(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        second_half_past_two = int(datetime.fromisoformat("2026-10-25T02:30+01:00").timestamp()) * 10**9
        tick = next_tick("*/20 * * * *", second_half_past_two)
    time.tzset()
    assert tick == second_half_past_two + HOUR // 2


def test_a_schedule_on_ray(yard, server):
    shop, mine = yard.project("shop"), yard.project("mine")
    server.release.set()
    yard.list(server.url("held/shop"), schedule="* * * * * *")
    assert "only under `wakeline up`" in yard.text("fleet", "index", "fleet.yaml")
    (yard.root / "fleet.yaml").unlink()
    commit = shop.commit({"cart.py": "def cart():\n    pass\n"})
    server.release.clear()
    server.holding.clear()

    def indexer():
        return next(actor["pid"] for actor in yard.json("status")["actors"] if actor["name"] == "indexer")

    try:
        started = yard.run("up")
        assert started.returncode == 0, started.stderr
        assert server.holding.wait(60)
        assert mine.json("find", "mine_total")["total"] == 1, "an agent is answered while the run is held up"
        time.sleep(2)
        assert len(yard.events("FleetRunStarted")) == 2, "all the ticks that were missed, or fall in it, make one run"
        assert yard.json("fleet", "status")["fleets"][0]["state"] == "running"

        os.kill(indexer(), signal.SIGKILL)
        server.release.set()
        wait_until(lambda: yard.json("fleet", "status")["results"][0]["commit"] == commit)

        assert yard.json("fleet", "index", "fleet.yaml", "--unschedule")["unscheduled"]
        wait_until(lambda: yard.json("fleet", "status")["fleets"][0]["state"] == "idle")
        mine.write({"more.py": "def more():\n    pass\n"})
        yard.list("mine")
        report = yard.json("fleet", "index", "fleet.yaml")
        assert (report["results"][0]["symbols"], list(report["parsed_by"].values())) == (3, [1]), "a Ray task parsed it"
        runs = len(yard.events("FleetRunStarted"))
        time.sleep(2)
        assert len(yard.events("FleetRunStarted")) == runs
    finally:
        yard.run("down")


def test_the_shipped_unit_is_the_printed_one():
    store = "%h/.local/share/wakeline"
    shipped = Path(__file__).parents[2] / "integrations/systemd/wakeline.service"
    assert shipped.read_text() == unit_text("%h/.local/bin/wakeline", store, f"{store}/ray/supervisor.lock")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(yard, tmp_path):
    unit = tmp_path / "wakeline.service"
    unit.write_text(yard.text("fleet", "status", "--unit", "--store", tmp_path / "my 100% $tore"))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if "wakeline" in line]) == (0, [])
