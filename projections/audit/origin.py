"""Where the events of an audit view come from: this store's log, or the events of another store."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, Self

from ...events.event import Recorded
from ...events.log import Log
from ...events.prose import get_prose
from ...events.sources import get_source

LOCAL = "local"
WITHHELD = "[erased or withheld by the signer]"


class Origin(NamedTuple):
    """Its positions must rise, but may have gaps, as those of an exported period do."""

    name: str
    """Names the view's file."""
    read: Callable[[int], Iterable[Recorded]]
    """The events above a position."""
    event: Callable[[int], Recorded | None]
    blob: Callable[[bytes], bytes | None]
    source: Callable[[bytes], bytes | None]
    """What is stored of the file that has this hash."""
    prose: Callable[[bytes | None], str]
    mark: Callable[[int], bytes | None]
    """Changes if the events up to a position are no longer the same ones."""
    head: Callable[[], int]
    log: str | None = None
    signer: str | None = None
    repository: str | None = None
    """These three are None for this store's own. Otherwise: the other log's name, the name and id of the key of its
    latest bundle, and its id for the one repository that the events are about."""

    @classmethod
    def of(cls, log: Log) -> Self:
        source, prose = partial(get_source, log.blobs), partial(get_prose, log.blobs)
        return cls(LOCAL, log.read, log.get, log.blobs.get, source, prose, log.leaf_hash, lambda: log.head)
