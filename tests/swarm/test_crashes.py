"""Runs that are killed, cancelled, or side by side."""

import os
import signal

import psutil

from support.ray_processes import runs
from support.swarms import (
    finish,
    gated,
    pid_in,
    start,
    statuses,
    swap,
    task,
    write_plan,
)
from support.tally import wait_until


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
    family = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
    assert set(hanging) < set(family)
    process.kill()
    process.communicate()
    wait_until(lambda: not any(map(runs, family)))
    assert latest_run(repo)["state"] == "interrupted"
    report = finish(start(repo, plan))

    assert list(statuses(report).values()) == ["passed"] * 20 and repo.json("swarm", "status")["total"] == 1
    assert sorted(ledger.read_text().split()) == sorted(each["id"] for each in tasks)
    for number in range(10):
        assert repo.git("show", f"{report['branch']}:part{number}.txt").split() == [f"t{number}", f"t{number + 10}"]
    assert len(repo.git("rev-list", "--merges", report["branch"]).split()) == 20
    assert len(repo.git("worktree", "list").splitlines()) == 1 and repo.json("claims")["results"] == []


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
    process = start(project, plan)
    worker = pid_in(tmp_path / "pid")
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130 and not runs(worker) and project.json("claims")["results"] == []
    plan.unlink()
    (tmp_path / "go").touch()
    (row,) = project.json("swarm", "run", "--resume", latest_run(project)["run"])["results"]
    assert (row["status"], row["attempts"]) == ("passed", 1)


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
