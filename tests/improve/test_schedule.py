"""When a scheduled run is due, and one that a real `wakeline up` starts."""

import pytest

from support.improving import COMMANDS, FAST, PROJECT, rewrite
from support.models import scripted_model
from support.tally import wait_until
from wakeline.kernels.cron import next_tick
from wakeline.projections.improving import LATE_MINUTES_MAX, MINUTE_NS, Schedule

pytestmark = pytest.mark.long


def test_a_night_that_was_slept_through_is_not_made_up_for():
    schedule = Schedule("checkout", "speed", "0 2 * * *", since=1_800_000_000 * 10**9)
    tick = next_tick(schedule.cron, schedule.since)
    minutes = (-1, 0, LATE_MINUTES_MAX - 1, 6 * 60, 24 * 60)
    assert [schedule.is_due(tick + each * MINUTE_NS) for each in minutes] == [False, True, True, False, True]


def test_a_schedule_runs_under_up_until_it_is_ended(repo):
    repo.commit(PROJECT)

    def script(call):
        repo.run("improve", "--unschedule")
        return rewrite(FAST)

    with scripted_model(script) as model:
        repo.text("model", "--endpoint", model.url)
        said = repo.text("improve", "unique", *COMMANDS, "--rewrites", 1, "--schedule", "*/5 * * * * *")
        assert "only under `wakeline up`" in said and not model.calls
        try:
            assert repo.run("up").returncode == 0
            wait_until(lambda: model.calls, 120)
            wait_until(lambda: repo.json("improve", "--report")["state"] != "running", 120)
        finally:
            repo.run("down")
    report = repo.json("improve", "--report")
    assert (report["state"], report["kept"], report["schedules"], report["earlier"]) == ("finished", 1, [], [])
    assert not list((repo.store / "schedules").iterdir())
