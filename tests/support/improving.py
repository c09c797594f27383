"""A small project with a slow function, and the replies of a model that is asked to improve it."""

import json
import shlex
import sys

from support.linking import tidy

PYTHON = f"{shlex.quote(sys.executable)} -S"
PROJECT = tidy(
    {
        "lists.py": """
            import time

            def unique(items):
                time.sleep(0.02)
                seen = []
                for item in items:
                    if item not in seen:
                        seen.append(item)
                return seen

            def count(items):
                return len(unique(items=items))

            def unused(items):
                return items

            def untested(items):
                return items
        """,
        "tests/test_lists.py": """
            from lists import unique

            assert unique([3, 1, 3, 2]) == [3, 1, 2]
        """,
        # It prints CPU time, which a loaded machine does not stretch.
        "bench.py": """
            import time
            from lists import unique, untested

            items = untested(list(range(1500)))
            began = time.process_time()
            unique(items)
            print("took", time.process_time() - began)
        """,
    }
)
TEST = f'for each in tests/test_*.py; do PYTHONPATH=. {PYTHON} "$each" || exit; done'
COMMANDS = ("--test", TEST, "--benchmark", f"{PYTHON} bench.py", "--metric", r"took (\S+)", "--pairs", 7)
FAST = "return list(dict.fromkeys(items))"


def fenced(*blocks):
    return "Here it is.\n" + "\n".join(f"```python\n{block}\n```" for block in blocks)


def rewrite(*body, head="def unique(items):"):
    return fenced("\n    ".join([head, *body]))


def improve(repo, model, monkeypatch, *args):
    """The report, with its rows by symbol under `rows`."""
    monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", model.url)
    done = repo.call("improve", *args, "--json")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == int(not report["kept"])
    return report | {"rows": {row["symbol"]: row for row in report["results"]}}


def branches(repo):
    return sorted(repo.git("branch", "--format=%(refname:short)").split())
