"""Says in words what moved a function's score most."""

import numpy as np

from ...kernels.ranking import features as f
from ...kernels.ranking.ranking import LIKE_KEPT, REJECTED, Scores
from .functions import Functions

REASONS_MAX = 3
SHARE_MIN = 0.03
"""In log-odds. Less is not worth a word, unless nothing else is."""


class Reasons:
    def __init__(self, functions: Functions, scores: Scores) -> None:
        self._functions = functions
        self._groups = list(scores.shares)
        self._shares = np.column_stack(list(scores.shares.values()))
        self._measures = {name: values.tolist() for name, values in scores.measures.items()}
        self._heat = scores.measures["lasting fixes"] + scores.measures["lasting changes"]

    def of(self, function: int) -> tuple[str, ...]:
        """Each ends in the factor by which it multiplies the odds. A rejected attempt is always told."""
        shares = dict(zip(self._groups, self._shares[function].tolist(), strict=True))
        # What lifts a function explains a high place, and what lowers it a low one.
        sign = 1 if sum(shares.values()) - shares[REJECTED] >= 0 else -1
        first, *others = sorted((group for group in shares if group != REJECTED), key=lambda each: -sign * shares[each])
        told = [first, *(group for group in others[: REASONS_MAX - 1] if sign * shares[group] >= SHARE_MIN)]
        told += [REJECTED] * bool(shares[REJECTED])
        return tuple(f"{self._fact(group, function, shares[group])} (x{np.exp(shares[group]):.2g})" for group in told)

    def _fact(self, group: str, function: int, share: float) -> str:
        def value(name: str) -> float:
            return self._measures[name][function]

        def counted(name: str, one: str, many: str = "") -> str:
            return f"{value(name):,.0f} {one if round(value(name)) == 1 else many or f'{one}s'}"

        match group:
            case f.SIZE:
                return counted("lines", "line")
            case f.COMPLEXITY:
                return f"complexity {value('complexity'):.0f}"
            case f.CHURN if value("changes"):
                return f"{counted('changes', 'change')} by {counted('authors', 'author')}"
            case f.CHURN:
                return "unchanged"
            case f.FIXES:
                return counted("fixes", "earlier fix", "earlier fixes")
            case f.AGE:
                return "added lately" if value("youth") >= 0.25 else "not new"
            case f.FILE:
                return f"{counted('fixes to the file', 'recent fix', 'recent fixes')} in its file"
            case f.FOLDER:
                return "the rate of fixes in its folder"
            case f.BLAST:
                return f"{counted('blast zone', 'caller')} within two hops"
            case f.CALLS:
                return f"calls {counted('callees', 'function')}"
            case f.CENTRALITY:
                return f"PageRank {value('pagerank'):.1f} times the mean"
            case f.CURVATURE:
                return f"curvature {value('curvature'):.1f}"
            case f.CALLERS | f.CALLEES:
                return self._neighbours(group, function, share)
            case f.TWO_HOPS:
                return "the code two calls away"
        if group == LIKE_KEPT:
            return f"like functions whose attempts were {'kept' if share >= 0 else 'rejected'}"
        return counted(REJECTED, "rejected attempt")

    def _neighbours(self, group: str, function: int, share: float) -> str:
        calls = self._functions.code.calls.loopless
        neighbours = (calls.reversed if group == f.CALLERS else calls).successors(function)
        if not len(neighbours):
            return f"no {group}"
        busiest = int(neighbours[self._heat[neighbours].argmax()])
        example = f", such as {self._functions.nodes[busiest].label}" if share > 0 else ""
        return f"its {group}{example}"
