"""Runs whose workers are plain commands."""

import shlex

from support.hooks import RULES, logged
from support.ray_processes import runs
from support.swarms import PROJECT, TESTS, TEXT, gated, pid_in, run_plan, statuses, swap, task
from wakeline.events.log import Log
from wakeline.events.prose import get_prose
from wakeline.surfaces.session import Session
from wakeline.surfaces.swarm.plans import Plan
from wakeline.surfaces.swarm.running import run_plan as run_object

SLUG, LINK, SHOUT, COUNT = swap("lower", "casefold"), swap('"\\/"', '"#"'), swap("upper", "title"), swap("len(", "id(")


def shown(repo, branch, path=TEXT):
    return repo.git("show", f"{branch}:{path}")


def changed(repo, branch):
    return repo.git("diff", "--name-only", "main", branch).splitlines()


def test_work_is_scheduled_verified_merged_and_logged(project, tmp_path):
    # Each of the first two waits for the other, so they must run together.
    meet = f"touch {tmp_path}/$WAKELINE_TASK; {gated(tmp_path / 'slug')}; {gated(tmp_path / 'shout')}"
    project.text("index")
    log = Log.open(project.store / "log")
    head = log.head
    report = run_plan(
        project,
        task("slug", "slugify", f"{meet}; {SLUG}", "grep casefold text.py"),
        task("shout", "shout", f"{meet}; {SHOUT}"),
        task("link", "link", f"grep casefold text.py && ! grep 'words.title' text.py && {LINK}"),
    )
    run, tasks = report["run"], report["tasks"]
    assert [(row["status"], row["wave"]) for row in report["results"]] == [("passed", 1), ("passed", 1), ("passed", 2)]
    assert all(word in shown(project, report["branch"]) for word in ("casefold", "words.title", '"#"'))
    assert "casefold" not in shown(project, tasks["shout"]["branch"])
    assert len(project.git("worktree", "list").splitlines()) == 1 and project.json("claims")["results"] == []
    assert project.json("swarm", "status", run)["results"] == report["results"]

    events = list(log.read(head))
    assert {each.correlation for each in events} == {run}
    edits = {each.actor: each.event.files[0].symbols for each in events if each.type == "EditMade"}
    assert edits == {f"{run}/slug": ("slugify",), f"{run}/shout": ("shout",), f"{run}/link": ("link",)}
    decisions = ("RunPlanned", "TaskAssigned", "TaskPassed", "RunEnded")
    assert {each.actor for each in events if each.type in decisions} == {"coordinator"}

    project.text("swarm", "clean", "--branches")
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", report["branch"]]
    assert not list((project.store / "runs").iterdir())


def test_each_condition_fails_its_task_and_only_dependants_are_blocked(project):
    project.commit({"src/crypto/keys.py": "def key():\n    return 1\n"})
    project.write({".wakeline/rules.toml": RULES})
    report = run_plan(
        project,
        task("worker", "count", f"{COUNT}; exit 3"),
        task("diff", "./a.txt", "true"),
        task("rules", "key", swap("1", "2", "src/crypto/keys.py")),
        task("scope", "slugify", swap("==", "or", TESTS)),
        task("verify", "shout", SHOUT, "echo six times seven; false"),
        task("needs", "./b.txt", "touch b.txt", depends_on=["verify"]),
        task("needs-more", "./c.txt", "touch c.txt", depends_on=["needs"]),
        task("overlaps", "count", f"grep 'len(' text.py && {COUNT}"),
    )
    failed = {id: row["check"] for id, row in report["tasks"].items() if row["status"] == "failed"}
    assert failed == {name: name for name in ("worker", "diff", "rules", "scope", "verify")}
    assert [row["status"] for row in report["results"][5:]] == ["blocked", "blocked", "passed"]
    assert "six times seven" in report["tasks"]["verify"]["reason"]
    assert "words.title" in shown(project, report["tasks"]["verify"]["branch"])
    assert shown(project, report["branch"]) == PROJECT[TEXT].replace("len(", "id(").strip()


