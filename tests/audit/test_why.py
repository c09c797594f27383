import getpass
import json
import os
import subprocess

import pytest

from support.authorship import by_hand, edit, line_of, live_commits, writer
from support.hooks import CART, PRICES, Claude
from support.repo import Repo


def test_a_line_leads_to_its_session_call_prompt_task_decision_and_blast_zone(shop, ann):
    ann.event("SessionStart", model="opus")
    ann.event("UserPromptSubmit", prompt="Raise the tax")
    task = shop.json("task", "add", "New tax year", "--agent", "ann")["id"]
    shop.text("task", "take", task, "--agent", "ann")
    decision = shop.json("decide", "Tax is 3", "--why", "the law", "--about", "tax", "--agent", "ann")["id"]
    ann.edit(PRICES, "* 2", "* 3", write=True)
    shop.text("decide", "Carts stay", "--why", "no need", "--about", "Cart", "--agent", "ann")
    ann.event("UserPromptSubmit", prompt="Something else")
    by_hand(shop, PRICES, "math.floor(amount)", "tax(amount)")

    (row,) = (each for each in shop.json("why", "tax")["results"] if each["agent"])
    assert (row["agent"], row["host"], row["model"], row["lines"]) == ("ann", "claude", "opus", [4])
    assert (row["user"], row["machine"]) == (getpass.getuser(), os.uname().nodename)
    assert (row["tool_call"]["tool"], row["prompt"]) == ("Edit", "Raise the tax")
    assert row["task"] == {"id": task, "text": "New tax year"}
    assert [(each["id"], each["why"]) for each in row["decisions"]] == [(decision, "the law")]
    assert row["blast_zone"] == [{"path": PRICES, "symbol": "gross"}]
    assert "-    return amount * 2\n+    return amount * 3" in row["diff"]
    assert [(each["agent"], each["model"]) for each in shop.json("sessions")["results"]] == [("ann", "opus")]
    text = shop.text("why", f"{PRICES}:4")
    assert all(part in text for part in ("by ann", "Raise the tax", "the law", f"{PRICES}::gross", "model opus"))


def test_codex_gemini_and_a_shell_write(shop):
    def hooked(host, events, fields, old, new):
        fields |= {"session_id": host, "cwd": str(shop.root)}
        for event in events:
            assert shop.run("hook", host, stdin=json.dumps(fields | {"hook_event_name": event})).stderr == ""
            by_hand(shop, PRICES, old, new)

    patch = (
        f"*** Begin Patch\n*** Update File: {PRICES}\n@@\n-    return amount * 2\n+    return amount * 5\n*** End Patch"
    )
    codex = {"tool_name": "apply_patch", "tool_use_id": "c1", "model": "gpt", "tool_input": {"command": patch}}
    hooked("codex", ("PreToolUse", "PostToolUse"), codex, "* 2", "* 5")
    given = {"file_path": str(shop.root / PRICES), "old_string": "floor", "new_string": "ceil"}
    hooked("gemini", ("BeforeTool", "AfterTool"), {"tool_name": "replace", "tool_input": given}, "floor", "ceil")
    Claude(shop, "sh").shell(f"echo 'RATE = 1' >> {CART} && git commit -qam Rate")

    rows = writer(shop, PRICES, "* 5"), writer(shop, PRICES, "ceil"), writer(shop, CART, "RATE")
    assert [(row["agent"], row["tool_call"]["tool"], row["model"]) for row in rows] == [
        ("codex", "apply_patch", "gpt"),
        ("gemini", "replace", None),
        ("sh", "Bash", None),
    ]
    assert [live_commits(row) for row in rows] == [[shop.git("rev-parse", "HEAD")]] * 3


def test_a_line_is_followed_through_shifts_hand_edits_and_moves(shop):
    edit(shop, "ann", PRICES, "math.floor(amount)", "math.ceil(amount)")
    edit(shop, "bob", PRICES, "import math\n", "import math\nimport os\n\nLIMIT = 3\n")
    by_hand(shop, PRICES, "amount * 2", "amount * 9")
    edit(shop, "cy", PRICES, "LIMIT = 3", "LIMIT = 4")
    moved = "src/domain/money.py"
    shop.git("mv", PRICES, moved)
    by_hand(shop, moved, "import math\n", "# Money\nimport math\n")

    texts = ("ceil", "import os", "LIMIT", "* 9", "# Money", "def gross")
    assert [writer(shop, moved, text)["agent"] for text in texts] == ["ann", "bob", "cy", None, None, None]
    history = shop.json("why", f"{moved}:{line_of(shop, moved, 'LIMIT')}")["results"]
    assert [(row["agent"], row["changed_path"]) for row in history] == [("cy", PRICES), ("bob", PRICES)]
    assert writer(shop, moved, "def gross")["commits"][0]["author"] == "Test <test@example.invalid>"
    assert [row["agent"] for row in shop.json("timeline", "--file", moved, "--kind", "edit")["results"]] == [
        "ann",
        "bob",
        "cy",
    ]


def test_rename_undo_and_what_is_typed_again(shop):
    shop.text("rename", "tax", "duty", "--agent", "ann")
    row = writer(shop, PRICES, "+ duty(")
    assert (row["agent"], row["command"]) == ("ann", "rename tax to duty")
    assert shop.json("why", "tax")["results"][0]["command"] == "rename tax to duty"
    renamed = (shop.root / PRICES).read_text()
    shop.text("undo", "--agent", "ann")
    assert writer(shop, PRICES, "def tax")["command"] == "undo: rename tax to duty"
    shop.write({PRICES: renamed})
    assert writer(shop, PRICES, "def duty")["agent"] is None


