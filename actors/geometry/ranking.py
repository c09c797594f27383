"""Brings the ranking of a checkout's functions up to date, and gives its top for the log."""

from ...events.log import Log
from ...events.ranking import RankingMade, RankingRequested
from ...kernels.progress import Progress
from ...projections.checkouts import Checkouts
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...projections.ranking.view import RankingView
from ...workspace.store import Store

LOGGED_FUNCTIONS = 25


def rank(store: Store, log: Log, asked: RankingRequested, progress: Progress) -> RankingMade:
    checkout = Checkouts.fold(log).by_id(asked.checkout)
    graphs = GraphView(store, log, checkout)
    view = RankingView(store, log, checkout, graphs.current(progress))
    try:
        ranking = view.current(progress)
    except DamagedView:
        view = RankingView(store, log, checkout, graphs.rebuild(progress))
        ranking = view.current(progress)
    top = tuple(ranking.functions[:LOGGED_FUNCTIONS])
    return RankingMade(checkout.id, view.state, view.tip, ranking.method, len(ranking.functions), top)
