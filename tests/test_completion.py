"""Tab completion, in real shells."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ASK = {
    "bash": """
        eval "$(wakeline completion bash)"
        COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9
        $(complete -p wakeline | sed -E 's/.*-F ([^ ]+).*/\\1/') wakeline 2>/dev/null
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    # zsh completes only at a terminal's prompt. What its completion offers is noted as it adds it.
    "zsh": r"""
        zmodload zsh/zpty
        export OFFERS=$PWD/.offers
        zpty shell zsh -f -i
        zpty -w shell 'autoload compinit; compinit -uD; eval "$(wakeline completion zsh)"'
        zpty -w shell 'note() { local -a got; builtin compadd -O got "$@"; print -l -- $got >>$OFFERS }'
        zpty -w shell 'compadd() { note "$@"; builtin compadd "$@" }'
        zpty -w shell 'comppostfuncs=(exit)'
        zpty -n -w shell "$1"$'\t'
        while zpty -r shell _; do :; done
        cat $OFFERS
    """,
    "fish": "wakeline completion fish | source; complete --do-complete $argv[-1]",
}


@pytest.mark.parametrize("shell", ASK)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("wakeline calle", {"callers", "callees"}),
        ("wakeline audit ch", {"checkpoint"}),
        ("wakeline audit verify --pr", {"--proof"}),
        ("wakeline -C . setup c", {"claude", "codex", "copilot", "cursor"}),
        ("wakeline outline pri", {"prices.py"}),
    ],
)
def test_a_shell_completes(tmp_path, shell, line, expected):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "prices.py").touch()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    words = [shell, "-c", ASK[shell], shell, line]
    done = subprocess.run(
        words, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True, timeout=60
    )
    assert {row.split()[0] for row in done.stdout.splitlines() if row} == expected
