import itertools
import random
import subprocess
import sys
import time
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from support import jobs
from wakeline.errors import WakelineError
from wakeline.workspace.pool import Failure, Pool

TESTS = Path(__file__).parents[1]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def worker_pids(pool):
    return {pid for _, (pid, _) in pool.map(jobs.count_calls, range(pool.size))}


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("segfault", "crashed (segmentation fault"),
        ("exit", "crashed (exit status 3)"),
        ("kill", "crashed (killed)"),
        ("stall", "stalled for 1 s"),
        pytest.param("hoard", "needs more than 512 MB", marks=on_linux),
        ("raise", "ValueError: bad job"),
        ("unpicklable", "local object"),
    ],
)
def test_a_bad_job_costs_only_itself(bad, reason):
    with Pool(2) as pool:
        results = list(pool.map(jobs.perform, [*range(500), bad, *range(500, 1000)], seconds=1))
    assert len(results) == 1001
    by_job = dict(results)
    assert reason in by_job.pop(bad).reason
    assert by_job == {job: job * 2 for job in range(1000)}


@pytest.mark.parametrize("seed", range(3))
def test_every_job_is_answered_once_wherever_the_crashes_fall(seed):
    chance = random.Random(seed)
    work = [*range(chance.randrange(300)), *["segfault"] * 4]
    chance.shuffle(work)
    with Pool(chance.randint(1, 3)) as pool:
        results = list(pool.map(jobs.perform, work))
    assert [job for job, result in results if isinstance(result, Failure)] == ["segfault"] * 4
    assert sorted(result for job, result in results if job != "segfault") == list(range(0, 2 * (len(work) - 4), 2))


def test_jobs_and_results_larger_than_the_pipes_do_not_deadlock():
    work = [bytes([number]) * 1_500_000 for number in range(12)]
    with Pool(2) as pool:
        assert sorted(result for _, result in pool.map(jobs.perform, work)) == [job * 2 for job in work]


def test_workers_run_ahead_of_a_busy_parent(tmp_path):
    with Pool(1) as pool:
        for job, _ in pool.map(jobs.touch, [tmp_path / str(number) for number in range(400)]):
            if job.name == "200":
                wait_until((tmp_path / "202").exists)
                break
    assert (tmp_path / "202").exists()


def test_a_busy_parent_is_not_a_stall():
    with Pool(1) as pool:
        results = pool.map(jobs.perform, [1, 2, bytes(1_500_000), 3], seconds=0.5)
        early = [next(results), next(results)]
        time.sleep(0.7)
        assert [result for _, result in [*early, *results]] == [2, 4, bytes(3_000_000), 6]


def test_endless_jobs_are_read_lazily_and_an_abandoned_map_leaves_no_trace():
    endless = itertools.count()
    with Pool(2) as pool:
        assert len(list(itertools.islice(pool.map(jobs.perform, endless), 1000))) == 1000
        assert next(endless) < 1600
        assert dict(pool.map(jobs.perform, "ab")) == {"a": "aa", "b": "bb"}


def test_workers_keep_their_state_between_maps_and_end_with_the_pool():
    with Pool(1) as pool:
        pool.warm()
        [(_, (pid, first))] = pool.map(jobs.count_calls, [None])
        [(_, second)] = pool.map(jobs.count_calls, [None])
    assert (first, second) == (1, (pid, 2))
    assert has_ended(pid)


def test_workers_outlive_the_thread_that_started_them():
    with Pool(1) as pool:
        with ThreadPoolExecutor() as threads:
            started = threads.submit(worker_pids, pool).result()
        assert worker_pids(pool) == started


def test_a_worker_killed_while_idle_costs_no_job():
    with Pool(1) as pool:
        [pid] = worker_pids(pool)
        psutil.Process(pid).kill()
        wait_until(lambda: has_ended(pid))
        assert dict(pool.map(jobs.perform, [1, 2])) == {1: 2, 2: 4}


def test_a_job_whose_worker_is_killed_from_outside_is_tried_again(tmp_path):
    with Pool(1) as pool:
        assert [result for _, result in pool.map(jobs.be_killed_once, [tmp_path / "a", tmp_path / "b"])] == ["done"] * 2


def test_workers_ignore_ctrl_c_and_stay_off_our_output(capfd):
    with Pool(1) as pool:
        assert [result for job, result in pool.map(jobs.perform, ["interrupt", "chatter"]) if result != job * 2] == []
    assert capfd.readouterr() == ("", "")


def test_the_current_folder_cannot_shadow_a_module(repo, monkeypatch):
    repo.write(dict.fromkeys(["json.py", "pickle.py", "wakeline/__init__.py"], "raise SystemExit('shadowed')"))
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", str(repo.root), *sys.path])
    with Pool(1) as pool:
        assert dict(pool.map(jobs.module_file, ["json"])) == {"json": sys.modules["json"].__file__}


def test_a_broken_installation_is_an_error_and_not_a_failure_of_every_job(monkeypatch):
    module = types.ModuleType("only_in_the_parent")
    exec("def work(job): pass", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with Pool(1) as pool:
        with pytest.raises(WakelineError, match="No module named 'only_in_the_parent'"):
            list(pool.map(module.work, range(100)))
        monkeypatch.setattr(sys, "executable", "false")
        with pytest.raises(WakelineError, match="could not start"):
            list(pool.map(jobs.perform, range(100)))


@on_linux
def test_a_worker_stuck_in_c_dies_with_a_killed_parent(tmp_path):
    pid_file = tmp_path / "pid"
    script = tmp_path / "unguarded.py"
    script.write_text(
        f"import sys; sys.path.append({str(TESTS)!r}); print('main ran', flush=True)\n"
        "from support.jobs import spin_in_c; from wakeline.workspace.pool import Pool\n"
        "list(Pool(1).map(spin_in_c, sys.argv[1:], seconds=60))"
    )
    with subprocess.Popen([sys.executable, script, pid_file], stdout=subprocess.PIPE) as parent:
        try:
            wait_until(lambda: pid_file.exists() and pid_file.read_text())
        finally:
            parent.kill()
        assert parent.stdout.read() == b"main ran\n"
    wait_until(lambda: has_ended(int(pid_file.read_text())))
