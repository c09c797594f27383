"""From code, its past and earlier attempts to scores, and to what each score owes to each group of features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..graphs.digraph import Floats
from .attempts import REJECTION, Attempt, likeness, rejections
from .features import Code, Snapshot, snapshot
from .formula import Scorer, formula
from .network import Lesson, cuts_of, lessons_of, period_of, train
from .tracking import Past

COMMITS_MIN = 40
FIXES_MIN = 10
REJECTED, LIKE_KEPT = "rejected attempts", "kept attempts"


class Study(NamedTuple):
    now: Snapshot
    period: int
    fixes: int
    """The commits that its labels come from."""
    lessons: list[Lesson]
    shortfall: str
    """Why the network cannot be trained, if it cannot."""

    def scorer(self) -> Scorer:
        return formula(self.now) if self.shortfall else train(self.lessons)

    def without_graph(self) -> "Study":
        lessons = [lesson._replace(before=lesson.before.without_graph()) for lesson in self.lessons]
        return self._replace(now=self.now.without_graph(), lessons=lessons)


class Scores(NamedTuple):
    chances: Floats
    shares: dict[str, Floats]
    """By group, how far the log-odds would fall if its features were those of the average function."""
    measures: dict[str, Floats]


def study(code: Code, past: Past) -> Study:
    """There must be a function."""
    period, touches = period_of(past.commits), past.touches
    now = snapshot(code, past, past.commits, period)
    if past.commits < COMMITS_MIN:
        return Study(now, period, 0, [], f"it needs {COMMITS_MIN} commits after the first")
    first_cut = cuts_of(past.commits, period)[-1]
    fixes = len(np.unique(touches.commit[touches.is_fix & (touches.commit >= first_cut)]))
    if fixes < FIXES_MIN:
        return Study(now, period, fixes, [], f"it needs {FIXES_MIN} fixes of today's functions, and found {fixes}")
    lessons = lessons_of(code, past, period)
    if not any(np.ptp(lesson.blame) for lesson in lessons):
        return Study(now, period, fixes, [], "in no period were some functions fixed more than others")
    return Study(now, period, fixes, lessons, "")


def scores(studied: Study, attempts: Sequence[Attempt]) -> Scores:
    now, scorer = studied.now, studied.scorer()
    log_odds, groups = scorer(now.inputs), np.array(now.groups)
    shares = {group: log_odds - scorer(now.inputs * (groups != group)) for group in dict.fromkeys(now.groups)}
    rejected = rejections(len(log_odds), attempts)
    learned = {REJECTED: REJECTION * rejected, LIKE_KEPT: likeness(now.inputs, attempts)}
    chances = 1 / (1 + np.exp(-log_odds - sum(learned.values())))
    return Scores(chances, shares | learned, now.measures | {REJECTED: rejected})
