import hashlib
import os
import random
import subprocess
import sys
import time

import pytest

from wakeline.workspace import survey
from wakeline.workspace.source import read_source
from wakeline.workspace.survey import Surveyor
from wakeline.workspace.text import as_utf8
from wakeline.workspace.tree import WorkingTree

SOURCE = "def café():\r\n    pass\r\n"


def surveyor(repo, cache="cache"):
    return Surveyor(WorkingTree.around(repo.root), repo.store / cache, lambda path: path.endswith(".py"))


def digest(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).digest()


def let_the_clock_tick():
    time.sleep(0.12)


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that surveys have read."""
    names = []

    def noting(path, max_bytes):
        names.append(os.path.basename(path))
        return read_source(path, max_bytes)

    monkeypatch.setattr(survey, "read_source", noting)
    return names


@pytest.mark.parametrize(
    "saved",
    [SOURCE.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "latin-1")]
    + [b"\xfe\xff" + SOURCE.encode("utf-16-be")],
)
def test_text_is_text_however_it_was_saved(repo, saved):
    repo.write({"a.py": saved})
    assert as_utf8(read_source(repo.root / "a.py", 1000)) == SOURCE.encode()
    assert surveyor(repo).survey() == {"a.py": digest(saved)}


def test_each_skipped_file_has_its_reason(repo):
    literal = f"KEY = '{'k' * 5000}'\n"
    repo.commit(dict.fromkeys(["deleted.py", "pipe.py", "folder.py"], ""))
    repo.write(dict.fromkeys(["deleted.py", "pipe.py", "folder.py"]))
    repo.write({"big.py": "\n" * 2_000_001, "blob.py": b"x\0", "min.py": "a=1;" * 9000, "literal.py": literal})
    repo.write({"empty.py": "", "folder.py/notes.txt": ""})
    os.symlink("literal.py", repo.root / "link.py")
    os.mkfifo(repo.root / "pipe.py")
    expected = {
        "big.py": "oversized: 2000001 bytes, and max_file_bytes is 2000000",
        "blob.py": "binary",
        "empty.py": digest(""),
        "link.py": "symlink",
        "literal.py": digest(literal),
        "min.py": "minified",
        "pipe.py": "not a regular file",
    }
    assert surveyor(repo).survey() == surveyor(repo).survey() == expected
    assert read_source(repo.root / "deleted.py", 10) == "unreadable: No such file or directory"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_reported_in_a_form_that_can_be_stored(repo):
    repo.write({os.fsdecode(b"caf\xe9.py"): "", "café.py": ""})
    expected = {"caf\\xe9.py": "name is not UTF-8", "café.py": digest("")}
    assert surveyor(repo).survey() == surveyor(repo).survey() == expected


def test_only_what_changed_is_read_again(repo, reads):
    repo.write({"a.py": "a", "b.py": "b"})
    let_the_clock_tick()
    surveyor(repo).survey()
    reads.clear()
    before = (repo.root / "b.py").stat()
    repo.write({"b.py": "B"})
    os.utime(repo.root / "b.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert surveyor(repo).survey() == {"a.py": digest("a"), "b.py": digest("B")}
    assert reads == ["b.py"]


def test_two_edits_in_one_tick_of_a_coarse_clock_are_both_seen(repo, monkeypatch):
    repo.write({"a.py": "1"})
    second_ns, real_lstat = time.time_ns() // 10**9 * 10**9, os.lstat

    def coarse_lstat(path, **options):
        return os.stat_result(real_lstat(path, **options), {"st_mtime_ns": second_ns, "st_ctime_ns": second_ns})

    monkeypatch.setattr(os, "lstat", coarse_lstat)
    monkeypatch.setattr(time, "time_ns", lambda: second_ns + 900_000_000)
    assert surveyor(repo).survey() == {"a.py": digest("1")}
    repo.write({"a.py": "2"})
    assert surveyor(repo).survey() == {"a.py": digest("2")}


def test_a_damaged_or_unwritable_cache_changes_no_answer(repo):
    repo.write({"a.py": "a"})
    let_the_clock_tick()
    expected = surveyor(repo).survey()
    sound = (repo.store / "cache").read_bytes()
    for damaged in (b"", sound[:-3], sound.replace(digest("a"), digest("b"))):
        (repo.store / "cache").write_bytes(damaged)
        assert surveyor(repo).survey() == expected
    assert surveyor(repo, "cache/under-a-file").survey() == expected == {"a.py": digest("a")}


def test_changed_settings_apply_to_tracked_and_unchanged_files(repo):
    repo.commit({"vendor/lib.py": "", "vendor/ours.py": "", "pkg/vendor/x.py": "", "long.py": "x" * 11})
    let_the_clock_tick()
    lasting = surveyor(repo)
    everything = lasting.survey()
    repo.write({".wakeline/settings.toml": 'exclude = ["/vendor/*", "!ours.py"]\nmax_file_bytes = 10'})
    found = lasting.survey()
    assert set(found) == {"vendor/ours.py", "pkg/vendor/x.py", "long.py"}
    assert found["long.py"].startswith("oversized")
    repo.write({".wakeline/settings.toml": None})
    assert surveyor(repo).survey() == everything


def test_a_survey_of_some_paths_keeps_to_the_same_rules(repo):
    repo.commit({".gitignore": "ignored.py", ".wakeline/settings.toml": 'exclude = ["excluded.py"]'})
    repo.write({"edited.py": "", "deleted.py": "", "other.py": ""})
    lasting = surveyor(repo)
    lasting.survey()
    edits = {"edited.py": "1", "new.py": "2", "deleted.py": None, "ignored.py": "", "excluded.py": "", "a.txt": ""}
    repo.write(edits)
    assert lasting.survey(only=[*edits, "never.py"]) == {"edited.py": digest("1"), "new.py": digest("2")}


def test_a_survey_with_nothing_new_writes_nothing_and_imports_nothing_slow(repo):
    repo.write({"a.py": "", "skip.py": "", ".wakeline/settings.toml": 'exclude = ["skip.py"]'})
    let_the_clock_tick()
    surveyor(repo).survey()
    saved = (repo.store / "cache").stat().st_ino
    program = (
        "import pathlib, sys; from wakeline.workspace.survey import Surveyor, WorkingTree\n"
        "found = Surveyor(WorkingTree.around('.'), pathlib.Path(sys.argv[1]), lambda p: p.endswith('.py')).survey()\n"
        "print(*found, *{'pathspec', 'platformdirs'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, repo.store / "cache"], cwd=repo.root) == b"a.py\n"
    assert (repo.store / "cache").stat().st_ino == saved


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_a_cached_survey_equals_the_files(repo, seed):
    chance, files, lasting = random.Random(seed), {}, surveyor(repo)
    for _ in range(25):
        path, other = (f"pkg/{chance.randrange(5)}.py" for _ in range(2))
        action = chance.choice(["write", "write", "delete", "rename", "wait"]) if path in files else "write"
        if action == "write":
            files[path] = chance.choice("ab")
            repo.write({path: files[path]})
        elif action == "delete":
            del files[path]
            repo.write({path: None})
        elif action == "rename":
            files[other] = files.pop(path)
            os.replace(repo.root / path, repo.root / other)
        else:
            let_the_clock_tick()
        found = chance.choice([lasting, surveyor(repo)]).survey()
        assert found == {path: digest(content) for path, content in files.items()}
