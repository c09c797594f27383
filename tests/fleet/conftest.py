import json

import pytest

from support.git_server import GitServer
from support.repo import Repo


class Yard(Repo):
    """A plain folder that holds a fleet's file and its repositories."""

    def project(self, name, files=None):
        project = Repo.create(self.root / name, self.store)
        project.commit(files or {f"{name}.py": f"def {name}_total():\n    pass\n\n\ndef main():\n    {name}_total()\n"})
        return project

    def list(self, *repos, **settings):
        self.write({"fleet.yaml": json.dumps({"repos": repos, **settings}, indent=1)})

    def index(self, status=0):
        """The rows of `fleet index`, by label."""
        done = self.call("fleet", "index", "fleet.yaml", "--json")
        assert done.returncode == status, done.stdout + done.stderr
        return {row["label"]: row for row in json.loads(done.stdout)["results"]}

    def events(self, kind):
        return self.json("log", "--type", kind, "--limit", "0")["results"]


@pytest.fixture
def yard(home, tmp_path):
    (tmp_path / "yard").mkdir()
    return Yard(tmp_path / "yard", tmp_path / "store")


@pytest.fixture
def server(yard, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitServer(yard.root) as running:
        yield running
