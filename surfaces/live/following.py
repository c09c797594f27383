"""News of the log, for a thread that has nothing else to do."""

from collections.abc import Callable

from ...events.log import Log


def follow_head(log: Log, tell: Callable[[], object], is_over: Callable[[], bool]) -> None:
    """Tell once at the start, and then whenever the head has moved."""
    seen = -1
    with log.listen() as listener:
        while not is_over():
            if seen != (seen := log.head):
                tell()
            listener.wait()
