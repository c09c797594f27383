"""What each blob is for, and for how long it was in use. It is folded from the whole log, and has no storage."""

from collections.abc import Iterator
from typing import NamedTuple

from ..events import references
from ..events.event import Recorded
from ..events.log import Log
from ..events.merkle import HASH_BYTES
from ..events.references import SOURCE, VERSION, Reference
from ..events.sources import masked_name, stored_hash
from .checkouts import Checkouts


class Use(NamedTuple):
    blob: bytes
    named: bytes
    """The hash in the event. It is not the blob's if that is a masked copy."""
    role: str
    position: int
    type: str
    repository: str
    checkout: str | None
    path: str
    """Empty unless it is a file's source or facts. Only then do the two fields above mean anything."""
    since: int
    until: int | None
    """None while a checkout still has the file."""

    @property
    def is_content(self) -> bool:
        return self.role in (SOURCE, VERSION)


def uses_in(log: Log) -> Iterator[Use]:
    """An indexed file is in use until its checkout has another version. Anything else is used at its event alone."""
    repositories = {id: bound.repository for id, bound in Checkouts.fold(log).bindings.items()}
    current: dict[tuple[str, str], list[Use]] = {}
    for recorded in log.read():
        named = references.named_by(recorded)
        if not named:
            continue
        # A stream that is about files ends in the id of their checkout, or else of their repository.
        subject = recorded.stream.partition("/")[2]
        place = repositories.get(subject, subject), subject if subject in repositories else None
        for reference in named:
            yield _use(log, recorded, place, reference)
            for path, listed in references.listed_in(log.blobs, reference):
                uses = [_use(log, recorded, place, each) for each in listed]
                if recorded.type == "CheckoutIndexed":
                    yield from (use._replace(until=recorded.time) for use in current.pop((subject, path), ()))
                    current[subject, path] = uses
                else:
                    yield from uses
    yield from (use._replace(until=None) for uses in current.values() for use in uses)


def facts_by_name(log: Log) -> dict[bytes, tuple[bytes, bytes]]:
    """For each name of facts, the blob of the source and that of the facts."""
    names = log.blobs.names()
    return {
        name: (names.get(masked, name[:HASH_BYTES]), facts)
        for name, facts in names.items()
        if name != (masked := masked_name(name[:HASH_BYTES]))
    }


def _use(log: Log, recorded: Recorded, place: tuple[str, str | None], reference: Reference) -> Use:
    role, hash, path = reference
    blob = stored_hash(log.blobs, hash) if role in (SOURCE, VERSION) else hash
    return Use(blob, hash, role, recorded.position, recorded.type, *place, path, recorded.time, recorded.time)
