"""The last ranking in the log. It costs one read, and imports no numpy."""

from typing import NamedTuple

from ...events.log import Log
from ...events.ranking import RankingMade, ranking_stream


class Logged(NamedTuple):
    ranking: RankingMade
    time: int
    """Nanoseconds since 1970."""


def latest_ranking(log: Log, checkout: str) -> Logged | None:
    """None if the checkout with this id has never been ranked. Its code may have changed since."""
    recorded = log.last(ranking_stream(checkout))
    return Logged(made, recorded.time) if recorded and isinstance(made := recorded.event, RankingMade) else None
