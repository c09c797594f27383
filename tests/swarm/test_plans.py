"""`swarm plan`, and plans that are refused before anything starts."""

import codecs
from pathlib import Path

import pytest

from support.swarms import PROJECT, TEXT, task, write_plan
from wakeline.surfaces.swarm.plans import Plan

PLAN = """\
verify: "true"
tasks:
  - id: one
    goal: Schärfer
    targets: [slugify]
    run: "true"
  - id: two
    goal: Shorter
    targets: link
    depends_on: []
"""


def test_the_manifest_has_zones_and_waves_and_nothing_starts(project):
    plan = write_plan(
        project,
        task("late", "count", "true", depends_on=["link"]),
        task("slug", "slugify", "true"),
        task("link", "link", "true"),
        task("alone", "shout", "true"),
    )
    rows = {row["task"]: row for row in project.json("swarm", "plan", plan)["results"]}
    assert {id: row["wave"] for id, row in rows.items()} == {"slug": 1, "alone": 1, "link": 2, "late": 3}
    assert rows["slug"]["zone"] == ["tests/test_text.py::test_slugify", "text.py::link"]
    assert (rows["link"]["overlaps"], rows["late"]["overlaps"]) == (["slug"], [])
    assert project.json("swarm", "status")["results"] == []


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("    run:", "    rnu:", 2, ":6: tasks[0].rnu: no such key"),
        ("[slugify]", "[slugifi]", 3, ":5: tasks[0].targets[0]:"),
        ("[slugify]", "[../outside.py]", 2, ":5: tasks[0].targets[0]:"),
        ("[slugify]", "[src\\new.py]", 2, "write paths with forward slashes"),
        ("[slugify]", "src/a.py, src/b.py", 2, "several as a list"),
        ("[slugify]", "[]", 2, ":5: tasks[0].targets:"),
        ("depends_on: []", "depends_on: [three]", 2, ":10: tasks[1].depends_on: no task is called three"),
        ("depends_on: []", "depends_on: two", 2, ":10: tasks[1].depends_on: a cycle: two > two"),
        ("id: two", "id: ONE", 2, ":7: tasks[1].id: an earlier task"),
        ("id: two", "id: --force", 2, ":7: tasks[1].id: an id is"),
        ("id: two", "id: a/../b", 2, ":7: tasks[1].id: an id is"),
        ("goal: Shorter", 'goal: "\\0"', 2, ":8: tasks[1].goal: it holds a NUL"),
        ("goal: Shorter", 'goal: " "', 2, ":8: tasks[1].goal: it is empty"),
        ("depends_on: []", "worker: emacs", 2, ":10: tasks[1].worker:"),
        ("depends_on: []", "retries: -1", 2, ":10: tasks[1].retries:"),
        ("depends_on: []", "timeout: nan", 2, ":10: tasks[1].timeout:"),
        ("depends_on: []", "env: {WAKELINE_AGENT: x}", 2, ":10: tasks[1].env.WAKELINE_AGENT"),
        ('    run: "true"', '    run: "true"\n    worker: claude', 2, ":7: tasks[0].worker: give `run` or `worker`"),
        ('verify: "true"', "jobs: 2", 2, ":3: tasks[0]: one needs a `verify`"),
        ("tasks:", "copy: [../secret]\ntasks:", 2, ":2: copy[0]: it must be a path inside"),
        ("tasks:", "copy: .env\ntasks:", 2, ":2: copy[0]: there is no .env"),
        ("[slugify]", "[slugify", 2, "not valid YAML"),
        ("", "", 2, "no model is set"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place(project, tmp_path, old, new, status, message):
    (tmp_path / "plan.yaml").write_text(PLAN.replace(old, new), "utf-8")
    done = project.call("swarm", "run", tmp_path / "plan.yaml")
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert project.json("swarm", "status")["results"] == []


@pytest.mark.parametrize(
    "saved", [codecs.BOM_UTF8 + PLAN.encode(), PLAN.replace("\n", "\r\n\r\n").encode(), PLAN.encode("utf-16")]
)
def test_a_plan_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(PLAN, "utf-8")
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert Plan.read(tmp_path / "saved.yaml").dumped() == Plan.read(tmp_path / "clean.yaml").dumped()


def test_a_task_that_names_its_worker_inherits_no_other():
    tasks = [task("a", "f", "make"), task("b", "f", None, env={"B": "2"}), task("c", "f", None, worker="Codex")]
    plan = Plan.model_validate({"worker": "claude", "worker_args": ["-x"], "env": {"A": "1"}, "tasks": tasks})
    filled = list(map(plan.filled, plan.tasks))
    assert [(each.kind, each.worker_args) for each in filled] == [("command", ()), ("claude", ("-x",)), ("codex", ())]
    assert filled[1].env == {"A": "1", "B": "2"}


def test_targets_are_those_of_the_commit(project, home):
    project.write({TEXT: PROJECT[TEXT].replace("def shout", "def yell")})
    assert project.call("swarm", "plan", write_plan(project, task("a", "yell", "true"))).returncode == 3
    assert "no part of the run" in project.text("swarm", "plan", write_plan(project, task("a", "shout", "true")))
    assert len(project.git("worktree", "list").splitlines()) == 1 and not list(home.glob("**/runs/*"))


def test_a_target_that_the_locale_cannot_spell_is_refused(project, tmp_path, monkeypatch):
    (tmp_path / "plan.yaml").write_text(PLAN.replace("[slugify]", "[src/café.py]"), "utf-8")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    done = project.run("swarm", "plan", tmp_path / "plan.yaml")
    assert done.returncode == 2 and "cannot spell it; set PYTHONUTF8=1" in done.stderr


def test_a_run_needs_a_commit(repo):
    assert "has none" in repo.call("swarm", "run", write_plan(repo, task("a", "a.py", "true"))).stderr


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "examples").glob("plan*.yaml")), ids=str)
def test_the_examples_are_sound(path):
    plan = Plan.read(path)
    plan.check()
    assert plan.tasks


def test_a_target_that_is_not_committed_is_said_to_be_so(project):
    project.write({"notes.txt": "mine\n"})
    (note,) = project.json("swarm", "plan", write_plan(project, task("a", "notes.txt", "true")))["notes"]
    assert note == "what is uncommitted in notes.txt, a target of a, is no part of the run"
