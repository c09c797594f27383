"""The built-in agent, on a scripted model and on a real one."""

import pytest

from support.models import scripted_model
from support.swarms import TESTS, TEXT, finish, run_plan, start, statuses, task, write_plan
from support.tally import wait_until
from wakeline.events.log import Log

VERIFY = {"tool": "verify"}


def edit(old, new, path=TEXT):
    return {"tool": "edit", "path": path, "old": old, "new": new}


def replies(*actions):
    return [action if isinstance(action, str) else {"thought": "", "action": action} for action in actions]


def test_it_searches_reads_edits_and_verifies_and_is_told_each_fault(project, monkeypatch, tmp_path):
    project.write({".env": "PASSWORD=hunter2hunter2\n"})
    steps = [
        ({"tool": "search", "text": "upper case words"}, "shout"),
        ({"tool": "show", "symbol": "shout"}, "words.upper()"),
        ({"tool": "read", "path": TESTS, "line": 3}, "3 def test_slugify"),
        ("I think that", "not one JSON object"),
        ({"tool": "read", "path": ".env", "line": 1}, "holds credentials"),
        ({"tool": "create", "path": str(tmp_path / "out.py"), "content": ""}, "not in the working tree"),
        (edit("words.upper()", "words.upper("), "refused"),
        (edit("len(words)", "0"), "done"),
        (VERIFY, "text.py::count is outside the claim"),
        (edit("return 0", "return len(words)"), "done"),
        (edit("words.upper()", "words.title()"), "done"),
        (VERIFY, "the verify command exited with 1"),
        ({"tool": "create", "path": "new/loud.py", "content": "LOUD = True\n"}, "created"),
    ]
    with scripted_model(replies(*(action for action, _ in steps), VERIFY)) as server:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        report = run_plan(project, task("a", "shout", None, "test -e new/loud.py"), copy=[".env"])
    first, *others = server.calls
    assert "The goal of a" in first.last and "words.upper()" in first.last and "response_format" in first.body
    for call, (_, expected) in zip(others, steps, strict=True):
        assert expected in call.last
    assert statuses(report) == {"a": "passed"} and not (tmp_path / "out.py").exists()
    assert project.git("diff", "--name-only", "main", report["branch"]).split() == ["new/loud.py", TEXT]
    ours = [each for each in Log.open(project.store / "log").read() if each.actor == f"{report['run']}/a"]
    assert {each.correlation for each in ours} == {report["run"]}
    assert [each.type for each in ours].count("EditMade") == 4


@pytest.mark.parametrize(("steps", "calls"), [(2, 2), (30, 3)])
def test_it_stops_at_its_last_step_or_when_it_only_repeats_itself(project, monkeypatch, steps, calls):
    with scripted_model(lambda call: replies(VERIFY)[0]) as server:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        report = run_plan(project, task("a", "shout", None, steps=steps))
    assert (len(server.calls), report["tasks"]["a"]["check"]) == (calls, "diff")


def test_cancel_ends_a_request_in_flight(project, monkeypatch):
    with scripted_model(lambda call: call.hold()) as server:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", server.url)
        process = start(project, write_plan(project, task("a", "shout", None)))
        wait_until(lambda: server.calls)
        project.text("swarm", "cancel", project.json("swarm", "status")["results"][0]["run"])
        assert statuses(finish(process)) == {"a": "blocked"}
        wait_until(lambda: server.calls[0].abandoned)
