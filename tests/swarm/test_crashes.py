"""Runs that are killed, cancelled, or side by side."""

import os
import signal

import psutil
import pytest

from support.swarms import (
    PROJECT,
    finish,
    gated,
    is_alive,
    pid_in,
    start,
    statuses,
    swap,
    task,
    wait_until,
    write_plan,
)


@pytest.fixture
def project(repo):
    repo.commit(PROJECT)
    return repo


def latest_run(repo):
    return repo.json("swarm", "status")["results"][0]


def tasks_now(repo):
    return repo.json("swarm", "status", latest_run(repo)["run"])["results"]


def test_twenty_tasks_survive_the_death_of_a_worker_and_twice_of_the_coordinator(repo, tmp_path):
    repo.commit({f"part{number}.txt": "" for number in range(10)})
    ledger = tmp_path / "ledger"

    def once(name):
        """The first time, it hangs with a child and says so."""
        return f"[ -e {tmp_path}/{name} ] || {{ sleep 600 & echo $$ > {tmp_path}/{name}; wait; }}"

    tasks = []
    for number in range(20):
        file, id = f"part{number % 10}.txt", f"t{number}"
        work = f"echo {id} >> {file}; {once(id) if number in (2, 8) else 'true'}; echo {id} >> {ledger}"
        tasks.append(task(id, file, work, once(id) if number == 14 else "true"))
    plan = write_plan(repo, *tasks, jobs=3, verify_merge="true")

    process = start(repo, plan)
    os.kill(pid_in(tmp_path / "t2"), signal.SIGKILL)
    # It dies first while a worker works, and then while finished work is being verified.
    for hanging in ("t8", "t14"):
        pid_in(tmp_path / hanging)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.communicate()
        wait_until(lambda family=family: not any(is_alive(each.pid) for each in family))
        assert latest_run(repo)["state"] == "interrupted"
        process = start(repo, plan)
    report = finish(process)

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
    assert project.json("swarm", "cancel", run)["state"] == "cancelled" and not is_alive(worker)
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
    assert process.returncode == 130 and not is_alive(worker) and project.json("claims")["results"] == []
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
