"""Real Ray: starting it, killing parts of it, and stopping it."""

import ipaddress
import os
import signal

import pytest

from support.ray_processes import family, runs, without_room
from support.tally import ACTORS, STREAM, ask, post, results, wait_until, wait_until_at
from wakeline.actors import actor
from wakeline.actors.hosts import cluster
from wakeline.actors.hosts.presence import live_lease
from wakeline.errors import WakelineError
from wakeline.workspace.store import Store


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_killed_actor_resumes_and_down_clears_up_after_a_killed_supervisor(store, log, gate, ray_environment):
    abandoned = post(log, 100)
    cluster.up(store, log, ACTORS)
    try:
        first = live_lease(store, log, "tally").pid
        requests = [post(log, 1), post(log, 2, gate=str(gate)), post(log, 4)]
        wait_until_at(gate, first)
        os.kill(first, signal.SIGKILL)
        second = wait_until(lambda: (lease := live_lease(store, log, "tally")) and lease.pid != first and lease.pid)
        (gate / "open").touch()
        wait_until(lambda: results(log, requests[-1]))
        assert [(one.cause, one.event.total, one.event.pid) for one in log.read_stream(STREAM)] == [
            (requests[0].position, 1, first),
            (requests[1].position, 3, second),
            (requests[2].position, 7, second),
        ]
        assert not results(log, abandoned)

        processes, scratch = family(store), (store.root / "ray/scratch").resolve()
        processes[0].kill()
        wait_until(lambda: not live_lease(store, log, "tally"))
        assert ask(store, log, 1)[0].event.pid == os.getpid()
    finally:
        cluster.down(store, log, "test", ACTORS)
    assert not any(map(runs, processes))
    assert not scratch.exists()


def test_an_actor_outlasts_a_full_disk_and_leaves_what_was_asked_meanwhile(store, log, ray_environment):
    cluster.up(store, log, ACTORS)
    try:
        pid = live_lease(store, log, "tally").pid
        with without_room(pid):
            abandoned = post(log, 100)
            wait_until(lambda: not live_lease(store, log, "tally"))
            assert ask(store, log, 1)[0].event.pid == os.getpid()
        wait_until(lambda: live_lease(store, log, "tally"))
        added = ask(store, log, 2)[0].event
        assert (added.total, added.pid, results(log, abandoned)) == (3, pid, [])
    finally:
        cluster.down(store, log, "test", ACTORS)


def test_scheduled_checkpoints_are_written_on_ray(repo, tmp_path):
    repo.commit({"a.py": "def f():\n    pass\n"})
    repo.text("index")
    (repo.store / "settings.toml").write_text('[audit]\ncheckpoint_file = "../latest"\n')
    try:
        repo.text("up")
        wait_until(lambda: repo.json("log", "--type", "CheckpointWritten")["results"])
    finally:
        repo.text("down")
    assert repo.json("audit", "verify", "--checkpoint", tmp_path / "latest")["covered"] > 0


def test_up_status_and_down(repo):
    repo.commit({"a.py": "def f():\n    pass\n"})
    embedded = [{"name": name, "host": "embedded", "pid": None} for name in (*actor.ACTORS, "inference")]
    assert repo.json("status")["actors"] == embedded
    try:
        started = repo.run("up")  # It would not return while a child held its output.
        assert started.returncode == 0, started.stderr
        actors = repo.json("status")["actors"]
        processes = family(Store(repo.store))
        assert {row["host"] for row in actors} == {"ray"}
        assert {row["pid"] for row in actors} <= {process.pid for process in processes}
        assert repo.json("up")["actors"] == actors

        sockets = [socket for process in processes if runs(process) for socket in process.net_connections()]
        assert sockets
        assert all(is_loopback(end.ip) for socket in sockets for end in (socket.laddr, socket.raddr) if end)

        assert [row["path"] for row in repo.json("find", "f")["results"]] == ["a.py"]
        assert [repo.call("claim", "f", "--agent", agent).returncode for agent in ("one", "two")] == [0, 1]
        assert repo.json("remember", "f does nothing", "--about", "f")["id"]
        # The geometry actor follows an index in its own time.
        started = repo.json("log", "--type", "RequestStarted")["results"]
        assert sum(row["stream"] != "attempts/geometry" for row in started) == 4
        assert repo.json("status")["actors"] == actors

        other = repo.json("down", "--store", repo.store.with_name("other"))
        assert (other["stopped"], runs(processes[0])) == (False, True)
    finally:
        stopped = repo.json("down")
    assert stopped["stopped"]
    assert not any(map(runs, processes))
    assert repo.json("status")["actors"] == embedded


def test_an_actor_that_cannot_start_is_reported(store, log):
    with pytest.raises(WakelineError, match=r"did not start: .*No module named 'no_such_actor'"):
        cluster.up(store, log, {"tally": "no_such_actor:Tally"})
    assert not cluster.down(store, log, "test", ACTORS)