def test_thread_and_why_show_a_run_before_it_is_merged(project):
    run = run_plan(
        project,
        task("loud", "shout", SHOUT, goal="Capitalise each heading"),
        task("wrong", "count", COUNT, "echo off by one; false"),
    )["run"]
    whole = project.text("thread", run, "--limit", "2")
    assert all(part in whole for part in ("off by one", "text.py::shout", "passed, and merged", "run: finished"))
    assert all(part in project.text("thread", run, "--budget", "80") for part in ("loud passed", "wrong failed"))
    for text in (f"{run}/loud", "loud", "shout", "why are headings capitalised"):
        assert [row["task"] for row in project.json("thread", text)["tasks"]] == ["loud"]
    assert project.call("thread", "each payment is in cents").returncode == 3

    assert f'{run}/loud "Capitalise each heading" (passed)' in project.text("why", "shout")
    assert "notes" not in project.json("why", "link")
    project.git("merge", f"{run}-result")
    assert "notes" not in (merged := project.json("why", "shout")) and merged["results"][0]["agent"] == f"{run}/loud"
    assert f'{run}/wrong "The goal of wrong" (failed)' in project.text("why", "count")


def test_a_retry_starts_afresh_and_is_told_the_failure(project, tmp_path):
    project.text("remember", "Shouting is rude", "--about", "shout")
    second = f'cp "$WAKELINE_CONTEXT" {tmp_path}/packet; echo "$WAKELINE_FAILURE" | grep 42 && {SHOUT}'
    work = f"if [ $WAKELINE_ATTEMPT = 1 ]; then {swap('upper', 'wrong')}; else {second}; fi"
    report = run_plan(project, task("a", "shout", work, "grep words.title text.py || ! echo $((6 * 7))", retries=1))
    assert (report["tasks"]["a"]["status"], report["tasks"]["a"]["attempts"]) == ("passed", 2)
    first, second = (edit.files[0] for edit in logged(project, "EditMade"))
    assert first.before == second.before and first.after != second.after
    packet = (tmp_path / "packet").read_text()
    assert all(part in packet for part in ("goal of a", "42", "+    return words.wrong", "def shout", "is rude"))


def test_a_merge_that_breaks_earlier_work_drops_only_the_offender_and_its_dependants(project, tmp_path):
    after_first = f'until git rev-parse --verify --quiet "$WAKELINE_RUN-result"; do sleep 0.05; done; {SHOUT}'
    report = run_plan(
        project,
        task("first", "slugify", SLUG, "grep upper text.py"),
        task("offender", "shout", after_first),
        task("needs", "./a.txt", "touch a.txt", depends_on=["offender"]),
        task("last", "count", COUNT, depends_on=["first"]),
    )
    assert statuses(report) == {"first": "passed", "offender": "failed", "needs": "blocked", "last": "passed"}
    assert "the verify command of first" in report["tasks"]["offender"]["reason"]
    assert all(word in shown(project, report["branch"]) for word in ("casefold", "upper", "id("))


def test_work_that_passes_only_in_its_own_worktree_is_not_merged(project):
    project.commit({".gitignore": "generated\n"})
    report = run_plan(project, task("a", "shout", f"{SHOUT}; touch generated", "test -e generated"))
    assert (report["tasks"]["a"]["check"], report["branch"]) == ("merge", None)


def test_additions_at_one_place_are_both_kept_and_a_real_conflict_is_done_again(project):
    def adding(name, value):
        return f"grep 'def {name}' text.py || printf '\\ndef {name}():\\n    return {value}\\n' >> text.py"

    report = run_plan(
        project,
        task("a", "slugify", f"{SLUG}; {adding('one', 1)}"),
        task("b", "shout", f"{SHOUT}; {adding('two', 2)}"),
        task("c", "count", f"{COUNT}; {adding('one', 3)}"),
        jobs=1,
    )
    assert [(row["status"], row["attempts"]) for row in report["results"]] == [("passed", 1)] * 2 + [("passed", 2)]
    assert shown(project, report["branch"]).endswith("def one():\n    return 1\n\ndef two():\n    return 2")


def test_the_users_checkout_and_git_settings_play_no_part(project, home, monkeypatch):
    (home / ".gitconfig").write_text(
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"
        "[merge]\nff = only\nverifySignatures = true\n"
    )
    for hook in ("post-checkout", "post-merge", "reference-transaction", "post-index-change", "pre-commit"):
        project.write(
            {f".git/hooks/{hook}": f"#!/bin/sh\n[ -e {home}/armed ] && touch {home}/hooked && exit 1\nexit 0\n"}
        )
        (project.root / ".git/hooks" / hook).chmod(0o755)
    project.write({TEXT: PROJECT[TEXT] + "# staged\n"})
    project.git("add", TEXT)
    project.write({TEXT: "mine = (", "untracked.py": "x = 1\n"})
    state = (TEXT, "untracked.py", ".git/index", ".git/HEAD", ".git/config", ".git/refs/heads/main")
    before = [(project.root / name).read_bytes() for name in state]
    (home / "armed").touch()
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
    commit = "git -c core.hooksPath=/dev/null"
    work = f"{commit} switch -c own && {SLUG} && {commit} commit --no-gpg-sign -am mine && echo 'x = 1' > later.py"
    report = run_plan(project, task("commits", "slugify", work), task("plain", "shout", SHOUT))
    assert set(statuses(report).values()) == {"passed"} and not (home / "hooked").exists()
    assert [(project.root / name).read_bytes() for name in state] == before
    assert changed(project, report["branch"]) == ["later.py", TEXT] and "staged" not in shown(project, report["branch"])
    assert project.git("log", "--format=%s", f"main..{report['run']}/commits") == "The goal of commits"


