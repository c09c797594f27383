"""A query at a past commit equals a fresh index of that commit."""

import os
import random

import pytest

from support.repo import Repo
from wakeline.surfaces.history.past import graph_at
from wakeline.surfaces.history.walk import commit_range, walk, walk_graphs
from wakeline.surfaces.session import Session

NAMES = ["load", "save", "price", "total"]
MODULES = ["pkg/a.py", "pkg/b.py", "pkg/__init__.py", "gen/c.py", "naïve name.py"]
SETTINGS = [None, 'exclude = ["gen/"]', "max_file_bytes = 90", '\ufeffexclude = ["*.ts"]\r\n']
CALLER = "from lib import work\n\ndef main():\n    work()\n"


def content(graph):
    return {path: (file, graph.symbols(path), graph.links(path)) for path, file in graph.files.items()}


def fresh_clone(repo, commit, name="fresh"):
    root = repo.root.parent / name
    repo.git("clone", "--quiet", "--no-checkout", repo.root, root)
    clone = Repo(root, repo.root.parent / f"{name}-store")
    clone.git("checkout", "--quiet", commit)
    return clone


def present(repo):
    with Session(repo.root, str(repo.store)) as session:
        return content(session.refresh())


def past(repo, revision):
    with Session(repo.root, str(repo.store)) as session:
        return content(graph_at(session, revision))


def random_edit(repo, rng):
    name, other = rng.sample(NAMES, 2)
    python = f"from pkg.{rng.choice('ab')} import {other}\n\ndef {name}():\n    return {other}({rng.randrange(3)})\n"
    path, text = rng.choice(
        [
            *((rng.choice(MODULES), each) for each in (python, python, python, python.replace("\n", "\r\n"), None)),
            (rng.choice(MODULES), rng.choice(["\0binary", "def broken(:\n", "", "x = 1;" * 4000])),
            (".wakeline/settings.toml", rng.choice(SETTINGS)),
            ("tsconfig.json", f'{{"compilerOptions": {{"paths": {{"@lib": ["./{rng.choice("xy")}.ts"]}}}}}}'),
            (f"{rng.choice('xy')}.ts", rng.choice([None, "export function run() {}\n"])),
            (rng.choice(MODULES), "link"),
        ]
    )
    (repo.root / path).unlink(missing_ok=True)
    if text == "link":
        (repo.root / path).parent.mkdir(exist_ok=True)
        (repo.root / path).symlink_to("a.py")
    elif text is not None:
        repo.write({path: text})


@pytest.mark.parametrize("seed", range(2))
def test_every_commit_equals_a_fresh_index_in_any_order(repo, seed):
    rng = random.Random(seed)
    repo.write({"main.ts": 'import { run } from "@lib";\nrun();\n', "x.ts": "export function run() {}\n"})
    commits, expected = [], []
    for number in range(7):
        for _ in range(4):
            random_edit(repo, rng)
        commits.append(repo.commit())
        expected.append(present(Repo(repo.root, repo.root.parent / f"fresh{number}")))
    present(repo)
    for number in rng.sample(range(7), 3):
        assert past(repo, commits[number]) == expected[number]
    with Session(repo.root, str(repo.store)) as session:
        steps = list(walk_graphs(session, commit_range(session)))
    assert [step.commit.id for step in steps] == commits
    assert [content(step.graph) for step in steps] == expected
    for step, before, after in zip(steps[1:], expected, expected[1:], strict=False):
        assert step.relinked == sorted(path for path in before | after if before.get(path) != after.get(path))
    assert present(repo) == expected[-1]


def test_every_command_answers_as_a_fresh_clone_does(repo):
    first = repo.commit(
        {
            "lib.py": "class Base: ...\nclass Job(Base): ...\ndef work(): ...\ndef by_name(): ...\ndef _idle(): ...\n",
            "app.py": f"{CALLER}\nfrom flask import Flask\napp = Flask('x')\n@app.get('/go')\ndef go():\n    main()\n",
            "test_lib.py": "from lib import work\n\ndef test_work():\n    work()\n",
            "jobs.cfg": "hook = lib.by_name\n",
        }
    )
    repo.commit({"lib.py": "def work(n): ...\n", "app.py": None, "jobs.cfg": "hook = _idle\n", "test_lib.py": None})
    repo.text("index")
    clone = fresh_clone(repo, first)
    questions = "find work,outline lib.py,show main,callers work,callees main,refs Base,imports app.py,importers lib.py"
    questions += ",implementations Base,routes,dead,impact work,tests work,map,search work,context work"
    for question in questions.split(","):
        then = repo.json(*question.split(), "--at", first)
        assert then.pop("at")["commit"] == first
        assert then == clone.json(*question.split()), question
    assert repo.text("export", "calls", "--at", first) == clone.text("export", "calls")
    assert repo.json("search", "idle", "--exact")["results"] == []
    assert repo.call("replay", "--check").returncode == 0


def test_a_blob_is_parsed_once_and_a_commit_swept_once(repo):
    repo.commit({"a.py": "def one(): ...\n", "b.py": "def two(): ...\n"})
    repo.commit({"a.py": "def three(): ...\n", "copy.py": "def two(): ...\n"}, "Add three\n\nBecause.")
    repo.commit({"a.py": "def one(): ...\n"})
    repo.text("index")
    with Session(repo.root, str(repo.store)) as session:
        steps = list(walk(session, commit_range(session)))
        assert session.parsed == 1
        assert steps[1].commit[1:] == ((steps[0].commit.id,), steps[1].commit.time, "Test", "Add three\n\nBecause.")
        head = session.log.head
        assert [each.commit for each in walk(session, commit_range(session, since="HEAD~2"))] == [
            each.commit for each in steps[1:]
        ]
        assert session.log.head == head