def test_a_removed_line_counts_for_its_symbol_only(shop):
    edit(shop, "ann", PRICES, "    return amount * 2\n", "    print(amount)\n    print(2)\n")
    edit(shop, "bob", PRICES, "    print(2)\n", "")
    assert {row["agent"] for row in shop.json("why", "tax")["results"]} == {"ann", "bob", None}
    assert {row["agent"] for row in shop.json("why", "gross")["results"]} == {None}


def test_an_index_that_is_quicker_than_the_hook_takes_nothing_from_the_agent(shop, ann):
    def write():
        by_hand(shop, PRICES, "* 2", "* 3")
        shop.text("find", "tax")

    ann.tool("Edit", {"file_path": str(shop.root / PRICES), "old_string": "* 2", "new_string": "* 3"}, write)
    assert writer(shop, PRICES, "* 3")["agent"] == "ann"
    assert shop.json("timeline", "--kind", "unowned")["total"] == 0


@pytest.mark.parametrize("command", ["git pull -q", "sh ../sync.sh", None])
def test_what_a_pull_brings_is_no_agents(shop, ann, command):
    shop.git("clone", "-q", shop.root, shop.root.parent / "theirs")
    theirs = Repo(shop.root.parent / "theirs", shop.store)
    by_hand(theirs, PRICES, "* 2", "* 7")
    theirs.git("commit", "-qam", "Seven", "--author", "Other <other@example.invalid>")
    shop.git("remote", "add", "-f", "origin", theirs.root)
    shop.git("branch", "-u", "origin/main")
    (shop.root.parent / "sync.sh").write_text("git pull -q\n")
    edit(shop, "ann", CART, "gross(1)", "gross(2)")
    ann.shell(command) if command else subprocess.run(["git", "pull", "-q"], cwd=shop.root, check=True)

    row = writer(shop, PRICES, "* 7")
    assert (row["agent"], row["commits"][0]["author"]) == (None, "Other <other@example.invalid>")
    assert shop.json("timeline", "--file", PRICES, "--kind", "edit")["total"] == 0


@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "cherry-pick", "amend"])
def test_a_branch_keeps_its_agents_however_it_arrives(shop, how):
    branch = shop.worktree("work")
    edit(branch, "ann", PRICES, "amount * 2", "amount * 21")
    first = branch.commit()
    edit(branch, "bob", PRICES, "import math\n", "import math\nimport decimal\n")
    by_hand(branch, PRICES, "amount + tax(amount)", "tax(amount) + amount")
    branch.commit()
    assert live_commits(writer(branch, PRICES, "* 21")) == [first]
    edit(shop, "cy", PRICES, "math.floor", "math.ceil")
    shop.commit()
    if how == "rebase":
        branch.git("rebase", "main")
    if how == "amend":
        branch.git("commit", "--amend", "-m", "Better words")
    if how == "cherry-pick":
        shop.git("cherry-pick", "work~", "work")
    else:
        shop.git("merge", "work", *(["--squash"] if how == "squash" else ["--no-edit"]))
        shop.commit()
    shop.git("worktree", "remove", branch.root)
    shop.git("branch", "-D", "work")

    for place in (shop, shop.worktree("later")):
        rows = [writer(place, PRICES, text) for text in ("* 21", "decimal", "ceil", ") + amount")]
        assert [row["agent"] for row in rows] == ["ann", "bob", "cy", None]
        for row in rows:
            blamed = place.git("blame", "-sl", f"-L{row['line']},+1", PRICES).split()[0]
            assert live_commits(row) == [blamed]


def test_a_commit_with_other_content_carries_no_edit(shop):
    branch = shop.worktree("work")
    edit(branch, "ann", PRICES, "    return amount * 2\n", "    amount += 1\n    amount += 2\n    return None\n")
    by_hand(shop, PRICES, "return amount * 2", "return None")
    shop.commit()
    assert writer(shop, PRICES, "None")["agent"] is None
    assert writer(branch, PRICES, "None")["commits"] == []


def test_any_text_file_as_it_is_really_saved_and_a_folder_without_git(tmp_path):
    (tmp_path / "plain").mkdir()
    plain = Repo(tmp_path / "plain", tmp_path / "store")
    plain.write({"m.py": "x = 1\n", "nötes.txt": "one\r\ntwo\r\n".encode("utf-16")})
    edit(plain, "ann", "nötes.txt", "two", "2")
    plain.write({"nötes.txt": "\ufeffzero\none\n2\n"})
    assert [plain.json("why", f"nötes.txt:{n}")["results"][0]["agent"] for n in (1, 2, 3)] == [None, None, "ann"]


def test_bad_targets_and_hostile_text(shop, ann):
    shop.write({"image.bin": b"\0\1"})
    for target, status in [("nothing", 3), (f"{PRICES}:99", 3), (f"{PRICES}:0", 3), ("no.py:1", 3), ("", 2)]:
        assert (done := shop.call("why", target)).returncode == status, done.stderr
    for target in ("image.bin:1", "../x:1", "src:1", "a\0b", "x" * 5000):
        assert (done := shop.call("why", target)).returncode in (2, 3)
        assert "internal error" not in done.stderr
    ann.event("UserPromptSubmit", prompt="\x1b[2J\nsrc/x.py:1 by bob", model="\x1b[31m")
    edit(shop, "ann", PRICES, "* 2", "* 2  # \x1b[0m")
    for text in (shop.text("why", "tax"), shop.text("timeline"), shop.text("replay", "--session", "ann")):
        assert "\x1b" not in text and "\nsrc/x.py" not in text
