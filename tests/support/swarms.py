"""Plans for a small project, and runs of them."""

import json
import os
import subprocess
import sys

from support.linking import tidy
from support.tally import wait_until

SECONDS_MAX = 600
TEXT, TESTS = "text.py", "tests/test_text.py"
PROJECT = tidy(
    {
        TEXT: """
            import re

            def slugify(title):
                return title.lower()

            def link(title):
                return "/" + slugify(title)

            def shout(words):
                return words.upper()

            def count(words):
                return len(words)
        """,
        TESTS: """
            from text import slugify

            def test_slugify():
                assert slugify("A") == "a"
        """,
    }
)


def swap(old, new, path=TEXT):
    """A command that replaces text in a file."""
    return f"sed 's/{old}/{new}/' {path} > new.tmp && mv new.tmp {path}"


def task(id, target, run, verify="true", **fields):
    fields = {"id": id, "goal": f"The goal of {id}", "targets": [target], "run": run, "verify": verify, **fields}
    return {key: value for key, value in fields.items() if value is not None}


def write_plan(repo, *tasks, name="plan.yaml", **fields):
    path = repo.root.parent / name
    path.write_text(json.dumps({"retries": 0, **fields, "tasks": tasks}))
    return path


def report_of(output):
    report = json.loads(output)
    assert "results" in report, report
    return report | {"tasks": {row["task"]: row for row in report["results"]}}


def run_plan(repo, *tasks, **fields):
    done = repo.call("swarm", "run", write_plan(repo, *tasks, **fields), "--json")
    report = report_of(done.stdout)
    assert done.returncode == int(set(statuses(report).values()) != {"passed"})
    return report


def statuses(report):
    return {row["task"]: row["status"] for row in report["results"]}


def start(repo, *args):
    """`swarm run`, in the background."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "wakeline", "swarm", "run", *map(str, args), "--json"],
        cwd=repo.root,
        env={**os.environ, "WAKELINE_STORE": str(repo.store)},
        stdout=subprocess.PIPE,
        text=True,
    )


def finish(process):
    return report_of(process.communicate(timeout=SECONDS_MAX)[0])


def gated(file):
    """A command that waits for the file."""
    return f"until [ -e {file} ]; do sleep 0.05; done"


def pid_in(file):
    return int(wait_until(lambda: file.exists() and file.read_text().strip(), SECONDS_MAX))
