"""Two developers with a store each, who take turns at one repository, and an auditor with a clone of it."""

import os
import shutil
from types import SimpleNamespace

import pytest

from support.authorship import by_hand, edit
from support.hooks import CART, PRICES, SHOP, Claude
from support.repo import Repo

NASTY = '=cmd|" /C calc"!A0;@SUM(1) <script>alert(1)</script> \x1b[2J\u202e\n-2+3'
GIT = {"user.name": "Test", "user.email": "test@example.invalid", "init.defaultBranch": "main"}


def clone(folder, name):
    Repo(folder, None).git("clone", "--quiet", "--template=", folder / "server", name)
    return Repo(folder / name, folder / f"{name}-store")


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Tests must leave its repositories and its bundles as they are."""
    folder = tmp_path_factory.mktemp("team")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WAKELINE_", "GIT_", "XDG_", "CLAUDE_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for name, value in GIT.items():
            Repo(folder, None).git("config", "--global", name, value)
        return _work(folder)


def _work(folder):
    server = Repo.create(folder / "server", None)
    server.commit(SHOP)
    ann, bob = clone(folder, "ann"), clone(folder, "bob")
    for each in (ann, bob):
        each.text("index")

    private = Repo.create(folder / "quokka-repo", ann.store)
    private.commit({"quokka_file.py": "def quokka_symbol():\n    return 'quokka one'\n"})
    private.text("index")
    Claude(private, "roamer").event("UserPromptSubmit", prompt="The quokka plan")
    edit(private, "roamer", "quokka_file.py", "quokka one", "quokka two")
    private.text("decide", "Quokka decision", "--why", "quokka reason", "--agent", "quokka-agent")
    ann.text("remember", "My quokka note", "--user", "--agent", "ada")

    ada = Claude(ann, "ada")
    ada.event("SessionStart", model="opus")
    ada.event("UserPromptSubmit", prompt="Raise the tax")
    ann.text("decide", "Tax is 3", "--why", NASTY, "--about", "tax", "--agent", "ada")
    ada.edit(PRICES, "amount * 2", "amount * 3", write=True)
    ann.text("release", "--agent", "ada")
    edit(ann, "ada", PRICES, "math.floor(amount)", "math.ceil(amount)")
    edit(ann, "roamer", CART, "return None", "return 'cleared'")
    ann.text("audit", "export", folder / "ann-early.bundle")
    ann.commit(message="Raise the tax")
    server.git("pull", "--quiet", ann.root)

    bob.git("pull", "--quiet")
    bob.text("index")
    edit(bob, "ben", PRICES, "math.ceil(amount)", "round(amount, 2)")
    bob.commit(message="Round")
    edit(bob, "ben", PRICES, "import math\n", "import math\n\nCURRENCY = 'EUR'\n")
    bob.commit(message="Name the currency")
    # The server squashes them into a commit that no developer's store has seen.
    server.git("pull", "--quiet", "--squash", bob.root)
    by_hand(server, PRICES, "import math\n", "# Prices\nimport math\n")
    squash = server.commit(message="Round and name the currency")

    for each, name in ((ann, "ann"), (bob, "bob")):
        each.text("audit", "export", folder / f"{name}.bundle")
    keys = {name: each.text("audit", "key").strip() for name, each in (("ann", ann), ("bob", bob))}
    auditor = clone(folder, "auditor")
    auditor.text("index")
    for key in keys.values():
        auditor.text("audit", "key", "--trust", key)
    bundles = {name: folder / f"{name}.bundle" for name in ("ann", "bob", "ann-early")}
    origins = {name: key.partition("+")[0] for name, key in keys.items()}
    found = {"keys": keys, "bundles": bundles, "origins": origins, "squash": squash, "nasty": NASTY}
    return SimpleNamespace(ann=ann, bob=bob, auditor=auditor, private=private, **found)


def _with_own_store(repo, folder):
    return Repo(repo.root, shutil.copytree(repo.store, folder))


@pytest.fixture
def central(team, tmp_path):
    """It trusts both developers, and has imported nothing."""
    return _with_own_store(team.auditor, tmp_path / "central")


@pytest.fixture
def gathered(team, central):
    central.text("audit", "import", team.bundles["ann"], team.bundles["bob"])
    return central


@pytest.fixture
def ann(team, tmp_path):
    return _with_own_store(team.ann, tmp_path / "ann-store")
