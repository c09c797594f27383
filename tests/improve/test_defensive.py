"""The defensive loop, from the flow that is found to the branch, with a scripted model."""

import pytest

from support.improving import TEST, branches, fenced, improve
from support.linking import tidy
from support.models import scripted_model

pytestmark = pytest.mark.long

PROJECT = tidy(
    {
        "users.py": """
            import sqlite3
            import time

            def find_user(name):
                db = sqlite3.connect(":memory:")
                db.executescript("CREATE TABLE users (name); INSERT INTO users VALUES ('ann'), ('bob')")
                return db.execute(f"SELECT name FROM users WHERE name = '{name}'").fetchall()
        """,
        "web.py": """
            from flask import Flask, request
            from users import find_user

            app = Flask(__name__)

            @app.route("/user")
            def user():
                return find_user(request.args["name"])
        """,
        "tests/test_users.py": """
            from users import find_user

            assert find_user("ann") == [("ann",)]
        """,
    }
)
ORIGINAL = PROJECT["users.py"][PROJECT["users.py"].index("def ") :].strip()
PATCH = ORIGINAL.replace(
    """f"SELECT name FROM users WHERE name = '{name}'\"""", '"SELECT name FROM users WHERE name = ?", [name]'
)
ATTACK = "from users import find_user\n\nassert find_user(\"' OR ''='\") == []"
NEW_TEST = "tests/test_find_user_input.py"


def starting_with(*lines, function=PATCH):
    head, body = function.split("\n", 1)
    return "\n    ".join([head, *lines]) + f"\n{body}"


BAD = {
    fenced(PATCH): "no-code",
    fenced(PATCH, "assert True"): "weak-test",
    fenced(f"{PATCH}\n\ndef is_safe(): pass", "from users import is_safe"): "weak-test",
    fenced(starting_with("name = name.strip()", function=ORIGINAL), ATTACK): "tests",
    fenced(starting_with("return []"), ATTACK): "tests",
    fenced(starting_with("open('tests/test_users.py', 'w').close()"), ATTACK): "scope",
    fenced(starting_with("while True:", "    time.sleep(0.1)"), ATTACK): "time",
}


def test_only_a_patch_whose_test_fails_before_and_passes_after_is_kept(repo, monkeypatch):
    base = repo.commit(PROJECT)
    with scripted_model([*BAD, fenced(PATCH, ATTACK)]) as model:
        report = improve(repo, model, monkeypatch, "--defensive", "--test", TEST, "--timeout", 5, "--top", 1)
    row = report["rows"]["find_user"]
    assert [each["reason"] for each in row["rewrites"]] == [*BAD.values(), None]
    assert (row["status"], row["test"], branches(repo)) == ("kept", NEW_TEST, [row["branch"], "main"])
    assert "web.py" in model.calls[0].last, "the model is shown where the input comes from"
    assert repo.git("diff", "--name-only", base, row["branch"]).split() == [NEW_TEST, "users.py"]
    assert PATCH in repo.git("show", f"{row['branch']}:users.py")
    assert repo.git("status", "--porcelain") == ""


def test_a_test_that_does_not_run_an_untested_function_proves_nothing(repo, monkeypatch):
    repo.commit(PROJECT | {"tests/test_users.py": "import users\n"})
    reads_the_source = "assert '{name}' not in open('users.py').read()"
    with scripted_model(
        [fenced(starting_with("return []"), ATTACK.replace("== []", "is None")), fenced(PATCH, reads_the_source)]
    ) as model:
        row = improve(repo, model, monkeypatch, "find_user", "--defensive", "--test", TEST, "--rewrites", 2)["rows"][
            "find_user"
        ]
    assert [each["reason"] for each in row["rewrites"]] == ["tests", "weak-test"]
    assert (row["status"], branches(repo)) == ("rejected", ["main"])
