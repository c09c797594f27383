"""The page of limits agrees with the code, and an input past its limit is refused by name."""

import importlib
import re
from functools import reduce
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs/limits.md").read_text("utf-8")
ROWS = dict(re.findall(r"(?m)^\| (?!Of \|)(.+?) \| (.+?) \|", re.sub(r"\[(.+?)\]\(.+?\)", r"\1", PAGE)))
UNITS = {"": 1, " MiB": 1 << 20, " GiB": 1 << 30}
CONSTANTS = {
    "a rules file": "kernels.gate.rules RULES_BYTES_MAX",
    "a settings file": "workspace.settings FILE_BYTES_MAX",
    "a dotted key in either": "kernels.toml_files KEY_PARTS_MAX",
    "a plan or a fleet file": "workspace.yaml_files FILE_BYTES_MAX DEPTH_MAX VALUES_MAX EXPANDED_VALUES_MAX",
    "a plan": "surfaces.swarm.plans TASKS_MAX JOBS_MAX KEYS_MAX TEXT_CHARACTERS_MAX",
    "a fleet": "workspace.fleet_file REPOSITORIES_MAX",
    "a source file or an ADR": "workspace.settings Settings().max_file_bytes",
    "parsing one file": "workspace.pool WORKER_MEGABYTES",
    "a file or standard input for `--patch`, `--old-file` or `--new-file`": "workspace.inputs INPUT_BYTES_MAX",
    "a question for `search` or `context`": "surfaces.queries.search QUERY_CHARACTERS_MAX",
    "a note, a decision, a task, or a question for `recall`": "surfaces.memory.notes TEXT_CHARACTERS_MAX",
    "a question for `adr`": "surfaces.memory.adrs QUESTION_CHARACTERS_MAX",
    "a question for `chat`": "surfaces.memory.chat QUESTION_CHARACTERS_MAX",
    "an intent for `suggest`": "surfaces.editing.suggest INTENT_CHARACTERS_MAX",
    "a clause for `spec`": "surfaces.intent.editing TEXT_CHARACTERS_MAX",
    "a symbol": "projections.graph.lookup SYMBOL_CHARACTERS_MAX",
    "an agent's id": "workspace.identity MAX_ID_LENGTH",
    "a message": "surfaces.queries.mail TEXT_CHARACTERS_MAX",
    "a wait for mail": "surfaces.queries.mail WAIT_SECONDS_MAX, surfaces.mcp.mailbox WAIT_SECONDS_MAX",
    "a claim": "surfaces.queries.claims keys.KEYS_MAX CLAIM_MINUTES_MAX REASON_CHARACTERS_MAX",
    "a Cypher query": (
        "projections.cypher.statement CHARACTERS_MAX, projections.cypher.database Limits().seconds Limits().megabytes"
    ),
    "its result": "projections.cypher.database ROWS_MAX",
    "a hook's input": "surfaces.commands.hook INPUT_BYTES_MAX",
    "judging an edit": "surfaces.commands.hook DEADLINE_SECONDS",
    "a file that it parses": "surfaces.gate.versions PARSED_BYTES_MAX",
    "a shell command that it reads": "kernels.gate.shell COMMAND_BYTES_MAX NESTING_MAX",
    "files that differ from `HEAD`": "surfaces.gate.tools FILES_MAX",
    "symbols in a claim": "kernels.gate.keys KEYS_MAX",
    "importers judged for a new re-export": "surfaces.gate.rulebook IMPORTERS_JUDGED_MAX",
    "a request's body": "surfaces.web.app BODY_BYTES_MAX",
    "an address": "surfaces.web.guard ADDRESS_BYTES_MAX",
    "open connections, idle ones too": "surfaces.commands.serve CONNECTIONS_MAX",
    "the log": "events.database MAP_BYTES",
    "edits that `undo` can take back": "workspace.journal ENTRIES_MAX",
}


def values_of(listed):
    def step(holder, name):
        return getattr(holder, name[:-2])() if name.endswith("()") else getattr(holder, name)

    for module, *names in map(str.split, listed.split(",")):
        yield from (reduce(step, name.split("."), importlib.import_module(f"wakeline.{module}")) for name in names)


@pytest.mark.parametrize("row", sorted(ROWS.keys() | CONSTANTS.keys()))
def test_a_row_gives_the_values_of_its_constants(row):
    stated = re.findall(r"(\d[\d,]*)( [MG]iB)?", ROWS[row])
    assert [int(number.replace(",", "")) * UNITS[unit] for number, unit in stated] == list(values_of(CONSTANTS[row]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "--patch", "/dev/zero"], "/dev/zero is over 20000000 bytes"),
        (["verify", "--patch", "/dev/zero"], "/dev/zero is over 20000000 bytes"),
        (["edit", "f", "--replace", "--new-file", "/dev/zero"], "/dev/zero is over 20000000 bytes"),
        (["fleet", "index", "/dev/zero"], "/dev/zero is over 4194304 bytes"),
        (["query", "RETURN $a", "--param", "a=" + "[" * 100_000], "a is nested too deeply"),
        (["claim", *(f"a/{number}" for number in range(2001))], "at most 2000 targets"),
        (["claim", "a/b", "--why", "x" * 10_001], "at most 10000 characters"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_an_argument_past_its_limit_is_refused(repo, words, message):
    done = repo.call(*words)
    assert done.returncode == 2 and message in done.stderr


def test_standard_input_past_its_limit_is_refused(repo):
    assert "standard input is over 20000000 bytes" in repo.call("query", "-", stdin=" " * 20_000_001).stderr


def test_settings_that_never_end_are_refused(repo):
    (repo.root / ".wakeline").mkdir(exist_ok=True)
    (repo.root / ".wakeline/settings.toml").symlink_to("/dev/zero")
    assert "settings.toml is over 200000 bytes" in repo.call("index").stderr
