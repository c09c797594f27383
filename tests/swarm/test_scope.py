"""What a task may change, given that its target is `slugify` and that `link` and a test call that."""

import pytest

from support.swarms import PROJECT, TESTS, TEXT
from wakeline.kernels.extraction import extract
from wakeline.kernels.gate.change import Version
from wakeline.kernels.languages import language_of
from wakeline.kernels.swarm.scope import Changed, overreach

FILES = PROJECT | {
    "util.py": "import os\n\nLIMIT = 1\n",
    "__init__.py": "from text import slugify\n",
    "README.md": "# Title\n\nText.\n",
    "data.txt": "one\n",
    "lib.rs": "fn half() {}\n\n#[test]\nfn halves() {\n    half();\n}\n",
    "a.test.js": 'const { f } = require("./a");\n\ntest("one", () => {\n  f(1);\n});\n',
}
CORE = [(TEXT, "slugify.*"), ("lib.rs", "half.*")]
ZONE = [(TEXT, "link"), (TESTS, "test_slugify"), ("lib.rs", "halves")]
FIX = (TEXT, "title.lower()", "tidy(title)")
HELPER = "\ndef tidy(text):\n    return text\n"


def version(path, text):
    language = language_of(path)
    if text is None:
        return None
    return Version(text.encode(), language and extract(text.encode(), language), language.name if language else "")


def faults(*edits, core=CORE):
    """An edit is (path, old, new). An empty `old` appends, and a `new` of None deletes the file."""
    after = {}
    for path, old, new in edits:
        text = after.get(path, FILES.get(path, ""))
        assert old in text
        after[path] = None if new is None else text.replace(old, new) if old else text + new
    changes = [Changed(path, version(path, FILES.get(path)), version(path, text)) for path, text in after.items()]
    return overreach(changes, core, ZONE)


@pytest.mark.parametrize(
    "edits",
    [
        [FIX],
        [(TEXT, '"/" +', '"/x/" +')],
        [FIX, (TEXT, "", HELPER), (TEXT, "import re", "import sys")],
        [FIX, ("util.py", "", HELPER)],
        [FIX, ("new/helpers.py", "", HELPER)],
        [(TESTS, "", "\ndef test_more():\n    assert link('')\n"), (TESTS, "import slugify", "import link, slugify")],
        [("a.test.js", "", '\ntest("two", () => {\n  f(2);\n});\n')],
        [(TEXT, "slugify", "slug"), ("__init__.py", "slugify", "slug")],
        [(TESTS, "", "\nfrom text import link, slugify\n\nassert link('')\n")],
        [("__init__.py", "", "from text import link\n")],
    ],
)
def test_targets_dependents_and_what_is_new_are_in_scope(edits):
    assert faults(*edits) == []


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ((TEXT, "upper", "title"), "text.py::shout is outside"),
        ((TEXT, "", "\nprint(1)\n"), "the top level of text.py is outside"),
        (("util.py", "", None), "util.py is outside"),
        (("util.py", "", "# a comment\n"), "util.py is outside"),
        (("util.py", "", "UNUSED = 2\n"), "no other changed file uses it"),
        (("util.py", "import os\n", ""), "lost an import"),
        (("README.md", "", "\n# More\n"), "README.md::"),
        (("data.txt", "", "two\n"), "data.txt is outside"),
        ((TESTS, '== "a"', "or True"), "test_slugify belongs to the existing tests"),
        ((TESTS, "def test", "@skip\ndef test"), "existing tests"),
        ((TESTS, "", "\ndef test_slugify():\n    pass\n"), "existing tests"),
        ((TESTS, "", None), "existing tests"),
        ((TESTS, "from text", "from fake"), "lost an import"),
        ((TESTS, "", "\npytestmark = skip\n"), "decides which tests run"),
        ((TESTS, "", "\nfrom fake import slugify\n"), "replaces the slugify of the existing tests"),
        ((TESTS, "", "\nfrom fake import test_slugify\n"), "existing tests"),
        ((TESTS, "", "\nimport sys\nsys.exit(0)\n"), "decides which tests run"),
        ((TESTS, "", "\npytest.skip('no', allow_module_level=True)\n"), "decides which tests run"),
        ((TESTS, "", "\ndel test_slugify\n"), "decides which tests run"),
        (("a.test.js", "", '\ntest.only("two", () => {});\n'), "decides which tests run"),
        (("tests/conftest.py", "", "collect_ignore_glob = ['*']\n"), "decides which tests run"),
        (("lib.rs", "    half();\n", ""), "halves belongs to the existing tests"),
        (("a.test.js", "f(1);", ""), "existing tests"),
    ],
)
def test_anything_else_is_not(edit, fault):
    assert fault in "\n".join(faults(FIX, edit))


@pytest.mark.parametrize("target", [(TESTS, "test_slugify.*"), (TESTS, "*"), ("tests/", "*")])
def test_a_test_that_is_a_target_may_change(target):
    assert faults((TESTS, '== "a"', '== "b"'), core=[*CORE, target]) == []
