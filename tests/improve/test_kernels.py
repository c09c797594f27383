import math
import random

import pytest
from scipy.stats import wilcoxon

from wakeline.kernels.extraction.grammars import parse
from wakeline.kernels.improve.regression import example_test, new_test_path
from wakeline.kernels.improve.rewriting import Excerpt, blocks_in
from wakeline.kernels.improve.timing import RISK, speedup
from wakeline.kernels.improve.traps import TRAPS, reached, trapped
from wakeline.kernels.languages import language_of


def noisy(chance, pairs, gain):
    """A machine that drifts, stalls now and then, and favours whichever side runs second."""
    times = [], []
    for pair in range(pairs):
        for turn, side in enumerate(chance.sample((0, 1), 2)):
            stall = 3 if chance.random() < 0.05 else 1
            times[side].append(
                (1 + pair / 20) * (1.05 - turn / 20) * chance.lognormvariate(0, 0.05) * stall / gain**side
            )
    return times


def test_noise_is_seldom_taken_for_a_gain_and_a_real_gain_is_found():
    chance = random.Random(12)
    assert sum(speedup(*noisy(chance, 20, 1)).low > 1 for _ in range(500)) <= 2 * RISK * 500
    assert sum(speedup(*noisy(chance, 20, 1.5)).is_proven for _ in range(100)) >= 90


@pytest.mark.parametrize("pairs", [7, 12, 20])
def test_the_interval_agrees_with_scipy(pairs):
    chance = random.Random(pairs)
    for _ in range(30):
        before, after = ([chance.lognormvariate(mean, 0.1) for _ in range(pairs)] for mean in (0.1, 0))
        logs = [math.log(old / new) for old, new in zip(before, after, strict=True)]
        assert (speedup(before, after).low > 1) == (wilcoxon(logs, alternative="greater", method="exact")[1] <= RISK)


def test_a_method_goes_back_with_its_indentation_line_ends_and_new_imports():
    source = (
        b'"""Carts."""\r\nimport os\r\n\r\nclass Cart:\r\n    def total(self):\r\n        return 1\r\n\r\nx = 1\r\n'
    )
    excerpt = Excerpt.of(source, 5, 6)
    assert excerpt.text == "def total(self):\n    return 1"
    assert excerpt.replaced(excerpt.text) == source
    rewritten = excerpt.replaced("import os\nimport math\n\ndef total(self):\n    one = 1\n\n    return one")
    assert rewritten == source.replace(b"import os", b"import math\r\nimport os").replace(
        b"return 1", b"one = 1\r\n\r\n        return one"
    )


def test_blocks_are_read_as_models_write_them():
    inner = 'def f():\n    """\n    ```\n    f()\n    ```\n    """'
    reply = f"Sure.\r\n```py\r\n{inner}\r\n```\r\n1. Then:\n   ```\n   g()\n   ```\n```python\ncut off"
    assert blocks_in(reply) == [inner, "g()"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", 'def aim():\n    """Doc."""\n    return 1\n'),
        ("a.py", "class A:\n    @staticmethod\n    def aim():\n        # Why.\n        for x in (): pass\n"),
        ("a.py", "def aim(): return 1\n"),
        ("a.ts", "export const aim = (x: number) => x + 1;\n"),
        ("a.js", "class A { aim() { return 1; } }\n"),
        ("a.go", "package a\nfunc (s S) aim() int { return 1 }\n"),
        ("a.rs", "impl S { fn aim(&self) -> u8 { 1 } }\n"),
        ("A.java", "class aim extends B { aim() { super(); } }\n"),
        ("a.c", "static char *aim(void) { return 0; }\n"),
        ("a.cpp", "int S::aim() const { return 1; }\n"),
    ],
)
def test_a_trap_leaves_source_that_parses(path, source):
    language = language_of(path)
    result = trapped(source.encode(), language, [source.rindex("aim")])
    assert result.count(TRAPS[language.family]) == 1
    assert not parse(result, language.grammar).root_node.has_error
    if path == "a.py":
        compile(result, path, "exec")


def test_halving_finds_what_is_reached_with_few_runs():
    asked = []

    def reaches_any(items):
        asked.append(items)
        return bool({3, 700} & set(items))

    assert list(reached(range(1024), reaches_any)) == [3, 700]
    assert len(asked) <= 2 * 2 * 10 + 1


@pytest.mark.parametrize(
    ("path", "files", "expected"),
    [
        ("shop/db.py", ["tests/conftest.py", "tests/test_db.py"], "tests/test_find_user_input.py"),
        ("shop/db.py", ["tests/test_find_user_input.py"], "tests/test_find_user_input_again.py"),
        ("shop/db.py", [], "tests/test_find_user_input.py"),
        ("db/db.go", ["web/web_test.go"], "db/find_user_input_test.go"),
        ("src/db.ts", ["spec/db.spec.ts"], "spec/find-user-input.spec.ts"),
        ("src/main/java/a/Db.java", ["src/test/java/a/DbTest.java"], "src/test/java/a/FindUserInputTest.java"),
    ],
)
def test_a_regression_test_is_named_like_the_projects_own(path, files, expected):
    assert new_test_path(path, "find_user", example_test(path, files), files) == expected
