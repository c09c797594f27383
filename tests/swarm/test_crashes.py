"""Runs that are killed, cancelled, or side by side."""

import os
import signal
import threading
from collections import Counter

import psutil
import pytest

from support.models import scripted_model
from support.ray_processes import family, runs
from support.swarms import (
    SECONDS_MAX,
    finish,
    gated,
    pid_in,
    run_plan,
    start,
    statuses,
    swap,
    task,
    write_plan,
)
from support.tally import wait_until
from wakeline.events.log import Log
from wakeline.workspace.store import Store

pytestmark = pytest.mark.long


def latest_run(repo):
    return repo.json("swarm", "status")["results"][0]


def tasks_now(repo):
    return repo.json("swarm", "status", latest_run(repo)["run"])["results"]


def test_twenty_tasks_survive_the_death_of_a_worker_and_of_the_command(repo, tmp_path):
    repo.commit({f"part{number}.txt": "" for number in range(10)})
    ledger = tmp_path / "ledger"

    def hanging_once(id, is_wanted):
        hang = f"sleep 600 & echo $$ > {tmp_path}/{id}; wait"
        return f"[ -e {tmp_path}/{id} ] || {{ {hang}; }}" if is_wanted else "true"

    tasks = []
    for number in range(20):
        file, id = f"part{number % 10}.txt", f"t{number}"
        work = f"echo {id} >> {file}; {hanging_once(id, number in (2, 8, 9))}; echo {id} >> {ledger}"
        tasks.append(task(id, file, work, hanging_once(id, number == 7)))
    plan = write_plan(repo, *tasks, jobs=3, verify_merge="true")

    process = start(repo, plan)
    os.kill(pid_in(tmp_path / "t2"), signal.SIGKILL)
    # Two workers are half way, and the finished work of a third is being verified.
    hanging = [pid_in(tmp_path / id) for id in ("t7", "t8", "t9")]
    children = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
    assert set(hanging) < set(children)
    process.kill()
    process.communicate()
    wait_until(lambda: not any(map(runs, children)))
    assert latest_run(repo)["state"] == "interrupted"
    report = finish(start(repo, plan))

    assert list(statuses(report).values()) == ["passed"] * 20 and repo.json("swarm", "status")["total"] == 1
    assert sorted(ledger.read_text().split()) == sorted(each["id"] for each in tasks)
    for number in range(10):
        assert repo.git("show", f"{report['branch']}:part{number}.txt").split() == [f"t{number}", f"t{number + 10}"]
    assert len(repo.git("rev-list", "--merges", report["branch"]).split()) == 20
    assert len(repo.git("worktree", "list").splitlines()) == 1 and repo.json("claims")["results"] == []


def test_twenty_tasks_on_ray_survive_the_death_of_the_coordinator_a_worker_and_a_replica(repo, tmp_path, monkeypatch):
    """Even tasks are commands, and odd ones the built-in agent's. Each adds its id to a file that two tasks share."""
    repo.commit({f"part{number}.txt": "end\n" for number in range(10)})
    ledger, killed, ids = tmp_path / "ledger", threading.Event(), [f"t{number}" for number in range(20)]

    def script(call):
        id = call.messages[1]["content"].split()[2]
        if id == "t5":
            call.hold(killed.is_set)
        edit = {"tool": "edit", "path": f"part{id[-1]}.txt", "old": "end", "new": f"{id} end"}
        return {"action": edit if len(call.messages) == 2 else {"tool": "verify"}}

    def command(id):
        hangs_once = f"[ -e {tmp_path}/pid ] || {{ sleep 600 & echo $$ > {tmp_path}/pid; wait; }}"
        work = swap("end", f"{id} end", f"part{id[-1]}.txt")
        return f"{work}; {hangs_once if id == 't4' else 'true'}; echo {id} >> {ledger}"

    tasks = [task(id, f"part{id[-1]}.txt", None if number % 2 else command(id)) for number, id in enumerate(ids)]
    with scripted_model(script) as server:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        try:
            hosts = repo.json("up")
            (coordinator,) = (row for row in hosts["actors"] if row["name"] == "coordinator")
            process = start(repo, write_plan(repo, *tasks))
            worker = pid_in(tmp_path / "pid")
            held = wait_until(lambda: [each for each in server.calls if each.last.startswith("# Task t5")], SECONDS_MAX)
            of_worker, of_run = (psutil.Process(pid).children(recursive=True) for pid in (worker, process.pid))
            of_ray = family(Store.locate(str(repo.store)))
            for pid in (coordinator["pid"], worker, hosts["replicas"][0]["pid"]):
                os.kill(pid, signal.SIGKILL)
            wait_until(lambda: held[0].abandoned)
            killed.set()
            report = finish(process)
            assert coordinator["host"] == "ray" and of_worker and not any(map(runs, of_worker + of_run))
            of_ray += family(Store.locate(str(repo.store)))
        finally:
            repo.text("down")
    wait_until(lambda: not any(map(runs, of_ray)))

    assert statuses(report) == dict.fromkeys(ids, "passed")
    assert {id: row["attempts"] for id, row in report["tasks"].items() if row["attempts"] != 1} == {"t4": 2}
    assert sorted(ledger.read_text().split()) == sorted(ids[::2])
    for number in range(10):
        assert repo.git("show", f"{report['branch']}:part{number}.txt") == f"t{number} t{number + 10} end"
    events = list(Log.open(repo.store / "log").read())
    assert Counter(each.fields["task"] for each in events if each.type == "TaskPassed") == Counter(ids)
    asked = Counter(each.position for each in events if each.type == "InferenceRequested")
    assert Counter(each.cause for each in events if each.type == "InferenceCompleted") == asked
    assert len(repo.git("worktree", "list").splitlines()) == 1 and repo.json("claims")["results"] == []
    thread = repo.text("thread", report["run"])
    assert thread.count("passed, and merged") == 20 and "failed the check killed" in thread


