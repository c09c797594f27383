"""The ranking of the working tree, as an answer."""

from ...events.ranking import RankingRequested
from ...kernels.ranking.formula import STATEMENT
from ...projections.ranking.history import COMMITS_MAX
from ...projections.ranking.latest import latest_ranking
from ...projections.ranking.view import Ranking, RankingView
from ...workspace.commits import is_shallow
from ..answer import Answer, Row, Section
from ..queries.rows import place
from ..session import Session


def current_ranking(session: Session) -> Ranking:
    """The geometry actor makes it and logs it. With a store that cannot be written, it is made here."""
    view = RankingView(session.store, session.log, session.checkout, session.graph)
    logged = latest_ranking(session.log, session.checkout.id)
    if session.log.writable and (logged is None or logged.ranking.state != view.state):
        session.client.request("geometry", RankingRequested(session.checkout.id), session.progress)
    ranking = view.current(session.progress)
    session.progress.clear()
    return ranking


def rank(session: Session) -> Answer:
    ranking = current_ranking(session)
    rows = [
        {"path": each.path, "line": each.line, "symbol": each.symbol, "score": each.score, "reasons": each.reasons}
        for each in ranking.functions
    ]
    fields = {
        "method": ranking.method,
        "commits": ranking.commits,
        "fixes": ranking.fixes,
        "attempts": ranking.attempts,
    }
    sections, notes = [Section("results", rows, _line)], shallow_note(session, ranking.commits)
    if not rows:
        return Answer(fields, [f"{ranking.shortfall}; tests and vendored code are left out"], sections)
    if ranking.shortfall:
        notes.insert(0, f"too little history to train the network: {ranking.shortfall}")
        return Answer(fields | {"formula": STATEMENT}, [f"by the formula {STATEMENT}"], sections, notes=notes)
    header = (
        f"the chance that a fix changes each function within {ranking.period} commits,"
        f" learned from {ranking.fixes} fixes in the last {ranking.commits:,}"
    )
    return Answer(fields | {"period": ranking.period}, [header], sections, notes=notes)


def shallow_note(session: Session, commits: int) -> list[str]:
    is_cut_short = commits < COMMITS_MAX and is_shallow(session.tree.root)
    return ["this clone is shallow; `git fetch --unshallow` gives more history to learn from"] * is_cut_short


def _line(row: Row) -> str:
    return f"{place(row)} {row['score']:.2f}: {'; '.join(row['reasons'])}"
