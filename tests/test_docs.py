"""The manual agrees with the commands, and with itself."""

import re
import shlex

import pytest

from support.manual import PAGES, ROOT, blocks
from wakeline.surfaces import command_line, command_table

COMMANDS = [name for group in command_table.COMMANDS.values() for name in group]
# A bundle's first line starts like a command.
COMMAND_LINE = re.compile(r"""(?m)^(?:    )?(?:\$ )?wakeline (?!bundle)((?:"[^"]*"|'[^']*'|[^<>|#\n])*)""")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_that_parses_and_a_place_in_the_manual(name):
    help_text = command_line.module_of(name).__doc__
    example = re.search(rf"Examples?:\s+wakeline ({name}\b(?:\"[^\"]*\"|[^<>|\n])*)", help_text)
    assert command_line.parse(shlex.split(example[1])).run
    assert any(re.search(rf"(wakeline |`){name}\b", page.read_text()) for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_line_parses(page):
    """Also those that test_examples.py cannot run."""
    for line in COMMAND_LINE.findall(page.read_text()):
        assert command_line.parse(shlex.split(line)).run


def test_the_example_rules_load(shop):
    (rules,) = blocks(ROOT / "docs/rules.md", "toml")
    shop.write({".wakeline/rules.toml": rules})
    assert "0 failures" in shop.text("check")
