"""A fleet's file is read as it was meant, or refused with its place before anything starts."""

import random
import subprocess

import pytest

from wakeline.workspace.fleet_file import read_fleet
from wakeline.workspace.remotes import check_branch, parse_remote


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("repo: [a]", ":1: repo: no such key"),
        ("repos: []", ":1: repos:"),
        ("repos:\n- a\n- {repo: b, brunch: x}", ":3: repos[1].brunch: no such key"),
        ("repos:\n- a\n-\n", ":3: repos[1]: it must be a path"),
        ("repos: [a]\nschedule: hourly", ":2: schedule:"),
        ("repos: [a]\nschedule: 0 0 30 2 *", ":2: schedule:"),
        ("repos: [a]\ntimeout: 0", ":2: timeout:"),
        ("repos:\n- repo: a\n  branch: --upload-pack=x", ":3: repos[0].branch: it is not a valid name"),
        ("repos:\n- repo: a\n  branch: 'x:refs/heads/y'", ":3: repos[0].branch: it is not a valid name"),
        ("repos:\n- 'ext::sh -c x'", ":2: repos[0]: an address of the form"),
        ("repos:\n- 'ext://x'", "the protocol must be"),
        ("repos:\n- 'ssh://-oProxyCommand=x/y'", "not a valid git address"),
        ("repos:\n- 'ssh://%2DoProxyCommand=x/y'", "not a valid git address"),
        ("repos:\n- '-oProxyCommand=x@host.invalid:y'", "only a user's name"),
        ("repos:\n- 'host.invalid:--option'", "not a valid git address"),
        ('repos:\n- "a\\nb"', "control character"),
        ("repos:\n- 'https://ada:hun/ter2@host.invalid/y'", "percent-encode"),
        ("repos:\n- 'https:/ada:hunter2@host.invalid/y'", "percent-encode"),
        ("repos:\n- 'https://host.invalid/y?token=hunter2'", "percent-encode"),
        ("repos:\n- 'https://ada:hunter2%0Ahost=x@host.invalid/y'", "not a valid git address"),
        ("repos:\n- 'ssh://ada:hunter2@host.invalid/y'", "not a password"),
        ("repos:\n- https://ada:hunter2@host.invalid/y: main", "its keys are"),
        ("repos: [a]\nhttps://ada:hunter2@host.invalid/y: main", "no such key"),
    ],
)
def test_a_fault_is_refused_with_its_place(yard, text, fault):
    yard.write({"fleet.yaml": text})
    done = yard.call("fleet", "index", "fleet.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "fleet.yaml:" in done.stderr
    assert fault in done.stderr
    assert "ter2" not in done.stderr
    assert not yard.json("log")["total"]


def test_a_file_as_windows_saves_it(yard):
    text = "\ufeffschedule: 0  * * * *\n\nrepos:\n  - ../a\n  - {repo: 'git@host.invalid:b.git', branch: 1.10}\n"
    yard.write({"ops/fleet.yaml": text.replace("\n", "\r\n")})
    fleet = read_fleet(yard.root / "ops/fleet.yaml")
    assert list(fleet.logins) == [(str(yard.root / "a"), None), ("git@host.invalid:b.git", "1.10")]
    assert fleet.schedule == "0 * * * *"


@pytest.mark.parametrize(
    ("text", "url", "login"),
    [
        ("HTTPS://ada:p@ss@host.invalid:8443/a.git", "https://host.invalid:8443/a.git", ("ada", "p@ss")),
        ("https://token@host.invalid/a", "https://host.invalid/a", ("token", None)),
        ("ssh://git@[::1]:22/a", "ssh://git@[::1]:22/a", None),
        ("file:///srv/@scope/a.git", "file:///srv/@scope/a.git", None),
    ],
)
def test_a_url_is_parted_from_its_login(text, url, login):
    remote = parse_remote(text)
    assert (remote.url, remote.login and remote.login[:2]) == (url, login)


def test_branch_names_are_judged_as_git_judges_them(tmp_path):
    chance = random.Random(9)
    pieces = ["a", "a", "b1", "é", "/", ".", "-", "@", "{", ".lock", "*", ":", " ", "+"]
    for name in {"".join(chance.choices(pieces, k=chance.randint(2, 4))) for _ in range(200)}:
        verdict = subprocess.run(["git", "check-ref-format", "--branch", name], cwd=tmp_path, capture_output=True)
        if verdict.returncode:
            with pytest.raises(ValueError, match="not a valid name"):
                check_branch(name)
        else:
            assert check_branch(name) == name
