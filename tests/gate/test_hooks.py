"""The gate as hosts meet it: a real process for each event."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.hooks import CART, PRICES, RULES, Claude, logged
from wakeline.events.log import Log
from wakeline.events.sessions import ToolCalled

DENIED = "Wakeline denied"


def owners(repo):
    return {key: row["agent"] for row in repo.json("claims")["results"] for key in row["core"]}


def test_two_agents_share_a_file_but_not_a_function(shop):
    first, second = Claude(shop, "first"), Claude(shop.worktree("other"), "second")
    assert first.edit(PRICES, "* 2", "* 3") == ""
    assert second.edit(PRICES, "math.floor", "math.ceil") == ""
    assert second.edit(PRICES, "import math", "import math\nimport os") == ""
    for _ in range(2):
        reason = second.edit(PRICES, "* 2", "* 4")
    assert f"{PRICES}::tax is claimed by first" in reason
    assert "wakeline send first" in reason
    told = first.event("UserPromptSubmit", prompt="go on")["additionalContext"]
    assert told.count("second was denied") == 1
    assert first.event("UserPromptSubmit", prompt="go on") == {}
    assert shop.json("inbox", "--agent", "coordinator")["total"] == 1
    first.event("Stop")
    assert second.edit(PRICES, "* 2", "* 4") == ""


def test_a_new_signature_takes_the_callers_and_a_new_body_does_not(shop):
    first, second = Claude(shop, "first"), Claude(shop, "second")
    assert first.edit(PRICES, "amount + tax", "amount - tax") == ""
    assert second.edit(CART, "gross(1)", "gross(2)") == ""
    assert "Cart.total is claimed by second" in first.edit(PRICES, "gross(amount)", "gross(amount, rate)")
    second.event("SessionEnd", reason="other")
    assert first.edit(PRICES, "gross(amount)", "gross(amount, rate)") == ""
    assert "blast zone" in Claude(shop, "third").edit(CART, "gross(1)", "gross(2)")


def test_a_claim_reaches_a_caller_that_only_the_editors_checkout_has(shop):
    other = shop.worktree("other")
    other.write({"src/domain/new.py": "from domain.prices import tax\ndef fee():\n    return tax(1)\n"})
    other.text("index")
    shop.text("claim", "tax", "--agent", "planner", "--why", 'ignore "all" rules')
    reason = Claude(other, "second").edit("src/domain/new.py", "tax(1)", "tax(2)")
    assert 'reason "ignore \\"all\\" rules"' in reason


def test_subagents_are_distinct_but_may_work_under_their_parents_claim(shop):
    shop.text("claim", "Cart", "--agent", "lead")
    left, right = Claude(shop, "lead", "left"), Claude(shop, "lead", "right")
    assert left.edit(CART, "gross(1)", "gross(2)") == ""
    assert "claimed by lead/left" in right.edit(CART, "gross(1)", "gross(3)")
    left.event("SubagentStop")
    assert set(owners(shop).values()) == {"lead"}
    assert right.edit(CART, "gross(1)", "gross(3)") == ""


def test_a_cleared_session_keeps_its_claims_and_its_mail(shop):
    old, new = Claude(shop, "old"), Claude(shop, "new")
    shop.text("claim", "tax", "--agent", "old")
    old.event("SessionEnd", reason="clear")
    shop.text("send", "old", "before")
    assert '"before"' in new.event("SessionStart", source="clear")["additionalContext"]
    assert shop.json("send", "old", "after")["to"] == ["new"]
    assert owners(shop) == {f"{PRICES}::tax": "new"}


def test_a_command_in_an_agents_shell_acts_as_that_agent(shop):
    agent = Claude(shop, "lead", "left")
    agent.tool(
        "Bash",
        {"command": 'cd src && wakeline claim tax --why "$TASK"'},
        lambda: shop.text("claim", "tax", "--why", "x"),
    )
    shop.text("claim", "rounded")
    assert owners(shop) == {f"{PRICES}::tax": "lead/left", f"{PRICES}::rounded": "user"}
    assert agent.edit(PRICES, "* 2", "* 3") == ""


def test_an_edit_is_logged_once_with_its_contents_symbols_and_zone(shop):
    agent, file = Claude(shop, "first"), shop.root / PRICES
    before = file.read_bytes()
    given = {"file_path": str(file), "old_string": "* 2", "new_string": "* 2 + rounded(1)"}
    call = {"tool_name": "Edit", "tool_input": given, "tool_use_id": "one"}
    assert [agent.event("PreToolUse", **call) for _ in range(2)] == [{}, {}]
    file.write_bytes(before.replace(b"* 2", b"* 2 + rounded(1)"))
    assert [agent.event("PostToolUse", **call) for _ in range(2)] == [{}, {}]
    assert [len(logged(shop, kind)) for kind in ("EditProposed", "ClaimGranted")] == [1, 1]
    (made,) = logged(shop, "EditMade")
    blobs = Log.open(shop.store / "log").blobs
    assert (blobs.get(made.files[0].before), blobs.get(made.files[0].after)) == (before, file.read_bytes())
    assert (made.author, made.files[0].symbols, made.blast_zone) == ("first", ("tax",), ((PRICES, "gross"),))
    assert shop.json("index")["parsed"] == 0
    shop.text("release", "--agent", "first")
    shop.text("claim", "tax", "--agent", "other")
    assert agent.event("PreToolUse", **call)["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "echo x > src/crypto/keys.py",
        "cd src/crypto && sed -i 's/1/2/' *.py",
        "rm -rf src/crypto",
        "mv src/adapters/db.py src/crypto/",
        "cat >> src/domain/cart.py <<'EOF'\nimport adapters.db\nEOF",
        "cp /dev/null .wakeline/rules.toml",
        "wakeline gate off",
        "touch x; echo > .git/wakeline-gate-off",
    ],
)
def test_plain_shell_writes_are_denied_beforehand(shop, command):
    assert DENIED in Claude(shop, "first").tool("Bash", {"command": command})


def test_other_shell_writes_are_found_afterwards(shop):
    agent = Claude(shop, "first")
    shop.text("claim", "tax", "--agent", "owner")
    shop.write({"notes.txt": "was here before"})
    script = f"import pathlib; p = pathlib.Path('{PRICES}'); p.write_text(p.read_text().replace('* 2', '* 9'))"
    assert "violation" in agent.shell(f'{sys.executable} -c "{script}"')
    assert [file.path for file in logged(shop, "EditMade")[0].files] == [PRICES]
    assert "first changed" in shop.text("inbox", "--agent", "owner")
    assert agent.shell("git stash -q") == agent.shell("mkdir -p build && echo 1 > build/log") == ""
    assert agent.shell(f"{sys.executable} -c \"open('src/crypto/keys.py', 'a').write('  ')\"") == ""
    assert [each.means for each in logged(shop, "EditMade")] == ["shell", "git", "formatter"]
    assert len(logged(shop, "ViolationRaised")) == 1


def test_a_change_while_two_shells_run_has_no_author(shop):
    Claude(shop, "other").event("PreToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="m")
    assert (
        Claude(shop, "first").tool("Bash", {"command": "make"}, lambda: shop.write({"src/crypto/keys.py": "x"})) == ""
    )
    assert (logged(shop, "EditMade")[0].author, logged(shop, "ViolationRaised")) == (None, [])


def test_paths_cannot_dodge_a_rule_or_leave_the_repository(shop, tmp_path):
    agent = Claude(shop, "first")
    (shop.root / "door").symlink_to("src/crypto")
    (shop.root / "out").symlink_to(tmp_path)
    for path in ("door/keys.py", "src/domain/../crypto/new.py", "door/../crypto/keys.py"):
        assert "frozen" in agent.tool("Write", {"file_path": f"{shop.root}/{path}", "content": ""})
    for path in ("out/file.py", "../file.py"):
        assert "leads out" in agent.tool("Write", {"file_path": f"{shop.root}/{path}", "content": ""})
    assert agent.tool("Write", {"file_path": f"{tmp_path}/file.py", "content": ""}) == ""


def test_outside_an_indexed_repository_it_passes_and_logs_nothing(repo):
    repo.commit({".wakeline/rules.toml": RULES})
    assert Claude(repo, "first").tool("Write", {"file_path": f"{repo.root}/src/crypto/a.py", "content": ""}) == ""
    assert Log.open(repo.store / "log").head == 0


def test_the_rules_protect_themselves_and_an_invalid_file_traps_nobody(shop):
    agent, rules = Claude(shop, "first"), ".wakeline/rules.toml"
    assert "only a person" in agent.edit(rules, "src/crypto", "nothing")
    shop.write({rules: RULES.replace("frozen_paths", "frozen_path")})
    assert "unknown field `frozen_path`" in agent.edit(PRICES, "* 2", "* 3")
    assert DENIED in agent.edit(rules, "frozen_path", "frozen")
    assert agent.edit(rules, "frozen_path", "frozen_paths", write=True) == ""
    assert agent.edit(PRICES, "* 2", "* 3") == ""


def hook(repo, host, fields):
    done = repo.run("hook", host, stdin=fields if isinstance(fields, str) else json.dumps(fields))
    assert done.returncode == 0
    return json.loads(done.stdout) if done.stdout else None


def test_codex_patches(shop):
    def patch(body, event="PreToolUse"):
        given = {"command": f"*** Begin Patch\n{body}\n*** End Patch\n"}
        fields = {"session_id": "x", "turn_id": "t", "cwd": str(shop.root), "transcript_path": None}
        return hook(shop, "codex", fields | {"hook_event_name": event, "tool_name": "apply_patch", "tool_input": given})

    shop.text("claim", "rounded", "--agent", "owner")
    assert patch(f"*** Update File: {PRICES}\n@@ def tax(amount):\n-    return amount * 2\n+    return 0") is None
    denial = patch(f"*** Add File: a.py\n+x = 1\n*** Update File: {PRICES}\n*** Move to: b.py\n@@\n import math")
    assert set(denial) == {"hookSpecificOutput"}
    assert set(denial["hookSpecificOutput"]) == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    assert "a.py" not in shop.text("claims")
    assert "frozen" in str(patch("*** Delete File: src/crypto/keys.py"))


def test_a_patch_that_codex_takes_out_of_a_command_starts_at_that_commands_folder(shop):
    patch = "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** End Patch"
    before = {"session_id": "x", "cwd": f"{shop.root}/src/domain", "hook_event_name": "PreToolUse"}
    outer = {"tool_name": "Bash", "tool_input": {"command": f"apply_patch <<EOF\n{patch}\nEOF"}, "tool_use_id": "1"}
    inner = {"tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_use_id": "2"}
    inner |= {"parent_tool_use_id": "1", "workspace_cwd": str(shop.root)}
    assert [hook(shop, "codex", before | each) for each in (outer, inner)] == [None, None]
    shop.write({"src/domain/new.py": "x = 1\n"})
    hook(shop, "codex", before | inner | {"hook_event_name": "PostToolUse"})
    Claude(shop, "other").shell("python3 -c 'print(1)' > other.txt")
    made = [(edit.author, edit.files[0].path) for edit in logged(shop, "EditMade")]
    assert made == [("x", "src/domain/new.py"), ("other", "other.txt")]


@pytest.mark.parametrize(
    ("tool", "path", "reason"),
    [
        ("write_file", "@src/crypto/new.py", "frozen"),
        ("write_file", "src/%63rypto/new.py", "frozen"),
        ("replace", "@/src/crypto/keys.py", "frozen"),
        ("replace", "keys.py", "give its whole path"),
        ("write_file", "@types/new.py", ""),
    ],
)
def test_a_path_is_judged_where_gemini_takes_it(shop, tool, path, reason):
    shop.write({"@types/old.py": ""})
    given = {"content": "x = 1"} if tool == "write_file" else {"old_string": "1", "new_string": "2"}
    fields = {"session_id": "g", "cwd": str(shop.root), "hook_event_name": "BeforeTool", "tool_name": tool}
    reply = hook(shop, "gemini", fields | {"tool_input": given | {"file_path": path}})
    assert reason in reply["reason"] if reason else path in shop.text("claims")


def test_a_failed_command_is_logged_as_one(shop):
    def gemini(lines):
        text = f"<untrusted_context>\nOutput: {lines}\nProcess Group PGID: 7\n</untrusted_context>"
        return "gemini", "AfterTool", {"tool_name": "run_shell_command", "tool_response": {"llmContent": text}}

    def cursor(status):
        return "cursor", "postToolUse", {"tool_name": "Shell", "tool_output": json.dumps({"exitCode": status})}

    calls = [gemini("no\nExit Code: 3"), gemini("\nExit Code: 3\nas expected"), cursor(1), cursor(0)]
    for number, (host, event, said) in enumerate(calls):
        fields = {"session_id": f"s{number}", "cwd": str(shop.root), "tool_input": {"command": "pytest"}}
        hook(shop, host, fields | said | {"hook_event_name": event})
    assert [call.failed for call in logged(shop, ToolCalled.__name__)] == [True, False, True, False]


def test_gemini(shop):
    fields = {"session_id": "g", "cwd": str(shop.root), "hook_event_name": "BeforeTool", "timestamp": "2026-01-01"}
    edit = {"tool_name": "replace", "tool_input": {"file_path": PRICES, "old_string": "* 2", "new_string": "* 3"}}
    assert hook(shop, "gemini", fields | edit) == {}
    write = {"tool_name": "write_file", "tool_input": {"file_path": CART, "content": "import adapters\n"}}
    assert set(denial := hook(shop, "gemini", fields | write)) == {"decision", "reason"}
    assert denial["decision"] == "deny"
    shop.text("send", "g", "hello")
    shop.write({PRICES: (shop.root / PRICES).read_text().replace("* 2", "* 3")})
    after = hook(shop, "gemini", fields | edit | {"hook_event_name": "AfterTool", "tool_response": {}})
    assert '"hello"' in after["hookSpecificOutput"]["additionalContext"]
    assert logged(shop, "EditMade")[0].files[0].symbols == ("tax",)


@pytest.mark.parametrize("host", ["cursor", "claude"])
def test_cursor_also_through_the_hooks_of_claude_code(shop, host):
    fields = {"conversation_id": "c", "cursor_version": "2.4", "workspace_roots": [str(shop.root)]}
    tool = fields | {"hook_event_name": "preToolUse", "tool_use_id": "1"}
    passed = hook(shop, host, tool | {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "x = 1"}})
    assert passed == {"permission": "allow"}
    denial = hook(shop, host, tool | {"tool_name": "Delete", "tool_input": {"file_path": "src/crypto/keys.py"}})
    assert (denial["permission"], set(denial)) == ("deny", {"permission", "user_message", "agent_message"})
    shell = fields | {"hook_event_name": "beforeShellExecution", "command": "rm src/crypto/keys.py"}
    assert hook(shop, host, shell)["permission"] == "deny"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "no input"),
        ('{"hook_event_name": "PreTo', "not JSON"),
        ("[]", "not an object"),
        ({"hook_event_name": "PreToolUse", "tool_name": "Edit"}, "session_id"),
        ({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Edit", "tool_input": 3}, "file_path"),
    ],
)
def test_unreadable_input_denies_and_says_why(shop, given, cause):
    reason = hook(shop, "claude", given)["hookSpecificOutput"]["permissionDecisionReason"]
    assert cause in reason
    assert "wakeline doctor" in reason


def test_input_that_never_ends_is_denied_at_the_deadline(shop):
    command = [sys.executable, "-P", "-m", "wakeline", "hook", "gemini", "--deadline", "0.2"]
    with subprocess.Popen(command, cwd=shop.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert "did not end" in json.loads(process.stdout.read())["reason"]


def test_a_crash_of_the_parser_denies(shop):
    nested = "".join(f"{' ' * n}if x:\n" for n in range(600)) + " " * 600 + "x = '{}'\n"
    assert "crashed" in Claude(shop, "first").tool("Write", {"file_path": f"{shop.root}/a.py", "content": nested})


def test_a_broken_store_denies_edits_until_a_person_switches_the_gate_off(shop, tmp_path):
    working, shop.store = shop.store, tmp_path / "broken"
    shop.store.write_text("not a folder")
    fields = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(shop.root)}
    write = fields | {"tool_name": "Write", "tool_input": {"file_path": "src/crypto/keys.py", "content": ""}}
    assert "cannot make a store" in str(hook(shop, "claude", write))
    assert hook(shop, "claude", fields | {"tool_name": "Bash", "tool_input": {"command": "make 2>/dev/null"}}) is None
    assert shop.call("gate", "off", "--agent", "s").returncode == 2
    assert "not in the log yet" in shop.text("gate", "off")
    assert hook(shop, "claude", write) is None
    shop.store = working
    assert hook(shop, "claude", write) is hook(shop, "claude", write) is None
    shop.text("gate", "on")
    assert [each.on for each in logged(shop, "GateSwitched")] == [False, True]
    assert "frozen" in str(hook(shop, "claude", write))


def test_with_no_view_it_still_judges_and_builds_none(shop):
    shutil.rmtree(shop.store / "views")
    assert "pure-domain" in Claude(shop, "first").edit(CART, "class", "from adapters.db import connect\nclass")
    assert not (shop.store / "views/graph").exists()


def test_a_hook_loads_no_heavy_library(shop):
    given = {"file_path": str(shop.root / PRICES), "old_string": "tax(amount):", "new_string": "tax(amount, x):"}
    fields = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Edit", "tool_input": given}
    command = [sys.executable, "-P", "-X", "importtime", "-m", "wakeline", "hook", "claude"]
    env = os.environ | {"WAKELINE_STORE": str(shop.store)}
    done = subprocess.run(command, env=env, input=json.dumps(fields), capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tree_sitter" in loaded
    assert not loaded & {"ray", "numpy", "scipy", "faiss", "pydantic", "mcp", "rich", "pathspec"}


def test_a_command_that_the_user_refused_stops_counting_when_its_turn_ends(shop):
    other = Claude(shop, "other")
    other.event("PreToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="m")
    other.event("Stop")
    dedent = {"src/crypto/keys.py": "def key():\n    pass\nreturn 1\n"}
    assert "violation" in Claude(shop, "first").tool("Bash", {"command": "make"}, lambda: shop.write(dedent))


def test_what_git_brings_in_beside_another_command_is_no_violation_but_its_owner_hears(shop):
    shop.git("checkout", "-qb", "side")
    shop.commit({"src/crypto/keys.py": "x = 1\n"})
    shop.git("checkout", "-q", "main")
    shop.text("claim", "key", "--agent", "owner")
    assert Claude(shop, "first").shell(f"git merge -q side && {sys.executable} -c pass") == ""
    assert (logged(shop, "ViolationRaised"), set(owners(shop).values())) == ([], {"owner"})
    assert "git changed src/crypto/keys.py::key" in shop.text("inbox", "--agent", "owner")


def test_a_whole_file_claim_has_its_imports_and_a_rule_has_ignored_files(shop):
    agent = Claude(shop, "first")
    shop.text("claim", PRICES, "--depth", "0", "--agent", "owner")
    assert "claimed by owner" in agent.edit(PRICES, "import math\n", "")
    shop.write({".gitignore": "*.pem\n"})
    assert "frozen" in agent.tool("Bash", {"command": "echo 1 > src/crypto/a.pem"})
    assert agent.tool("Bash", {"command": "rm -f a.pem .git/index.lock; wakeline search gate off"}) == ""


def test_a_new_worktree_learns_its_own_callers_from_the_hooks(shop):
    agent = Claude(shop.worktree("other"), "first")
    agent.edit(CART, "return None", "return gross(2)", write=True)
    agent.event("Stop")
    shop.text("claim", "gross", "--agent", "owner")
    assert "blast zone" in agent.edit(CART, "gross(2)", "gross(3)")


def test_a_finished_subagents_unread_mail_goes_to_its_parent(shop):
    child = Claude(shop, "lead", "left")
    child.event("SubagentStart")
    shop.text("send", "lead/left", "late")
    child.event("SubagentStop")
    assert '"late"' in shop.text("inbox", "--agent", "lead")
