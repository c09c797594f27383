"""The limits and walls, tried on files, sockets and processes that the tests make."""

import json
import socket

import psutil
import pytest

from support.improving import PYTHON
from wakeline.surfaces.improve.order import Order
from wakeline.workspace.sandbox import Sandbox


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tree").mkdir()
    return tmp_path / "tree"


@pytest.fixture
def sandbox(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    monkeypatch.setenv("SHOP_REGION", "north")
    flags = {"mode": "defensive", "test": "true"}
    order = Order.checked(tmp_path, flags, ["SHOP_REGION", "SOURCE=$WAKELINE_WORKTREE/src"])
    (tmp_path / "variables.json").write_text(json.dumps(order.env))
    return Sandbox(str(tmp_path / "variables.json"), 60, 200)


def with_wall(sandbox, folder, wall):
    if wall not in sandbox.walled(folder).walls:
        pytest.skip(f"this system gives the sandbox no wall for {wall}")
    return sandbox._replace(walls=(wall,))


def test_a_command_sees_only_the_variables_that_were_named(sandbox, folder, home):
    seen = dict(line.split("=", 1) for line in sandbox.run("env", folder).output.splitlines())
    assert (seen["SHOP_REGION"], seen["SOURCE"]) == ("north", f"{folder}/src")
    assert "SHOP_PASSWORD" not in seen and seen["HOME"] != str(home)


def test_time_ends_a_command_and_its_daemons(sandbox, folder):
    ran = sandbox._replace(seconds=1).run("env -i setsid sleep 600 & echo $! > daemon; sleep 600", folder)
    assert (ran.passed_limit, ran.status) == ("time", 124)
    daemon = int((folder / "daemon").read_text())
    assert not psutil.pid_exists(daemon) or psutil.Process(daemon).status() == psutil.STATUS_ZOMBIE


def test_memory_is_summed_over_processes(sandbox, folder):
    hog = f"{PYTHON} -c 'import time; held = b\"x\" * (120 << 20); time.sleep(600)'"
    ran = sandbox.run(f"{hog} & {hog}", folder)
    assert (ran.passed_limit, ran.tail.splitlines()[-1]) == ("memory", "it passed its limit of 200 MB")


def test_a_file_cannot_grow_past_the_limit(sandbox, folder):
    assert sandbox._replace(megabytes=16).run("yes > endless", folder).status
    assert (folder / "endless").stat().st_size <= 16 << 20


def test_only_the_folder_can_be_written(sandbox, folder, tmp_path):
    walled, outside = with_wall(sandbox, folder, "files"), tmp_path / "outside"
    outside.write_text("mine")
    assert not walled.run('cp ../outside here && touch "$HOME/a" "$TMPDIR/b" && echo > /dev/null', folder).status
    assert walled.run("echo theirs > ../outside || rm ../outside || touch ../new", folder).status
    assert (outside.read_text(), (folder / "here").read_text()) == ("mine", "mine")
    assert not sandbox.run("touch ../new", folder).status, "it was the wall that stopped it"


def test_the_network_is_a_loopback_of_its_own(sandbox, folder):
    walled = with_wall(sandbox, folder, "network")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        connect = f'{PYTHON} -c "import socket; socket.create_connection({ours.getsockname()})"'
        assert "ConnectionRefusedError" in walled.run(connect, folder).tail
        assert not walled.online().run(connect, folder).status
    serve = "import socket; own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())"
    assert not walled.run(f'{PYTHON} -c "{serve}"', folder).status
