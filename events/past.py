"""The log as it once was. Whatever folds a log answers for the past when it is given this one."""

from bisect import bisect_right

from .blobs import Blobs
from .event import Recorded
from .log import Log


class PastLog(Log):
    """Read-only, so that no view is saved from it. Blobs are those of today: what was erased stays erased."""

    def __init__(self, whole: Log, end: int) -> None:
        super().__init__(whole._database, writable=False)
        self._whole = whole
        self._end = end
        self._versions: dict[str, int] = {}

    @property
    def head(self) -> int:
        return self._end

    def stream_version(self, stream: str) -> int:
        if stream not in self._versions:
            versions = range(self._whole.stream_version(stream))
            self._versions[stream] = bisect_right(
                versions, self._end, key=lambda after: next(self._whole.read_stream(stream, after, after + 1)).position
            )
        return self._versions[stream]

    def get(self, position: int) -> Recorded | None:
        return self._whole.get(position) if position <= self._end else None

    def last(self, stream: str) -> Recorded | None:
        return next(self.read_stream(stream, max(self.stream_version(stream) - 1, 0)), None)

    def find(self, key: str) -> list[Recorded] | None:
        found = self._whole.find(key)
        if not found:
            return found
        return [recorded for recorded in found if recorded.position <= self._end] or None

    def leaf_hash(self, position: int) -> bytes | None:
        return self._whole.leaf_hash(position) if position <= self._end else None

    def root(self, size: int | None = None) -> bytes:
        return self._whole.root(self._end if size is None else size)


def is_erased(blobs: Blobs, hash: bytes) -> bool:
    """For good, unlike a pruned blob, which can be stored again."""
    return (tombstone := blobs.tombstone(hash)) is not None and tombstone.is_final


def time_of(log: Log, position: int) -> int:
    recorded = log.get(position)
    return recorded.time if recorded else 0


def position_at(log: Log, time_ns: int) -> int:
    """That of the last event by this time, or 0."""
    return bisect_right(range(1, log.head + 1), time_ns, key=lambda position: time_of(log, position))
