"""The ranking of a checkout on disk. A file is named by all that it was made from, so none goes stale."""

from contextlib import suppress
from functools import cached_property
from hashlib import sha256

import msgspec
import numpy as np

from ...events.improving import ImprovementAttempted, attempts_stream
from ...events.log import Log
from ...events.ranking import Method, RankedFunction
from ...kernels.progress import Progress
from ...kernels.ranking.attempts import Attempt
from ...kernels.ranking.changes import Change
from ...kernels.ranking.ranking import scores, study
from ...kernels.ranking.tracking import Past, past_of
from ...workspace import patches
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..checkouts import Checkout
from ..graph.graph import Graph
from ..network.state import keep_latest, state_of
from .functions import Functions, functions_of
from .history import FOLDER, changes_of, recent_commits
from .reasons import Reasons

LAYOUT = 1
"""Raise it when the layout changes, or when a kernel gives other values."""
FILES_KEPT = 4
"""For each repository."""


class Ranking(msgspec.Struct):
    functions: list[RankedFunction]
    """The best candidate first."""
    keys: list[str]
    """Of their symbols."""
    commits: int
    shortfall: str
    """Why the formula was used, if it was."""
    period: int = 0
    fixes: int = 0
    attempts: int = 0

    @property
    def method(self) -> Method:
        return "formula" if self.shortfall else "network"


class RankingView:
    def __init__(self, store: Store, log: Log, checkout: Checkout, graph: Graph) -> None:
        self._store, self._log, self._checkout, self._graph = store, log, checkout, graph
        self.tip = WorkingTree.around(checkout.root).commit()
        self._ids = recent_commits(checkout.root, self.tip)
        self._attempts_version = log.stream_version(attempts_stream(checkout.repository))

    @cached_property
    def state(self) -> str:
        sources = LAYOUT, state_of(self._graph), self._ids, self._attempts_version
        return sha256(msgspec.msgpack.encode(sources)).hexdigest()[:32]

    def current(self, progress: Progress) -> Ranking:
        file = self._store.views_folder / FOLDER / self._checkout.repository / self.state
        if ranking := read_checked(file, Ranking, LAYOUT):
            return ranking
        ranking = self._made(progress)
        # The store may be read-only, or another process may be sweeping it.
        with suppress(OSError):
            write_checked(file, ranking, LAYOUT)
            keep_latest(file.parent, FILES_KEPT)
        return ranking

    def _made(self, progress: Progress) -> Ranking:
        functions, commits = functions_of(self._graph, self._store), len(self._ids[1:])
        if not functions.nodes:
            return Ranking([], [], commits, "there is no function to rank")
        studied, attempts = study(functions.code, self._past(functions, progress)), self._attempts(functions)
        scored = scores(studied, attempts)
        chances, reasons = np.round(scored.chances, 6), Reasons(functions, scored)
        order = [(number, functions.nodes[number]) for number in np.argsort(-chances, kind="stable").tolist()]
        rows = [
            RankedFunction(node.path, node.symbol.line, node.label, float(chances[number]), reasons.of(number))
            for number, node in order
        ]
        keys = [node.symbol.key for _, node in order]
        return Ranking(rows, keys, commits, studied.shortfall, studied.period, studied.fixes, len(attempts))

    def _past(self, functions: Functions, progress: Progress) -> Past:
        """What is not committed counts as one more commit."""
        changes = changes_of(self._store, self._checkout, self._ids, functions.suffixes, progress)
        if self.tip and (patch := patches.uncommitted(self._checkout.root, self.tip, functions.suffixes)).files:
            changes.append(Change(patch, False, changes[-1].author if changes else ""))
        return past_of(functions.spans, changes)

    def _attempts(self, functions: Functions) -> list[Attempt]:
        """An attempt counts for each overload of its name, and not at all once that is gone."""
        numbers: dict[tuple[str, str], list[int]] = {}
        for number, node in enumerate(functions.nodes):
            numbers.setdefault((node.path, node.label), []).append(number)
        stream = self._log.read_stream(attempts_stream(self._checkout.repository), 0, self._attempts_version)
        return [
            Attempt(number, attempt.is_kept)
            for recorded in stream
            if isinstance(attempt := recorded.event, ImprovementAttempted)
            for number in numbers.get((attempt.path, attempt.symbol), ())
        ]