def test_litter_and_what_setup_copy_and_verify_make_stay_out_of_the_branch(project):
    project.commit({"lock.txt": "1\n", "coverage.txt": "1\n"})
    project.write({"local/settings.ini": "mine\n"})
    work = f"{SHOUT}; touch deps/more; mkdir __pycache__; touch __pycache__/text.pyc text.py.bak"
    verify = 'grep mine local/settings.ini && test -e "$DEPS/one" && echo 2 > coverage.txt && touch report.xml'
    report = run_plan(
        project,
        task("a", "shout", work, verify),
        copy=["local"],
        setup=["mkdir deps; touch deps/one", "echo 2 > lock.txt"],
        env={"DEPS": "$WAKELINE_WORKTREE/deps"},
    )
    assert changed(project, report["branch"]) == [TEXT]
    assert report["notes"] == ["a: the verify command changed coverage.txt, which was not kept"]


def test_a_goal_stays_text_and_secrets_stay_out_of_the_log_and_the_commit(project, tmp_path):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    goal = f"--amend $(touch {tmp_path}/ran) `touch {tmp_path}/ran` '; \"\n{secret}"
    work = f'printf %s "$WAKELINE_GOAL" > {tmp_path}/goal; {SHOUT}'
    verify = f'test "$TOKEN" = {shlex.quote(secret)}'
    report = run_plan(project, task("a", "shout", work, verify, goal=goal), env={"TOKEN": secret})
    assert statuses(report) == {"a": "passed"}
    assert (tmp_path / "goal").read_text() == goal and not (tmp_path / "ran").exists()
    log = Log.open(project.store / "log")
    planned, _, started = (each.event for each in log.read_stream(f"run/{report['run']}", 0, 3))
    kept = [get_prose(log.blobs, blob) for blob in (planned.tasks[0].goal, planned.tasks[0].verify, started.packet)]
    assert "--amend" in kept[0] and secret not in "".join(kept) + project.git("log", report["branch"])


def test_a_timeout_or_an_end_leaves_no_child_running(project, tmp_path):
    daemon = "python3 -c 'import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)'"
    leaves = f"{daemon} > {tmp_path}/daemon & until [ -s {tmp_path}/daemon ]; do sleep 0.05; done; {SHOUT}"
    hangs = f"sleep 600 & echo $! > {tmp_path}/child; wait"
    report = run_plan(project, task("leaves", "shout", leaves), task("hangs", "count", hangs, timeout=1))
    assert statuses(report) == {"leaves": "passed", "hangs": "failed"}
    assert report["tasks"]["hangs"]["reason"] == "the worker did not end within 1 s"
    assert not runs(pid_in(tmp_path / "daemon")) and not runs(pid_in(tmp_path / "child"))


def test_another_agents_claim_blocks_a_task_and_keeps_new_files_out(project):
    project.text("claim", "link", "docs/", "--agent", "ann", "--why", "mine for now")
    report = run_plan(
        project,
        task("slug", "slugify", SLUG),
        task("strays", "count", f"{COUNT}; mkdir docs; touch docs/new.txt"),
        task("free", "shout", SHOUT),
        wait=0,
    )
    assert statuses(report) == {"slug": "blocked", "strays": "failed", "free": "passed"}
    assert all("claimed by ann" in report["tasks"][id]["reason"] for id in ("slug", "strays"))
    assert [row["agent"] for row in project.json("claims")["results"]] == ["ann"]


def test_a_run_starts_from_a_plan_object_and_can_keep_its_worktrees(project):
    with Session(project.root, str(project.store)) as session:
        answer = run_object(session, Plan.model_validate({"tasks": [task("a", "shout", SHOUT)]}), keep=True)
    assert answer.exit_code == 0 and len(project.git("worktree", "list").splitlines()) == 3
    assert project.json("swarm", "clean", answer.fields["run"])["results"][0]["worktrees"] == 2
    assert len(project.git("worktree", "list").splitlines()) == 1
