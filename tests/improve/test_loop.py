"""The whole loop: real openevolve, the swarm, git and the sandbox, with a scripted model."""

import os
import re
import signal
import subprocess
import sys

import pytest

from support.improving import COMMANDS, FAST, PROJECT, PYTHON, TEST, branches, fenced, improve, rewrite
from support.models import scripted_model
from support.tally import wait_until
from wakeline.events.improving import attempts_stream
from wakeline.surfaces.session import Session

pytestmark = pytest.mark.long

EDITS_THE_TESTS = rewrite("open('tests/test_lists.py', 'w').close()", FAST)
BAD = {
    rewrite("return sorted(set(items))"): "tests",
    rewrite("sum(range(3_000_000))", FAST): "slower",
    EDITS_THE_TESTS: "scope",
    rewrite("while True:", "    time.sleep(0.1)"): "time",
    rewrite(FAST.replace("items", "things"), head="def unique(things):"): "contracts",
    rewrite("import os", "os._exit(0)"): "scope",
    fenced(f"def unique(items):\n    {FAST}\n\ndef count(items):\n    return 0"): "scope",
    rewrite("return ((("): "syntax",
    "I would use a set.": "no-code",
}


@pytest.fixture
def project(repo):
    repo.commit(PROJECT)
    return repo


def attempts(repo):
    with Session(repo.root, str(repo.store)) as session:
        found = session.log.read_stream(attempts_stream(session.checkout.repository))
        return [(each.event.symbol, each.event.rejection) for each in found]


def test_bad_rewrites_are_rejected_each_for_its_reason(project, monkeypatch):
    with scripted_model(list(BAD)) as model:
        limits = "--rewrites", len(BAD), "--timeout", 8
        report = improve(project, model, monkeypatch, "unique", "unused", "untested", *COMMANDS, *limits)
    rows = report["rows"]
    assert [each["reason"] for each in rows["unique"]["rewrites"]] == list(BAD.values())
    assert "wrote to tests/test_lists.py" in rows["unique"]["rewrites"][2]["detail"]
    assert {name: (row["status"], row["reason"]) for name, row in rows.items()} == {
        "unique": ("rejected", "slower"),
        "unused": ("skipped", "unmeasured"),
        "untested": ("skipped", "untested"),
    }
    assert "AssertionError" in model.calls[1].last, "the model is told why"
    assert (branches(project), project.git("status", "--porcelain")) == (["main"], "")
    assert attempts(project) == [("unique", "slower")]
    assert "3 scope" in project.text("improve", "--report")


def test_a_faster_rewrite_of_a_ranked_function_survives_a_kill_and_is_kept(project, monkeypatch, home):
    base = project.git("rev-parse", "HEAD")

    def script(call):
        if len(model.calls) == 2:
            call.hold()
        return rewrite(FAST) if len(model.calls) == 1 else rewrite("return []")

    with scripted_model(script) as model:
        words = [sys.executable, "-P", "-m", "wakeline", "improve", *map(str, COMMANDS), "--rewrites", "2"]
        env = os.environ | model.environment | {"WAKELINE_STORE": str(project.store)}
        with subprocess.Popen(words, cwd=project.root, env=env) as first:
            wait_until(lambda: len(model.calls) == 2 or first.poll() is not None, 600)
            assert "a run is going on" in project.call("improve", *COMMANDS).stderr
            first.send_signal(signal.SIGKILL)
        assert project.json("improve", "--report")["state"] == "interrupted"
        project.commit({"lists.py": "# Moved down.\n\n\n" + PROJECT["lists.py"]})
        project.write({"notes.txt": "mine"})
        report = improve(project, model, monkeypatch, "--resume")

    row = report["rows"]["unique"]
    assert (row["status"], [each["reason"] for each in row["rewrites"]]) == ("kept", [None, "tests"])
    assert row["speedup"]["low"] > 5 and len(row["speedup"]["before"]) == len(row["speedup"]["after"]) == 7
    assert report["rows"]["untested"]["reason"] == "untested" and "unused" not in report["rows"]
    assert "lists.py:11 count" in model.calls[0].messages[0]["content"].replace(":12", ":11"), "it is told the callers"
    assert "FITNESS" in model.calls[0].last, "openevolve wrote the prompt"
    assert FAST in model.calls[-1].last, "the search went on from the best so far"
    assert report["tokens"] == sum(each["tokens"] for each in row["rewrites"]) > 0

    assert branches(project) == [row["branch"], "main"]
    assert project.git("rev-parse", f"{row['branch']}^") == base
    assert project.git("diff", "--name-only", base, row["branch"]) == "lists.py"
    assert FAST in project.git("show", f"{row['branch']}:lists.py")
    assert row["evidence"][0] in project.git("log", "-1", row["branch"])
    assert project.git("status", "--porcelain") == "?? notes.txt"
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not list((home / "cache/wakeline/runs").iterdir())
    assert attempts(project) == [("unique", None)]


