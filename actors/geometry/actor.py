"""The geometry actor: it measures or ranks a checkout when asked. On a long-lived host it also follows indexing."""

from collections.abc import Mapping

from ...errors import WakelineError
from ...events.event import Event, Recorded
from ...events.geometry import GeometryRequested, Recipe, geometry_stream
from ...events.indexing import CheckoutIndexed
from ...events.log import Log
from ...events.ranking import RankingRequested, ranking_stream
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress

QUIET_NS = 3 * 10**9
"""A burst of edits is measured once, when it is over."""
REST_NS = 60 * 10**9
"""Between two measurements of one checkout that nobody asked for."""
_FOLLOWED = (CheckoutIndexed.__name__, GeometryRequested.__name__)


class Geometry(Actor):
    name = "geometry"

    def __init__(self, store: Store, log: Log) -> None:
        super().__init__(store, log)
        self._position = log.head
        self._unmeasured: dict[str, Recorded] = {}
        self._followed_at: dict[str, int] = {}

    def due(self, now_ns: int) -> Mapping[str, Event]:
        """One checkout at a time, so that a person's request never waits behind a fleet."""
        for recorded in self.log.read(self._position):
            self._position = recorded.position
            match recorded.event if recorded.type in _FOLLOWED else None:
                case CheckoutIndexed(checkout=checkout, changes=changes) if changes:
                    self._unmeasured[checkout] = recorded
                case GeometryRequested(checkout=checkout, recipe=recipe) if recipe == Recipe():
                    self._unmeasured.pop(checkout, None)
        for checkout, recorded in self._unmeasured.items():
            if now_ns >= max(recorded.time + QUIET_NS, self._followed_at.get(checkout, 0) + REST_NS):
                del self._unmeasured[checkout]
                self._followed_at[checkout] = now_ns
                return {f"index/{recorded.position}": GeometryRequested(checkout, Recipe())}
        return {}

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        # Both bring in numpy, which `up` should not wait for.
        match asked := request.event:
            case GeometryRequested():
                from .measuring import measure

                return Outcome([(geometry_stream(asked.checkout), measure(self.store, self.log, asked, progress))])
            case RankingRequested():
                from .ranking import rank

                return Outcome([(ranking_stream(asked.checkout), rank(self.store, self.log, asked, progress))])
        raise WakelineError(f"the geometry actor cannot handle {request.type}")
