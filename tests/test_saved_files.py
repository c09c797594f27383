"""A slip in a file that a user wrote gives the result that was meant, or a message that names it."""

import re

import pytest

from wakeline.errors import WakelineError
from wakeline.kernels.gate import rules
from wakeline.kernels.gate.globs import matches
from wakeline.kernels.memory import adr
from wakeline.workspace.settings import Settings

RULE = '[[rules]]\nname = "r"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RULE + 'frozen_paths = ["src\\tools"]', "forward slashes"),
        (RULE + 'frozen_paths = ["src\\domain"]', "forward slashes"),
        (RULE + 'forbidden_imports = ["os, sys"]', "give each its own quotes"),
        (RULE + 'forbidden_symbols = ["eval()"]', "without its parentheses"),
        (RULE + 'forbidden_symbols = [""]', "empty pattern"),
        (RULE + "frozen_paths = [\u201csrc\u201d]", "straight quotes"),
        (RULE + "frozen_paths = [src]", "text goes in quotes"),
        (RULE + 'frozen_paths = "src"', "a list goes in brackets"),
        (RULE + "no_new_cycles = True", "lower case"),
        (RULE + "no_new_cycles\xa0= true", "no-break space"),
        ('[rules]\nname = "r"', "double brackets"),
        (RULE.replace("\n", "\r"), "CR alone"),
        ("```toml\n" + RULE, "Markdown fence"),
        ("\0".join(RULE), "save the file as UTF-8"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a" + ".a" * 90_000 + " = 1", "over 100 parts"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_slip_in_the_rules_is_named(text, cause):
    with pytest.raises(rules.InvalidRules, match=re.escape(cause)):
        rules.parse("rules.toml", text.encode())


def test_stray_spaces_and_a_method_in_lower_case_do_not_disarm_a_rule():
    text = RULE + 'routes = ["post /Admin"]\nmust_pass_through = [" login ", "Check::operator()"]'
    (rule,) = rules.parse("rules.toml", text.encode())
    assert (rule.routes, rule.must_pass_through) == (("POST /Admin",), ("login", "Check::operator()"))


def test_long_rules_in_utf_16_are_not_cut_short(repo):
    repo.write({".wakeline/rules.toml": f'#{"x" * 110_000}\n{RULE}frozen_paths = ["a"]'.encode("utf-16")})
    assert "is over 200000 bytes" in repo.call("check").stderr


def test_a_run_of_stars_is_two():
    assert [matches(["*" * 60 + ".py"], f"src/{'a' * 40}.{suffix}") for suffix in ("py", "go")] == [True, False]


@pytest.mark.parametrize("pattern", ["./vendor", " /vendor"])
def test_an_exclusion_holds_as_it_was_meant(pattern):
    assert list(filter(Settings((pattern,)).excluder(), ["vendor/a.py", "src/vendor/a.py"])) == ["vendor/a.py"]


@pytest.mark.parametrize("typed", ["'vendor\\lib'", "'vendor\\*.py'", '"vendor\\tools"'])
def test_a_windows_path_in_an_exclusion_is_refused(typed):
    with pytest.raises(WakelineError, match="forward slashes"):
        Settings.parse(f"exclude = [{typed}]".encode()).excluder()


def test_source_with_cr_line_ends_is_named(repo):
    repo.write({"a.go": b"package a\r// A comment.\rfunc F() {}\r"})
    assert "a.go: lines end in CR alone" in repo.text("index")


def test_long_runs_in_a_record_do_not_stall_its_reader():
    front = "---\ntitle: Cents" + "\n" * 200_000 + "status: accepted\n---\n"
    record = adr.parse("adr/1-a.md", f"{front}## Decision\n\nSupersedes a{'_' * 200_000}b\n")
    assert (record.title, record.status) == ("Cents", "accepted")
