"""Events about blobs that leave the log, and about what keeps them there. Hashes are those of the stored blobs."""

from .event import Event

REMOVALS = "removals"
HOLDS = "holds"


class Removal(Event, frozen=True):
    """In the stream `removals`. `Log.remove` appends it, and its blobs go in the same transaction."""

    blobs: tuple[bytes, ...]

    @property
    def tombstones(self) -> dict[bytes, bool]:
        """For each blob, whether it is gone for good."""
        raise NotImplementedError


class BlobsErased(Removal, frozen=True):
    facts: tuple[bytes, ...] = ()
    """Those of the erased sources. Another source may give the same facts, and then they are stored again."""
    reason: bytes | None = None

    @property
    def tombstones(self) -> dict[bytes, bool]:
        return dict.fromkeys(self.facts, False) | dict.fromkeys(self.blobs, True)


class BlobsPruned(Removal, frozen=True):
    """They are stored again if they are needed again, as when an old branch is checked out."""

    before: int
    """None of them had been in use since this time."""

    @property
    def tombstones(self) -> dict[bytes, bool]:
        return dict.fromkeys(self.blobs, False)


class LogCompacted(Event, frozen=True):
    """In the stream `removals`. What the first `size` events removed has left the log's file."""

    size: int


class HoldPlaced(Event, frozen=True):
    """In the stream `holds`. Its id is `h` and its position."""

    reason: bytes
    repository: str | None = None
    """None is every repository."""
    paths: tuple[str, ...] = ()
    """Patterns, as in .gitignore. None at all means every path."""
    since: int | None = None
    until: int | None = None


class HoldReleased(Event, frozen=True):
    id: str
