"""What erasing and pruning share: the blobs leave the log, and whatever was folded from them is discarded."""

from collections.abc import Mapping, Sequence

from ...events.log import Log
from ...events.removals import REMOVALS, BlobsErased, LogCompacted, Removal
from ...workspace.store import Store

BLOBS_AN_EVENT = 200
"""It bounds a write transaction."""
COMPACTION_NOTE = "the bytes stay in unused pages of the log's file until `wakeline audit compact`"


def batches(blobs: Sequence[bytes]) -> list[tuple[bytes, ...]]:
    return [tuple(blobs[start : start + BLOBS_AN_EVENT]) for start in range(0, len(blobs), BLOBS_AN_EVENT)]


def remove(store: Store, log: Log, actor: str, events: Sequence[Removal], expect: Mapping[str, int]) -> list[int]:
    """Returns their positions."""
    # Before as well, so that no view outlives its blobs even if this process is killed.
    store.discard_views()
    try:
        return [log.remove(REMOVALS, event, actor=actor, expect=expect).position for event in events]
    finally:
        store.discard_views()


def uncompacted(log: Log, kind: type[Removal] = BlobsErased) -> int | None:
    """The position of the last such removal, if its bytes may still be in the log's file."""
    removed = compacted = 0
    for recorded in log.read_stream(REMOVALS):
        if isinstance(event := recorded.event, LogCompacted):
            compacted = event.size
        elif isinstance(event, kind):
            removed = recorded.position
    return removed if removed > compacted else None
