import json

from support.authorship import by_hand, edit, live_commits, writer
from support.hooks import CART, PRICES, Claude
from support.notes import Noted
from wakeline.events.log import Log


def told(repo, *options):
    return [(row["agent"], row["kind"]) for row in repo.json("timeline", *options)["results"]]


def test_denials_overrides_and_unowned_changes_by_each_key(shop, ann):
    ann.event("UserPromptSubmit", prompt="Raise the tax")
    task = shop.json("task", "add", "Tax", "--agent", "ann")["id"]
    shop.text("task", "take", task, "--agent", "ann")
    Claude(shop, "ann", "helper").edit(PRICES, "* 2", "* 3", write=True)
    assert shop.call("edit", PRICES, "--old", "* 3", "--new", "* 4", "--agent", "bob").returncode == 1
    shop.text("claim", "tax", "--force")
    by_hand(shop, CART, "gross(1)", "gross(2)")
    shop.text("gate", "off")
    commit = shop.commit()

    helper = "ann/helper"
    assert told(shop, "--file", PRICES) == [
        (helper, "edit"),
        ("bob", "denial"),
        ("user", "override"),
        ("user", "claim"),
        (None, "commit"),
    ]
    assert told(shop, "--file", CART) == [(None, "unowned")]
    assert told(shop, "--file", "src", "--kind", "unowned") == [(None, "unowned")]
    assert told(shop, "--agent", "bob") == [("bob", "denial")]
    assert (helper, "edit") not in told(shop, "--agent", "ann")
    assert {("ann", "prompt"), (helper, "edit"), ("bob", "denial")} <= set(told(shop, "--session", "an"))
    assert (helper, "edit") in told(shop, "--task", task) and ("ann", "prompt") not in told(shop, "--task", task)
    text = shop.text("timeline")
    assert all(part in text for part in (f"{helper} owns {PRICES}::tax", "switched off", commit[:12], "no agent"))
    everything = shop.json("timeline", "--limit", 0)["results"]
    cut = shop.json("timeline", "--limit", 2, "--newest-first")
    assert (cut["results"], cut["total"], cut["truncated"]) == (everything[:-3:-1], len(everything), True)
    assert shop.json("timeline", "--since", "2001-01-01", "--until", everything[-1]["time"])["results"] == everything


def test_replay_steps_through_a_session(shop):
    edit(shop, "ann", PRICES, "* 2", "* 3")
    edit(shop, "bob", CART, "gross(1)", "gross(2)")
    edit(shop, "ann", PRICES, "* 3", "* 4")
    steps = shop.json("replay", "--session", "ann")["results"]
    first, second = (step for step in steps if step["kind"] == "edit")
    assert "+    return amount * 3" in first["changes"][0]["diff"]
    assert shop.json("replay", "--session", "ann", "--step", second["step"])["results"] == [second]
    assert shop.json("replay", "--session", "ann", "--from", 2)["results"] == steps[1:]
    assert "EditProposed" in shop.text("replay", "--session", "ann", "--all")
    done = shop.call("replay", "--session", "ann", "--step", 99)
    assert (done.returncode, f"from 1 to {len(steps)}" in done.stderr) == (2, True)


def test_an_event_of_an_unknown_type_is_told_plainly(shop):
    Log.open(shop.store / "log").append([("notes", Noted(7))], actor="user", correlation="run-1")
    (row,) = shop.json("timeline", "--run", "run-1")["results"]
    assert (row["kind"], row["type"]) == ("other", "Noted")
    assert row["text"].startswith("noted (") and " 7" in row["text"]


def test_bad_options_say_what_there_is(shop):
    edit(shop, "ann", PRICES, "* 2", "* 3")
    edit(shop, "anna", CART, "gross(1)", "gross(2)")
    for options, status, message in [
        (("--session", "zed"), 3, "anna"),
        (("--session", "an"), 4, "several"),
        (("--session", " "), 2, "empty"),
        (("--task", "t1"), 3, "no task"),
        (("--run", "run-9"), 3, "no run"),
        (("--file", "no.py"), 3, "no file"),
        (("--kind", "x"), 2, "denial"),
        (("--since", "soon"), 2, "ISO time"),
        (("--after", 10**30), 2, "runs from @1"),
    ]:
        done = shop.call("timeline", *options, "--json")
        assert (done.returncode, message in json.loads(done.stdout)["error"]) == (status, True), done.stderr
    assert "the log runs from" in shop.text("timeline", "--until", "2001-01-01")
    assert shop.call("replay", "--step", 1).returncode == 2


def test_a_swarm_run_in_why_timeline_thread_and_replay(shop, tmp_path):
    change = f"sed -i.bak 's/floor/ceil/' {PRICES} && rm {PRICES}.bak"
    task = {"id": "up", "goal": "Round up", "targets": ["rounded"], "run": change, "verify": "true"}
    (tmp_path / "plan.yaml").write_text(json.dumps({"tasks": [task]}))
    done = shop.run("swarm", "run", tmp_path / "plan.yaml", "--json")
    assert done.returncode == 0, done.stderr
    branch = json.loads(done.stdout)["results"][0]["branch"]
    run = branch.partition("/")[0]
    shop.commit({"NEWS": "Something else\n"})
    shop.git("merge", "--no-edit", f"{run}-result")

    row = writer(shop, PRICES, "ceil")
    assert (row["agent"], row["run"], row["task"]["text"]) == (branch, run, "Round up")
    assert live_commits(row) == [shop.git("rev-parse", branch)]
    assert {(branch, "edit"), (branch, "run")} <= set(told(shop, "--run", run))
    assert (branch, "edit") in told(shop, "--task", "up")
    assert f"released: the claim of {branch} on {PRICES}::rounded" in shop.text("timeline", "--run", run)
    assert "Round up" in shop.text("thread", branch)
    assert "+    return math.ceil(amount)" in shop.text("replay", "--run", run)


def test_an_override_belongs_to_the_repository_of_its_claim(shop):
    shop.text("claim", "tax", "--agent", "ann")
    other = shop.sibling("other")
    other.commit({"a.py": "A = 1\n"})
    other.text("index")
    shop.text("release", "tax", "--force")
    assert [each.json("timeline", "--kind", "override")["total"] for each in (shop, other)] == [1, 0]