def test_a_submodule_is_read_at_its_commit_of_that_time(repo):
    library = repo.sibling("library")
    library.commit({"lib.py": "def old(): ...\n"})
    repo.git("submodule", "add", "--quiet", library.root, "vendor")
    first = repo.commit({"app.py": "from vendor.lib import old\nold()\n"})
    expected = present(repo)
    library.commit({"lib.py": "def new(): ...\n"})
    repo.git("-C", "vendor", "pull", "--quiet")
    repo.commit()
    assert past(repo, first) == expected
    assert repo.json("history", "new")["results"][0]["change"] == "renamed"

    clone = fresh_clone(repo, "main")
    assert "submodule vendor is left out" in clone.text("outline", "app.py", "--at", first)
    clone.git("submodule", "update", "--init", "--quiet")
    assert past(clone, first) == expected


def test_settings_that_git_does_not_track_hold_for_every_commit(repo):
    first = repo.commit({"private/a.py": "def hidden(): ...\n", ".gitignore": ".wakeline/\n"})
    assert "private/a.py" in past(repo, first)
    repo.write({".wakeline/settings.toml": 'exclude = ["private/"]'})
    assert past(repo, first) == {}


def test_invalid_settings_of_the_past_are_named(repo):
    first = repo.commit({"a.py": "def one(): ...\n", ".wakeline/settings.toml": "exclude = ["})
    repo.commit({".wakeline/settings.toml": None})
    assert "settings.toml was invalid then" in repo.text("find", "one", "--at", first)


def test_converted_line_ends_are_no_difference_and_no_filter_runs(repo):
    repo.commit({"lib.py": 'class A:\n    """One.\n\n    Two."""\n    def work(self,\n  b):\n        return 1\n'})
    repo.commit({".gitattributes": "*.py filter=spy\n"})
    repo.git("config", "core.autocrlf", "true")
    (repo.root / "lib.py").unlink()
    repo.git("checkout", "--", ".")
    repo.git("config", "filter.spy.smudge", f"touch {repo.root}/ran")
    assert b"\r\n" in (repo.root / "lib.py").read_bytes()
    assert repo.text("diff", "HEAD") == "no difference in the graph\n"
    assert repo.text("show", "A", "--at", "HEAD") == repo.text("show", "A")
    assert not (repo.root / "ran").exists()


def test_a_subfolder_and_a_name_that_is_not_utf8(repo):
    (repo.root / os.fsdecode(b"caf\xe9.py")).write_text("def one(): ...\n")
    first = repo.commit({"sub/lib.py": "def work(): ...\n"})
    expected = present(repo)
    repo.commit({"sub/lib.py": None, "sub/other.py": ""})
    assert past(repo, first) == expected
    assert Repo(repo.root / "sub", repo.store).json("outline", "lib.py", "--at", "HEAD~")["total"] == 1


def test_a_shallow_clone_says_where_it_ends(repo):
    first = repo.commit({"a.py": "def one(): ...\n"})
    repo.commit({"b.py": "def two(): ...\n"})
    repo.commit({"c.py": "def three(): return 3\n"})
    repo.git("clone", "--quiet", "--depth=2", repo.root.as_uri(), "../shallow")
    clone = Repo(repo.root.parent / "shallow", repo.root.parent / "other-store")
    assert "--unshallow" in clone.call("find", "one", "--at", first).stderr
    found = clone.json("history", "one")
    assert found["lives"][0]["birth"] is None
    assert "shallow" in found["notes"][0]
    clone.git("fetch", "--quiet", "--unshallow")
    assert clone.json("history", "one")["lives"][0]["birth"]["commit"] == first


def test_a_partial_clone_fetches_nothing(repo):
    first = repo.commit({"a.py": "def one(): ...\n"})
    repo.commit({"a.py": "def two(): ...\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", "--filter=blob:none", repo.root.as_uri(), "../partial")
    clone = Repo(repo.root.parent / "partial", repo.store)
    done = clone.call("find", "one", "--at", first)
    assert done.returncode == 2
    assert "partial clone" in done.stderr
    clone.git("fetch", "--quiet", "--refetch", "--no-filter")
    assert clone.json("find", "one", "--at", first)["total"] == 1


def test_sha256_objects_and_a_message_in_another_encoding(home, tmp_path):
    repo = Repo(tmp_path, home / "store")
    repo.git("init", "--quiet", "--object-format=sha256")
    repo.git("config", "i18n.commitEncoding", "latin-1")
    repo.commit({"a.py": "def one(): ...\n"}, os.fsdecode("Café".encode("latin-1")))
    last = repo.commit({"a.py": "def one(a): ...\n"})
    changed, added = repo.json("history", "one")["results"]
    assert (changed["commit"], added["subject"]) == (last, "Café")


def test_secrets_of_the_past_are_masked(repo):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    first = repo.commit({"a.py": f'def login():\n    return "{token}"\n'}, f"Use {token}")
    repo.commit({"a.py": "def login(): ...\n"})
    for question in (("show", "login", "--at", first), ("history", "login")):
        assert "login" in (text := repo.text(*question))
        assert token not in text
