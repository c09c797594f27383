"""Seeded damage to what our own parsers read. Transcripts and bundles have theirs in their own folders."""

import os
import random
from contextlib import suppress

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wakeline.errors import WakelineError
from wakeline.kernels.gate import patch, shell
from wakeline.kernels.memory import adr
from wakeline.kernels.proofs import checkpoints, notes

ROUNDS = int(os.environ.get("TEST_FUZZ_ROUNDS", 2000))
ODDITIES = [*"\0\r\n\t \"'`$\\(){}[]<>|&;#*-=:~\ufeff\u2028\xb2\u0661\U0001f600", "9" * 5000, "\n\n", "<<", "$(", "---"]
COMMANDS = [
    "cd src && sed -i -e 's/a/b/' x.py y.py; echo done > log.txt 2>&1",
    "cat <<'END' | tee -a notes.md\ntext\nEND",
    "(cd .. ; mv -t lib a.py b.py) || git checkout HEAD -- c.py",
    "env A=1 bash -c 'rm -rf build; cp a b' && head -n 20 a.py && sed -n '3,9p' b.py",
    "apply_patch <<EOF\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF",
    "timeout 5 xargs -n1 perl -pi -e 's/x/y/' f; dd if=a of=b; tail -n +4 c; wakeline claim f",
]
RECORDS = [
    "# 7. Use cents\n\nDate: 2025-01-02\n\n## Status\n\nSuperseded by [9. Money](0009-money.md)\n\n## Decision\n\nX",
    "---\nstatus: accepted\ndate: 2025-01-02\n---\n# Use cents\n\n## Considered Options\n\n* Floats\n* Cents\n\n"
    '## Decision Outcome\n\nChosen option: "Cents", because `src/a.py` rounds.\n',
    "ADR 3: Cents\n============\n\n* Status: proposed\n* Supersedes: ADR-2\n\nContext\n-------\n\nMoney.\n",
]


def damaged(samples):
    dice = random.Random(1)
    for _ in range(ROUNDS):
        text = dice.choice(samples)
        for _ in range(dice.randint(1, 4)):
            start, donor = dice.randint(0, len(text)), dice.choice(samples)
            piece = dice.choice(["", dice.choice(ODDITIES), donor[dice.randrange(len(donor)) :][: dice.randint(1, 20)]])
            text = text[:start] + piece + text[start + dice.choice([0, 0, 1, 3, 12]) :]
        yield text


def test_a_shell_command_that_writes_is_never_taken_for_a_reader():
    found = [shell.effects(command, "/shop") for command in damaged(COMMANDS)]
    writers = [each for each in found if each.writes or each.patches]
    assert len(writers) > ROUNDS / 2 and shell.READS not in {each.nature for each in writers}


def test_a_patch_keeps_the_lines_that_it_does_not_name():
    sample = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@ def f():\n-    1\n+    2\n*** End Patch\n"
    results = []
    for text in damaged([sample]):
        with suppress(WakelineError):
            updates = (each for each in patch.parse(text) if each.action == "Update")
            results += filter(None, (patch.applied(each, "first\ndef f():\n    1\nlast\n") for each in updates))
    assert results and all({"first", "last"} <= set(each.split("\n")) for each in results)


def test_a_damaged_decision_record_is_read_or_passed_over():
    records = list(filter(None, (adr.parse("docs/adr/0007-cents.md", text) for text in damaged(RECORDS))))
    assert len(records) > ROUNDS / 2
    assert all(len(adr.linked(records[first : first + 2])) == 2 for first in range(0, len(records) - 1, 2))


def test_a_damaged_checkpoint_is_refused_or_says_the_same():
    signer = notes.Signer("log", Ed25519PrivateKey.from_private_bytes(bytes(32)))
    checkpoint, refused = checkpoints.Checkpoint("log", 12, bytes(range(32))), 0
    for text in damaged([notes.sign(checkpoint.text, signer)]):
        try:
            assert checkpoints.open_checkpoint(text, [signer.key]) == checkpoint
        except WakelineError:
            refused += 1
    assert refused > ROUNDS / 2
