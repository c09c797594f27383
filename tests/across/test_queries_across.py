import random
import shutil
import subprocess
import sys

import pytest

from support.across import far, indexed
from support.hooks import Claude
from wakeline.surfaces.across import consumers
from wakeline.surfaces.history.past import graph_at
from wakeline.surfaces.session import Session

LIBRARY = {
    "pyproject.toml": '[project]\nname = "Acme-Billing"\nversion = "2.1.0"\n',
    "billing/__init__.py": "def charge(cents):\n    return cents\n\ndef refund():\n    return 0\n",
}
SHOP = {
    "cart.py": "from billing import charge\n\ndef pay():\n    return 'é', charge(1)\n\ndef other():\n    return 2\n",
    "tests/test_cart.py": "from cart import pay\n\ndef test_pay():\n    assert pay()\n",
}
CALL = {("shop", "cart.py", 4)}


@pytest.fixture
def library(repo):
    return indexed(repo, "library", LIBRARY)


@pytest.fixture
def shop(repo):
    return indexed(repo, "shop", SHOP)


def test_impact_and_tests_go_on_inside_the_consumer(library, shop):
    rows = library.json("impact", "charge")["results"]
    assert [(row["repo"], row["path"], row["symbol"], row["depth"]) for row in rows] == [
        ("shop", "cart.py", "pay", 1),
        ("shop", "tests/test_cart.py", "test_pay", 2),
    ]
    assert library.text("callers", "charge") == f"cart.py:4 pay [shop]\n[shop] {shop.root}: 1 found; imports billing\n"
    answer = library.json("tests", "charge")
    assert answer["command"] == ""
    assert answer["commands_elsewhere"] == [
        {"repo": "shop", "command": f"(cd {shop.root} && pytest tests/test_cart.py::test_pay)"}
    ]


def test_a_removed_symbol_names_its_consumers(library, shop):
    library.write({"billing/__init__.py": "def refund():\n    return 0\n"})
    assert ("shop", "cart.py", 3) in far(library.json("impact"))
    with Session(library.root, str(library.store)) as session:
        session.refresh()
        before = graph_at(session, "HEAD")
        uses = consumers(session, before, before.named("charge")).uses
        assert [(use.kind, use.line, use.column, use.symbol) for use in uses] == [
            ("import", 1, 21, "<module>"),
            ("call", 4, 17, "pay"),
        ]
        assert uses[1].source()[uses[1].edge.byte :].startswith(b"charge(1)")
        assert "pay" in [each.name for each in uses[1].facts().definitions]


def test_another_version_and_an_old_index_are_said(library, shop):
    shop.write({"requirements.txt": "\ufeff# pins\r\n\r\nacme_billing == 1.4  # old\r\n"})
    (row,) = library.json("callers", "charge")["results"]
    assert row["caveat"] == "pins another version: == 1.4, and this is 2.1.0"
    assert library.json("claim", "charge").get("elsewhere") is None
    shop.write({"requirements.txt": "acme-billing>=2\n", "new.py": "import billing\nbilling.refund()\n"})
    (row,) = library.json("callers", "charge")["results"]
    assert row["evidence"] == "imports billing; requirements.txt requires Acme-Billing >=2"
    assert row["caveat"] == "its index is old: 1 files changed since, such as new.py"
    assert "shop: its index is old" in library.text("callers", "refund")
    shop.write({"pyproject.toml": "[project"})
    assert "pyproject.toml of shop cannot be read" in library.text("callers", "charge")


def test_two_providers_are_ambiguous_until_a_manifest_chooses(repo, library, shop):
    library.worktree("branch").text("index")
    shop.worktree("shop-branch").text("index")
    assert len(library.json("callers", "charge")["results"]) == 1
    rival = indexed(repo, "rival", LIBRARY | {"pyproject.toml": '[project]\nname = "other-billing"\n'})
    answer = library.json("callers", "charge")
    assert (far(answer), far(answer, "possible")) == (set(), CALL)
    assert f"ambiguous: billing is also provided by rival ({rival.root})" in answer["notes"]
    assert not library.json("impact", "charge")["results"]
    shop.write({"requirements.txt": "acme-billing\n"})
    assert far(library.json("callers", "charge")) == CALL
    assert far(rival.json("callers", "charge"), "possible") == far(rival.json("callers", "charge")) == set()


def test_a_claim_holds_its_callers_in_another_repository(library, shop):
    assert library.json("claim", "charge", "--agent", "ann")["elsewhere"] == [
        {"repo": "shop", "zone": ["cart.py::pay"], "edge": "call"}
    ]
    assert "in library" in shop.text("claims")
    denial = Claude(shop, "bob").edit("cart.py", "charge(1)", "charge(2)")
    assert "cart.py::pay is in the blast zone of billing/__init__.py::charge in library" in denial
    assert shop.call("claim", "pay", "--agent", "bob").returncode == 1
    assert shop.call("claim", "other", "--agent", "bob").returncode == 0
    library.text("release", "--agent", "ann")
    shop.text("claim", "pay", "--agent", "bob")
    refused = library.call("claim", "charge", "--agent", "ann")
    assert refused.returncode == 1
    assert "cart.py::pay in shop is claimed by bob" in refused.stdout
    library.text("claim", "charge", "--force")
    assert shop.call("claim", "pay", "--agent", "bob").returncode == 1


def test_one_repository_loads_none_of_this(library):
    library.worktree("branch").text("index")
    code = (
        "import sys; from wakeline import cli; cli.main(sys.argv[1:]); print([m for m in sys.modules if 'across' in m])"
    )
    words = ["callers", "charge", "-C", library.root, "--store", library.store]
    assert subprocess.run([sys.executable, "-P", "-c", code, *words], capture_output=True).stdout.endswith(b"[]\n")


def test_kept_edges_equal_fresh_ones_after_any_edits(library, shop):
    shapes = [
        "def make():\n    return A()\n",
        "def make():\n    return B()\n",
        "from .extra import make\n",
        "make = A\n",
        "",
    ]
    classes = "class A:\n    def run(self): ...\nclass B:\n    def run(self): ...\n"
    choices = [
        (library, "billing/__init__.py", [classes + shape for shape in shapes]),
        (library, "billing/extra.py", ["from . import A\ndef make():\n    return A()\n", ""]),
        (shop, "kit.py", ["from billing import make\n", "from billing import A as make\n", "def make(): ...\n"]),
        (shop, "use.py", ["from kit import make\nmake().run()\n", "import billing\n\nbilling.make().run()\n"]),
    ]
    for owner, path, contents in choices:
        owner.write({path: contents[0]})
    chance, answers = random.Random(11), set()
    for _ in range(16):
        owner, path, contents = chance.choice(choices)
        owner.write({path: chance.choice(contents)})
        shop.text("index")
        kept = library.text("callers", "A.run")
        shutil.rmtree(library.store / "views" / "across")
        assert library.text("callers", "A.run") == kept
        answers.add(kept)
    assert len(answers) > 2
    shutil.rmtree(library.store / "views")
    assert library.text("callers", "A.run") == kept


def test_a_damaged_graph_of_the_consumer_is_rebuilt(library, shop):
    with Session(shop.root, str(shop.store)) as session:
        (segment,) = session.refresh().segments
    data = bytearray(segment.path.read_bytes())
    data[8] ^= 0xFF
    segment.path.unlink()
    segment.path.write_bytes(data)
    assert far(library.json("callers", "charge")) == CALL
