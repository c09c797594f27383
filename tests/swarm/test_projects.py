"""In real projects, `verify` runs the worktree's code and not that of the user's checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.swarms import run_plan, statuses, swap, task, write_plan

PYPROJECT = '[project]\nname = "greet"\nversion = "1"\n'
# The environment borrows pip and setuptools from the tests' own, so that it needs no network.
INSTALL = (
    f"{sys.executable} -m venv --without-pip .venv && PYTHONPATH={sysconfig.get_path('purelib')}"
    " .venv/bin/python -m pip install --quiet --no-index --no-deps --no-build-isolation --no-compile --editable ."
)


def test_python_with_an_editable_install(repo, monkeypatch):
    repo.commit({"pyproject.toml": PYPROJECT, "src/greet/__init__.py": "def hello():\n    return 'old'\n"})
    subprocess.run(INSTALL, shell=True, cwd=repo.root, check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(repo.root / ".venv"))
    monkeypatch.setenv("PATH", str(repo.root / ".venv/bin"), prepend=":")
    verify = "python -c 'import greet; assert greet.hello() == \"new\", greet.__file__'"
    change = task("a", "hello", swap("old", "new", "src/greet/__init__.py"), verify)

    unprepared = run_plan(repo, change)
    assert str(repo.root / "src/greet") in unprepared["tasks"]["a"]["reason"]
    assert "editable install of this checkout" in unprepared["notes"][0]
    assert "in `setup`" in repo.call("swarm", "plan", write_plan(repo, change, copy=[".venv"])).stderr

    assert statuses(run_plan(repo, change, env={"PYTHONPATH": "$WAKELINE_WORKTREE/src"})) == {"a": "passed"}
    report = run_plan(repo, change, setup=INSTALL, env={"PATH": "$WAKELINE_WORKTREE/.venv/bin:$PATH"})
    assert repo.git("diff", "--name-only", "main", report["branch"]) == "src/greet/__init__.py"


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")
@pytest.mark.parametrize("preparation", [{"copy": ["node_modules"]}, {"setup": "npm ci --offline"}], ids=str)
def test_node_with_a_workspace(repo, monkeypatch, preparation):
    for name in ("audit", "fund", "update_notifier"):
        monkeypatch.setenv(f"npm_config_{name}", "false")
    repo.write(
        {
            ".gitignore": "node_modules/\n",
            "package.json": json.dumps({"name": "app", "workspaces": ["greet"]}),
            "greet/package.json": json.dumps({"name": "greet", "version": "1.0.0"}),
            "greet/index.js": "function hello() {\n  return 'old';\n}\nmodule.exports = { hello };\n",
            "check.js": "require('assert').equal(require('greet').hello(), 'new');\n",
        }
    )
    subprocess.run(["npm", "install", "--offline"], cwd=repo.root, check=True)
    repo.commit()
    change = task("a", "greet/index.js::hello", swap("old", "new", "greet/index.js"), "node check.js")
    report = run_plan(repo, change, **preparation)
    assert repo.git("diff", "--name-only", "main", report["branch"]) == "greet/index.js"
    assert subprocess.run(["node", "check.js"], cwd=repo.root, capture_output=True).returncode == 1