def test_cancel_ends_the_workers_and_keeps_what_has_passed(project, tmp_path):
    hangs = f"echo $$ > {tmp_path}/pid; sleep 600"
    plan = write_plan(
        project,
        task("done", "shout", swap("upper", "title")),
        task("hangs", "count", hangs, depends_on=["done"]),
        task("waits", "count", "true"),
    )
    process = start(project, plan)
    worker, run = pid_in(tmp_path / "pid"), latest_run(project)["run"]
    assert "still running" in project.call("swarm", "run", "--resume", run).stderr
    assert "is not over" in project.call("swarm", "clean", run).stderr
    assert "claimed by" in project.call("claim", "count", "--agent", "ann").stdout
    assert project.json("swarm", "cancel", run)["state"] == "cancelled" and not runs(worker)
    report = finish(process)
    assert statuses(report) == {"done": "passed", "hangs": "blocked", "waits": "blocked"} and process.returncode == 1
    assert "words.title" in project.git("show", f"{report['branch']}:text.py")
    assert len(project.git("worktree", "list").splitlines()) == 1 and project.json("claims")["results"] == []


def test_ctrl_c_frees_the_claims_and_the_run_goes_on_by_name(project, tmp_path):
    work = f"echo $$ > {tmp_path}/pid; {gated(tmp_path / 'go')}; {swap('upper', 'title')}"
    plan = write_plan(project, task("a", "shout", work))
    # A shell starts a background job with Ctrl-C ignored, and the command would inherit that from the tests.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start(project, plan)
    worker = pid_in(tmp_path / "pid")
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=SECONDS_MAX)
    assert process.returncode == 130 and not runs(worker) and project.json("claims")["results"] == []
    plan.unlink()
    (tmp_path / "go").touch()
    (row,) = project.json("swarm", "run", "--resume", latest_run(project)["run"])["results"]
    assert (row["status"], row["attempts"]) == ("passed", 1)


def test_the_next_run_winds_up_one_that_was_killed_between_a_verdict_and_its_branch(project, tmp_path):
    hangs = f"echo $$ > {tmp_path}/pid; sleep 600"
    tasks = task("done", "shout", swap("upper", "title")), task("hangs", "count", hangs, depends_on=["done"])
    process = start(project, write_plan(project, *tasks))
    pid_in(tmp_path / "pid")
    process.kill()
    process.communicate()
    killed = latest_run(project)
    project.git("branch", "--delete", "--force", killed["branch"])
    assert statuses(run_plan(project, task("other", "count", swap("len(", "id(")), wait=0)) == {"other": "passed"}
    assert project.git("rev-parse", killed["branch"]) == killed["commit"]


def test_a_second_run_waits_for_the_first_where_they_overlap(project, tmp_path):
    work = f"echo $$ > {tmp_path}/pid; {gated(tmp_path / 'go')}; {swap('lower', 'casefold')}"
    first = start(project, write_plan(project, task("a", "slugify", work)))
    pid_in(tmp_path / "pid")
    overlaps = task("overlaps", "link", f"test -e {tmp_path}/go && {swap('+', '%')}")
    free = task("free", "shout", swap("upper", "title"))
    second = start(project, write_plan(project, overlaps, free, name="second.yaml", wait=0))
    wait_until(lambda: [row["status"] for row in tasks_now(project)] == ["waiting", "passed"])
    (tmp_path / "go").touch()
    assert {*statuses(finish(first)).values(), *statuses(finish(second)).values()} == {"passed"}
