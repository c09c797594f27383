"""How well the ranking of an earlier commit foretold the fixes that came after it."""

from typing import NamedTuple

import numpy as np

from ...errors import WakelineError
from ...kernels.graphs.digraph import Floats, Mask
from ...kernels.ranking.auc import Estimate, estimates
from ...kernels.ranking.formula import formula
from ...kernels.ranking.network import period_of
from ...kernels.ranking.ranking import COMMITS_MIN, study
from ...kernels.ranking.tracking import fixed_by, past_of
from ...projections.ranking.functions import Functions, functions_of
from ...projections.ranking.history import changes_of, recent_commits
from ..answer import Answer, Row, Section
from ..history.past import graph_at
from ..queries.rows import place, symbol_row
from ..session import Session
from .listing import shallow_note

FIXED_FUNCTIONS_FEW = 20
_NAMES = {
    "model": "the network",
    "no_graph": "the network without the graph",
    "formula": "the formula",
    "size": "size alone",
    "churn": "churn alone",
}


class Trial(NamedTuple):
    cut: str
    """The last commit that the scores know of."""
    trained_on: int
    tested_on: int
    functions: Functions
    scores: dict[str, Floats]
    is_fixed: Mask


def trial(session: Session) -> Trial:
    """The scores are those that `rank` would have given at the cut. Later commits are read only once they stand."""
    root, store, checkout = session.tree.root, session.store, session.checkout
    ids = recent_commits(root, session.tree.commit())
    later = ids[-period_of(len(ids) - 1) - 1 :]
    earlier = recent_commits(root, later[0] if later else None)
    if len(earlier) <= COMMITS_MIN:
        raise _too_little(
            session, f"it needs {COMMITS_MIN} commits before the test period, and found {len(earlier[1:])}"
        )
    functions = functions_of(graph_at(session, later[0]), store)
    if not functions.nodes:
        raise _too_little(session, f"there was no function to rank at {later[0][:12]}")
    changes = changes_of(store, checkout, earlier, functions.suffixes, session.progress)
    studied = study(functions.code, past_of(functions.spans, changes))
    if studied.shortfall:
        raise _too_little(session, f"before the test period, {studied.shortfall}")
    now, plain = studied.now, studied.without_graph()
    scores = {
        "model": studied.scorer()(now.inputs),
        "no_graph": plain.scorer()(plain.now.inputs),
        "formula": formula(now)(now.inputs),
        "size": now.measures["lines"],
        "churn": now.measures["changes"],
    }
    is_fixed = fixed_by(functions.spans, changes_of(store, checkout, later, functions.suffixes, session.progress))
    session.progress.clear()
    if is_fixed.all() or not is_fixed.any():
        which = "every" if is_fixed.any() else "no"
        raise WakelineError(f"nothing to evaluate: in the last {len(later) - 1} commits, {which} function was fixed")
    return Trial(later[0], len(changes), len(later) - 1, functions, scores, is_fixed)


def evaluate(session: Session) -> Answer:
    """It needs no refreshed session, since today's graph plays no part."""
    tried = trial(session)
    found, fixed = estimates(tried.scores, tried.is_fixed, tried.functions.code.files), int(tried.is_fixed.sum())
    gains = {name: found["model"].minus(each) for name, each in found.items() if name != "model"}
    fields = {
        "auc": {name: round(each.value, 4) for name, each in found.items()},
        "intervals": {name: _interval(each) for name, each in found.items()},
        "gains": {name: {"value": round(each.value, 4), "interval": _interval(each)} for name, each in gains.items()},
        "cut": tried.cut,
        "commits": {"train": tried.trained_on, "test": tried.tested_on},
        "fixed": fixed,
    }
    header = [
        f"ranked as of {tried.cut[:12]}, from {tried.trained_on:,} commits; in the {tried.tested_on} since,"
        f" fixes changed {fixed:,} of those {len(tried.is_fixed):,} functions",
        *(_auc_line(name, each, gains.get(name)) for name, each in found.items()),
    ]
    chances = np.round(1 / (1 + np.exp(-tried.scores["model"])), 6)
    rows = [
        symbol_row(tried.functions.nodes[number], score=float(chances[number]), fixed=bool(tried.is_fixed[number]))
        for number in np.argsort(-chances, kind="stable").tolist()
    ]
    notes = shallow_note(session, tried.trained_on)
    notes += ["so few functions were fixed that these figures say little"] * (fixed < FIXED_FUNCTIONS_FEW)
    return Answer(fields, header, [Section("results", rows, _line, "the ranking of that time:")], notes=notes)


def _too_little(session: Session, reason: str) -> WakelineError:
    return WakelineError("; ".join([f"too little history to evaluate: {reason}", *shallow_note(session, 0)]))


def _interval(estimate: Estimate) -> list[float]:
    return [round(end, 4) for end in estimate.interval]


def _auc_line(name: str, auc: Estimate, gain: Estimate | None) -> str:
    line = "AUC {:.3f} ({:.3f} to {:.3f}) ".format(auc.value, *auc.interval) + _NAMES[name]
    return line + (
        "; the network gains {:+.3f} ({:+.3f} to {:+.3f})".format(gain.value, *gain.interval) if gain else ""
    )


def _line(row: Row) -> str:
    return f"{place(row)} {row['score']:.2f}" + " fixed" * row["fixed"]