def test_a_gain_that_fresh_runs_do_not_repeat_is_not_kept(project, monkeypatch):
    """This benchmark is slow for its first few runs in a checkout, which flatters whatever is tried later."""
    drifting = (
        "import lists, pathlib; lists.unique([]); runs = pathlib.Path.home() / 'runs'; runs.open('a').write('.');"
        " print('took', 2 if runs.stat().st_size <= 3 else 1)"
    )
    project.commit({"bench.py": drifting})
    with scripted_model([rewrite(FAST)]) as model:
        row = improve(project, model, monkeypatch, "unique", *COMMANDS, "--rewrites", 1)["rows"]["unique"]
    assert [each["reason"] for each in row["rewrites"]] == [None]
    assert (row["reason"], row["speedup"]["estimate"], branches(project)) == ("unproven", 1, ["main"])


@pytest.mark.parametrize("budget", [("--tokens", 100), ("--minutes", 0.0001)])
def test_no_request_goes_past_a_budget(project, monkeypatch, budget):
    with scripted_model([]) as model:
        report = improve(project, model, monkeypatch, "unique", *COMMANDS, *budget)
    assert (report["rows"]["unique"]["reason"], model.calls, attempts(project)) == ("budget", [], [])


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (("--test", "echo 2 failed; false"), "the tests already fail(?s:.*)2 failed"),
        (("--benchmark", f"{PYTHON} missing.py"), "the benchmark exited with 2(?s:.*)missing.py"),
        (("--metric", r"lasted (\d+)"), "--metric finds no number"),
        (("--setup", "exit 3"), "setup exited with 3"),
    ],
)
def test_commands_that_fail_on_the_original_stop_the_run(project, monkeypatch, args, reason):
    with scripted_model([]) as model:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", model.url)
        done = project.call("improve", "unique", *COMMANDS, *args)
    report = project.json("improve", "--report")
    assert (done.returncode, report["state"], model.calls) == (2, "stopped", [])
    assert re.search(reason, done.stderr) and re.search(reason, report["error"])
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_bad_orders_are_refused_with_the_reason(project):
    for args, status, reason in [
        (("--test", TEST), 2, "there is no benchmark"),
        (("--benchmark", "true"), 2, "--test must"),
        ((*COMMANDS, "--pairs", 3), 2, "--pairs: expected int >= 7"),
        ((*COMMANDS, "--minutes", "nan"), 2, "--minutes"),
        ((*COMMANDS, "--metric", "took"), 2, "one group"),
        ((*COMMANDS, "--metric", "("), 2, "no regular expression"),
        ((*COMMANDS, "--copy", "../x"), 2, "--copy takes"),
        ((*COMMANDS, "--env", "NOT_SET_HERE"), 2, "not set"),
        ((*COMMANDS, "--schedule", "nightly"), 2, "five fields"),
        ((*COMMANDS, "--defensive"), 2, "takes no benchmark"),
        (("uniqe", *COMMANDS), 3, "unique"),
        (("items", *COMMANDS), 2, "is no function"),
        (("--resume",), 3, "no run was interrupted"),
        (("--report", "improve-0"), 3, "no run"),
        (("unique", *COMMANDS), 2, "no model is set"),
    ]:
        done = project.call("improve", *args)
        assert (done.returncode, reason in done.stderr) == (status, True), (args, done.stderr)
