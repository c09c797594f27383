"""What `wakeline attention` does before a model runs, and its measures. These need no extra."""

import sys

import numpy as np
import pytest

from wakeline.kernels.attention.measures import Step, commit_layer, measured
from wakeline.surfaces.attention.material import material
from wakeline.surfaces.session import Session

SOURCE = "import hmac\n\n\ndef verify_password(given, stored):\n\n    return hmac.compare_digest(given, stored)  # é\n"


def test_entropy_is_in_bits_and_edges_are_the_heaviest():
    weights = np.array([[[0.25, 0.25, 0.25, 0.25], [0, 0, 1, 0], [0.25, 0.5, 0, 0.25]]])
    found = measured(Step(7, weights, np.array([7]), np.array([1.0])), 2)
    assert found.entropies[0] == pytest.approx([2, 0, 1.5])
    assert (found.targets[0, 2].tolist(), found.target_weights[0, 2].tolist()) == ([1, 0], [0.5, 0.25])
    assert found.received.sum() == pytest.approx(1)


@pytest.mark.parametrize(("leaders", "layer"), [([7, 7, 7], 1), ([1, 7, 7], 2), ([7, 1, 7], 3)])
def test_a_lead_that_is_lost_again_is_no_commitment(leaders, layer):
    assert commit_layer(np.array(leaders), 7) == layer


@pytest.mark.parametrize("saved", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")])
def test_both_texts_hold_the_chosen_lines_at_their_places(repo, saved):
    repo.commit({"auth.py": saved, "other.py": "def unrelated():\n    pass\n"})
    with Session(repo.root, str(repo.store)) as session:
        texts, chosen = session.ask(lambda session: material(session, "verify_password"))
    assert chosen == {("auth.py", 4), ("auth.py", 6)}
    assert [line.text for line in texts["files"]] == ["auth.py", *SOURCE.split("\n")]
    files, graph = ({line.place: line.text for line in texts[name]} for name in ("files", "graph"))
    assert all(graph[place] == f"{place.line} {files[place]}" for place in chosen)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "pip install 'wakeline[attention]'"),
        (["--tokens", "0"], "--tokens is from 1"),
        (["--window", "99999"], "--window is from 1"),
        (["--trace", "auth.py"], "ends in .jsonl"),
        (["--trace", "missing/a.jsonl"], "a folder that exists"),
        (["--svg", "auth.py"], "ends in .svg"),
    ],
)
def test_a_missing_extra_and_bad_flags_are_named(repo, monkeypatch, flags, cause):
    repo.commit({"auth.py": SOURCE})
    monkeypatch.setitem(sys.modules, "torch", None)
    refused = repo.call("attention", "passwords", "--model", "./model", *flags)
    assert refused.returncode == 2
    assert cause in refused.stderr
    assert not repo.git("status", "--porcelain")
