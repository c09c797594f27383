"""The manual is kept true by running it."""

import re
import shlex
from pathlib import Path

import pytest

from wakeline.surfaces import command_line, command_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = [name for group in command_table.COMMANDS.values() for name in group]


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


@pytest.mark.parametrize("page", ["queries.md", "gate.md", "memory.md"])
def test_the_examples_run(shop, page):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / page).read_text())
    lines = [line for block in blocks for line in block.splitlines()]
    assert lines
    for line in lines:
        assert shop.text(*shlex.split(line)[1:])


def test_the_example_rules_load(shop):
    (rules,) = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/rules.md").read_text())
    shop.write({".wakeline/rules.toml": rules})
    assert "0 failures" in shop.text("check")
